"""What a campaign has seen lately of when and where work turns up and gets done.

It holds sites and counts, and nothing about any worker.
"""

from dataclasses import dataclass

import numpy as np

from assignment.geo import Floats

HOUR = 3600
HISTORY_HOURS = 14 * 24
PRIOR_DAYS = 0.7  # how much an hour of the day is taken to be like the others


@dataclass(frozen=True)
class History:
    lat: Floats
    lon: Floats
    wanted: Floats  # by site: the readings that its tasks asked for
    taken: Floats  # and how many of those somebody has taken on
    # For each hour up to the present one, the readings that were asked for and that were taken.
    wanted_by_hour: Floats
    taken_by_hour: Floats

    @classmethod
    def blank(cls) -> "History":
        return cls(*np.empty((6, 0)))


def by_hour(times: Floats, counts: Floats | None, now: float) -> Floats:
    """Sums counts by hour, from the first that has any, within HISTORY_HOURS, to the present."""
    ago = np.maximum(0, now // HOUR - times // HOUR).astype(np.int64)
    return np.bincount(np.minimum(ago, HISTORY_HOURS), counts)[:HISTORY_HOURS][::-1].astype(float)


def expected_within(hourly: Floats, seconds: Floats) -> Floats:
    """Forecasts the count in the coming seconds, if each hour of the day goes as it has gone."""
    hour_of_day = np.arange(1 - len(hourly), 1) % 24
    usual = hourly.sum() / max(len(hourly), 12)
    seen = np.bincount(hour_of_day, minlength=24)
    rates = (np.bincount(hour_of_day, hourly, 24) + PRIOR_DAYS * usual) / (seen + PRIOR_DAYS)
    totals = np.concatenate([[0], rates.cumsum()])
    days = np.floor(seconds / (24 * HOUR))
    hours = np.maximum(0, seconds / HOUR - 24 * days)
    hour = np.minimum(hours.astype(np.int64), 23)
    return days * totals[-1] + totals[hour] + (hours - hour) * rates[hour]
