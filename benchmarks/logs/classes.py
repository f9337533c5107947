"""The estimators on four classes of worker, where the answer is known."""

from itertools import product

import numpy as np

from assignment.offline.traces import Traces
from assignment.pools import Floats, Ints
from benchmarks.harness import Bench
from benchmarks.logs.estimators import (
    CHOSEN,
    ESTIMATORS,
    estimates_from,
    judge_choice,
    percent_error,
)
from benchmarks.logs.truths import TRUTHS, Truth, one_factor

FACTORS = np.log([1, 1.5, 2.5, 4])
SEEDS = 5
LARGE, SMALL = 5000, 200  # tasks of each policy


def dispatched(rng: np.random.Generator, hint: Floats, favourite: Ints, classes: int) -> Ints:
    """Tasks that look hard go to class 0 and the rest to a favourite, but one in five at random."""
    chosen = np.where(hint > 0.5, 0, favourite)
    return np.where(rng.random(len(hint)) < 0.2, rng.integers(classes, size=len(hint)), chosen)


def experiment(
    seed: int, each: int = LARGE, truth: Truth = one_factor
) -> tuple[Traces, Ints, Floats]:
    """Returns the log of four policies, the classes that a fifth would choose, and its outcomes."""
    rng, policy = np.random.default_rng(seed), np.repeat(np.arange(4), each)
    difficulty = rng.normal(0, 0.7, len(policy))
    hint = difficulty + rng.normal(0, 0.3, len(policy))  # seen by the policies, and not logged

    action, target = dispatched(rng, hint, policy, 4), np.where(hint > 0.5, 3, 0)
    times, rows = truth(difficulty, FACTORS), np.arange(len(policy))
    logged = times[rows, action] * rng.lognormal(0, 0.05, len(action))
    return Traces(logged, action, policy, np.empty((len(policy), 0))), target, times[rows, target]


def errors_in(seed: int, each: int, truth: Truth) -> list[float]:
    """Returns each estimator's percent error, and then the misfit that a what-if would report."""
    traces, target, times = experiment(seed, each, truth)
    estimates, distance = estimates_from(traces)
    return [*(percent_error(one.under(target), times) for one in estimates), 100 * distance]


def known_classes(bench: Bench) -> None:
    seeds = range(1000 * bench.seed, 1000 * bench.seed + SEEDS)
    means = {
        (name, each): np.mean([errors_in(seed, each, TRUTHS[name]) for seed in seeds], axis=0)
        for name, each in bench.progress(list(product(TRUTHS, (LARGE, SMALL))), "Four classes")
    }
    bench.table(
        f"Mean absolute error of a replay under a fifth policy, {SEEDS} seeds",
        ["Truth", "Tasks a policy", *ESTIMATORS, "Off on left-out policies"],
        [[*case, *(f"{error:.1f}%" for error in row)] for case, row in means.items()],
    )
    for (name, each), row in means.items():
        errors, assumed = dict(zip(ESTIMATORS, row, strict=False)), TRUTHS[name] is one_factor
        judge_choice(bench, f"{name}, {each:,} tasks", errors, assumed)
        if assumed and each == LARGE:
            for who in ("CausalSim", CHOSEN):
                claim = f"{name}, {each:,} tasks: {who} errs by under 10%"
                bench.target(claim, f"{errors[who]:.1f}%", bool(errors[who] < 10))
