"""Which steps are kept: simulated annealing, with heat that suits any currency and any crowd.

Heat is a multiple of the median setback, the loss of a step that made the plan worse.
"""

import math

from assignment.planner import journal
from assignment.planner.chance import uniform
from assignment.planner.compiler import entry
from assignment.planner.layout import Part, Problem
from assignment.planner.step import take_step

MEDIAN_STRIDE = 1.02


def heat_at(progress: float, steps_per_slot: float, stops_per_route: float) -> float:
    """A short search cannot afford to melt its first plan, and long routes need more to melt."""
    first = 0.5 * (steps_per_slot / 100) ** 0.3 * max(1, stops_per_route / 6) ** 0.8
    last = min(first, 0.025 * (stops_per_route / 6) ** 0.5)
    return first * (last / first) ** progress


@entry
def anneal(problem: Problem, part: Part, steps: int, heat: float, cooling: float) -> None:
    work = part.work[0]
    for _ in range(steps):
        value, budget = work.value, work.budget
        journal.begin_step(work)
        take_step(problem, part, work)
        loss = value - work.value
        if loss > 1e-7 * work.setback:
            work.setback *= MEDIAN_STRIDE if loss > work.setback else 1 / MEDIAN_STRIDE
        if loss <= 0 or uniform(work) < math.exp(-loss / (heat * work.setback)):
            journal.keep_step(problem, part, work)
        else:
            journal.undo_step(problem, part, work)
            work.value, work.budget = value, budget
        heat *= cooling
