"""Late and failed stops when visits are followed along the streets.

Legs are measured again here, with a plain search over a graph that this module builds from the
map's file. It shares only the rules of access with the product, so it cannot find a wrong one.
"""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import osmium
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree

from assignment.effort import Effort
from assignment.geo import to_space
from assignment.planner.solve import plan
from assignment.policies import load_policy
from assignment.scenario import Visits
from assignment.simulator import simulate
from benchmarks.checker import Point, haversine_km
from benchmarks.harness import Bench
from benchmarks.streets.days import StreetDay, street_days
from streets import MODES
from streets.rules import directions, is_blocked, is_open, may_stop

LATE_SECONDS = 120
STEPS = 50_000


class PlainStreets:
    """A mode's ways as one graph, with no contraction and no ferries."""

    def __init__(self, path: Path, mode: str) -> None:
        ids: dict[Point, int] = {}
        arcs, stops, blocked = {}, set[int](), set[int]()
        wanted = osmium.filter.KeyFilter("highway", "barrier")
        for item in osmium.FileProcessor(str(path)).with_locations().with_filter(wanted):
            tags = dict(item.tags)
            if isinstance(item, osmium.osm.Node) and "barrier" in tags and is_blocked(tags, mode):
                blocked.add(item.id)
            if not (isinstance(item, osmium.osm.Way) and "highway" in tags and is_open(tags, mode)):
                continue
            points = [
                (node.lat, node.lon) if node.location.valid() and node.ref not in blocked else None
                for node in item.nodes
            ]
            for a, b in pairwise(points):
                if a and b:
                    ends = ids.setdefault(a, len(ids)), ids.setdefault(b, len(ids))
                    stops.update(ends if may_stop(tags, mode) else ())
                    for arc, allowed in zip(
                        (ends, ends[::-1]), directions(tags, mode), strict=True
                    ):
                        if allowed:
                            arcs[arc] = haversine_km(a, b)
        tails, heads = np.array(list(arcs), np.int32).T
        self.graph = csr_array((list(arcs.values()), (tails, heads)), shape=(len(ids),) * 2)
        _, part = connected_components(self.graph, connection="strong")
        self.stops = np.intersect1d(list(stops), np.flatnonzero(part == np.bincount(part).argmax()))
        lat, lon = np.array(list(ids))[self.stops].T
        self.index = KDTree(to_space(lat, lon))

    def km(self, origin: Point, target: Point) -> float:
        if origin == target:
            return 0.0
        off_km, nearest = self.index.query([to_space(*origin), to_space(*target)])
        source, sink = self.stops[nearest]
        limit = 2 * haversine_km(origin, target) + 0.1
        while np.isinf(km := dijkstra(self.graph, indices=source, limit=limit)[sink]):
            limit *= 2
        return float(km + off_km.sum())


plain_streets = lru_cache(len(MODES))(PlainStreets)


def follow(case: StreetDay, visits: Visits) -> tuple[int, int, int]:
    """Counts the stops, those that start late, and those that miss their window or shift at all."""
    tasks, crew, late, failed = case.day.tasks, case.day.workers, 0, 0
    named = visits.started if visits.planned is None else visits.planned
    routes = defaultdict(list)
    for stop, worker in enumerate(visits.worker):
        routes[worker].append(stop)
    for worker, stops in routes.items():
        streets = plain_streets(case.map_file, MODES[crew.modes[worker]])
        here, clock = (crew.lat[worker], crew.lon[worker]), crew.start[worker]
        for stop in stops:
            task = visits.task[stop]
            site = tasks.lat[task], tasks.lon[task]
            clock = np.fmax(clock, visits.offered[stop])
            clock += 3600 * streets.km(here, site) / crew.speed_kmh[worker]
            started = max(clock, round(visits.started[stop]), tasks.opens[task])
            here, clock = site, started + tasks.duration[task]
            late += int(started > named[stop] + LATE_SECONDS)
            failed += int(started > tasks.closes[task] or clock > crew.end[worker])
    return len(visits), late, failed


def punctuality(bench: Bench) -> None:
    kinds = "Plan in straight lines", "Plan on streets", "Live day on streets"
    rows, counts = [], []
    for case in street_days(bench):
        bench.console.print(f"Following {case.name}")
        played = (
            plan(replace(case.pools, streets=None), Effort(STEPS), seed=bench.seed).as_visits(),
            plan(case.pools, Effort(STEPS), seed=bench.seed).as_visits(),
            simulate(case.day, load_policy("ppo"), seed=bench.seed).visits,
        )
        counts.append([follow(case, visits) for visits in played])
        rows.append([case.name, *(shares(*count) for count in counts[-1])])
    bench.table(f"Stops over {LATE_SECONDS} s late, and stops that fail", ["Day", *kinds], rows)
    totals = np.sum(counts, axis=0)
    for kind, (stops, late, failed) in zip(kinds[1:], totals[1:], strict=True):
        met = stops > 0 and late <= 0.03 * stops and failed <= 0.005 * stops
        bench.target(f"{kind}: at most 3% late and 0.5% failed", shares(stops, late, failed), met)


def shares(stops: int, late: int, failed: int) -> str:
    return f"{late / max(1, stops):.1%} and {failed / max(1, stops):.1%} of {stops:,}"
