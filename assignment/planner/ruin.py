"""Cutting strings of stops out of neighbouring routes (Christiaens and Vanden Berghe, 2020)."""

from assignment.planner.chance import below, uniform
from assignment.planner.compiler import kernel
from assignment.planner.journal import save_route
from assignment.planner.layout import NOWHERE, Part, Problem, Work
from assignment.planner.routes import link, release, retime
from assignment.planner.shortlist import add_gaps_around, add_lane, near_row


@kernel
def cut_string(problem: Problem, part: Part, work: Work, stop: int, length: int) -> None:
    """Removes up to `length` stops in a row, `stop` among them, and shortlists them."""
    nodes, worker = problem.nodes, problem.nodes[stop].route
    route = problem.routes[worker]
    save_route(problem, part, work, worker)
    origin, target = nodes[stop].prev, stop
    for _ in range(below(work, length)):
        if origin != route.start:
            origin, target = nodes[origin].prev, origin
    # The leg that closes the cut may be too long to pay. Then that stop goes too.
    while True:
        release(problem, work, target)
        add_lane(problem, work, target)
        target, length = nodes[target].next, length - 1
        if (length <= 0 or target == route.end) and link(problem, work, origin, target):
            break
    retime(problem, origin, target)
    add_gaps_around(problem, work, origin, int(work.k[5]))


@kernel
def stop_at_time(problem: Problem, worker: int, time: float) -> int:
    """The worker's first stop to end after `time`, else the last, else the route's start."""
    route = problem.routes[worker]
    stop = route.start
    while problem.nodes[stop].next != route.end:
        stop = problem.nodes[stop].next
        if problem.nodes[stop].depart > time:
            break
    return stop


@kernel
def can_cut(problem: Problem, work: Work, stop: int) -> bool:
    node = problem.nodes[stop]
    return (
        node.part == work.part
        and node.route != NOWHERE
        and problem.routes[node.route].start != stop
        and (problem.routes[node.route].saved != work.stamp or uniform(work) < work.k[6])
    )


@kernel
def ruin(problem: Problem, part: Part, work: Work, centre: int, guest: int) -> None:
    """Cuts a few strings near a node. `guest` is a stop elsewhere that may be cut as well."""
    strings = 1 + below(work, work.k[0])
    longest = work.k[1] if uniform(work) > work.k[2] else work.k[3]
    row = near_row(problem, centre)
    for rank in range(-2, problem.near.shape[1]):
        stop = centre if rank == -2 else guest if rank == -1 else problem.near[row, rank]
        if can_cut(problem, work, stop) and (rank < 0 or uniform(work) > work.k[4]):
            cut_string(problem, part, work, stop, 1 + below(work, longest))
            strings -= stop != guest or guest == centre
            if strings <= 0 and (rank >= -1 or guest == centre):
                return
