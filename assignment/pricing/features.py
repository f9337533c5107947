"""What the appraisers see of the campaign, each task and each worker. All is free of units.

Each feature is worked out as a number from 0 to 1, and then centred to suit a network.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from assignment.history import History
from assignment.pools import DAY, HOUR, Floats
from assignment.pricing.market import Market, mean, saturated
from assignment.pricing.spaces import pricing_share
from assignment.pricing.surroundings import Grid, Singles

# The surroundings of a place: seconds of travel, and a count that is middling within them.
REACHES = (240, 3), (900, 20)
LASTING_SECONDS = 4 * HOUR  # a task that stays open so long after the crew has gone can wait
LONGEST = 365 * DAY


class Features(NamedTuple):
    context: Singles
    tasks: Singles  # a row for each feature
    workers: Singles


def crew_leaves(market: Market) -> float:
    """Returns when the shifts end, on average over the time that is left in them."""
    return float(np.average(market.pools.workers.end, weights=market.shift_left + 1e-9))


def situation_of(market: Market) -> Floats:
    """Returns how far the round is in each of `spaces.SITUATIONS`. It may be in none."""
    pools = market.pools
    lasting = mean(pools.tasks.closes > crew_leaves(market) + LASTING_SECONDS)
    ahead, booked = min(1, 2 * lasting), float(pools.workers.is_booked.any())
    scarce = pricing_share(market.observation) * (1 - booked)
    return np.array([(1 - ahead) * scarce, ahead * (1 - booked), ahead * booked])


def features_of(market: Market) -> Features:
    pools, history = market.pools, market.pools.history or History.blank()
    seconds_left = np.clip(pools.tasks.closes - pools.now, 0, LONGEST)
    days_left = saturated(seconds_left / DAY)
    at_tasks, at_workers = surroundings(market, history, days_left)
    stock = 1.0 + pools.tasks.slots.sum()
    campaign = [
        pricing_share(market.observation),
        saturated(len(history.taken_by_hour) / 24),
        history.taken_share,
        saturated(3 * history.coming_readings.per_day / stock),
        saturated(3 * market.shift_left.sum() / stock),
        mean(days_left),
        mean(saturated(seconds_left / (4 * DAY))),
        pools.workers.is_booked.any(),
    ]
    return Features(
        np.concatenate([market.observation / 2, 2 * np.array(campaign) - 1], dtype=np.float32),
        centred([*task_features(market, history, stock, seconds_left), days_left, at_tasks]),
        centred([*worker_features(market, history, stock), at_workers]),
    )


def centred(rows: list[ArrayLike]) -> Singles:
    table = np.vstack(rows, dtype=np.float32)
    table *= 4
    table -= 2
    return table


def task_features(
    market: Market, history: History, stock: float, seconds_left: Floats
) -> list[ArrayLike]:
    pools, tasks = market.pools, market.pools.tasks
    return [
        saturated(np.maximum(0, pools.prizes) / market.prize),
        saturated(tasks.duration / market.stop),
        saturated(np.maximum(0, market.rates)),
        saturated(market.slack / 2),
        saturated(seconds_left / LASTING_SECONDS),
        (1 + np.tanh((tasks.closes - crew_leaves(market)) / HOUR, dtype=np.float32)) / 2,
        saturated(np.maximum(0, tasks.opens - pools.now) / market.stop),
        saturated(3 * history.coming_readings.within(seconds_left) / stock),
        saturated(np.maximum(0, tasks.slots - 1.0)),
        saturated(market.task_km / market.usual_km),
    ]


def worker_features(market: Market, history: History, stock: float) -> list[ArrayLike]:
    pools, workers = market.pools, market.pools.workers
    shift = np.clip(workers.end - pools.now, 0, LONGEST)
    return [
        saturated(market.shift_left),
        saturated(market.shift_left / 6),
        saturated(workers.held / market.stop),
        saturated(np.maximum(0, workers.start - pools.now) / LASTING_SECONDS),
        saturated(workers.max_tasks / (1 + market.shift_left)),
        saturated(pools.pace / market.pace),
        workers.noise_m > 0,
        saturated(history.coming_tasks.within(shift) / stock),
        saturated(market.worker_km / market.usual_km),
    ]


def surroundings(market: Market, history: History, days_left: Floats) -> tuple[Singles, Singles]:
    """Describes the place of each task, and of each worker."""
    tasks, grid = market.pools.tasks, Grid(market.work)
    sites, lately = np.split(grid.cells(market.work), [len(tasks)])
    starts, past = grid.cells(market.starts), grid.cells(history.places)
    layers = np.array(
        [
            grid.sums(sites, tasks.slots),
            grid.sums(sites, tasks.slots * days_left),
            grid.sums(starts, market.shift_left),
            grid.sums(past, history.wanted),
            grid.sums(past, history.taken),
            grid.sums(lately),
        ]
    )
    rows = []
    for seconds, few in REACHES:
        waiting, lasting, crew, wanted, taken, recent = grid.within(seconds / market.pace, layers)
        rows += [
            saturated(waiting / few),
            lasting / (0.1 + waiting),
            saturated(crew / (1 + waiting)),
            saturated(wanted / (2 * few)),
            (taken + 2 * history.taken_share) / (wanted + 2),
            saturated(recent / few),
        ]
    by_cell = np.array(rows, np.float32)
    return by_cell.take(sites, axis=1), by_cell.take(starts, axis=1)
