"""One round's decision: from pools, a policy and a seed to offers.

The simulator and the server both call `decide`, so every rule about offers is here or in the
planner beneath it.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from assignment.effort import Effort
from assignment.plan_check import check_choice, check_plan, protect
from assignment.policies import Policy, RoundContext
from assignment.pools import DAY, Bools, Floats, Ints, Pools, among
from assignment.reasons import Reason
from assignment.routing import first_stops
from assignment.solution import Plan

# Each answer to an offer says something about where the worker truly is.
MAX_UNACCEPTED = 6
# So an offer that was let go counts towards that limit for this many seconds, and is then deleted.
UNACCEPTED_KEPT = DAY


@dataclass(frozen=True)
class Offers:
    """The offers of one round, sorted by worker and then in the order of the route."""

    worker: Ints
    task: Ints
    set_off: Floats
    start: Floats
    appointed: Bools  # a first stop from a noisy point: work may not start before `start`
    km: Floats
    outing: Bools  # of a booked shift, whose stops are offered and answered together

    def __len__(self) -> int:
        return len(self.task)


@dataclass(frozen=True)
class Decision:
    offers: Offers
    plan: Ints  # the (worker, task) pairs that are not offered yet, to start the next round from
    reasons: NDArray[np.int8]  # a `Reason` for each task, if asked for
    observation: Floats
    action: Floats
    log_prob: float


def decide(
    pools: Pools,
    policy: Policy,
    *,
    seed: int,
    effort: Effort = Effort(),
    lead: float,
    previous: Ints | None = None,
    explain: bool = False,
    work_conserving: bool = True,
    checked: bool = False,
) -> Decision:
    """Offers the planned stops for which a worker should set off within `lead` seconds.

    A booked shift is offered its whole outing, however far ahead. The policy decides for the rest.
    A worker who holds nothing gets an offer if there is a task that they could set off for by then
    and that is offered to nobody, unless the policy holds it back as poor. `work_conserving=False`
    lifts that rule, to measure its cost. If `checked`, a plan that breaks a rule raises
    BrokenRuleError.
    """
    # Imported here so that the web process can read this module without loading numba.
    from assignment.booking import plan_outings, under_way
    from assignment.idle import employ_idle, warm_up

    warm_up(pools.streets)
    pools = within_allowance(pools)
    outings = plan_outings(pools, policy, effort, seed, previous)
    rest, rows = under_way(pools, outings)
    if previous is not None and rest is not pools:
        previous = among(previous, rows, np.arange(len(pools.tasks)))
    if checked:
        check_plan(pools, outings)
        protect(rest)
    choice = policy(rest, RoundContext(effort, seed, lead, previous))
    if checked:
        check_choice(rest, choice, rows)
    # A hair less, or rounding would decide whether a stop at the very limit is due.
    plan, set_off_by = choice.plan, pools.now + lead - 1e-3
    if work_conserving:
        plan = employ_idle(rest, choice, departures(rest, plan)[0] < set_off_by, set_off_by)
    plan = replace(plan, worker=rows[plan.worker]).joined(outings)
    set_off, appointed = departures(pools, plan)
    outing = pools.workers.is_booked[plan.worker]
    due = outing | (set_off < set_off_by)
    offers = Offers(
        plan.worker[due],
        plan.task[due],
        set_off[due],
        plan.start[due],
        appointed[due],
        plan.km[due],
        outing[due],
    )
    reasons = reasons_for(pools, plan, due) if explain else np.empty(0, np.int8)
    return Decision(
        offers, plan.pairs[~due], reasons, choice.observation, choice.action, choice.log_prob
    )


def departures(pools: Pools, plan: Plan) -> tuple[Floats, Bools]:
    """Returns when to set off for each stop, and whether it is appointed."""
    appointed = first_stops(plan.worker) & (pools.workers.noise_m[plan.worker] > 0)
    travel = plan.timed_km * 3600 / pools.workers.speed_kmh[plan.worker]
    spare = pools.margin + pools.head_start
    return plan.start - travel - appointed * spare[plan.worker], appointed


def spent_allowance(noise_m: Floats, unaccepted: Ints) -> Bools:
    """Finds the workers who have let too many offers go from the noisy point that they are at."""
    return (noise_m > 0) & (unaccepted >= MAX_UNACCEPTED)


def within_allowance(pools: Pools) -> Pools:
    """Withholds offers from workers who have let too many go from one noisy point."""
    workers = pools.workers
    spent = spent_allowance(workers.noise_m, workers.unaccepted)
    if not spent.any():
        return pools
    max_tasks = np.where(spent, 0, workers.max_tasks)
    return replace(pools, workers=replace(workers, max_tasks=max_tasks))


def reasons_for(pools: Pools, plan: Plan, due: Bools) -> NDArray[np.int8]:
    # Imported here so that the web process can read this module without loading numba.
    from assignment.planner.explain import reasons_left_out

    spent = spent_allowance(pools.workers.noise_m, pools.workers.unaccepted)
    reasons = reasons_left_out(pools, plan, spent)
    reasons[plan.task[~due]] = Reason.PLANNED_FOR_LATER
    return reasons
