"""What an operator who studies the whole database after 30 days learns about a worker's home."""

import math
from tempfile import TemporaryDirectory

import numpy as np

from assignment.offers import UNACCEPTED_KEPT
from assignment.pools import DAY, Floats
from benchmarks.harness import Bench
from benchmarks.privacy.inference import Operator, usual_offers
from benchmarks.privacy.month import CLOCKWORK, DAYS, SPEEDS_KMH, Habits, Month, Trace, Way
from benchmarks.privacy.town import Town
from benchmarks.streets.days import generated_map
from privacy.posterior import RETENTION_DAYS
from privacy.sampler import CELLS_PER_DEGREE, ENTROPY_BYTES, PRESETS, noisy_point

LEAST_MEDIAN_M = 300
PURGED_BEFORE = DAYS - RETENTION_DAYS
FORGOTTEN_BEFORE = DAYS - math.ceil(UNACCEPTED_KEPT / DAY)
MONTHS = {
    "checks in": Habits(Way.NOW),
    "books": Habits(Way.BOOKED),
    "starts at sites": Habits(Way.SITE),
    "checks in, like clockwork": Habits(Way.NOW, CLOCKWORK),
    "starts at the site nearest home": Habits(Way.SITE, picks_nearest=True),
}
WITH_A_PLACE, WITHOUT = "starts at sites, with a saved place", "starts at sites, without one"
TARGETED = ("checks in", "books", WITH_A_PLACE, WITHOUT)
POINTS, DATABASE, COPIED = "The noisy points", "The database", "With a copy of every decline"
RELINKED, UNPURGED = "Told each purged first stop", f"With {DAYS} days' retention"
KNOWN = POINTS, DATABASE, RELINKED, UNPURGED, COPIED

Evidence = dict[str, dict[str, Floats]]  # by case and by what is known


def run(bench: Bench) -> None:
    with TemporaryDirectory() as folder:
        town = Town.on(generated_map(folder, bench.seed), np.random.default_rng(bench.seed))
    errors: Evidence = {}  # for each worker
    for name in bench.progress(list(MONTHS), "Living and studying each month"):
        errors |= study(town, name, Month(town, MONTHS[name], bench.seed).live())

    groups = {
        "all": slice(None),
        "walkers": slice(len(errors["books"][DATABASE]) // len(SPEEDS_KMH)),
    }
    for group, rows in groups.items():
        bench.table(
            f"Median error on the home after {DAYS} days, and the share found to 100 m: {group}",
            ["The worker", *KNOWN],
            [
                [case, *(summary(by[known][rows]) if known in by else "" for known in KNOWN)]
                for case, by in errors.items()
            ],
        )
    for case in TARGETED:
        for group, rows in groups.items():
            median = float(np.median(errors[case][DATABASE][rows]))
            claim = f"the database leaves {LEAST_MEDIAN_M} m ({case}: {group})"
            bench.target(claim, f"{median:.0f} m", median >= LEAST_MEDIAN_M)
    # An operator who could find no home would meet all of those.
    median = float(np.median(errors["draws a new point every day"][POINTS]))
    claim = "the same operator does find homes from a new point every day"
    bench.target(claim, f"{median:.0f} m", median < LEAST_MEDIAN_M / 2)
    plot(bench, errors, groups)


def study(town: Town, name: str, traces: list[Trace]) -> Evidence:
    operators = {speed: Operator(town, MONTHS[name], speed) for speed in SPEEDS_KMH}
    errors: dict[tuple[str, str], list[float]] = {}
    for trace, offered in zip(traces, usual_offers(town, traces), strict=True):
        operator = operators[trace.speed_kmh]
        for case, evidence in weigh(operator, name, trace, offered).items():
            for known, weights in evidence.items():
                errors.setdefault((case, known), []).append(operator.error_m(trace.house, weights))
    by_case: Evidence = {}
    for (case, known), metres in errors.items():
        by_case.setdefault(case, {})[known] = np.array(metres)
    return by_case


def weigh(operator: Operator, name: str, trace: Trace, offered: Floats) -> Evidence:
    """Returns a log-likelihood for each house."""
    habits, point = operator.habits, operator.points([trace.point])
    stored = {DATABASE: trace.since(PURGED_BEFORE), UNPURGED: trace}
    if habits.picks_nearest:
        return {name: {known: operator.picks_from_home(days) for known, days in stored.items()}}

    def with_point(days: Trace, forgotten_before: int = FORGOTTEN_BEFORE) -> Floats:
        if habits.way is Way.SITE:
            return point + operator.picks(days, np.array([trace.point]))[0]
        timed = point + operator.arrivals(days.answers)
        return timed + operator.answers(days.answers, forgotten_before)

    weights = {POINTS: point} | {known: with_point(days) for known, days in stored.items()}
    # Readings outlive their links, so an operator may guess whose they were. This one is told.
    purged = [a.site for a in trace.answers if a.day < PURGED_BEFORE and a.started is not None]
    weights[RELINKED] = weights[DATABASE] + operator.first_stops(purged, offered)
    if habits.way is Way.SITE:
        unsent = {
            known: operator.picks_from_an_unsent_point(days) for known, days in stored.items()
        }
        return {WITH_A_PLACE: weights, WITHOUT: unsent}
    evidence = {name: weights | {COPIED: with_point(trace, forgotten_before=0)}}
    if habits == MONTHS["checks in"]:
        home, rng = operator.town.houses[trace.house], np.random.default_rng(trace.house)
        for case, draws in (("day", DAYS), ("round", trace.rounds_at_home)):
            points = operator.points(fresh_points(home, draws, rng))
            evidence[f"draws a new point every {case}"] = {POINTS: points}
    return evidence


def fresh_points(home: Floats, count: int, rng: np.random.Generator) -> Floats:
    lat, lon, scale = *home, PRESETS["standard"]
    points = [noisy_point(lat, lon, scale, rng.bytes(ENTROPY_BYTES)) for _ in range(count)]
    return np.divide(points, CELLS_PER_DEGREE)


def summary(errors: Floats) -> str:
    return f"{np.median(errors):.0f} m ({np.mean(errors < 100):.0%})"


def plot(bench: Bench, errors: Evidence, groups: dict[str, slice]) -> None:
    with bench.plot("privacy-homes", columns=2) as panels:
        for axes, (group, rows) in zip(panels, groups.items(), strict=True):
            for case, by_evidence in errors.items():
                if DATABASE in by_evidence:
                    style = "-" if case in TARGETED else ":"
                    axes.ecdf(by_evidence[DATABASE][rows], ls=style, label=case)
            axes.plot(LEAST_MEDIAN_M, 0.5, "k+", label="the target for the median")
            axes.set(title=group.capitalize(), xlabel="Error on the home, m", xlim=(0, 1200))
        panels[0].set(ylabel="Share of homes found as closely")
        panels[1].legend(fontsize="x-small", loc="lower right")
