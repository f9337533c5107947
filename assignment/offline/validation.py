"""Which estimator to believe for a log: the one that best simulates policies it has not seen."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import wasserstein_distance

from assignment.offline.causalsim import SETTINGS, CausalSimSettings, causalsim
from assignment.offline.traces import LEAST_SEPARATION, Factored, Traces, linear_invariance
from assignment.pools import Bools


@dataclass(frozen=True)
class Fit:
    name: str
    estimate: Factored  # from all the traces
    distance: float  # how far its simulations of left-out policies were off, in logarithms


def rival_fits(
    traces: Traces, seed: int = 0, settings: CausalSimSettings = SETTINGS
) -> tuple[Fit, Fit]:
    """Returns the linear solution, and CausalSim at its best kappa."""
    rng = np.random.default_rng(seed)
    held_out = [left_out(traces, policy, rng) for policy in range(traces.policies)]
    subsets = [*(~rows for rows in held_out), np.ones(len(traces), bool)]

    def validated(name: str, estimates: list[Factored]) -> Fit:
        *partial, whole = estimates
        pairs = zip(partial, held_out, strict=True)
        return Fit(name, whole, float(np.mean([left_out_distance(traces, *p) for p in pairs])))

    linear = validated("the linear solution", [linear_invariance(traces, rows) for rows in subsets])
    by_kappa = causalsim(traces, subsets, seed, settings)
    return linear, closest(*(validated(f"CausalSim with κ = {k:g}", by_kappa[k]) for k in by_kappa))


def closest(*fits: Fit) -> Fit:
    return min(fits, key=lambda fit: fit.distance)


def left_out(traces: Traces, policy: int, rng: np.random.Generator) -> Bools:
    """Marks a policy's traces, or half of them if the classes cannot be told apart without it.

    No estimator could then simulate it, and the choice among them would be left to chance.
    """
    own = traces.policy == policy
    others = np.delete(traces.mixes(), policy, axis=0)
    if np.linalg.matrix_rank(others, tol=LEAST_SEPARATION) == traces.classes:
        return own
    return own & (rng.random(len(own)) < 0.5)


def left_out_distance(traces: Traces, estimate: Factored, own: Bools) -> float:
    """Returns the earth mover's distance from a left-out policy's outcomes to simulated ones.

    What the policy saw may not be logged, so it is imitated: each of the other policies' tasks goes
    to the class that this one chose for its own task of the same rank in difficulty.
    """
    other = traces.policy != traces.policy[own][0]
    chosen = traces.action[own][np.argsort(estimate.latent[own])]
    others = np.quantile(estimate.latent[other], (np.arange(len(chosen)) + 0.5) / len(chosen))
    return wasserstein_distance(others + estimate.factor[chosen], np.log(traces.outcome[own]))
