"""The team orienteering instances of Righini and Salani, and of Montemanni and Gambardella.

A unit of distance becomes a metre on the equator, and a unit of time a second. Distances are not
rounded, for either solver. The best known scores round them down, so a few are out of reach.
"""

import csv
import re
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import numpy as np

from assignment.geo import moved
from assignment.pools import Tasks, Workers
from assignment.scenario import Scenario
from benchmarks.harness import Bench
from benchmarks.peers.with_pyvrp import solve_with_pyvrp
from benchmarks.planner.runs import run_solver, solve_with_planner


def read_instance(path: Path, routes: int) -> Scenario:
    rows = [line.split() for line in path.read_text().splitlines()[2:] if line.strip()]
    x, y, service, profit, opens, closes = np.array([row[1:5] + row[-2:] for row in rows], float).T
    lat, lon = moved(0, 0, (y - y[0]) / 1000, (x - x[0]) / 1000)
    places = Tasks.of(
        lat=lat, lon=lon, opens=opens, closes=closes, duration=service, reward=profit, value=profit
    )
    workers = Workers.of(
        lat=[0] * routes,
        lon=0,
        start=0,
        end=closes[0],
        speed_kmh=3.6,
        cost_per_km=0,
        end_lat=0,
        end_lon=0,
    )
    return Scenario.numbered(places[1:], workers)


def toptw(bench: Bench) -> None:
    folder = bench.need("data/toptw")
    cases = list(csv.DictReader(bench.need("data/toptw/best_known.csv").read_text().splitlines()))
    gaps = defaultdict(list)
    for case in bench.progress(cases, "Orienteering"):
        day = read_instance(folder / "instances" / f"{case['instance']}.txt", int(case["m"]))
        runs = [
            run_solver(solver, day, 1, bench.seed)
            for solver in (solve_with_planner, solve_with_pyvrp)
        ]
        family = re.sub(r"(?<=[cr]\d)\d\d|(?<=pr)\d\d", "", case["instance"])
        gaps[family].append([100 * (1 - run.welfare / float(case["best_known"])) for run in runs])
    gaps["all"] = [gap for family in gaps.values() for gap in family]
    rows = [
        [
            family,
            len(found),
            *(f"{gap:.2f}%" for gap in np.mean(found, 0)),
            *np.sum(np.less(found, 1e-6), 0),
        ]
        for family, found in gaps.items()
    ]
    header = ["Family", "Cases", "Our gap", "PyVRP's gap", "We reach best", "PyVRP reaches best"]
    bench.table("Gap to the best known scores, 1 s each", header, rows)
    ours, peer = (fmean(column) for column in zip(*gaps["all"], strict=True))
    bench.target("half of PyVRP's gap", f"{ours:.2f}% against {peer:.2f}%", ours <= peer / 2)
