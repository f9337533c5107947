"""The planner's entry points: a first plan, the annealing that improves it, and reading it out."""

import math
from typing import Any

from numpy.typing import NDArray

from assignment.planner import journal, rules, shortlist
from assignment.planner.chance import below, uniform
from assignment.planner.compiler import entry, kernel
from assignment.planner.layout import NOWHERE, Part, Problem, Work
from assignment.planner.recreate import recreate
from assignment.planner.routes import insert, link, retime
from assignment.planner.ruin import ruin, stop_at_time
from assignment.pools import Floats, Ints


@kernel
def pick_centre(problem: Problem, part: Part, work: Work) -> int:
    """Any slot or, so that few workers among many tasks get attention, a node on any route."""
    if uniform(work) > work.k[7]:
        return part.slots[below(work, len(part.slots))]
    route = problem.routes[part.workers[below(work, len(part.workers))]]
    begins, ends = problem.nodes[route.start].depart, problem.nodes[route.end].latest
    last = problem.nodes[problem.nodes[route.end].prev].depart
    if uniform(work) < 0.1:
        return route.start
    return stop_at_time(
        problem,
        problem.nodes[route.start].route,
        begins + uniform(work) * (min(last, ends) - begins),
    )


@kernel
def pick_guest(problem: Problem, part: Part, work: Work, centre: int) -> int:
    """A node on a route that the neighbour lists might never bring together with the centre."""
    if uniform(work) < work.k[8]:
        return pick_centre(problem, part, work)
    node = problem.nodes[centre]
    if node.task == NOWHERE or (node.route != NOWHERE and uniform(work) > work.k[9]):
        return centre
    worker = problem.crew[centre, below(work, problem.crew.shape[1])]
    if uniform(work) < work.k[10]:
        worker = part.workers[below(work, len(part.workers))]
    if problem.nodes[problem.routes[worker].start].part != work.part:
        return centre
    return stop_at_time(problem, worker, node.opens + uniform(work) * (node.closes - node.opens))


@kernel
def shortlist_around(problem: Problem, work: Work, centre: int, guest: int) -> None:
    for side in range(2):
        node = guest if side else centre
        if problem.nodes[node].route == NOWHERE:
            shortlist.add_lane(problem, work, node)
        else:
            shortlist.add_gaps_around(problem, work, node, 1)
    homeless = work.lanes
    for lane in range(homeless):
        shortlist.add_gaps_for(problem, work, work.node[lane], int(work.k[11]), int(work.k[12]))
    extra = int(work.k[13])
    shortlist.add_free_neighbours(problem, work, centre, homeless + int(extra * work.k[14]))
    for _ in range(min(homeless, int(work.k[15]))):
        shortlist.add_free_neighbours(
            problem,
            work,
            work.node[below(work, homeless)],
            min(work.lanes + extra // 3, homeless + extra),
        )


@kernel
def step(problem: Problem, part: Part, work: Work, haste: float) -> None:
    centre = pick_centre(problem, part, work)
    guest = pick_guest(problem, part, work, centre)
    ruin(problem, part, work, centre, guest)
    shortlist_around(problem, work, centre, guest)
    work.haste = haste * work.k[16] * uniform(work) ** 2
    work.patience = work.k[17] * uniform(work)
    work.optimism = 4 * uniform(work) ** 2 if uniform(work) < work.k[18] else 0.0
    recreate(problem, part, work, work.k[19] + (work.k[20] - work.k[19]) * uniform(work))


@entry
def anneal(
    problem: Problem, part: Part, steps: int, heat: float, cooling: float, haste: float
) -> None:
    """Takes steps, and keeps a worse plan with a chance that falls as `heat` does.

    Heat is relative to the median setback of recent steps, so it suits any currency and crowding.
    """
    work = part.work[0]
    for _ in range(steps):
        value, budget = work.value, work.budget
        journal.begin_step(work)
        step(problem, part, work, haste)
        loss = value - work.value
        if loss > 1e-7 * work.setback:
            work.setback *= 1.02 if loss > work.setback else 1 / 1.02
        if loss <= 0 or uniform(work) < math.exp(-loss / (heat * work.setback)):
            journal.keep_step(problem, part, work)
        else:
            journal.undo_step(problem, part, work)
            work.value, work.budget = value, budget
        heat *= cooling
    work.steps += steps


@entry
def construct(problem: Problem, part: Part, order: Ints) -> None:
    """Makes a first plan: each free slot in turn goes into its best gap, if it is worth it."""
    work, nodes = part.work[0], problem.nodes
    for slot in order:
        if nodes[slot].route == NOWHERE:
            journal.begin_step(work)
            shortlist.add_lane(problem, work, slot)
            shortlist.add_gaps_for(problem, work, slot, int(work.k[21]), problem.crew.shape[1])
            for _ in range(2):
                shortlist.add_gaps_of_worker(problem, work, below(work, len(problem.routes)), slot)
            recreate(problem, part, work, 0.0)
            journal.keep_step(problem, part, work)
