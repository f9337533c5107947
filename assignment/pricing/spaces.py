"""What a pricing network sees and what it puts out. Every number is free of units."""

from itertools import product

import numpy as np

from assignment.pools import Floats

OBSERVATIONS = (
    "load",  # work arriving, per hour that the crew has
    "load_trend",  # the last hour's arrivals against the last three hours'
    "clearing_price",  # the price of time at which the work arriving would just fill the crew
    "backlog",  # open work against the time that is left for it
    "backlog_price",  # the price at which the open work would just fill the crew
    "idle_share",  # of workers who hold nothing
    "limited_share",  # of workers whose limit on tasks will stop them before their shift does
    "shift_left",
    "slack",  # time left to start open tasks
    "unopened_share",  # of tasks whose window has not opened
    "travel_time",  # of a usual leg, against a usual task's duration
    "travel_cost",  # of a usual leg, against a usual prize
    "rate_spread",  # how much tasks differ in prize per second
    "small_crew",  # near 1 for a lone worker and 0 for a crowd
    "noisy_share",  # of workers known only by a noisy point
    "budget_strain",  # open rewards against the budget
)

# A price on time is right only while time is what the campaign is short of. Prices halve when one
# of these observations reaches its figure, and fade steeply beyond it.
FADE_BELOW = {"load": 0.7}
FADE_ABOVE = {"idle_share": 0.9, "limited_share": 1.2, "budget_strain": 0.5}
STEEPNESS = 4
IN_FORCE = 0.1  # with a smaller share of an action taking effect, there is nothing to learn from it


def squashed(amounts: Floats) -> Floats:
    """Maps amounts from 0 to infinity into -2 to 2, which suits a network."""
    return 2 - 4 / (1 + amounts)


def pricing_share(observations: Floats) -> Floats:
    """Returns how much of an action takes effect, for one observation or a row of each."""
    amounts = dict(zip(OBSERVATIONS, ((2 + observations) / (2 - observations)).T, strict=True))
    excesses = [amounts[name] / half for name, half in FADE_ABOVE.items()]
    excesses += [half / (amounts[name] + 1e-9) for name, half in FADE_BELOW.items()]
    return np.prod(1 / (1 + np.array(excesses) ** STEEPNESS), axis=0)


# The weights that make an action. Each has a unit, chosen so that a change of one unit in any of
# them matters about as much to a day.

# On features of a worker, which add up to the price of their time.
WORKER_WEIGHTS = {
    "base": 0.25,
    "scarcity": 0.25,  # the clearing price
    "shift_ending": 0.5,
    "busy": 0.7,  # with stops already held
    "remote": 0.3,  # from where work appears
}
ROUTE_WEIGHTS = {
    "quick_stops": 0.4,  # favours quick stops, without making a usual stop any dearer
    "travel": 0.55,  # an extra cost per km
    "first_bonus": 0.35,  # for setting off, as against waiting
    "later_share": 0.6,  # how much stops after the first count
    "exact_fit": 0.4,  # for a stop that ends just as the shift does
    "spare_time": 0.5,  # for one that leaves time for another
}
# On features of a task, which add up to the change in its prize.
TASK_WEIGHTS = {"far_from_work": 0.22, "high_rate": 0.4}
# And to a further change if it is done first.
URGENCY_WEIGHTS = {"can_wait": 0.2, "high_rate_can_wait": 0.3, "about_to_close": 0.2}

GROUPS = (WORKER_WEIGHTS, ROUTE_WEIGHTS, TASK_WEIGHTS, URGENCY_WEIGHTS)
GROUP_ENDS = np.cumsum([len(group) for group in GROUPS[:-1]])
ACTIONS = tuple(name for group in GROUPS for name in group)
UNITS = np.array([unit for group in GROUPS for unit in group.values()])


def action_of(**weights: float) -> Floats:
    action = np.zeros(len(ACTIONS))
    action[[ACTIONS.index(name) for name in weights]] = list(weights.values())
    return action


# Fixed weights from which training starts, rounded from a search on synthetic days.
STARTING_RULE = action_of(
    scarcity=0.9,
    shift_ending=-1.3,
    busy=0.8,
    remote=-1.2,
    quick_stops=1.9,
    travel=1.4,
    first_bonus=0.4,
    later_share=-1.0,
    exact_fit=1.0,
    spare_time=0.4,
    far_from_work=-0.3,
    high_rate=0.8,
    can_wait=-0.6,
    high_rate_can_wait=-0.8,
    about_to_close=0.2,
)

# DDQN's choices: the same prices, on a grid. The first is no prices at all.
PRICE_LEVELS = np.array(
    [action_of(base=base) for base in range(4)]
    + [
        level * STARTING_RULE + action_of(base=base)
        for level, base in product((0.5, 1, 1.5), (-1, 0, 1))
    ]
)

# Where appraisals of single tasks and workers count.
SITUATIONS = (
    "scarce",  # tasks keep arriving at short notice, and the crew cannot keep up
    "ahead",  # tasks will stay open for shifts that are not announced yet
    "outing",  # the same, while a booked shift is planned
)
# How appraisals and the action's prices are blended in a situation. Each weight has its unit.
TRUST = {
    # The share of each appraisal that counts.
    "bonus": 0.5,
    "urgency": 0.7,
    "time": 0.5,
    "km": 0.5,
    "first_bonus": 0.7,
    # Prices that are the same for all.
    "all_tasks": 0.2,
    "all_time": 0.2,
    "all_km": 0.4,
    "replaced": 0.5,  # the share of the action's prices, or of an outing's, that is given up
}
TRUST_UNITS = np.array(list(TRUST.values()))
# Training starts half way between the appraisals and the other prices.
STARTING_TRUST = np.array([0 if name.startswith("all_") else 0.5 for name in TRUST]) / TRUST_UNITS
