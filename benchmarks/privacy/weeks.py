"""What privacy costs volunteers with an hour or two, on streets, in each way of taking part."""

from collections.abc import Iterator
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from assignment.behaviour import Behaviour
from assignment.effort import Effort
from assignment.geo import distance_km
from assignment.planner.solve import plan
from assignment.policies import load_policy
from assignment.pools import Floats, Rules
from assignment.scenario import Scenario, Visits
from assignment.score import score
from assignment.simulator import simulate
from assignment.street_days import city_at, venues_of
from assignment.weeks import unbooked, week_in
from benchmarks.harness import Bench
from benchmarks.streets.days import StreetDay, generated_map, given_days, on_map
from privacy.posterior import GRACE_SECONDS
from streets import read_map

RUNS = 2
HINDSIGHT = Effort(steps=1_000_000)
DRAWN_WEEKS, TASKS, WORKERS = 2, 400, 40
TOWN_KM = 2.5  # drawn weeks keep to a walkable centre
LEAST_KEPT_BOOKED, LEAST_KEPT_ON_THE_SPOT, LEAST_OF_HINDSIGHT = 0.95, 0.86, 0.95


class Setting(NamedTuple):
    way: str
    privacy: str


BOOKS, CHECKS_IN, AT_A_SITE = "books", "checks in", "starts at a site"
SETTINGS = [
    *(Setting(way, level) for way in (BOOKS, CHECKS_IN) for level in ("off", "standard", "strong")),
    Setting(AT_A_SITE, "standard"),
]


class Outcome(NamedTuple):
    """A week's results, as means over the runs."""

    walkers: bool
    drawn: bool
    hindsight: float
    welfare: dict[Setting, float]
    most_hours: float  # away, as a share of the shifts', in any booked run

    def kept(self, way: str, privacy: str = "standard") -> float:
        exact = Setting(BOOKS if way == BOOKS else CHECKS_IN, "off")
        return self.welfare[Setting(way, privacy)] / self.welfare[exact]

    def of_hindsight(self, way: str) -> float:
        return self.welfare[Setting(way, "off")] / self.hindsight


def run(bench: Bench) -> None:
    weeks = {week.name: play(bench, week) for week in street_weeks(bench)}
    private = [setting for setting in SETTINGS if setting.privacy != "off"]
    bench.table(
        f"Welfare kept against exact positions, with grace (mean of {RUNS} seeds)",
        ["Week", *(f"{way}, {privacy}" for way, privacy in private), "Most hours, booked"],
        [
            [name, *(f"{week.kept(*setting):.1%}" for setting in private), f"{week.most_hours:.1%}"]
            for name, week in weeks.items()
        ],
    )
    bench.table(
        "Welfare with exact positions, against the plan made with hindsight",
        ["Week", BOOKS, CHECKS_IN],
        [
            [name, *(f"{week.of_hindsight(way):.1%}" for way in (BOOKS, CHECKS_IN))]
            for name, week in weeks.items()
        ],
    )
    for drawn, label in ((False, "the data folder's weeks"), (True, "drawn weeks")):
        if chosen := [week for week in weeks.values() if week.drawn == drawn]:
            check(bench, label, chosen)
    plot(bench, weeks)


def check(bench: Bench, label: str, weeks: list[Outcome]) -> None:
    walkers = [week for week in weeks if week.walkers]
    for claim, least, shares in (
        ("booked walkers keep", LEAST_KEPT_BOOKED, [week.kept(BOOKS) for week in walkers]),
        ("walkers who check in keep", LEAST_KEPT_ON_THE_SPOT, [w.kept(CHECKS_IN) for w in walkers]),
        ("of hindsight, bookings get", LEAST_OF_HINDSIGHT, [w.of_hindsight(BOOKS) for w in weeks]),
    ):
        if not shares:
            bench.go_without(f"a week of walkers among {label}")
            continue
        mean = float(np.mean(shares))
        bench.target(f"{claim} {least:.0%} ({label})", f"{mean:.1%}", mean >= least)
    hours = max(week.most_hours for week in weeks)
    bench.target(
        f"bookings take no more than the shifts' hours ({label})", f"{hours:.1%}", hours <= 1
    )


def street_weeks(bench: Bench) -> Iterator[StreetDay]:
    """Yields the data folder's weeks, which are named after their maps, and then drawn ones."""
    for week in given_days(bench, "weeks/*/workers_booked.csv"):
        yield week._replace(name=week.name.removeprefix("weeks/"))
    for number in range(DRAWN_WEEKS):
        rng = np.random.default_rng([bench.seed, number])
        with TemporaryDirectory() as folder:
            map_file = generated_map(folder, int(rng.integers(2**31)))
            venues = venues_of(read_map(map_file), rng)
            central = venues[distance_km(*np.median(venues, axis=0), *venues.T) < TOWN_KM]
            drawn = week_in(city_at(central, rng), rng, TASKS, WORKERS)
            yield on_map(f"drawn {number + 1}", map_file, drawn)


def play(bench: Bench, week: StreetDay) -> Outcome:
    policy, booked = load_policy("ppo"), replace(week.day, rules=Rules(grace=GRACE_SECONDS))
    welfare, most_hours = dict.fromkeys(SETTINGS, 0.0), 0.0
    runs = [(setting, bench.seed + run) for setting in SETTINGS for run in range(RUNS)]
    for setting, seed in bench.progress(runs, f"Simulating {week.name}"):
        scenario = booked if setting.way == BOOKS else unbooked(booked)
        behaviour = Behaviour(site_rate=float(setting.way == AT_A_SITE))
        day = simulate(scenario, policy, privacy=setting.privacy, seed=seed, behaviour=behaviour)
        welfare[setting] += score(scenario, day.visits).welfare / RUNS
        if setting.way == BOOKS:
            shifts = booked.workers.end - booked.workers.start
            most_hours = max(most_hours, seconds_away(booked, day.visits).sum() / shifts.sum())
    hindsight = score(booked, plan(week.pools, HINDSIGHT, seed=bench.seed).as_visits()).welfare
    walkers = not booked.workers.modes.any()
    return Outcome(walkers, week.name.startswith("drawn"), hindsight, welfare, most_hours)


def seconds_away(week: Scenario, visits: Visits) -> Floats:
    """Returns the time from leaving to the end of the last stop, for each worker who went out."""
    order = np.lexsort((visits.started, visits.worker))
    worker, task, started = visits.worker[order], visits.task[order], visits.started[order]
    first, last = np.diff(worker, prepend=-1) != 0, np.diff(worker, append=-1) != 0
    rows = worker[first]
    trips = week.travel.trips(week.workers.modes[rows], *week.leg_ends(rows, task[first]))
    left = started[first] - 3600 * trips.timed_km / week.workers.speed_kmh[rows]
    return (started + week.tasks.duration[task])[last] - left


def plot(bench: Bench, weeks: dict[str, Outcome]) -> None:
    with bench.plot("privacy-weeks", columns=2) as panels:
        for axes, privacy in zip(panels, ("standard", "strong"), strict=True):
            for colour, way in enumerate((CHECKS_IN, BOOKS, AT_A_SITE)):
                if Setting(way, privacy) in SETTINGS:
                    kept = [100 * week.kept(way, privacy) for week in weeks.values()]
                    axes.plot(kept, list(weeks), "o", color=f"C{colour}", label=way)
            axes.set(title=privacy, xlabel="Welfare kept, %", xlim=(45, 102))
            axes.grid(axis="y", alpha=0.3)
            axes.invert_yaxis()
        panels[1].tick_params(labelleft=False)
        panels[0].legend(fontsize="small", loc="center left")
