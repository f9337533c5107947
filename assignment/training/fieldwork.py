"""Days and weeks as field campaigns have them: short readings, short shifts, and streets."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from assignment.cities import City, DayShape, day_in, synthetic_city
from assignment.geo import distance_km
from assignment.pools import DAY, HOUR, Floats, Rules
from assignment.scenario import Scenario
from assignment.street_days import city_at, venues_and_streets, venues_of
from assignment.travel.on_streets import StreetTravel
from assignment.weeks import week_in
from privacy.posterior import GRACE_SECONDS
from streets import read_map, write_city

MAP_WIDTHS_KM = (3.5, 4.5, 5.5, 6.5, 8)
FIRST_MAP_SEED = 2**31  # benchmarks draw their maps from smaller seeds
VENUES = 700
# Speeds, and the cost of a kilometre as a share of a usual reading's value.
CREWS = [((4.8,), 0.15), ((15,), 0.06), ((4.8, 15), 0.1), ((25,), 0.06), ((4.8, 15, 25), 0.07)]
CREW_SHARES = [0.5, 0.22, 0.1, 0.08, 0.1]


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


@cache
def generated_streets(index: int) -> tuple[Floats, StreetTravel]:
    """Returns the venues and tables of one of the maps that training draws for itself."""
    seed = FIRST_MAP_SEED + index
    with TemporaryDirectory() as folder:
        write_city(path := Path(folder, "city.osm.pbf"), 45, 7, MAP_WIDTHS_KM[index], seed)
        street_map = read_map(path)
    venues = venues_of(street_map, np.random.default_rng(seed))[:VENUES]
    return venues, StreetTravel(street_map, venues[:, 0], venues[:, 1])


def gathered(city: City, hub: tuple[float, float], km: float) -> City:
    """Returns the city with its people drawn towards a hub, at about that distance."""

    def draw(rng: np.random.Generator, count: int) -> tuple[Floats, Floats, Floats]:
        lat, lon, hour = city(rng, 12 * count)
        rows = np.argsort(distance_km(lat, lon, *hub) / km - rng.gumbel(size=len(lat)))[:count]
        rows = rng.permutation(rows)
        return lat[rows], lon[rows], hour[rows]

    return draw


def field_campaign(rng: np.random.Generator, days: int, map_file: Path | None = None) -> Scenario:
    """Draws a day whose tasks appear as it goes or, for more days, a survey that is known ahead."""
    venues, streets = None, None
    if map_file:
        venues, streets = venues_and_streets(map_file)
    elif rng.random() < 0.6:
        venues, streets = generated_streets(int(rng.integers(len(MAP_WIDTHS_KM))))
    city = synthetic_city(rng) if venues is None else city_at(venues, rng)
    speeds, km_share = CREWS[rng.choice(len(CREWS), p=CREW_SHARES)]
    lat, lon, _ = city(rng, 15)
    hub = float(np.median(lat)), float(np.median(lon))
    work_km = np.sqrt(np.mean(speeds) / 4.8) * log_uniform(rng, 0.7, 4)
    shape, sites = field_shape(rng, speeds, days), gathered(city, hub, work_km)
    tasks = round(log_uniform(rng, 120, 500))
    # From a crew that can do a quarter of the work to one with time to spare.
    shifts = tasks * (np.mean(shape.duration_min) + 7) / 60 / np.mean(shape.shift_hours)
    workers = max(3, round(shifts * log_uniform(rng, 0.25, 1.5)))
    if days > 1:
        campaign = with_varied_windows(week_in(sites, rng, tasks, workers, shape, days), rng)
    else:
        campaign = day_in(sites, rng, tasks, workers, shape)
    lat, lon, _ = gathered(city, hub, work_km * log_uniform(rng, 0.3, 1.3))(rng, workers)
    cost = km_share * campaign.tasks.value.mean() * log_uniform(rng, 0.4, 1.5)
    crew = replace(campaign.workers, lat=lat, lon=lon, cost_per_km=np.full(workers, cost))
    rules = Rules(detour=float(rng.choice([1, 1.3])), grace=float(rng.choice([0, GRACE_SECONDS])))
    return with_varied_terms(replace(campaign, workers=crew, rules=rules, streets=streets), rng)


def field_shape(rng: np.random.Generator, speeds: tuple[float, ...], days: int) -> DayShape:
    minutes, window = log_uniform(rng, 3, 14), log_uniform(rng, 0.7, 2)
    hours = log_uniform(rng, 0.9, 2.2) * (1 if days > 1 else 1.6)
    return DayShape(
        duration_min=(minutes * 0.45, minutes * 1.55),
        window_min=(30 * window, 120 * window),
        notice_min=(0, 120) if rng.random() < 0.15 else (0, 0),
        value_per_reward=(1.5 - (spread := rng.uniform(0, 0.5)), 1.5 + spread),
        reward_deviation=rng.uniform(0, 5),
        shift_hours=(hours * 0.67, hours * 1.33),
        speeds_kmh=speeds,
    )


def with_varied_terms(campaign: Scenario, rng: np.random.Generator) -> Scenario:
    """Sometimes makes it unpaid, wants several readings of a task, or limits money or stops."""
    tasks, crew, rules, kind = campaign.tasks, campaign.workers, campaign.rules, rng.random()
    each = np.ones(len(crew))
    if kind < 0.2:
        tasks = replace(tasks, reward=0 * tasks.reward, value=np.ones(len(tasks)))
        crew = replace(crew, max_leg_km=3 * each, cost_per_km=each * 0.2 / 3)
        rules = replace(rules, paid=False)
    elif kind < 0.28:
        tasks = tasks[::2]
        tasks = replace(tasks, slots=rng.integers(1, 4, len(tasks)))
    elif kind < 0.32:
        rules = replace(rules, budget=rng.uniform(0.2, 0.6) * tasks.reward.sum())
    elif kind < 0.36:
        crew = replace(crew, max_tasks=rng.integers(2, 7, len(crew)))
    return replace(Scenario.numbered(tasks, crew), rules=rules, streets=campaign.streets)


def with_some_booked(week: Scenario, share: float, rng: np.random.Generator) -> Scenario:
    booked = np.where(rng.random(len(week.workers)) < share, week.workers.booked, np.nan)
    return replace(week, workers=replace(week.workers, booked=booked))


def with_varied_windows(week: Scenario, rng: np.random.Generator) -> Scenario:
    """Sometimes opens every task for the whole survey, or publishes each a day or less ahead."""
    tasks, kind = week.tasks, rng.random()
    if kind < 0.15:
        opens, closes = np.full((len(tasks), 2), (tasks.opens.min(), tasks.closes.max())).T
        tasks = replace(tasks, opens=opens.copy(), closes=closes.copy())
    elif kind < 0.25:
        tasks = replace(tasks, published=tasks.opens - rng.uniform(HOUR, DAY))
    return replace(week, tasks=tasks)
