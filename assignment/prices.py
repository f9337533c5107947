"""How a policy steers the planner. Prices never change what is feasible or what is paid."""

from dataclasses import dataclass

import numpy as np

from assignment.pools import Floats

LIMIT = 1e13


@dataclass(frozen=True)
class Prices:
    """Each field is one number, or one for each task or worker."""

    bonus: Floats | float = 0.0  # added to a task's prize
    # Per second of a worker's travel and work. Only the first stop is about to be offered, while
    # later ones may yet give way to tasks that are not known, so the two are priced apart.
    first: Floats | float = 0.0
    later: Floats | float = 0.0
    later_share: float = 1.0  # how much later stops count, beside the first
    first_bonus: float = 0.0  # for having a first stop at all, as against waiting
    km: float = 0.0  # added to the cost of a kilometre


def harmless(prices: Floats | float, low: float = -LIMIT, high: float = LIMIT) -> Floats:
    """Whatever a network puts out, the planner gets finite numbers. NaN counts as 0."""
    return np.minimum(np.maximum(np.where(prices == prices, prices, 0.0), low), high)
