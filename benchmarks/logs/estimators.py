"""The rival estimators of form times, and the targets that the product's choice is held to."""

from collections.abc import Mapping

import numpy as np

from assignment.offline.traces import Factored, Traces, plain_replay, supervised
from assignment.offline.validation import closest, rival_fits
from assignment.pools import Floats
from benchmarks.harness import Bench

NAIVE, CAUSAL, CHOSEN = ("plain replay", "supervised"), ("linear", "CausalSim"), "what-if's choice"
ESTIMATORS = (*NAIVE, *CAUSAL, CHOSEN)


def estimates_from(traces: Traces) -> tuple[list[Factored], float]:
    """Returns one for each of ESTIMATORS, and how far off a what-if would say that its own is."""
    linear, learned = rival_fits(traces)
    fits = linear, learned, (chosen := closest(linear, learned))
    naive = plain_replay(traces), supervised(traces)
    return [*naive, *(fit.estimate for fit in fits)], chosen.distance


def percent_error(predicted: Floats, truth: Floats) -> float:
    return 100 * float(np.mean(np.abs(predicted / truth - 1)))


def judge_choice(bench: Bench, case: str, errors: Mapping[str, float], assumed: bool) -> None:
    """`assumed` says whether the truth is the one that the estimators assume."""
    ours = errors[CHOSEN]
    for rivals, most in ((CAUSAL, 1.1), (NAIVE, 0.5 if assumed else 1)):
        best = min(rivals, key=errors.__getitem__)
        claim = f"{case}: the choice errs at most {most}× the better of {' and '.join(rivals)}"
        measured = f"{ours:.1f}%, against {errors[best]:.1f}% for {best}"
        bench.target(claim, measured, bool(ours <= most * errors[best]))
