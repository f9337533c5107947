"""What a campaign has seen lately of when and where work turns up and gets done.

It holds sites and counts, and nothing about any worker.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from assignment.geo import Floats, to_space

HOUR = 3600
HISTORY_HOURS = 14 * 24
REFRESH_SECONDS = 1800  # It changes slowly, so it is gathered no more often than this.
PRIOR_DAYS = 0.7  # how much an hour of the day is taken to be like the others


@dataclass(frozen=True)
class History:
    """Covers the tasks that have been open within HISTORY_HOURS."""

    lat: Floats
    lon: Floats
    wanted: Floats  # by site: the readings that its tasks asked for
    taken: Floats  # and how many of those somebody has taken on
    # For each hour up to the present one, the readings that were asked for and that were made.
    wanted_by_hour: Floats
    taken_by_hour: Floats

    @classmethod
    def blank(cls) -> "History":
        return cls(*np.empty((6, 0)))

    @cached_property
    def places(self) -> Floats:
        return to_space(self.lat, self.lon)

    @cached_property
    def taken_share(self) -> float:
        return float(self.taken.sum() / (1 + self.wanted.sum()))

    @cached_property
    def coming_tasks(self) -> "Forecast":
        return Forecast(self.wanted_by_hour)

    @cached_property
    def coming_readings(self) -> "Forecast":
        return Forecast(self.taken_by_hour)


def by_hour(times: Floats, counts: Floats | None, now: float) -> Floats:
    """Sums counts by hour, from the first that has any, within HISTORY_HOURS, to the present."""
    ago = np.clip(now // HOUR - times // HOUR, 0, HISTORY_HOURS).astype(np.int64)
    return np.bincount(ago, counts)[:HISTORY_HOURS][::-1].astype(float)


class Forecast:
    """Expects each hour of the day to go as it has gone."""

    def __init__(self, hourly: Floats) -> None:
        hour_of_day = np.arange(1 - len(hourly), 1) % 24
        usual = hourly.sum() / max(len(hourly), 12)
        days_seen = np.bincount(hour_of_day, minlength=24)
        sums = np.bincount(hour_of_day, hourly, 24)
        self.rates = (sums + PRIOR_DAYS * usual) / (days_seen + PRIOR_DAYS)
        self.per_day, self.before = self.rates.sum(), self.rates.cumsum() - self.rates

    def within(self, seconds: Floats) -> Floats:
        """Returns the count to expect in so many seconds from now."""
        hours = seconds / HOUR
        days, hour = np.divmod(whole := hours.astype(np.int32), 24)
        return days * self.per_day + self.before[hour] + (hours - whole) * self.rates[hour]
