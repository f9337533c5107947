"""A first plan: each free slot in turn goes into its best gap, if it is worth it."""

import numpy as np

from assignment.planner import journal, rules, shortlist
from assignment.planner.chance import below
from assignment.planner.compiler import entry, kernel
from assignment.planner.layout import HUGE, NOWHERE, Part, Problem, Work
from assignment.planner.pairs import lay_pairs
from assignment.planner.recreate import recreate
from assignment.pools import Ints, Pools

NEAR_STOPS = 16
SUBSTITUTES = 48  # workers looked through for a slot that the near ones cannot take


def make_first_plan(problem: Problem, part: Part, pools: Pools, previous: Ints) -> None:
    slots, work = problem.nodes[: len(problem.crew)], part.work
    usual_duration = slots["duration"].mean() + 1
    work["haste"] = 1 / usual_duration
    work["setback"] = 0.05 * np.abs(slots["prize"]).mean() + 1e-9
    lay_pairs(problem, part, pools, previous)
    if slots["reward"].sum() > pools.rules.spendable:
        turn = -slots["prize"] / (slots["reward"] + 1e-9)
    else:
        # In order of closing, so that routes grow without holes, but the best for their time first.
        rates = slots["prize"] / (slots["duration"] + 0.3 * usual_duration)
        rank = np.argsort(np.argsort(-rates)) / len(slots)
        turn = slots["closes"] + 12 * usual_duration * rank
    place_in_order(problem, part, np.argsort(turn))


@kernel
def first_leg_km(problem: Problem, slot: int, worker: int) -> float:
    """The distance from the worker's start, or HUGE if they could never take the slot."""
    route, node = problem.routes[worker], problem.nodes[slot]
    if problem.nodes[route.start].depart > node.closes or route.room <= 0:
        return HUGE
    gap, job = rules.gap_between(problem, route.start, route.end, 0.0), rules.job_of(node)
    km_in, km_on = rules.legs(gap, job)
    able = rules.in_time(gap, job, km_in, km_on) and rules.has_skills(problem, node.task, worker)
    return km_in if able else HUGE


@kernel
def mend_crew(problem: Problem, work: Work, slot: int) -> None:
    """Swaps near workers who could never take the slot for the nearest found who could."""
    crew, size, workers = problem.crew[slot], problem.crew.shape[1], len(problem.routes)
    distances, able = work.merit, 0  # no bids are being made, so their column is free
    for rank in range(size):
        distances[rank] = HUGE
        if first_leg_km(problem, slot, crew[rank]) < HUGE:
            crew[able], crew[rank] = crew[rank], crew[able]
            able += 1
    first = below(work, workers)
    for other in range(first, first + min(workers, SUBSTITUTES) * (able < size)):
        worker = other if other < workers else other - workers
        km, rank = first_leg_km(problem, slot, worker), size - 1
        if km >= distances[rank] or worker in crew[:able]:
            continue
        while rank > able and distances[rank - 1] > km:
            distances[rank], crew[rank] = distances[rank - 1], crew[rank - 1]
            rank -= 1
        distances[rank], crew[rank] = km, worker


@kernel
def worker_with_time(problem: Problem, slot: int, worker: int) -> int:
    """Goes round the crew from `worker`, to one who could add the slot to their route."""
    for _ in range(SUBSTITUTES):
        route = problem.routes[worker]
        if route.room > 0 and shortlist.has_time_for(problem, problem.nodes[route.end].prev, slot):
            break
        worker = worker + 1 if worker + 1 < len(problem.routes) else 0
    return worker


@entry
def place_in_order(problem: Problem, part: Part, order: Ints) -> None:
    work, stranger = part.work[0], 0
    for slot in range(len(order)):
        mend_crew(problem, work, slot)
    for slot in order:
        if problem.nodes[slot].route == NOWHERE:
            journal.begin_step(work)
            shortlist.add_lane(problem, work, slot)
            shortlist.add_gaps_for(problem, work, slot, NEAR_STOPS, problem.crew.shape[1])
            shortlist.add_gaps_of_worker(problem, work, below(work, len(problem.routes)), slot)
            if not work.gap_count:
                stranger = worker_with_time(problem, slot, stranger)
            shortlist.add_gaps_of_worker(problem, work, stranger, slot)
            work.eagerness[0] = 1.0
            recreate(problem, part, work)
            journal.keep_step(problem, part, work)
