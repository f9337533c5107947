"""Choosing, on validation data, how sure each head must be to answer."""

import math

import numpy as np
from numpy.typing import NDArray

from offloading.columns import Bools, Floats

COMBINATIONS = 2000  # of thresholds, tried in all
# The loss on validation data must clear the limit by this many standard errors, so that the limit
# also holds, about 19 times in 20, on inputs that the thresholds were not chosen on.
MARGIN = 1.645


def exits_taken(entropies: Floats, thresholds: list[float]) -> NDArray[np.int64]:
    """Returns the head that answers each input. `entropies` is (heads, inputs)."""
    return (entropies < np.array([*thresholds, math.inf])[:, None]).argmax(axis=0)


def choose_thresholds(
    entropies: Floats,
    correct: Bools,
    stage_costs: Floats,
    max_loss: float,
    head_costs: Floats | float = 0,
) -> list[float]:
    """Picks the cheapest thresholds that lose at most `max_loss` of the last head's accuracy.

    `head_costs` come on top of the stages', except for a head whose threshold is zero.
    """
    early, inputs = len(entropies) - 1, np.arange(entropies.shape[1])

    def cost_of_exit(thresholds: list[float]) -> Floats:
        return np.cumsum(stage_costs + head_costs * (np.array([*thresholds, 1]) > 0))

    best = [0.0] * early
    least = cost_of_exit(best)[-1]
    for thresholds in candidates(entropies[:-1]):
        exits = exits_taken(entropies, thresholds)
        lost = correct[-1].astype(float) - correct[exits, inputs]
        # One loss more than was seen, or a handful of inputs with none would pass for certainty.
        bound = lost.mean() + MARGIN * math.sqrt(lost.var() * len(inputs) + 1) / len(inputs)
        if bound <= max_loss and (cost := cost_of_exit(thresholds)[exits].mean()) < least:
            best, least = thresholds, cost
    return best


def candidates(entropies: Floats) -> list[list[float]]:
    """Returns combinations of each head's quantiles: a grid, or a sample where heads are many."""
    heads = len(entropies)
    if not heads:
        return []
    if (steps := min(100, int(COMBINATIONS ** (1 / heads)))) >= 10:
        shares = np.indices([steps] * heads).reshape(heads, -1) / (steps - 1)
    else:  # squared, since with many heads most should let few inputs leave
        shares = np.random.default_rng(0).random((heads, COMBINATIONS)) ** 2
    quantiles = [np.quantile(row, share) for row, share in zip(entropies, shares, strict=True)]
    return np.where(shares > 0, quantiles, 0).T.tolist()
