"""What a trial's days would have been under another policy, crew size or privacy level."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from assignment.intervals import Interval
from assignment.offline.arms import load_arm
from assignment.offline.causalsim import SETTINGS, CausalSimSettings
from assignment.offline.log import MODES, Log
from assignment.offline.question import WhatIfQuestion
from assignment.offline.replay import MEASURES, replay
from assignment.offline.support import Evidence, evidence_in
from assignment.offline.traces import Factored, Traces, linear_invariance, plain_replay
from assignment.offline.validation import closest, rival_fits
from assignment.pools import Floats, Ints

DRAWS = 4  # of all that is sampled, for each day
ALIKE = 0.2  # durations whose logarithms differ by less
MODELLED = (
    "True starting points are unknown, so they are sampled around the noisy ones.",
    "Simulated workers take any offer that pays and that they can reach, less the day's logged "
    "share of offers let go.",
    "A stop lasts its planned duration, or as long as its form was open if that is longer. A task "
    "with no reading takes the difficulty of a logged one of about its length.",
    "Each day starts from the tasks and the budget that it really had, with a round every five "
    "minutes. Booked shifts get their outings as the day begins.",
)
SEVERAL_MODES = (
    "A mode is taken to be slower by one factor at every task. If it is slow only at some, or by "
    "a fixed time, the answer is biased by more than its intervals show."
)
MORE_CREW = "Extra workers have the hours and the neighbourhoods of logged ones."


@dataclass(frozen=True)
class Effect:
    """One of MEASURES, for a mean day."""

    measure: str
    as_logged: Interval  # the same replay with nothing changed
    what_if: Interval
    change: Interval


@dataclass(frozen=True)
class WhatIfResult:
    outcomes: list[Effect]
    estimator: str
    factors: dict[str, float]  # how long each mode keeps a form open, against the commonest
    modelled: list[str]
    dates: list[str]
    readings: int
    real_coverage: float  # to hold against the replay as logged


def what_if(
    log: Log,
    question: WhatIfQuestion,
    *,
    seed: int = 0,
    settings: CausalSimSettings = SETTINGS,
    on_progress: Callable[[float], None] | None = None,
) -> WhatIfResult:
    """Replays a trial's days with the changes. Raises UnsupportedError if that would be biased."""
    arm = cache(lambda policy: load_arm(policy, log.weights.get(policy)))
    asked = arm(question.policy) if question.policy else None
    evidence, rng = evidence_in(log), np.random.default_rng(seed)
    days, traces = evidence.days, evidence.traces
    estimate, estimator = best_estimate(traces, seed, settings)

    results = np.empty((2, len(MEASURES), len(days), DRAWS))
    for draw in range(DRAWS):
        bootstrapped = with_sampling_error(evidence, estimate, rng)
        for index, day in enumerate(days):
            seconds, replay_seed = (
                form_times(evidence, bootstrapped, index, rng),
                int(rng.integers(2**31)),
            )
            logged, cell = arm(day.draw.policy), results[:, :, index, draw]
            cell[0] = replay(day, logged, replay_seed, form_seconds=seconds)
            cell[1] = replay(
                day,
                asked or logged,
                replay_seed,
                crew=question.crew,
                privacy=question.privacy,
                form_seconds=seconds,
            )
            if on_progress:
                on_progress((draw * len(days) + index + 1) / (DRAWS * len(days)))

    factors = np.exp(estimate.factor[evidence.class_of] - estimate.factor[0])
    present = np.unique(np.concatenate([day.modes for day in days]))
    coverage = [len(day.readings.task) / max(1, day.scenario.tasks.slots.sum()) for day in days]
    return WhatIfResult(
        [outcome(name, *results[:, row]) for row, name in enumerate(MEASURES)],
        estimator,
        {MODES[mode]: float(factors[mode]) for mode in present},
        [*MODELLED, *[SEVERAL_MODES] * (traces.classes > 1), *[MORE_CREW] * (question.crew > 1)],
        [day.date for day in days],
        len(traces),
        float(np.mean(coverage)),
    )


def best_estimate(traces: Traces, seed: int, settings: CausalSimSettings) -> tuple[Factored, str]:
    """Returns an estimate, and in words whose it is and why."""
    if traces.classes == 1:
        why = "which is unbiased here: nearly all workers travel the same way"
        return plain_replay(traces), f"plain replay, {why}"
    fits = rival_fits(traces, seed, settings)
    best = closest(*fits)
    [other] = [fit for fit in fits if fit is not best]
    return best.estimate, (
        f"{best.name}, which was {best.distance:.1%} off in simulating the form times of left-out "
        f"policies, where {other.name} was {other.distance:.1%} off"
    )


def with_sampling_error(evidence: Evidence, fit: Factored, rng: np.random.Generator) -> Factored:
    """Moves the factors as far as the linear solution moves when each policy's days are redrawn."""
    traces, rows = evidence.traces, []
    for policy in range(traces.policies):
        own = np.unique(evidence.day[traces.policy == policy])
        rows += [np.flatnonzero(evidence.day == day) for day in rng.choice(own, len(own))]
    again = traces[np.concatenate(rows)]
    if again.classes < traces.classes:
        return fit
    shift = linear_invariance(again).factor - linear_invariance(traces).factor
    return Factored(fit.latent - shift[traces.action], fit.factor + shift)


def form_times(evidence: Evidence, fit: Factored, day: int, rng: np.random.Generator) -> Floats:
    """Estimates the seconds that a form takes, by task and mode, on that day of the evidence."""
    tasks, own = evidence.days[day].scenario.tasks, evidence.day == day
    counts = np.bincount(evidence.task[own], minlength=len(tasks))
    found = np.bincount(evidence.task[own], fit.latent[own], len(tasks)) / np.maximum(1, counts)
    planned, logged = np.log(np.maximum(1, tasks.duration)), evidence.traces.features[:, 0]
    donor = drawn_near(planned, logged, rng)
    # A short task's overrun, as a multiple of its duration, says nothing of a long task's.
    borrowed = fit.latent[donor] + np.minimum(planned, logged[donor])
    seconds = np.where(counts > 0, found + planned, borrowed)
    return np.exp(seconds[:, None] + fit.factor[evidence.class_of])


def drawn_near(wanted: Floats, known: Floats, rng: np.random.Generator) -> Ints:
    """Draws, for each wanted logarithm, the index of a known one from about the nearest to it."""
    order = np.argsort(known)
    known = known[order]
    nearest = known[np.searchsorted((known[1:] + known[:-1]) / 2, wanted)]
    first, last = np.searchsorted(known, [nearest - ALIKE, nearest + ALIKE])
    return order[rng.integers(first, last)]


def outcome(measure: str, logged: Floats, changed: Floats) -> Effect:
    """Turns results by day and draw into intervals.

    These allow both for the days' variance and for the draws', whose factors move all days
    together.
    """

    def interval(results: Floats) -> Interval:
        return Interval.over(results.mean(1), float(results.mean(0).var(ddof=1)))

    limits = {"coverage": (0, 1), "spending": (0, np.inf)}.get(measure, (-np.inf, np.inf))
    before, after = (interval(results).within(*limits) for results in (logged, changed))
    return Effect(measure, before, after, interval(changed - logged))
