"""A month of a campaign whose workers start from home every day, and the traces that it leaves."""

import math
from dataclasses import dataclass, field, replace
from enum import Enum

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.special import expit

from assignment.behaviour import OfferedStop, SimulatedWorker
from assignment.effort import Effort
from assignment.offers import Decision, decide
from assignment.policies import Policy, load_policy
from assignment.pools import HOUR, Floats, Ints, Rules, Workers
from assignment.scenario import Scenario
from assignment.simulator import ROUND_SECONDS, Simulation
from assignment.site_starts import SiteStart
from assignment.street_days import city_at
from assignment.weeks import week_in
from benchmarks.privacy.town import Town
from privacy.posterior import GRACE_SECONDS
from privacy.sampler import CELLS_PER_DEGREE, ENTROPY_BYTES, PRESETS, noisy_point

DAYS = 30
SPEEDS_KMH = (4.5, 14, 25)  # the app's three ways to travel, a third of the crew each
WORKERS = 180
TASKS_A_DAY = 1500
STOPS_ON_WHEELS = 6  # or they would leave the walkers nothing
BOOKED_AHEAD = 3 * HOUR
EFFORT = Effort(steps=300)
REPLAYS = 2
# The phone tells a booked worker to leave this much before the appointed time.
CUSHION_SHARE, CUSHION_SECONDS = 1.2, 90


class Way(Enum):
    NOW = "checks in"
    BOOKED = "books"
    SITE = "starts at a site"


@dataclass(frozen=True)
class TripModel:
    """How a worker behaves on the trip from home. The operator knows it."""

    jitter_s: float  # the deviation of an arrival time,
    pace_jitter: float  # and a further one as a share of the trip
    half_declined_s: float  # half of the trips this long are declined,
    logit_scale_s: float  # and the odds change by e for every this much more

    def deviation(self, trip_s: ArrayLike) -> Floats:
        return np.hypot(self.jitter_s, np.multiply(self.pace_jitter, trip_s))

    def willingness(self, trip_s: ArrayLike) -> Floats:
        return expit(np.subtract(self.half_declined_s, trip_s) / self.logit_scale_s)


CLOCKWORK = TripModel(0, 0, math.inf, 1)  # the simulator's own worker
HUMAN = TripModel(60, 0.1, 15 * 60, 3 * 60)


@dataclass(frozen=True)
class Habits:
    """How all the workers of one month take part."""

    way: Way
    trip_model: TripModel = HUMAN
    picks_nearest: bool = False  # goes down the sites from home, whatever the list's order

    def arrival(self, answer: "Answer", trip_s: ArrayLike) -> Floats:
        """Returns the mean time of arrival. One who has booked leaves when the phone says."""
        hint = answer.earliest - np.multiply(CUSHION_SHARE, trip_s) - CUSHION_SECONDS
        leaves = np.maximum(answer.free, hint if self.way is Way.BOOKED else -math.inf)
        return np.add(leaves, trip_s)


@dataclass
class Answer:
    """A first stop that a worker at home took or let go."""

    day: int
    site: int
    free: float  # when the worker could leave
    earliest: float  # when the form opens
    longest_s: float  # a longer trip would end too late, or would not pay
    started: float | None = None  # None if it was let go
    replayed: list[int] = field(default_factory=list)  # the sites that replays of the round offer


@dataclass
class Trace:
    house: int  # only for marking the operator's guess
    speed_kmh: float
    point: tuple[float, float]  # the saved place's
    rounds_at_home: int = 0
    answers: list[Answer] = field(default_factory=list)
    lists: list[Ints] = field(default_factory=list)  # the open sites that each day's list held

    def since(self, first_day: int) -> "Trace":
        """Returns what the purge leaves. Earlier days keep their numbers, and have empty lists."""
        answers = [answer for answer in self.answers if answer.day >= first_day]
        lists = [sites if day >= first_day else sites[:0] for day, sites in enumerate(self.lists)]
        return replace(self, answers=answers, lists=lists)


class Resident(SimulatedWorker):
    """A worker who leaves a trace of every stop that they weigh from home."""

    def __init__(self, month: "Month", workers: Workers, row: int, rng: Generator) -> None:
        super().__init__(workers, row, rng=rng, streets=month.town.streets)
        self.town, self.habits, self.trace = month.town, month.habits, month.traces[row]
        self.day, self.begins, self.left_at = month.day, self.free_at, math.inf
        self.declined_at = math.nan

    def would_start(self, stop: OfferedStop, now: float) -> float | None:
        start = super().would_start(stop, now)
        if self.left_at < math.inf:
            return start
        if self.habits.way is Way.BOOKED and now == self.declined_at:
            return None  # the rest of an outing goes with its first stop
        model, free = self.habits.trip_model, max(now, self.free_at)
        _, trip_s = self.trip((self.lat, self.lon), (stop.lat, stop.lon))
        in_time = min(stop.latest, self.end - stop.duration) - free
        longest_s = min(in_time, stop.reward / self.cost_per_km * self.seconds_per_km)
        site = self.town.site_at[stop.lat, stop.lon]
        self.trace.answers.append(answer := Answer(self.day, site, free, stop.earliest, longest_s))
        if start is None or self.rng.random() >= model.willingness(trip_s):
            self.declined_at = now
            return None
        arrival = self.rng.normal(self.habits.arrival(answer, trip_s), model.deviation(trip_s))
        answer.started, self.left_at = max(float(arrival), stop.earliest), now
        return start


class OneLook(SiteStart):
    """Looks at the list once, and stays at home if none of its first sites appeals."""

    person: Resident
    simulation: "MonthsDay"

    def choose(self) -> tuple[int, float] | None:
        self.shuffles &= not self.person.habits.picks_nearest
        if len(lists := self.person.trace.lists) <= self.person.day:
            lists.append(self.simulation.site_of_task[self.listed()])
        elif self.person.left_at == math.inf:
            return None
        return super().choose()


class MonthsDay(Simulation):
    """A day in which each round whose offers are let go is also replayed, as an operator could."""

    site_of_task: Ints
    people: list[Resident]  # type: ignore[assignment]

    def play(self, policy: Policy) -> Decision:
        self.let_workers_come()
        pools, worker_rows, task_rows = self.pools()
        known = [len(self.people[row].trace.answers) for row in worker_rows]
        decision = super().play(policy)
        let_go = [
            (index, answer)
            for index, row in enumerate(worker_rows)
            for answer in self.people[row].trace.answers[known[index] :]
            if answer.started is None
        ]
        for seed in range(REPLAYS * bool(let_go)):
            offers = decide(pools, policy, seed=seed, effort=EFFORT, lead=ROUND_SECONDS).offers
            for index, answer in let_go:
                first = task_rows[offers.task[offers.worker == index][:1]]
                answer.replayed += self.site_of_task[first].tolist()
        return decision


class Month:
    """Thirty days at `standard`, under the rules of a real campaign."""

    def __init__(self, town: Town, habits: Habits, seed: int) -> None:
        self.town, self.habits, self.rng = town, habits, np.random.default_rng(seed)
        self.city = city_at(town.sites, self.rng)
        houses = self.rng.integers(len(town.houses), size=WORKERS)
        self.homes = town.houses[houses]
        self.speeds = np.repeat(SPEEDS_KMH, WORKERS // len(SPEEDS_KMH))
        by_mode = np.split(self.homes, len(SPEEDS_KMH))
        self.saved_places = np.vstack([stratified_noisy_points(part, self.rng) for part in by_mode])
        self.traces = list(map(Trace, houses, self.speeds, map(tuple, self.saved_places)))
        self.day = 0

    def live(self) -> list[Trace]:
        policy = load_policy("planner")
        while self.day < DAYS:
            simulation, residents = self.next_day()
            while simulation.next_round():
                simulation.play(policy)
            for resident in residents:
                waited = min(resident.left_at, resident.end) - resident.begins
                resident.trace.rounds_at_home += 1 + max(0, int(waited // ROUND_SECONDS))
            self.day += 1
        return self.traces

    def next_day(self) -> tuple[Simulation, list[Resident]]:
        scenario, habits = self.draw_day(), self.habits
        day = MonthsDay(scenario, seed=int(self.rng.integers(2**31)), effort=EFFORT)
        places = zip(scenario.tasks.lat, scenario.tasks.lon, strict=True)
        day.site_of_task = np.array([self.town.site_at[place] for place in places])
        streams = enumerate(self.rng.spawn(WORKERS))
        residents = [Resident(self, scenario.workers, row, rng) for row, rng in streams]
        day.people, seen = list(residents), day.workers
        seen.lat[:], seen.lon[:] = (self.homes if habits.picks_nearest else self.saved_places).T
        if habits.way is Way.SITE:
            day.site_starts = {row: OneLook(day, row) for row in range(WORKERS)}
        return day, residents

    def draw_day(self) -> Scenario:
        day = week_in(self.city, self.rng, TASKS_A_DAY, WORKERS, days=1)
        crew, books = day.workers, self.habits.way is Way.BOOKED
        crew.lat[:], crew.lon[:], crew.speed_kmh[:] = *self.homes.T, self.speeds
        crew.max_tasks[crew.modes > 0] = STOPS_ON_WHEELS
        crew.booked[:] = crew.start - BOOKED_AHEAD if books else math.nan
        return replace(day, rules=Rules(grace=GRACE_SECONDS), streets=self.town.streets)


def stratified_noisy_points(homes: Floats, rng: Generator) -> Floats:
    """Draws noisy points stratified by distance, as plain draws would move the median by 50 m."""
    scale, stratum = PRESETS["standard"], 200

    def reach(entropy: bytes) -> float:
        return math.hypot(*noisy_point(0, 0, 100 * scale, entropy))

    candidates = sorted((rng.bytes(ENTROPY_BYTES) for _ in range(stratum * len(homes))), key=reach)
    draws = [candidates[stratum * rank + stratum // 2] for rank in rng.permutation(len(homes))]
    pairs = zip(homes, draws, strict=True)
    points = [noisy_point(lat, lon, scale, draw) for (lat, lon), draw in pairs]
    return np.divide(points, CELLS_PER_DEGREE)
