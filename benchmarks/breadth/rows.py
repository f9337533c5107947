"""A row is one use of one feature through one interface. It is timed at each scale."""

import math
import traceback
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from benchmarks.breadth.costs import Cost
from benchmarks.harness import Bench

# Anything less is mostly noise, so growth is counted from these.
LEAST_SECONDS, LEAST_MEGABYTES = 0.05, 5


@dataclass(frozen=True)
class Row:
    interface: str
    feature: str
    measure: Callable[[], Cost]
    most_seconds: float = math.inf  # for the large input, as is the next
    most_megabytes: float = math.inf


@dataclass(frozen=True)
class Timed:
    interface: str
    feature: str
    small: Cost
    large: Cost
    most_seconds: float = math.inf
    most_megabytes: float = math.inf
    failed: bool = False

    @property
    def growth(self) -> float:
        return max(
            self.large.seconds / max(self.small.seconds, LEAST_SECONDS),
            self.large.megabytes / max(self.small.megabytes, LEAST_MEGABYTES),
        )

    @property
    def within_limits(self) -> bool:
        return self.large.seconds < self.most_seconds and self.large.megabytes < self.most_megabytes


def time_rows(bench: Bench, rows: Iterable[Row], label: str) -> list[Timed]:
    """Times those that are wanted. One that fails is marked, so that the rest are still timed."""
    wanted, timed = [row for row in rows if bench.wants(f"{row.interface}: {row.feature}")], []
    for row in bench.progress(wanted, label):
        try:
            cost, failed = row.measure(), False
        except Exception:
            bench.console.print(f"{row.feature} failed.\n{traceback.format_exc(-3)}")
            cost, failed = Cost(0, 0, 0), True
        limits = row.most_seconds, row.most_megabytes
        timed.append(Timed(row.interface, row.feature, cost, cost, *limits, failed))
    return timed


def paired(small: Sequence[Timed], large: Sequence[Timed]) -> list[Timed]:
    """Joins the two scales by name. A row that has only one size comes only in `large`."""
    earlier = {(one.interface, one.feature): one for one in small}
    befores = (earlier.get((one.interface, one.feature), one) for one in large)
    return [
        replace(after, small=before.small, failed=before.failed or after.failed)
        for before, after in zip(befores, large, strict=True)
    ]
