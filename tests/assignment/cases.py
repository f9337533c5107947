"""Small pools that use every part of the model, and the slow, obvious way to solve them."""

from functools import cache
from itertools import combinations, permutations, product

import numpy as np

from assignment.geo import moved
from assignment.pools import Pools, Rules, Tasks, Workers
from benchmarks.checker import BrokenRuleError, route_value

HOUR = 3600
PLACES = [(48.1, 11.6), (-16.8, 179.999), (70.0, 25.0), (0.0, 0.0), (-89.99, 40.0)]


def tasks_at(km_east, **columns):
    """Tasks along the equator, open for ten hours."""
    lat, lon = moved(0, 0, np.zeros(len(km_east)), np.array(km_east, float))
    usual = {"opens": 0, "closes": 10 * HOUR, "duration": 600, "reward": 10, "value": 15}
    return Tasks.of(**{"lat": lat, "lon": lon} | usual | columns)


def workers_at(km_east, **columns):
    lat, lon = moved(0, 0, np.zeros(len(km_east)), np.array(km_east, float))
    usual = {"start": 0, "end": 10 * HOUR, "speed_kmh": 15, "cost_per_km": 1}
    return Workers.of(**{"lat": lat, "lon": lon} | usual | columns)


def awkward_pools(seed, tasks, workers):
    """Each rule is in force in some of these, and for some of the rows."""
    rng = np.random.default_rng(seed)
    centre = PLACES[seed % len(PLACES)]

    def places(count):
        return moved(*centre, *rng.normal(0, rng.choice([0, 1, 3]), (2, count)))

    def sometimes(count, values, usual):
        return np.where(rng.random(count) < rng.choice([0, 0.5]), rng.choice(values, count), usual)

    lat, lon = places(tasks)
    opens, reward = rng.uniform(0, 2 * HOUR, tasks), rng.integers(2, 12, tasks)
    task_pool = Tasks.of(
        lat=lat,
        lon=lon,
        opens=opens,
        closes=opens + rng.choice([0, 1200, 3 * HOUR], tasks),
        duration=rng.choice([0, 600, 2400], tasks),
        reward=reward,
        value=reward * rng.uniform(0.5, 2, tasks),
        slots=sometimes(tasks, [0, 2, 3], 1),
        skills=sometimes(tasks, [1, 2, 3], 0),
    )
    (lat, lon), homes, start = places(workers), places(workers), rng.uniform(0, HOUR, workers)
    stays_out = sometimes(workers, [0], np.nan)
    worker_pool = Workers.of(
        lat=lat,
        lon=lon,
        start=start,
        end=start + rng.uniform(0, 4 * HOUR, workers),
        speed_kmh=rng.choice([5, 15, 40], workers),
        cost_per_km=rng.choice([0, 1, 3], workers),
        noise_m=sometimes(workers, [100, 500], 0),
        held=sometimes(workers, [1800], 0),
        skills=rng.integers(0, 4, workers),
        max_tasks=sometimes(workers, [0, 1, 2], 1000),
        max_leg_km=sometimes(workers, [1, 3], np.inf),
        end_lat=homes[0] + stays_out,
        end_lon=homes[1] + stays_out,
        homebound=rng.integers(0, 2, workers),
    )
    rules = Rules(
        paid=rng.random() < 0.8,
        detour=rng.choice([1, 1.4]),
        queue_cost=rng.choice([0, 3]),
        min_pay=rng.choice([0, 2]),
        publisher_weight=rng.choice([1, 1, 0.2]),
        worker_weight=rng.choice([1, 1, 0.2]),
        budget=rng.choice([np.inf, np.inf, 0.4 * reward.sum()]),
    )
    barred = np.argwhere(rng.random((workers, tasks)) < rng.choice([0, 0.2]))
    return Pools(task_pool, worker_pool, rules, rng.uniform(0, 1800), barred)


def best_by_brute_force(pools, route_value=route_value):
    tasks, barred = range(len(pools.tasks)), set(map(tuple, pools.barred.tolist()))

    @cache
    def best_order(worker, chosen):
        values = [-np.inf]
        for route in permutations(chosen):
            try:
                values.append(route_value(pools, worker, list(route)))
            except BrokenRuleError:
                continue
        return max(values)

    def choices(worker):
        allowed = [task for task in tasks if (worker, task) not in barred]
        sets = (
            chosen for size in range(len(allowed) + 1) for chosen in combinations(allowed, size)
        )
        return [chosen for chosen in sets if best_order(worker, chosen) > -np.inf]

    def is_allowed(sets):
        taken = np.bincount([task for chosen in sets for task in chosen], minlength=len(tasks))
        affordable = not pools.rules.paid or taken @ pools.tasks.reward <= pools.rules.budget
        return affordable and (taken <= pools.tasks.slots).all()

    return max(
        sum(best_order(worker, chosen) for worker, chosen in enumerate(sets))
        for sets in product(*map(choices, range(len(pools.workers))))
        if is_allowed(sets)
    )
