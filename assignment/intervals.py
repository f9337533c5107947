"""Estimates with their uncertainty, for `compare`, what-ifs and the benchmarks."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit


@dataclass(frozen=True, order=True)
class Interval:
    """A mean and its 95% confidence limits."""

    mean: float
    low: float
    high: float

    @classmethod
    def over(cls, values: ArrayLike, more_variance: float = 0.0) -> "Interval":
        """Builds Student's interval for the mean of two or more independent values."""
        values = np.asarray(values, float)
        variance = values.var(ddof=1) / len(values) + more_variance
        mean, reach = (
            float(values.mean()),
            float(stdtrit(len(values) - 1, 0.975) * np.sqrt(variance)),
        )
        return cls(mean, mean - reach, mean + reach)

    @classmethod
    def of_ratios(cls, ours: ArrayLike, theirs: ArrayLike) -> "Interval":
        """Estimates the mean ratio of paired results, so that what a pair shares cancels out."""
        return cls.over(np.divide(ours, theirs))

    @property
    def margin(self) -> float:
        return (self.high - self.low) / 2

    def __format__(self, spec: str) -> str:
        """Formats the mean and the margin as `spec` would a number. Only the mean gets a sign."""
        spec = spec or ".3f"
        return f"{self.mean:{spec}} ± {self.margin:{spec.lstrip('+')}}"

    def __str__(self) -> str:
        return format(self)

    def within(self, low: float, high: float) -> "Interval":
        return Interval(self.mean, max(low, self.low), min(high, self.high))
