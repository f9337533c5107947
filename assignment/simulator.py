"""A live day: tasks appear, workers come and go, and a policy decides every few minutes."""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from assignment.behaviour import ROUNDING, Behaviour, OfferedStop, SimulatedWorker
from assignment.effort import Effort
from assignment.history import HISTORY_HOURS, REFRESH_SECONDS, History, by_hour
from assignment.offers import UNACCEPTED_KEPT, Decision, Offers, decide
from assignment.outings import lapses_at
from assignment.plan_check import BrokenRuleError
from assignment.policies import Policy
from assignment.pools import (
    HOUR,
    RECENT_SECONDS,
    Bools,
    Floats,
    Ints,
    Pools,
    Workers,
    among,
    no_pairs,
)
from assignment.scenario import Scenario, Visits
from assignment.site_starts import SiteStart
from privacy import PRESETS
from privacy.sampler import ENTROPY_BYTES, noisy_point

ROUND_SECONDS = 300
PRIVACY_LEVELS = ("off", *PRESETS)
QUIET_SECONDS = 6 * HOUR
LEAST_EPSILON = 0.01  # per kilometre: a Laplace scale of 100 km, the most that `Workers` holds

Privacy = str | float  # one of PRIVACY_LEVELS, or ε per kilometre


@dataclass(frozen=True)
class SimulatedDay:
    visits: Visits
    rounds: int  # in which the policy was asked
    offers: int


def noise_scale_m(privacy: Privacy) -> float:
    """Returns the Laplace scale, 1/ε, in metres. It is 0 for exact positions."""
    if not isinstance(privacy, str):
        if not LEAST_EPSILON <= privacy < math.inf:
            raise ValueError(f"ε is per kilometre, and must be a number from {LEAST_EPSILON} up")
        return 1000 / privacy
    if privacy not in PRIVACY_LEVELS:
        raise ValueError(f"privacy must be one of {', '.join(PRIVACY_LEVELS)}, or ε per kilometre")
    return PRESETS.get(privacy, 0.0)


def as_checked_in(workers: Workers, privacy: Privacy, rng: np.random.Generator) -> Workers:
    """Copies the workers, keeping only what their phones would send."""
    seen = workers[np.arange(len(workers))]
    if scale := noise_scale_m(privacy):
        seen.noise_m[:] = scale
        for row, (lat, lon) in enumerate(zip(workers.lat, workers.lon, strict=True)):
            lat_e3, lon_e3 = noisy_point(lat, lon, scale, rng.bytes(ENTROPY_BYTES))
            seen.lat[row], seen.lon[row] = lat_e3 / 1000, lon_e3 / 1000
    return seen


class Simulation:
    """Plays a scenario round by round: `while sim.next_round(): sim.play(policy)`."""

    work_conserving = True  # as on the server; a benchmark turns it off to measure the cost

    def __init__(
        self,
        scenario: Scenario,
        *,
        privacy: Privacy = "standard",
        seed: int = 0,
        behaviour: Behaviour = Behaviour(),
        effort: Effort = Effort(),
    ) -> None:
        self.scenario, self.effort = scenario, effort
        # Separate streams, so that days with one seed are paired whatever the policy does.
        noise, self.seeds, *people = np.random.default_rng(seed).spawn(2 + len(scenario.workers))
        self.people = [
            SimulatedWorker(scenario.workers, row, scenario.rules, behaviour, rng, scenario.streets)
            for row, rng in enumerate(people)
        ]
        self.keep_shifts_apart()
        self.leaves_at = np.array([person.leaves_at for person in self.people])
        # What the server would know.
        self.workers = as_checked_in(scenario.workers, privacy, noise)
        self.tasks = replace(scenario.tasks, slots=scenario.tasks.slots.copy())
        self.budget = scenario.rules.budget
        self.barred, self.plan = scenario.barred, no_pairs()
        self.unaccepted: list[tuple[float, int]] = []
        self.lapses: list[tuple[float, int]] = []  # a heap of when a held task goes back to others
        self.late_readings: list[tuple[float, int]] = []  # a heap of times, each with a worker
        self.site_starts = {
            row: SiteStart(self, row) for row, one in enumerate(self.people) if one.starts_at_site
        }

        self.now, self.last_offer = -math.inf, math.inf
        self.visits: list[tuple[int, int, float, float, float]] = []
        self.last_history = math.nan, History.blank()
        self.rounds = self.offers = 0
        self.objective = 0.0  # λ1 × publisher's profit + λ2 × workers' profit, so far

    def keep_shifts_apart(self) -> None:
        """Stops one who has several shifts from leaving for one before the last has ended."""
        shifts, free_at = self.scenario.workers, dict[str, float]()
        for row in np.argsort(shifts.start).tolist():
            name, person = self.scenario.worker_ids[row], self.people[row]
            person.earliest_leave = max(person.earliest_leave, free_at.get(name, -math.inf))
            free_at[name] = shifts.end[row]

    @property
    def spendable(self) -> float:
        return self.budget if self.scenario.rules.paid else math.inf

    def next_round(self) -> bool:
        """Moves to the next round in which somebody might set off. False once the day is over."""
        last = self.now
        while True:
            goes_on = self.skip_ahead()
            if not self.lapses or (goes_on and self.now <= self.lapses[0][0]):
                self.notice_delays()
                return goes_on
            time, task = heapq.heappop(self.lapses)
            self.tasks.slots[task] += 1
            self.budget += self.tasks.reward[task]
            self.now = last = max(last, time // ROUND_SECONDS * ROUND_SECONDS)

    def skip_ahead(self) -> bool:
        """Moves to the next round, as if no held task were to come back."""
        tasks, workers, shifts = self.tasks, self.workers, self.scenario.workers
        now = self.now + ROUND_SECONDS
        while True:
            wanted = (tasks.slots > 0) & (tasks.closes >= now)
            # A booked shift is planned from when it is announced, even that of a no-show.
            free_at = np.fmin(workers.booked, workers.start)
            staying = (self.leaves_at > np.maximum(now, free_at)) & (workers.max_tasks > 0)
            if not (wanted.any() and staying.any()):
                return False
            free_soon = np.maximum(shifts.start, workers.start - ROUND_SECONDS + 1e-3)
            free_soon = np.fmin(workers.booked, free_soon)
            soonest = max(now, tasks.published[wanted].min(), free_soon[staying].min())
            if now > self.last_offer + QUIET_SECONDS:
                soonest = max(soonest, self.next_change(now, wanted))
            if soonest == math.inf:
                return False
            self.now = math.ceil(soonest / ROUND_SECONDS) * ROUND_SECONDS
            if self.now == now:
                return True
            now = self.now

    def next_change(self, now: float, wanted: Bools) -> float:
        """Returns when something next appears or is about to open, for a long lull to skip to."""
        tasks, since = self.tasks, now - QUIET_SECONDS
        nearly_open = np.maximum(tasks.opens - QUIET_SECONDS, tasks.published)
        changes = [
            tasks.published[wanted & (tasks.published > since)],
            nearly_open[wanted & (tasks.opens > since)],
            self.workers.start[self.workers.start > since] - ROUND_SECONDS,
            self.workers.booked[self.workers.booked > since],
        ]
        return np.concatenate(changes).min(initial=math.inf)

    def play(self, policy: Policy) -> Decision:
        """Plays one round. Raises BrokenRuleError if the policy's plan breaks a rule."""
        self.let_workers_come()
        pools, worker_rows, task_rows = self.pools()
        try:
            decision = decide(
                pools,
                policy,
                seed=int(self.seeds.integers(2**31)),
                effort=self.effort,
                lead=ROUND_SECONDS,
                previous=among(self.plan, worker_rows, task_rows),
                work_conserving=self.work_conserving,
                checked=True,
            )
        except BrokenRuleError as broken:
            broken.locate(policy, self.now, self.scenario, worker_rows, task_rows)
            raise
        self.plan = np.column_stack(
            [worker_rows[decision.plan[:, 0]], task_rows[decision.plan[:, 1]]]
        )
        self.answer(decision.offers, worker_rows, task_rows)
        self.rounds += 1
        if len(decision.offers) or self.rounds == 1:
            self.last_offer = self.now
        return decision

    def let_workers_come(self) -> None:
        """Brings in those who reach a site. A booked shift that starts is like any other."""
        starts = self.scenario.workers.start
        self.workers.booked[starts <= self.now] = math.nan
        ways = [way for row, way in self.site_starts.items() if starts[row] <= self.now]
        for way in sorted(ways, key=SiteStart.arrival):
            if way.advance(until=self.now + ROUND_SECONDS):
                del self.site_starts[way.row]

    def notice_delays(self) -> None:
        """A late reading shows how far behind its worker is, with all the stops that they hold."""
        while self.late_readings and self.late_readings[0][0] <= self.now:
            _, row = heapq.heappop(self.late_readings)
            self.workers.start[row] = max(self.workers.start[row], self.people[row].free_at)

    def pools(self) -> tuple[Pools, Ints, Ints]:
        """Returns what a policy sees now, and the rows of the scenario that it is made of."""
        tasks, workers, now = self.tasks, self.workers, self.now
        known = (self.scenario.workers.start <= now) | (workers.booked <= now)
        known[list(self.site_starts)] = False
        worker_rows = np.flatnonzero(known & (now < self.leaves_at) & (workers.start < workers.end))
        crew = workers[worker_rows]
        crew.held[:] = np.maximum(0, crew.start - now) * ~crew.is_booked
        if self.unaccepted:
            lately = [row for time, row in self.unaccepted if time > now - UNACCEPTED_KEPT]
            crew.unaccepted[:] = np.bincount(lately, minlength=len(workers))[worker_rows]
        published = tasks.published <= now
        in_reach = (tasks.closes >= now) & (tasks.opens <= crew.end.max(initial=now))
        task_rows = np.flatnonzero(published & in_reach & (tasks.slots > 0))
        rules = self.scenario.rules
        pools = Pools(
            tasks[task_rows],
            crew,
            rules if self.budget == rules.budget else replace(rules, budget=max(0, self.budget)),
            now,
            among(self.barred, worker_rows, task_rows),
            self.scenario.tasks[
                np.flatnonzero(published & (tasks.published > now - RECENT_SECONDS))
            ],
            self.scenario.streets,
            self.history(),
        )
        return pools, worker_rows, task_rows

    def history(self) -> History:
        """Returns what the campaign has seen, gathered as often as a server gathers it."""
        period, history = self.last_history
        if period != self.now // REFRESH_SECONDS:
            tasks, now = self.scenario.tasks, self.now
            opened = np.maximum(tasks.published, tasks.opens) <= now
            rows = np.flatnonzero(opened & (tasks.closes >= now - HISTORY_HOURS * HOUR))
            wanted = tasks.slots[rows].astype(float)
            started = np.array([visit[2] for visit in self.visits])
            history = History(
                tasks.lat[rows],
                tasks.lon[rows],
                wanted,
                wanted - self.tasks.slots[rows],
                by_hour(tasks.opens[rows], wanted, now),
                by_hour(started[started <= now], None, now),
            )
            self.last_history = now // REFRESH_SECONDS, history
        return history

    def answer(self, offers: Offers, worker_rows: Ints, task_rows: Ints) -> None:
        rows, tasks, declined = worker_rows[offers.worker], task_rows[offers.task], -1
        for row in np.unique(rows[offers.outing]).tolist():
            self.answer_outing(row, tasks[rows == row], offers.start[rows == row])
        for index in np.flatnonzero(~offers.outing):
            row, task, planned = int(rows[index]), int(tasks[index]), offers.start[index]
            if row == declined:  # the rest of a route goes with the stop that it starts from
                continue
            cost = self.people[row].travel_cost
            if (started := self.put_to(row, task, planned)) is None:
                declined = row
                self.unaccepted.append((self.now, row))
            else:
                self.visit(row, task, started, planned, self.people[row].travel_cost - cost)

    def answer_outing(self, row: int, tasks: Ints, starts: Floats) -> None:
        """Has a worker accept an outing, less any stops that they drop. It is then firm."""
        person, lapses = self.people[row], lapses_at(starts[-1] + self.tasks.duration[tasks[-1]])
        if self.workers.noise_m[row] > 0:
            person.leave_in_time()
        for task, planned in zip(tasks.tolist(), starts.tolist(), strict=True):
            cost = person.travel_cost
            if (started := self.put_to(row, task, planned)) is None:
                continue
            self.workers.booked[row] = math.nan
            if started < person.leaves_at:
                self.visit(row, task, started, planned, person.travel_cost - cost)
            else:
                self.hold(row, task, planned)
                heapq.heappush(self.lapses, (lapses, task))
        if self.workers.is_booked[row]:
            self.unaccepted.append((self.now, row))

    def put_to(self, row: int, task: int, planned: float) -> float | None:
        """Offers a stop, and returns when work will start if it is accepted."""
        appointed = self.workers.noise_m[row] > 0
        stop = self.stop_for(task, planned if appointed else self.tasks.opens[task])
        started = self.people[row].consider(stop, self.now)
        self.offers += 1
        if started is None or self.tasks.slots[task] > 1:
            self.bar(row, task)
        return started

    def stop_for(self, task: int, earliest: float) -> OfferedStop:
        tasks = self.tasks
        place, window = (tasks.lat[task], tasks.lon[task]), (earliest, tasks.closes[task])
        return OfferedStop(*place, *window, tasks.duration[task], tasks.reward[task])

    def bar(self, row: int, task: int) -> None:
        self.barred = np.vstack([self.barred, (row, task)])

    def visit(self, row: int, task: int, started: float, planned: float, cost: float) -> None:
        self.visits.append((row, task, started, self.now, planned))
        self.book(row, task, planned, cost)
        if started > planned + ROUNDING:
            heapq.heappush(self.late_readings, (self.people[row].free_at, row))

    def book(self, row: int, task: int, planned: float, cost: float) -> None:
        """Records an accepted offer whose reading will come."""
        tasks, rules = self.tasks, self.scenario.rules
        self.hold(row, task, planned)
        self.objective += rules.publisher_weight * (tasks.value[task] - tasks.reward[task])
        self.objective += rules.worker_weight * (tasks.reward[task] - cost)

    def hold(self, row: int, task: int, planned: float) -> None:
        """Records an accepted offer at its planned time, as phones report no movement."""
        tasks, workers = self.tasks, self.workers
        workers.lat[row], workers.lon[row], workers.noise_m[row] = (
            tasks.lat[task],
            tasks.lon[task],
            0,
        )
        workers.start[row], workers.homebound[row] = planned + tasks.duration[task], 1
        workers.max_tasks[row] -= 1
        tasks.slots[task] -= 1
        self.budget -= tasks.reward[task]

    def day(self) -> SimulatedDay:
        worker, task, started, offered, planned = np.array(self.visits).reshape(-1, 5).T
        visits = Visits(worker.astype(np.int64), task.astype(np.int64), started, offered, planned)
        return SimulatedDay(visits, self.rounds, self.offers)


def simulate(
    scenario: Scenario,
    policy: Policy,
    *,
    privacy: Privacy = "standard",
    seed: int = 0,
    behaviour: Behaviour = Behaviour(),
    effort: Effort = Effort(),
    on_progress: Callable[[float], None] | None = None,
) -> SimulatedDay:
    simulation = Simulation(
        scenario, privacy=privacy, seed=seed, behaviour=behaviour, effort=effort
    )
    while simulation.next_round():
        simulation.play(policy)
        if on_progress:
            crew = scenario.workers
            begins, ends = np.fmin(crew.booked, crew.start).min(), crew.end.max()
            on_progress((simulation.now - begins) / (ends - begins))
    return simulation.day()
