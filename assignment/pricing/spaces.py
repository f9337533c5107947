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
    "free_share",  # of workers who hold nothing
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

# Weights on features of a worker, which add up to the price of their time.
WORKER_WEIGHTS = (
    "base",
    "scarcity",  # the clearing price
    "shift_ending",
    "busy",  # with stops already held
    "remote",  # from where work appears
    "alone",  # further from other workers than from work
    "fast",
)
ROUTE_WEIGHTS = (
    "tilt",  # favours quick stops, without making a usual stop any dearer
    "travel",  # an extra cost per km
    "first_bonus",  # for setting off, as against waiting
    "later_price",  # what time costs extra after the first stop
    "later_share",  # how much stops after the first count
)
# Weights on features of a task, which add up to the change in its prize.
TASK_WEIGHTS = ("far_from_work", "far_from_crew", "can_wait", "rich")
ACTIONS = (*WORKER_WEIGHTS, *ROUTE_WEIGHTS, *TASK_WEIGHTS)


def action_of(**weights: float) -> Floats:
    action = np.zeros(len(ACTIONS))
    action[[ACTIONS.index(name) for name in weights]] = list(weights.values())
    return action


# Fixed weights from which training starts, rounded from a short pilot run on synthetic days.
STARTING_RULE = action_of(
    base=0.5,
    scarcity=0.6,
    shift_ending=-0.5,
    busy=0.8,
    remote=-0.4,
    tilt=1.5,
    travel=0.2,
    first_bonus=0.6,
    later_price=-0.3,
    later_share=-1.2,
    far_from_work=-0.3,
    far_from_crew=-0.4,
    rich=0.3,
)

# DDQN's choices: the same prices, on a grid.
PRICE_LEVELS = np.array(
    [action_of()]
    + [
        level * STARTING_RULE + action_of(tilt=tilt)
        for level, tilt in product((0.4, 0.8, 1.2, 1.6), (-1, 0, 1))
    ]
)
