"""What a pricing network sees and what it puts out. Every number is free of units."""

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
WORKER_WEIGHTS = ("base", "scarcity", "shift_ending", "busy", "remote_worker", "fast")
# How later stops differ from the first: in the price of time, and in how much they count.
ROUTE_WEIGHTS = ("later_price", "later_share")
# Weights on features of a task, which add up to the change in its prize.
TASK_WEIGHTS = ("any_task", "remote_from_work", "remote_from_crew", "can_wait", "rich")
ACTIONS = (*WORKER_WEIGHTS, *ROUTE_WEIGHTS, *TASK_WEIGHTS)

# DDQN's choices: multiples of the simple rule's action.
PRICE_LEVELS = (0.0, 0.5, 1.0, 1.5)
