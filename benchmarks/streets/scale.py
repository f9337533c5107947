"""25,000 sites on a generated map of a million junctions: preparing them, and then a round."""

import resource
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any, NamedTuple

import numpy as np

from assignment.effort import Effort, round_effort
from assignment.geo import moved
from assignment.offers import decide
from assignment.policies import load_policy
from assignment.pools import HOUR, Floats, Ints, Pools, Tasks, Workers
from assignment.simulator import ROUND_SECONDS, as_checked_in
from assignment.travel.on_streets import StreetTravel
from benchmarks.harness import Bench
from streets import MODES, read_map, write_city

CENTRE, WIDTH_KM, SPREAD_KM = (45.0, 7.0), 100, 15
SITES, WORKERS, NEWCOMERS = 25_000, 1000, 50


class Round(NamedTuple):
    opening_s: float
    point_ms: float
    round_s: float
    offers: int
    bounded: float  # The share of planned legs between sites that the table only bounds.


def scatter(count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    north_km, east_km = rng.normal(0, SPREAD_KM, (2, count))
    return moved(*CENTRE, north_km, east_km)


def open_streets(path: Path, seed: int) -> StreetTravel:
    sites = scatter(SITES, np.random.default_rng(seed))
    return StreetTravel(read_map(path, cache=path.parent), *sites, cache=path.parent)


def prepare(path: Path, seed: int) -> dict[str, float]:
    marks = {"": process_time()}
    street_map = read_map(path, cache=path.parent)
    marks["Read the map"] = process_time()
    for mode in MODES:
        street_map.network(mode)
    del street_map
    marks["Prepare its ways for three modes"] = process_time()
    open_streets(path, seed)
    marks["Measure the trips between sites, for three modes"] = process_time()
    return dict(zip(list(marks)[1:], np.diff(list(marks.values())), strict=True))


def pools_on(streets: StreetTravel, seed: int) -> Pools:
    """Returns an open task at every site, and workers of all modes at `standard` privacy."""
    rng = np.random.default_rng([seed, 1])
    closes, duration = rng.uniform(0.5, 3, SITES) * HOUR, rng.uniform(180, 600, SITES)
    tasks = Tasks.of(
        lat=streets.lat,
        lon=streets.lon,
        opens=0,
        closes=closes,
        duration=duration,
        reward=4,
        value=6,
    )
    (lat, lon), speed_kmh = scatter(WORKERS, rng), rng.choice([5, 15, 30], WORKERS)
    crew = Workers.of(lat=lat, lon=lon, start=0, end=3 * HOUR, speed_kmh=speed_kmh, cost_per_km=0.2)
    return Pools(tasks, as_checked_in(crew, "standard", rng), now=0, streets=streets)


def play_round(path: Path, seed: int) -> Round:
    """Times a round with a server's effort, in which some of the workers are new since the last."""
    began = process_time()
    streets = open_streets(path, seed)
    opening_s = process_time() - began
    pools, policy = pools_on(streets, seed), load_policy("ppo")
    # Kernels are loaded first, as a server loads them when it starts.
    decide(
        replace(pools, workers=pools.workers[:1]),
        policy,
        seed=seed,
        effort=Effort(10),
        lead=1,
        explain=True,
    )
    earlier, began = replace(pools, workers=pools.workers[NEWCOMERS:]), process_time()
    assert earlier.table  # It is bound to no name here, or it would outlive its round.
    point_ms = 1000 * (process_time() - began) / len(earlier.workers)
    effort = round_effort(pools.tasks.slots)
    plan = decide(earlier, policy, seed=seed, effort=effort, lead=ROUND_SECONDS)
    del earlier
    began = process_time()
    offers = decide(
        pools, policy, seed=seed, effort=effort, lead=ROUND_SECONDS, explain=True
    ).offers
    round_s = process_time() - began
    return Round(opening_s, point_ms, round_s, len(offers), bounded_share(pools, plan.plan))


def bounded_share(pools: Pools, pairs: Ints) -> float:
    """Returns the share of planned legs between sites that the table only bounds."""
    assert pools.streets
    assert pools.table
    site, layer = pools.table.site[pairs[:, 1]], pools.table.layer[pairs[:, 0]]
    legs = np.flatnonzero(pairs[1:, 0] == pairs[:-1, 0])
    exact = pools.streets.site_table.exact
    return float(np.mean([exact(layer[leg], site[leg], site[leg + 1]) is None for leg in legs]))


def with_peak(job: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """Returns the job's result, and the most gigabytes that its process held."""
    return job(*arguments), 1024e-9 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def scale(bench: Bench) -> None:
    # Each job gets a fresh process, so that the memory measured is its own.
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with TemporaryDirectory() as folder, pool:
        path = Path(folder, "city.osm.pbf")
        bench.console.print("Generating and preparing a million junctions takes some minutes.")
        pool.submit(write_city, path, *CENTRE, WIDTH_KM, bench.seed).result()
        steps, preparing_gb = pool.submit(with_peak, prepare, path, bench.seed).result()
        played, round_gb = pool.submit(with_peak, play_round, path, bench.seed).result()
    steps["Open it all again from the cache"] = played.opening_s
    rows = [(step, f"{seconds:.1f} s") for step, seconds in steps.items()]
    bench.table(f"{SITES:,} sites on a million junctions", ["Step", "CPU time"], rows)
    bench.console.print(
        f"The round has {WORKERS:,} workers, {NEWCOMERS} of them new, and makes {played.offers:,} "
        f"offers. Of the legs planned between sites, {played.bounded:.2%} go through a hub."
    )
    met = played.round_s <= 10 and played.offers > 0
    bench.target("A round makes its offers in 10 s", f"{played.round_s:.1f} s", met)
    bench.target("Rounds take under 2 GB", f"{round_gb:.2f} GB", round_gb < 2)
    bench.target("Preparing takes under 2 GB", f"{preparing_gb:.2f} GB", preparing_gb < 2)
    claim = "A new noisy point takes 50 ms there"
    bench.target(claim, f"{played.point_ms:.0f} ms on average", played.point_ms <= 50)
