"""Undoing a step, and remembering the best plan, at a cost that ignores the size of the pools."""

from assignment.planner.compiler import kernel
from assignment.planner.layout import Part, Problem, Work


@kernel
def begin_step(work: Work) -> None:
    work.stamp += 1
    work.lanes = work.gap_count = work.bits = work.logged = work.saved_count = 0


@kernel
def save_node(problem: Problem, part: Part, work: Work, node: int) -> None:
    part.logged_ids[work.logged] = node
    part.logged_nodes[work.logged] = problem.nodes[node]
    work.logged += 1


@kernel
def save_route(problem: Problem, part: Part, work: Work, worker: int) -> None:
    """Call before changing a route."""
    route = problem.routes[worker]
    if route.saved == work.stamp:
        return
    route.saved = work.stamp
    part.saved[work.saved_count, 0] = worker
    part.saved[work.saved_count, 1] = route.room
    work.saved_count += 1
    node = route.start
    while node != route.end:
        save_node(problem, part, work, node)
        node = problem.nodes[node].next
    save_node(problem, part, work, node)


@kernel
def undo_step(problem: Problem, part: Part, work: Work) -> None:
    # Backwards, so that a node that was saved twice ends as it first was.
    for entry in range(work.logged - 1, -1, -1):
        problem.nodes[part.logged_ids[entry]] = part.logged_nodes[entry]
    for entry in range(work.saved_count):
        problem.routes[part.saved[entry, 0]].room = part.saved[entry, 1]


@kernel
def keep_step(problem: Problem, part: Part, work: Work) -> None:
    for entry in range(work.saved_count):
        worker = part.saved[entry, 0]
        if not problem.routes[worker].unkept:
            problem.routes[worker].unkept = 1
            part.unkept[work.unkept_count] = worker
            work.unkept_count += 1
    if work.value > work.best:
        keep_as_best(problem, part, work)


@kernel
def keep_as_best(problem: Problem, part: Part, work: Work) -> None:
    for entry in range(work.unkept_count):
        route = problem.routes[part.unkept[entry]]
        route.unkept = 0
        node = route.start
        while node != route.end:
            problem.best_next[node] = problem.nodes[node].next
            node = problem.nodes[node].next
    work.unkept_count = 0
    work.best = work.value
