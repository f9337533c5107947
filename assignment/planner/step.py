"""One step of the search: choose a place, ruin the plan there, and recreate it.

The constants here and in `ruin` were fitted on synthetic days. None is delicate.
"""

from assignment.planner import shortlist
from assignment.planner.chance import below, uniform
from assignment.planner.compiler import kernel
from assignment.planner.layout import NOWHERE, Part, Problem, Work
from assignment.planner.recreate import recreate
from assignment.planner.ruin import (
    MAX_LINKS,
    cut_chain,
    cut_strings,
    stop_at_time,
    stop_in_the_way,
    swap_tails,
)

ROUTE_CENTRE_CHANCE = 0.3
SWEEP_ABOVE = 5000  # slots: fewer fit in the cache anyway
FAR_GUEST_CHANCE = 0.05
FAR_GUEST_CHANCE_WHEN_BROKE = 0.7  # then only money freed elsewhere can buy a stop here
NEAR_GUEST_CHANCE = 0.3  # for a centre that is taken; a free one always gets a guest
SWAP_TAILS_CHANCE = 0.25
CHAIN_CHANCE = 0.4
FREE_SLOTS = 30  # tried in each step, beside those that it cut
NEAR_STOPS, NEAR_WORKERS = 6, 4  # in whose routes a cut slot is tried
HASTE = 20.0
FRONT_CHANCE, FRONT_DRAWS = 0.35, 3
PATIENCE = 0.35
OPTIMISM_CHANCE = 0.03


def set_habits(problem: Problem, parts: list[Part], live: bool) -> None:
    """Suits the steps to the problem."""
    slots = problem.nodes[: len(problem.crew)]
    duration = slots["duration"].mean() + 1
    # Where time has a price, a stop's gain counts it already.
    priced = duration * max(0, problem.routes["price"].mean()) / (abs(slots["prize"]).mean() + 1e-9)
    for part in parts:
        part.work["most_haste"] = HASTE / duration / (1 + 12 * priced)
        part.work["front_chance"] = FRONT_CHANCE * (live and len(slots) > len(problem.routes))


@kernel
def pick_centre(problem: Problem, part: Part, work: Work) -> int:
    """Any slot or, so that few workers among many tasks get attention, a node on any route."""
    if uniform(work) > ROUTE_CENTRE_CHANCE:
        return part.slots[below(work, len(part.slots))]
    worker = part.workers[below(work, len(part.workers))]
    route = problem.routes[worker]
    if uniform(work) < 0.1:
        return route.start
    begins = problem.nodes[route.start].depart
    ends = problem.nodes[problem.nodes[route.end].prev].depart
    return stop_at_time(problem, worker, begins + uniform(work) * (ends - begins))


@kernel
def next_in_sweep(part: Part, work: Work) -> int:
    """Slots lie in memory by place, so going through them in order keeps the cache warm."""
    work.sweep += 2
    return part.slots[(work.sweep + below(work, 256)) % len(part.slots)]


@kernel
def pick_guest(problem: Problem, part: Part, work: Work, centre: int) -> int:
    """A second place to work on, which the lists of near slots might never lead to."""
    node = problem.nodes[centre]
    if uniform(work) < (
        FAR_GUEST_CHANCE_WHEN_BROKE if node.reward > work.budget else FAR_GUEST_CHANCE
    ):
        return pick_centre(problem, part, work)
    if node.task == NOWHERE or (node.route != NOWHERE and uniform(work) > NEAR_GUEST_CHANCE):
        return centre
    worker = problem.crew[centre, below(work, problem.crew.shape[1])]
    if uniform(work) < 0.1:
        worker = part.workers[below(work, len(part.workers))]
    if problem.nodes[problem.routes[worker].start].part != work.part:
        return centre
    return stop_in_the_way(problem, work, worker, centre)


@kernel
def pick_front(problem: Problem, part: Part, work: Work) -> tuple[int, int]:
    """The start and the first stop of a worker who is free soon, and so about to get an offer."""
    start = problem.routes[part.workers[below(work, len(part.workers))]].start
    for _ in range(FRONT_DRAWS - 1):
        other = problem.routes[part.workers[below(work, len(part.workers))]].start
        if problem.nodes[other].depart < problem.nodes[start].depart:
            start = other
    first = problem.nodes[start].next
    return start, first if problem.nodes[first].task != NOWHERE else start


@kernel
def pick_places(problem: Problem, part: Part, work: Work) -> tuple[int, int]:
    """The centre of a step, and its guest."""
    if len(part.slots) > SWEEP_ABOVE and uniform(work) < 0.9:
        centre = next_in_sweep(part, work)
    elif work.front_chance and uniform(work) < work.front_chance:
        return pick_front(problem, part, work)
    else:
        centre = pick_centre(problem, part, work)
    return centre, pick_guest(problem, part, work, centre)


@kernel
def shortlist_around(problem: Problem, work: Work, centre: int, guest: int) -> float:
    """Adds free slots and other routes' gaps. Returns the share of lanes that were free."""
    for side in range(2):
        node = guest if side else centre
        if problem.nodes[node].route == NOWHERE:
            shortlist.add_lane(problem, work, node)
        else:
            shortlist.add_gaps_around(problem, work, node, 1)
    cut = work.lanes
    shortlist.add_free_neighbours(problem, work, centre, cut + FREE_SLOTS * 3 // 5)
    for _ in range(min(cut, 3)):
        lanes = min(work.lanes + FREE_SLOTS // 3, cut + FREE_SLOTS)
        shortlist.add_free_neighbours(problem, work, work.node[below(work, cut)], lanes)
    rivalry = (work.lanes - cut) / (work.lanes + 1)
    # Where many slots are free, routes are full, and looking through more of them is wasted.
    if uniform(work) > 1.2 * rivalry:
        for lane in range(cut):
            shortlist.add_gaps_for(problem, work, work.node[lane], NEAR_STOPS, NEAR_WORKERS)
    return rivalry


@kernel
def pick_taste(work: Work, rivalry: float) -> None:
    """Varies what makes a good bid, so that the same ruin is not always mended the same way."""
    # How much the time that a stop takes counts against it: more, the more slots compete for it.
    work.haste = work.most_haste * (uniform(work) * rivalry) ** 2
    work.patience = PATIENCE * uniform(work)  # how much of a wait counts as time taken
    # Now and then a stop may go in at a loss, as a step towards others beyond it.
    work.optimism = 4 * uniform(work) ** 2 if uniform(work) < OPTIMISM_CHANCE else 0.0
    disorder = 0.2 + 0.4 * uniform(work)
    for lane in range(work.lanes):
        work.eagerness[lane] = 1 - disorder * uniform(work)


@kernel
def take_step(problem: Problem, part: Part, work: Work) -> None:
    centre, guest = pick_places(problem, part, work)
    if uniform(work) < SWAP_TAILS_CHANCE:
        swap_tails(problem, part, work, centre)
    can_chain = problem.nodes[centre].task != NOWHERE and len(part.workers) > MAX_LINKS
    if not work.saved_count and can_chain and uniform(work) < CHAIN_CHANCE:
        cut_chain(problem, part, work, centre)
    if not work.saved_count:
        cut_strings(problem, part, work, centre, guest)
    pick_taste(work, shortlist_around(problem, work, centre, guest))
    recreate(problem, part, work)
