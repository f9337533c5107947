"""Days whose places and times come from real check-ins."""

import numpy as np

from assignment.cities import CITY_RADIUS_KM, City, DayShape, day_in
from assignment.geo import distance_km, moved, to_degrees, to_space
from assignment.pools import HOUR, Bools, Floats
from assignment.scenario import CheckIns, Scenario

JITTER_KM = 0.03
CANDIDATES = 200
SAMPLE = 20_000
DAY_HOURS = 16


def busiest_city(checkins: CheckIns) -> Bools:
    """Marks the check-ins within a city's radius of the spot that has the most around it."""
    if not len(checkins.lat):
        raise ValueError("the file holds no check-ins")
    every = slice(None, None, 1 + len(checkins.lat) // SAMPLE)
    sample = to_space(checkins.lat[every], checkins.lon[every])
    spots = sample[:: 1 + len(sample) // CANDIDATES]
    around = [np.linalg.norm(sample - spot, axis=1) < CITY_RADIUS_KM for spot in spots]
    lat, lon = to_degrees(np.median(sample[max(around, key=np.sum)], axis=0))
    km = distance_km(checkins.lat, checkins.lon, lat, lon)
    return km <= km.min() + CITY_RADIUS_KM


def city_of(checkins: CheckIns) -> City:
    """Folds all days' check-ins into one: its busiest hours, shifted to run from 07:00 to 23:00."""
    inside = busiest_city(checkins)
    hour = checkins.time[inside] / HOUR % 24
    dawn = max(range(24), key=lambda first: np.sum((hour - first) % 24 < DAY_HOURS))
    awake = (hour - dawn) % 24 < DAY_HOURS
    lat, lon = checkins.lat[inside][awake], checkins.lon[inside][awake]
    hour = 7 + (hour[awake] - dawn) % 24

    def draw(rng: np.random.Generator, count: int) -> tuple[Floats, Floats, Floats]:
        rows = rng.integers(len(hour), size=count)
        return *moved(lat[rows], lon[rows], *rng.normal(0, JITTER_KM, (2, count))), hour[rows]

    return draw


def day_from_checkins(
    checkins: CheckIns, seed: int, tasks: int = 300, workers: int = 15
) -> Scenario:
    return day_in(city_of(checkins), np.random.default_rng(seed), tasks, workers, DayShape())
