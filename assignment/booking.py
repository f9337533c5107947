"""Plans the outings of booked shifts, together with the routes of those who are under way."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from assignment.effort import Effort
from assignment.geo import to_space
from assignment.planner.prices import Prices
from assignment.planner.solve import plan
from assignment.policies import Policy
from assignment.policies.priced import PricingPolicy
from assignment.pools import DAY, Floats, Ints, Pools, among
from assignment.pricing.market import Market
from assignment.pricing.remoteness import remoteness
from assignment.solution import Plan

# These were fitted on weeks in generated cities. None is delicate.
LEFT_SHARE = 0.85  # of a task's surplus, if it is sure to be done later
TIME_SHARE = 0.45  # of the usual prize per second: what the time of a later worker is worth
TAKEN_WITHIN = 2 * DAY  # the mean wait of a task in a usual place for somebody to pass by
NEIGHBOURHOOD_SECONDS = 900
STRAYING_PRICE = 0.3  # in usual prizes, for each Laplace scale from a noisy point to a first stop
NEAR_SCALES = 6  # beyond which it makes no difference


def plan_outings(
    pools: Pools, policy: Policy, effort: Effort, seed: int, previous: Ints | None
) -> Plan:
    """Returns a whole route for each booked shift that some task suits.

    The workers under way are planned too, so that an outing leaves them what they can do better.
    A policy's action is for the next hours, so outings have their own prices, and its appraisals.
    """
    wanting = pools.workers.is_booked & (pools.workers.max_tasks > 0)
    if pools.empty or not wanting.any():
        return Plan.empty()

    def outings_at(prices: Prices) -> Plan:
        routes = plan(pools, effort, seed=seed, prices=prices, previous=previous)
        return routes[wanting[routes.worker]]

    def served(outings: Plan) -> int:
        return len(np.unique(outings.worker))

    own = Prices(bonus=-worth_to_later_shifts(pools), urgency=bonus_for_starting_near(pools))
    appraised = policy.appraise(Market(pools), own) if isinstance(policy, PricingPolicy) else own
    outings = outings_at(appraised)
    if appraised is own or served(outings) == wanting.sum():
        return outings
    # Nobody may be told that nothing fits because a network would save the tasks for others.
    return max(outings, outings_at(own), key=served)


def worth_to_later_shifts(pools: Pools) -> Floats:
    """Estimates what each task would add if it were left to shifts that are not announced yet.

    An outing is firm, so the first to book would otherwise take the best tasks at the centre, and
    leave those that close soon or lie apart to nobody. A task keeps part of its prize, so this
    changes which tasks an outing has, and a lone volunteer's is still full.
    """
    tasks, workers, prizes = pools.tasks, pools.workers, pools.prizes
    sites = to_space(tasks.lat, tasks.lon)
    crowding = remoteness(sites, sites, NEIGHBOURHOOD_SECONDS / pools.pace.mean()) ** -2
    open_after = np.maximum(0, tasks.closes - workers.start[workers.is_booked].mean())
    done_later = -np.expm1(-open_after / TAKEN_WITHIN * (crowding / crowding.mean()) ** 2)
    busy = 1 + tasks.duration + tasks.duration.mean() / 2
    surplus = np.maximum(0, prizes - TIME_SHARE * prizes.mean() * busy / busy.mean())
    return LEFT_SHARE * done_later * surplus


def bonus_for_starting_near(pools: Pools) -> Floats | float:
    """Favours as a first stop each task that is near a booked noisy point.

    People accept what is near their home. So answers to first stops on all sides of a noisy point
    would show on which side the home is, while answers to those beside it say little.
    """
    noisy = pools.workers[pools.workers.is_booked & (pools.workers.noise_m > 0)]
    if not len(noisy):
        return 0.0
    sites = to_space(pools.tasks.lat, pools.tasks.lon)
    km, nearest = KDTree(to_space(noisy.lat, noisy.lon)).query(sites)
    scales = 1000 * km / noisy.noise_m[nearest]
    # A bonus that fades with distance, as a charge could leave a remote worker with no outing.
    return STRAYING_PRICE * pools.prizes.mean() * np.maximum(0, NEAR_SCALES - scales)


def under_way(pools: Pools, outings: Plan) -> tuple[Pools, Ints]:
    """Returns the pools less the booked shifts and what they take, and the workers' rows."""
    tasks, rows = pools.tasks, np.flatnonzero(~pools.workers.is_booked)
    if len(rows) == len(pools.workers):
        return pools, rows
    budget = max(0, pools.rules.budget - tasks.reward[outings.task].sum())
    return replace(
        pools,
        tasks=replace(tasks, slots=tasks.slots - np.bincount(outings.task, minlength=len(tasks))),
        workers=pools.workers[rows],
        rules=replace(pools.rules, budget=budget),
        barred=among(pools.barred, rows, np.arange(len(tasks))),
    ), rows
