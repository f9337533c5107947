"""Plays policies on paired seeds, and says how they differ.

With one seed, every policy meets the same day, the same privacy noise and the same random choices
of the workers. So differences are taken seed by seed, which cancels most of the variance.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from assignment.intervals import Interval
from assignment.policies import Policy
from assignment.pools import Floats
from assignment.scenario import Scenario
from assignment.score import score
from assignment.simulator import simulate

SCORES = ("welfare", "coverage", "publisher_profit", "worker_profit", "visits")
MEASURES = (*SCORES, "round_ms")


@dataclass(frozen=True)
class Comparison:
    """The results of paired days. The first policy is the baseline."""

    seeds: list[int]
    results: dict[str, dict[str, Floats]]  # by policy and then by measure: a value for each seed

    @property
    def baseline(self) -> str:
        return next(iter(self.results))

    def mean(self, policy: str, measure: str = "welfare") -> Interval:
        return Interval.over(self.results[policy][measure])

    def gains(self, policy: str, measure: str = "welfare") -> Floats:
        """Returns the policy's result less the baseline's, for each seed."""
        return self.results[policy][measure] - self.results[self.baseline][measure]

    def ratio(self, policy: str, measure: str = "welfare") -> Interval | None:
        """Returns the mean ratio to the baseline, or None unless that is above zero every day."""
        ours, theirs = (self.results[name][measure] for name in (policy, self.baseline))
        return Interval.of_ratios(ours, theirs) if (theirs > 0).all() else None

    def table(self) -> str:
        """Returns a table in Markdown, with each mean's 95% interval."""
        header = ["Policy", "Welfare", "Gain", "Ratio", "Won–lost", "Coverage", "ms a round"]
        rows = [header, *map(self.row, self.results)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)

    def row(self, policy: str) -> list[str]:
        gains = self.gains(policy)
        money = ",.0f" if abs(self.mean(self.baseline).mean) >= 100 else ".2f"
        paired = [
            f"{Interval.over(gains):+{money}}",
            str(self.ratio(policy) or "undefined"),
            f"{(gains > 0).sum()}–{(gains < 0).sum()}",
        ]
        return [
            policy,
            f"{self.mean(policy):{money}}",
            *(["baseline", "", ""] if policy == self.baseline else paired),
            f"{self.mean(policy, 'coverage'):.1%}",
            # The median, as the first day also loads the planner's kernels.
            f"{np.median(self.results[policy]['round_ms']):.1f}",
        ]


def compare(
    day_for: Callable[[int], Scenario],
    policies: Mapping[str, Callable[[], Policy]],
    seeds: Sequence[int],
    *,
    on_progress: Callable[[float], None] | None = None,
    **options: Any,
) -> Comparison:
    """Plays each seed's day under each policy. `options` go to `simulate`.

    A policy is made afresh for every day, so that nothing that it remembers links two days.
    """
    if len(seeds) < 2 or len(set(seeds)) < len(seeds):
        raise ValueError("an interval needs two or more seeds, all different")
    if not policies:
        raise ValueError("there is no policy to compare")
    found, done = np.empty((len(policies), len(MEASURES), len(seeds))), 0

    def report(share: float) -> None:
        if on_progress:
            on_progress((done + min(1, max(0, share))) / (len(policies) * len(seeds)))

    for column, seed in enumerate(seeds):
        day = day_for(seed)
        for row, (name, make) in enumerate(policies.items()):
            try:
                found[row, :, column] = measure(
                    day, make(), seed=seed, on_progress=report, **options
                )
            except Exception as error:
                error.add_note(f"That was {name}, with seed {seed}.")
                raise
            report(1)
            done += 1
    results = (dict(zip(MEASURES, own, strict=True)) for own in found)
    return Comparison(list(seeds), dict(zip(policies, results, strict=True)))


def measure(day: Scenario, policy: Policy, **options: Any) -> list[float]:
    """Plays a day, and returns its MEASURES."""
    began = time.perf_counter()
    played = simulate(day, policy, **options)
    round_ms = 1000 * (time.perf_counter() - began) / max(1, played.rounds)
    result = score(day, played.visits)
    return [*(getattr(result, name) for name in SCORES), round_ms]
