"""Checks a round's plan against every rule of the model, and names the first that it breaks.

It shares no code with the planner's kernels, so it checks those too. Each rule is a few array
operations on the stops, and a message is worded only when a rule is broken.
"""

from collections.abc import Callable
from datetime import UTC, datetime

import numpy as np

from assignment.policies import Choice, Policy
from assignment.pools import HOUR, Bools, Floats, Ints, Pools
from assignment.routing import first_stops, previous_tasks, timed_km_home, trips_to
from assignment.scenario import Scenario
from assignment.solution import Plan
from assignment.travel import NO_WAY_KM, Trips

# What rounding may add: a share of any length or sum of money, and a little beyond that.
SHARE, LITTLE, SECONDS = 1e-6, 1e-6, 1e-2


class BrokenRuleError(ValueError):
    """A plan breaks a rule. `worker` and `task` are the rows of the stop at fault, if one is."""

    def __init__(
        self, rule: str, how: str, worker: int | None = None, task: int | None = None
    ) -> None:
        super().__init__(rule, how, worker, task)
        self.rule, self.how, self.worker, self.task = rule, how, worker, task
        self.culprit = "the plan"
        self.stop = f"worker {worker}, task {task}"

    def locate(
        self, policy: Policy, now: float, day: Scenario, worker_rows: Ints, task_rows: Ints
    ) -> None:
        """Words the error for a simulated round, whose pools are those rows of the day."""
        name, time = (
            getattr(policy, "name", type(policy).__name__),
            datetime.fromtimestamp(now, UTC),
        )
        self.culprit = f"in the round at {time:%Y-%m-%d %H:%M} UTC, the plan of {name}"
        if self.worker is not None and self.task is not None:
            self.worker, self.task = int(worker_rows[self.worker]), int(task_rows[self.task])
            self.stop = f"worker {day.worker_ids[self.worker]}, task {day.task_ids[self.task]}"

    def __str__(self) -> str:
        stop = "" if self.worker is None else f"{self.stop}: "
        return f'{self.culprit} breaks the rule "{self.rule}": {stop}{self.how}'


def protect(pools: Pools) -> None:
    """Makes the pools read-only, so that a policy cannot change what its plan is judged by."""
    columns = *vars(pools.tasks).values(), *vars(pools.workers).values()
    for column in (*columns, pools.barred, pools.ready, pools.margin, pools.prizes):
        column.setflags(write=False)


def check_choice(pools: Pools, choice: Choice, worker_rows: Ints) -> None:
    """Checks all that a policy returned. An error gives its worker as in `worker_rows`."""
    if not isinstance(choice, Choice):
        raise BrokenRuleError("form", f"it returned a {type(choice).__name__}, not a Choice")
    for name, rows in (("poor", pools.tasks), ("time_price", pools.workers)):
        if np.asarray(getattr(choice, name)).shape not in ((), (len(rows),)):
            each = type(rows).__name__.lower()
            raise BrokenRuleError(
                "form", f"{name} must be one value, or one for each of the {each}"
            )
    try:
        check_plan(pools, choice.plan)
    except BrokenRuleError as broken:
        if broken.worker is not None:
            broken.worker = int(worker_rows[broken.worker])
        raise


def check_plan(pools: Pools, plan: Plan) -> None:
    """Raises BrokenRuleError unless the plan keeps every rule."""
    check_form(plan)
    if not len(plan):
        return
    check_rows(pools, plan)
    first = first_stops(plan.worker)
    trips = trips_to(pools, plan.worker, previous_tasks(first, plan.task), plan.task)
    check_counts(pools, plan)
    check_pairs(pools, plan)
    check_legs(pools, plan, trips)
    check_times(pools, plan, first, trips.timed_km)
    check_pay(pools, plan, first, trips.km)


def require(plan: Plan, holds: Bools, rule: str, how: Callable[[int], str]) -> None:
    """Blames the first stop at which the rule does not hold. NaN holds no rule."""
    if not holds[stop := int(holds.argmin())]:
        raise BrokenRuleError(rule, how(stop), int(plan.worker[stop]), int(plan.task[stop]))


def check_form(plan: Plan) -> None:
    if not isinstance(plan, Plan):
        raise BrokenRuleError("form", f"its plan is a {type(plan).__name__}, not a Plan")
    for name, kind in (
        ("worker", "i"),
        ("task", "i"),
        ("start", "f"),
        ("km", "f"),
        ("timed_km", "f"),
    ):
        column = getattr(plan, name)
        if not (isinstance(column, np.ndarray) and column.ndim == 1 and column.dtype.kind == kind):
            wanted = "signed integers" if kind == "i" else "floats"
            raise BrokenRuleError("form", f"the plan's {name} must be a flat array of {wanted}")
        if len(column) != len(plan.worker):
            raise BrokenRuleError("form", f"the plan's {name} and worker differ in length")


def check_rows(pools: Pools, plan: Plan) -> None:
    for name, rows, pool in (
        ("worker", plan.worker, pools.workers),
        ("task", plan.task, pools.tasks),
    ):
        for row in (rows[rows.argmin()], rows[rows.argmax()]):
            if not 0 <= row < len(pool):
                how = f"it names {name} {row}, and this round's pools have {len(pool)} {name}s"
                raise BrokenRuleError("form", how)
    if np.count_nonzero(plan.worker[1:] < plan.worker[:-1]):
        raise BrokenRuleError("form", "the stops must be sorted by worker")


def check_counts(pools: Pools, plan: Plan) -> None:
    takers, slots = np.bincount(plan.task)[plan.task], pools.tasks.slots[plan.task]
    require(
        plan,
        takers <= slots,
        "slots",
        lambda stop: f"the task is booked {takers[stop]} times, and has slots for {slots[stop]}",
    )
    stops, limit = np.bincount(plan.worker)[plan.worker], pools.workers.max_tasks[plan.worker]
    require(
        plan,
        stops <= limit,
        "task limit",
        lambda stop: f"the worker may take {limit[stop]} more, and their route has {stops[stop]}",
    )


def check_pairs(pools: Pools, plan: Plan) -> None:
    """Checks who may take which task."""
    lacking = pools.tasks.skills[plan.task] & ~pools.workers.skills[plan.worker]
    require(plan, lacking == 0, "skills", lambda _: "the worker lacks a skill that the task needs")
    keys = plan.worker.astype(np.int64) * len(pools.tasks) + plan.task
    if len(distinct := set(keys.tolist())) < len(keys):
        _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
        how = "a task's readings must come from different workers"
        require(plan, counts[inverse] == 1, "one reading each", lambda _: how)
    if len(pools.barred):
        barred = pools.barred[:, 0] * len(pools.tasks) + pools.barred[:, 1]
        if not distinct.isdisjoint(barred.tolist()):
            how = "the worker holds the task, has done it or has let it go"
            require(plan, ~np.isin(keys, barred), "barred", lambda _: how)


def check_legs(pools: Pools, plan: Plan, trips: Trips) -> None:
    """Checks that each leg exists, and is as the plan says, since offers are timed by that."""
    if pools.streets:
        how = "no street that is open to the worker leads to the task"
        require(plan, trips.km < NO_WAY_KM / 2, "streets", lambda _: how)
    error = np.abs(plan.km - trips.km) + np.abs(plan.timed_km - trips.timed_km)
    require(
        plan,
        error <= SHARE * trips.km + LITTLE,
        "distance",
        lambda stop: (
            f"the leg's km and timed_km are {trips.km[stop]:.6f} and {trips.timed_km[stop]:.6f}, "
            f"not {plan.km[stop]:.6f} and {plan.timed_km[stop]:.6f}"
        ),
    )


def check_times(pools: Pools, plan: Plan, first: Bools, timed_km: Floats) -> None:
    """Checks the times. A booked shift's head start is in `Pools.ready` and the table of legs."""
    tasks, crew, worker = pools.tasks, pools.workers, plan.worker

    def not_over(seconds: Floats, rule: str, how: str) -> None:
        require(plan, seconds <= SECONDS, rule, lambda stop: how.format(f"{seconds[stop]:,.2f} s"))

    not_over(tasks.opens[plan.task] - plan.start, "window", "work starts {} before it opens")
    not_over(plan.start - tasks.closes[plan.task], "window", "work starts {} after it closes")
    pace, done = 3600 * (1 - SHARE) / crew.speed_kmh[worker], plan.start + tasks.duration[plan.task]
    free_at = pools.ready[worker]
    np.copyto(free_at[1:], done[:-1], where=~first[1:])
    arrives = free_at + pace * timed_km
    not_over(arrives - plan.start, "travel time", "work starts {} before the worker can be there")
    overtime = done - crew.end[worker]
    not_over(overtime, "shift", "work ends {} after the shift")
    if np.count_nonzero(homing := ~np.isnan(crew.end_lat[worker])):
        homing[:-1] &= first[1:]
        overtime[homing] += pace[homing] * timed_km_home(pools, worker[homing], plan.task[homing])
        not_over(overtime, "shift", "the worker reaches their end place {} after the shift")


def check_pay(pools: Pools, plan: Plan, first: Bools, km: Floats) -> None:
    """Checks the limits that count a leg from a noisy point at its expected length."""
    crew, rules, travel, worker = pools.workers, pools.rules, pools.travel, plan.worker
    spread = travel.scale * travel.spread / 1000 * crew.noise_m[worker] * first
    km, limit = (1 - SHARE) * np.hypot(km, spread), crew.max_leg_km[worker]
    require(
        plan,
        km <= limit + LITTLE,
        "distance limit",
        lambda stop: f"the leg is {km[stop]:.3f} km, and the worker goes {limit[stop]:g} at most",
    )
    if not rules.paid:
        return
    reward = pools.tasks.reward[plan.task]
    pay = reward - km * crew.cost_per_km[worker] - rules.queue_cost / HOUR * crew.held[worker]
    require(
        plan,
        pay >= (1 - SHARE) * rules.min_pay - LITTLE,
        "pay",
        lambda stop: (
            f"the reward less the cost is {pay[stop]:.4g}, and must be {rules.min_pay:g} or more"
        ),
    )
    if (spent := reward.sum()) > (1 + 1e-12) * rules.budget + LITTLE:
        how = f"the rewards come to {spent:,.2f}, and {rules.budget:,.2f} is left"
        raise BrokenRuleError("budget", how)
