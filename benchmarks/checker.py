"""Checks and scores a plan in plain Python, sharing no code with the planner or the peers.

On streets it takes single trips from the travel model, and none of the planner's tables.
"""

import math
from collections import Counter, defaultdict

from assignment.pools import Ints, Pools

ROUNDING = 1e-5

Point = tuple[float, float]


class BrokenRuleError(Exception):
    pass


def haversine_km(a: Point, b: Point) -> float:
    lat_a, lon_a, lat_b, lon_b = map(math.radians, (*a, *b))
    across = math.cos(lat_a) * math.cos(lat_b) * math.sin((lon_b - lon_a) / 2) ** 2
    return 2 * 6371.0088 * math.asin(math.sqrt(math.sin((lat_b - lat_a) / 2) ** 2 + across))


def require(holds: bool, rule: str) -> None:
    if not holds:
        raise BrokenRuleError(rule)


def leg(pools: Pools, worker: int, a: Point, b: Point) -> tuple[float, float]:
    """Returns the kilometres and seconds from one exact place to another."""
    crew = pools.workers
    km = timed_km = haversine_km(a, b) * pools.rules.detour
    if pools.streets:
        km, timed_km = pools.streets.trip(crew.modes[worker], a, b)
    return km, 3600 * timed_km / crew.speed_kmh[worker]


def first_leg(pools: Pools, worker: int, site: Point) -> tuple[float, float]:
    """Returns the kilometres to expect and the seconds to allow, from a start that may be noisy."""
    crew, streets = pools.workers, pools.streets
    start, noise_m = (crew.lat[worker], crew.lon[worker]), crew.noise_m[worker]
    km, seconds = leg(pools, worker, start, site)
    doubt_km = noise_m / 1000 * (streets.detour if streets else pools.rules.detour)
    margin = 3600 * 3.85 * doubt_km / crew.speed_kmh[worker]
    if streets and noise_m:
        row = streets.legs_from(crew.modes[worker], *start, noise_m)
        km, timed_km, mean_km = row[streets.site_at(crew.modes[worker], *site)].tolist()
        if crew.end[worker] - max(crew.start[worker], pools.now) < 8 * margin:
            own_km = math.sqrt(max(0, mean_km**2 - (1.93 * doubt_km) ** 2))
            timed_km = max(
                min(timed_km, own_km + (2.5 - 3.85) * doubt_km), mean_km - 3.85 * doubt_km, 0
            )
        return km, 3600 * timed_km / crew.speed_kmh[worker] + margin
    return math.hypot(km, 1.93 * doubt_km), seconds + margin


def route_value(pools: Pools, worker: int, route: list[int]) -> float:
    """Returns what one route adds to the objective."""
    tasks, crew, rules = pools.tasks, pools.workers, pools.rules
    if not route:
        return 0.0
    require(len(route) <= crew.max_tasks[worker], "more stops than the worker's limit")
    require(len(set(route)) == len(route), "two slots of one task on one route")
    start = here = crew.lat[worker], crew.lon[worker]
    cost_per_km, clock, value = crew.cost_per_km[worker], max(crew.start[worker], pools.now), 0.0
    for task in route:
        site = tasks.lat[task], tasks.lon[task]
        reached = not pools.streets or pools.streets.site_at(crew.modes[worker], *site) is not None
        require(reached, "no street leads to the site")
        first = task == route[0]
        km, seconds = first_leg(pools, worker, site) if first else leg(pools, worker, here, site)
        clock = max(clock + seconds, tasks.opens[task])
        require(clock <= tasks.closes[task] + ROUNDING, "starts after the window")
        require(not tasks.skills[task] & ~crew.skills[worker], "lacks a skill")
        require(km <= crew.max_leg_km[worker] + ROUNDING, "too long a leg")
        pay = tasks.reward[task] - km * cost_per_km - rules.queue_cost * crew.held[worker] / 3600
        require(not rules.paid or pay >= rules.min_pay - ROUNDING, "pays too little")
        value += rules.publisher_weight * (tasks.value[task] - tasks.reward[task])
        value += rules.worker_weight * pay
        here, clock = site, clock + tasks.duration[task]
    if not math.isnan(crew.end_lat[worker]):
        home = crew.end_lat[worker], crew.end_lon[worker]
        km, seconds = leg(pools, worker, here, home)
        clock += seconds
        km -= leg(pools, worker, start, home)[0] if crew.homebound[worker] else 0
        value -= rules.worker_weight * km * cost_per_km
    require(clock <= crew.end[worker] + ROUNDING, "works past the end of the shift")
    return float(value)


def checked_value(pools: Pools, pairs: Ints) -> float:
    """Returns the objective of (worker, task) pairs in route order. Raises BrokenRuleError."""
    routes, barred = defaultdict(list), set(map(tuple, pools.barred.tolist()))
    for worker, task in pairs.tolist():
        require((worker, task) not in barred, "a barred pair")
        routes[worker].append(task)
    for task, count in Counter(pairs[:, 1].tolist()).items():
        require(count <= pools.tasks.slots[task], "more readings than are wanted")
    spent = pools.tasks.reward[pairs[:, 1]].sum()
    require(not pools.rules.paid or spent <= pools.rules.budget + ROUNDING, "over the budget")
    return sum(route_value(pools, worker, route) for worker, route in routes.items())
