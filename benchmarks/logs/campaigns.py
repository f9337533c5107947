"""The estimators on simulated campaigns whose dispatcher acted on something that is not logged."""

from dataclasses import replace

import numpy as np

from assignment.cities import DayShape, day_in, synthetic_city
from assignment.offline.log import MODES, Log, mode_at
from assignment.offline.recording import record_day
from assignment.offline.replay import replay
from assignment.offline.support import evidence_in
from assignment.offline.trials import draw_for
from assignment.offline.what_if import form_times
from assignment.policies import load_policy
from assignment.pools import Floats, Ints
from assignment.scenario import Scenario
from benchmarks.days import FIRST_SEED
from benchmarks.harness import Bench
from benchmarks.logs.classes import dispatched
from benchmarks.logs.estimators import ESTIMATORS, estimates_from, judge_choice, percent_error
from benchmarks.logs.truths import TRUTHS, Truth, one_factor

CAMPAIGNS, DAYS = 5, 12
FACTORS = np.log([1, 1.6, 2.5])  # by mode
SHAPE = DayShape(
    duration_min=(5, 15),
    window_min=(90, 240),
    shift_hours=(4, 8),
    speeds_kmh=(5, 14, 25),
    cost_per_km=0.5,
)
DISPATCHERS = {f"likes-{mode}": index for index, mode in enumerate(MODES)}
SMALL_CREW = 0.2  # so that workers' time is scarce, and form times matter


def reserved(day: Scenario, modes: Ints) -> Scenario:
    """Keeps each task for one mode, by means of skills."""
    workers = replace(day.workers, skills=1 << mode_at(day.workers.speed_kmh))
    return replace(day, tasks=replace(day.tasks, skills=1 << modes), workers=workers)


def campaign(seed: int, times: Truth = one_factor) -> tuple[Log, list[Floats], list[Ints]]:
    """Simulates a trial.

    Returns its log and, by day, true form times and another policy's modes.
    """
    rng = np.random.default_rng(FIRST_SEED + seed)
    city, days, truths, targets = synthetic_city(rng), [], [], []
    for number in range(DAYS):
        day = day_in(city, rng, 200, 60, SHAPE)
        difficulty = rng.normal(0, 0.7, len(day.tasks))
        hint = difficulty + rng.normal(0, 0.3, len(day.tasks))
        truth = day.tasks.duration[:, None] * times(difficulty, FACTORS)
        draw = draw_for(number, list(DISPATCHERS), trial=1, seed=seed, exploration=0)
        modes = dispatched(rng, hint, np.full(len(hint), DISPATCHERS[draw.policy]), len(MODES))
        logged = record_day(
            reserved(day, modes),
            load_policy("planner"),
            draw,
            date=str(number),
            form_seconds=truth * np.exp(rng.normal(0, 0.05, truth.shape)),
        )
        days.append(replace(logged, scenario=replace(logged.scenario, tasks=day.tasks)))
        truths.append(truth)
        targets.append(np.where(hint > 0.5, len(MODES) - 1, 0))
    return Log(days), truths, targets


def errors_in(seed: int, times: Truth) -> list[tuple[float, float]]:
    """Returns each estimator's percent error in form time, and in welfare with a small crew."""
    log, truths, targets = campaign(seed, times)
    evidence, planner = evidence_in(log), load_policy("planner")

    def timed(seconds: list[Floats]) -> Floats:
        done = [np.unique(day.readings.task) for day in log.days]
        return np.concatenate([s[t, m[t]] for s, m, t in zip(seconds, targets, done, strict=True)])

    def welfare(seconds: list[Floats]) -> float:
        return sum(
            replay(day, planner, index, crew=SMALL_CREW, form_seconds=seconds[index])[-1]
            for index, day in enumerate(log.days[:6])
        )

    errors, true_welfare = [], welfare(truths)
    for fit in estimates_from(evidence.traces)[0]:
        rng = np.random.default_rng(seed)
        seconds = [form_times(evidence, fit, day, rng) for day in range(DAYS)]
        off = 100 * abs(welfare(seconds) / true_welfare - 1)
        errors.append((percent_error(timed(seconds), timed(truths)), off))
    return errors


def simulated_campaigns(bench: Bench) -> None:
    seeds = range(1000 * bench.seed, 1000 * bench.seed + CAMPAIGNS)
    means = {
        name: np.mean([errors_in(seed, times) for seed in bench.progress(seeds, name)], axis=0).T
        for name, times in TRUTHS.items()
    }
    bench.table(
        f"Mean absolute error over {CAMPAIGNS} campaigns of {DAYS} days",
        ["Truth", "Error in", *ESTIMATORS],
        [
            [name, measure, *(f"{error:.1f}%" for error in errors)]
            for name, both in means.items()
            for measure, errors in zip(("Form time", "Welfare, small crew"), both, strict=True)
        ],
    )
    for name, (form_time, _) in means.items():
        errors = dict(zip(ESTIMATORS, form_time, strict=True))
        judge_choice(bench, name, errors, assumed=TRUTHS[name] is one_factor)
