"""What a day's visits were worth, counted on true distances."""

from dataclasses import dataclass

import numpy as np

from assignment.geo import distance_km
from assignment.pools import Floats
from assignment.scenario import Scenario, Visits


@dataclass(frozen=True)
class Score:
    welfare: float
    publisher_profit: float
    worker_profit: float
    cost: float  # the workers' travel
    coverage: float  # the share of wanted readings that were taken
    visits: int
    earnings: Floats  # each worker's rewards less travel


def score(scenario: Scenario, visits: Visits) -> Score:
    tasks, workers = scenario.tasks, scenario.workers
    order = np.argsort(visits.worker, kind="stable")
    worker, task = visits.worker[order], visits.task[order]
    first, last = np.diff(worker, prepend=-1) != 0, np.diff(worker, append=-1) != 0
    lat, lon = tasks.lat[task], tasks.lon[task]
    from_lat = np.where(first, workers.lat[worker], np.roll(lat, 1))
    from_lon = np.where(first, workers.lon[worker], np.roll(lon, 1))
    home_km = np.nan_to_num(distance_km(lat, lon, workers.end_lat[worker], workers.end_lon[worker]))
    km = scenario.rules.detour * (distance_km(from_lat, from_lon, lat, lon) + last * home_km)
    cost, reward = km * workers.cost_per_km[worker], tasks.reward[task]
    return Score(
        welfare=float((tasks.value[task] - cost).sum()),
        publisher_profit=float((tasks.value[task] - reward).sum()),
        worker_profit=float((reward - cost).sum()),
        cost=float(cost.sum()),
        coverage=len(task) / max(1, int(tasks.slots.sum())),
        visits=len(task),
        earnings=np.bincount(worker, reward - cost, len(workers)).astype(float),
    )
