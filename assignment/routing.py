"""The legs and times of routes, in numpy, for policies that do not use the planner.

Workers and tasks are rows of the pools. Nothing here knows a rule: `plan_check` does.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from assignment.geo import distance_km
from assignment.pools import Bools, Floats, Ints, Pools
from assignment.solution import Plan
from assignment.travel import FAR, LegTable, Trips

START = -1  # in place of a task: where the worker is when their route begins


class Legs(NamedTuple):
    km: Floats
    seconds: Floats


def legs(pools: Pools, worker: ArrayLike, task: ArrayLike, after: ArrayLike = START) -> Legs:
    """Measures the way of a worker to a task, from their start or from the task `after`.

    The arguments broadcast, so one call can measure a row or a matrix of legs.
    """
    workers, tasks, origins = np.broadcast_arrays(worker, task, after)
    rows = (
        column.astype(np.int64, casting="same_kind").ravel() for column in (workers, origins, tasks)
    )
    km, timed_km = (column.reshape(tasks.shape) for column in trips_to(pools, *rows))
    return Legs(km, 3600 * timed_km / pools.workers.speed_kmh[workers])


def timed_plan(pools: Pools, pairs: ArrayLike) -> Plan:
    """Times (worker, task) pairs, each worker's in their order. It leaves out none of them."""
    if not np.size(pairs):
        return Plan.empty()
    rows = np.asarray(pairs)
    if rows.shape[1:] != (2,) or rows.dtype.kind not in "iu":
        raise ValueError("pairs must be (worker, task) rows, in whole numbers")
    if rows.min() < 0 or (rows.max(axis=0) >= (len(pools.workers), len(pools.tasks))).any():
        raise ValueError(
            f"a pair is not among the {len(pools.workers)} workers "
            f"and {len(pools.tasks)} tasks of these pools"
        )
    worker, task = rows[np.argsort(rows[:, 0], kind="stable")].T.astype(np.int64, order="C")
    first = first_stops(worker)
    km, timed_km = trips_to(pools, worker, previous_tasks(first, task), task)
    travel, start = 3600 * timed_km / pools.workers.speed_kmh[worker], pools.tasks.opens[task]
    for stop in range(len(task)):
        if first[stop]:
            free_at = pools.ready[worker[stop]]
        start[stop] = max(start[stop], free_at + travel[stop])
        free_at = start[stop] + pools.tasks.duration[task[stop]]
    return Plan(worker, task, start, km, timed_km)


def first_stops(worker: Ints) -> Bools:
    """Marks where each route begins, in stops that are sorted by worker."""
    first = np.ones(len(worker), bool)
    first[1:] = worker[1:] != worker[:-1]
    return first


def previous_tasks(first: Bools, task: Ints) -> Ints:
    origin = np.empty(len(task), np.int64)
    origin[1:] = task[:-1]
    origin[first] = START
    return origin


def trips_to(pools: Pools, worker: Ints, origin: Ints, task: Ints) -> Trips:
    """Measures the leg to each stop. From a noisy point, `Pools.ready` holds the margin."""
    tasks, crew, first = pools.tasks, pools.workers, origin == START
    if (table := pools.table) is None:
        lat = np.where(first, crew.lat[worker], tasks.lat[origin])
        lon = np.where(first, crew.lon[worker], tasks.lon[origin])
        km = pools.travel.scale * distance_km(lat, lon, tasks.lat[task], tasks.lon[task])
        return Trips(km, km.copy())
    site = table.site[task]
    later = between_sites(table, table.layer[worker], table.site[origin], site)
    return Trips(
        *np.where(first[:, None], table.from_start[worker, site, :2], later).T.astype(float)
    )


def between_sites(table: LegTable, layer: Ints, origin: Ints, target: Ints) -> Floats:
    """Returns rows of km and timed km: exact where the table has them, or else through a hub."""
    if not len(table.zone):
        return table.between[layer, origin, target].astype(float)
    zone = table.zone[origin]
    cells = table.to_hub[layer, origin] + table.from_hub[layer, zone, target]
    near = (column := table.column[zone, target]) != FAR
    cells[near] = table.between[layer[near], origin[near], column[near]]
    return cells.astype(float)


def timed_km_home(pools: Pools, worker: Ints, task: Ints) -> Floats:
    """Measures the way from tasks to the end places of workers who have one."""
    if (table := pools.table) is not None:
        return table.to_end[table.end[worker], table.site[task], 1].astype(float)
    tasks, crew = pools.tasks, pools.workers
    km = distance_km(tasks.lat[task], tasks.lon[task], crew.end_lat[worker], crew.end_lon[worker])
    return pools.travel.scale * km
