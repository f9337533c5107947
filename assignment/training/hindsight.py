"""Lessons from hindsight: what a plan that knew all tasks and shifts did at each moment."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from assignment.effort import Effort
from assignment.planner.pairs import plan_from_pairs
from assignment.planner.solve import plan
from assignment.pools import Floats, Pools, among
from assignment.pricing.features import Features, features_of
from assignment.pricing.market import Market
from assignment.routing import first_stops
from assignment.simulator import ROUND_SECONDS, Simulation
from assignment.solution import Plan

STEPS_PER_TASK = 300
NOTICE_SECONDS = 420  # Nobody sets off for a task before it appears, so none is begun at once.
LESSONS_PER_CAMPAIGN = 25
ARRIVAL_WEIGHT = 2.5  # A worker's first round decides most, so it is more often a lesson.


class Lesson(NamedTuple):
    market: Market  # what a policy would have known at that moment
    features: Features
    target: Plan  # the stops that hindsight had left for those workers, among those tasks


def hindsight_plan(simulation: Simulation, seed: int) -> Plan:
    """Plans a campaign that has not begun as a whole, from the workers' noisy points."""
    day, tasks = simulation.scenario, simulation.tasks
    opens = np.clip(tasks.published + NOTICE_SECONDS, tasks.opens, tasks.closes)
    pools = Pools(replace(tasks, opens=opens), simulation.workers, day.rules, streets=day.streets)
    return plan(pools, Effort(steps=STEPS_PER_TASK * len(tasks)), seed=seed)


def offer_times(simulation: Simulation, routes: Plan) -> Floats:
    """Returns when a live campaign would have offered each stop."""
    tasks, workers = simulation.tasks, simulation.workers
    first, done = first_stops(routes.worker), routes.start + tasks.duration[routes.task]
    free = np.where(first, workers.start[routes.worker], np.roll(done, 1) - ROUND_SECONDS / 2)
    times = np.maximum(np.fmin(workers.booked[routes.worker], free), tasks.published[routes.task])
    for stop in np.flatnonzero(~first):
        times[stop] = max(times[stop], times[stop - 1])
    return times


def lessons_from(simulation: Simulation, seed: int) -> list[Lesson]:
    """Walks the simulation through its hindsight plan, and keeps some of the moments."""
    routes, rng = hindsight_plan(simulation, seed), np.random.default_rng([seed, 6])
    times, left = offer_times(simulation, routes), np.ones(len(routes), bool)
    # The later stops of an outing are offered with its first, and so are no moments of their own.
    later = ~simulation.workers.is_booked[routes.worker]
    weights = np.where(first_stops(routes.worker), ARRIVAL_WEIGHT, later)
    kept = rng.random(len(routes)) * weights.sum() < LESSONS_PER_CAMPAIGN * weights
    lessons = []
    for stop in np.argsort(times, kind="stable"):
        simulation.now, worker, start = times[stop], routes.worker[stop], routes.start[stop]
        if kept[stop]:
            pools, worker_rows, task_rows = simulation.pools()
            if not pools.empty:
                target = plan_from_pairs(pools, among(routes.pairs[left], worker_rows, task_rows))
                lessons.append(Lesson(market := Market(pools), features_of(market), target))
        simulation.workers.booked[worker], left[stop] = np.nan, False
        simulation.visits.append((worker, routes.task[stop], start, simulation.now, start))
        simulation.hold(worker, routes.task[stop], start)
    return lessons
