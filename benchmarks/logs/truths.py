"""How long a task truly takes each class of worker. Only the first is what the estimators assume.

Each takes the logarithms of the tasks' difficulties and of the classes' factors, and returns times
by task and class.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from assignment.pools import Floats

Truth = Callable[[Floats, Floats], Floats]


def one_factor(difficulty: Floats, factors: Floats) -> Floats:
    return np.exp(difficulty[:, None] + factors)


def slow_at_hard_tasks(difficulty: Floats, factors: Floats) -> Floats:
    """All are as quick at the easiest tasks. At the hardest, each factor is squared."""
    return np.exp(difficulty[:, None] + 2 * expit(3 * difficulty[:, None]) * factors)


def fixed_delay(difficulty: Floats, factors: Floats) -> Floats:
    """Each class loses as long at every task as it would at a usual one, as if it had to park."""
    return np.exp(difficulty[:, None]) + np.expm1(factors)


TRUTHS: dict[str, Truth] = {
    "One factor": one_factor,
    "Slow at hard tasks": slow_at_hard_tasks,
    "A fixed delay": fixed_delay,
}
