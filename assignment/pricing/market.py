"""The pools as a pricing network sees them, and the prices that its action stands for.

Money is measured in usual prizes, time in usual stops and work per worker, so nothing here depends
on the city, the currency or the size of the pools.
"""

import math
from typing import TypeVar

import numpy as np

from assignment.geo import to_space
from assignment.planner.prices import Prices
from assignment.pools import HOUR, RECENT_SECONDS, Bools, Floats, Pools, Tasks
from assignment.pricing.remoteness import remoteness, spacing
from assignment.pricing.spaces import (
    GROUP_ENDS,
    IN_FORCE,
    UNITS,
    WORKER_WEIGHTS,
    pricing_share,
    squashed,
)

Amount = TypeVar("Amount", float, Floats)

TINY = 1e-9
BURST_SECONDS = 600
SOON_SECONDS = 600  # somebody whose shift starts later than this is not idle yet
BLUR = 0.1  # in the distance that a worker covers during a usual task
OVERLOAD = 1.3
LEG_PER_SPACING = 2.0  # the nearest task is seldom open, free and worth doing
FURTHEST_LEG_SECONDS = 1200


def saturated(amount: Amount) -> Amount:
    return amount / (1 + amount)


def mean(values: Floats | Bools) -> float:
    return float(values.sum()) / max(1, len(values))  # np.mean is several times slower


def burst_weights(published: Floats, amounts: Floats) -> Floats:
    """Returns weights that damp one or two bursts, as an import is no sign of more to come."""
    _, burst = np.unique(published // BURST_SECONDS, return_inverse=True)
    totals = np.bincount(burst, amounts, minlength=3)
    return np.minimum(1, 3 * np.sort(totals)[-3] / (TINY + totals))[burst]


class Market:
    """A summary of pools that are not empty, from which come the observation and the prices."""

    def __init__(self, pools: Pools) -> None:
        self.pools = pools
        tasks, workers, now = pools.tasks, pools.workers, pools.now
        recent = tasks[:0] if pools.recent is None else pools.recent
        recent_prizes = pools.rules.prizes(recent)
        self.prize = max(TINY, mean(np.concatenate([pools.prizes, recent_prizes])))
        durations = np.concatenate([tasks.duration, recent.duration])
        duration = 1 + mean(durations)
        self.pace = mean(pools.pace)
        self.km_cost = pools.rules.worker_weight * pools.travel.detour * mean(workers.cost_per_km)

        # Where work is, and tends to appear.
        self.work = work = to_space(
            np.concatenate([tasks.lat, recent.lat]), np.concatenate([tasks.lon, recent.lon])
        )
        self.starts = to_space(workers.lat, workers.lon)
        places = np.concatenate([work[: len(tasks)], self.starts])
        blur = BLUR * max(duration, 600) / self.pace
        remote = remoteness(places, work, blur)
        self.task_km, self.worker_km = remote[: len(tasks)], remote[len(tasks) :]
        self.usual_km = mean(self.task_km)

        self.leg_km = LEG_PER_SPACING * spacing(work, FURTHEST_LEG_SECONDS / self.pace)
        self.stop = duration + self.leg_km * self.pace
        quick = np.partition(durations, len(durations) // 20)[len(durations) // 20]
        self.shortest_stop = quick + self.leg_km * self.pace / 3
        self.shift_left = np.maximum(0, workers.end - pools.ready) / self.stop
        self.slack = np.maximum(0, tasks.closes - now) / self.stop
        self.rates = self.rate_of(tasks, pools.prizes)
        self.observation = self.observe(recent, recent_prizes)

    def rate_of(self, tasks: Tasks, prizes: Floats) -> Floats:
        """Returns each task's prize per second, against that of a usual task."""
        return prizes / (1 + tasks.duration + self.leg_km * self.pace) * (self.stop / self.prize)

    def clearing_price(self, rates: Floats, loads: Floats) -> float:
        """Returns the rate of the last task that fits, best first. A load of 1 fills the crew."""
        order = np.argsort(-rates)
        filled = np.cumsum(loads[order])
        if not len(filled) or filled[-1] <= TINY:
            return 0.0
        # Averaged over crews from 0.6 to 1.4 times this one, as so few tasks are a noisy guide.
        last = np.searchsorted(filled, (0.6, 0.8, 1, 1.2, 1.4))
        return mean(np.append(rates[order], 0)[last])

    def observe(self, recent: Tasks, recent_prizes: Floats) -> Floats:
        pools, leg = self.pools, self.leg_km * self.pace
        tasks, workers, now = pools.tasks, pools.workers, pools.now
        # Only what came at short notice says how much more will come unannounced.
        short_notice = np.exp(np.minimum(0, recent.published - recent.opens) / (2 * HOUR))
        arriving = short_notice * recent.slots * (recent.duration + leg) / len(workers)
        arriving *= burst_weights(recent.published, arriving)
        # Newer arrivals weigh more; the weights average 1 over the three hours.
        age = np.clip((now - recent.published) / RECENT_SECONDS, 0, 1)
        loads = arriving * (1.6 - 1.2 * age) / RECENT_SECONDS
        self.load, last_hour = float(loads.sum()), float(arriving[age < 1 / 3].sum()) / HOUR
        self.scarcity = self.clearing_price(self.rate_of(recent, recent_prizes), loads)

        horizon = np.minimum(self.shift_left, 1 + mean(self.slack)).sum() * self.stop
        backlog = tasks.slots * (tasks.duration + leg) / (1 + horizon)
        rewards = float(tasks.reward @ tasks.slots)
        idle = (workers.held <= 0) & (workers.start <= now + SOON_SECONDS)
        summary = [
            self.load,
            (last_hour + 0.1) / (self.load + 0.1),
            self.scarcity,
            backlog.sum(),
            self.clearing_price(self.rates, backlog),
            3 * np.sum(idle) / (len(workers) + 2),  # one of a few may have just come
            3 * mean(workers.max_tasks < self.shift_left),
            mean(self.shift_left) / 3,
            mean(self.slack) / 1.5,
            3 * mean(tasks.opens > now),
            4 * leg / self.stop,
            10 * self.leg_km * self.km_cost / self.prize,
            3 * math.sqrt(mean((self.rates - mean(self.rates)) ** 2)),
            5 / len(workers),
            3 * mean(workers.noise_m > 0),
            rewards / (TINY + pools.rules.spendable),
        ]
        return squashed(np.clip(summary, 0, 1e6))

    def prices(self, action: Floats) -> Prices:
        weights = pricing_share(self.observation) * UNITS * action
        on_worker, on_route, on_task, on_urgency = np.split(weights, GROUP_ENDS)
        quick_stops, travel, first_bonus, later_share, exact_fit, spare_time = on_route.tolist()
        ending = np.exp(-self.shift_left / 1.5)
        # The worth of ending up near the work lasts only as long as the shift.
        km_worth = self.worth_of_km(self.pools.pace) * (1 - ending / 2)
        rate_excess = np.tanh(self.rates - 1)
        return Prices(
            bonus=self.prize
            * (on_task @ [self.far_from_work(self.task_km), rate_excess] + quick_stops),
            time=self.prize / self.stop * (on_worker @ self.worker_features(ending) + quick_stops),
            km=self.prize * travel * km_worth,
            later_share=math.exp(min(later_share, 2)),
            first_bonus=self.prize * first_bonus,
            urgency=self.prize * (on_urgency @ self.urgency_features(rate_excess)),
            exact_fit=self.prize * exact_fit,
            exact_fit_seconds=self.shortest_stop,
            spare_time=self.prize * spare_time,
            spare_time_seconds=self.shortest_stop + 0.75 * self.stop,
        )

    def poor_tasks(self) -> Bools:
        """Marks tasks worth less per second than a usual one, while prices are in force."""
        return (self.rates < 1 - TINY) & (pricing_share(self.observation) > IN_FORCE)

    def worth_of_km(self, pace: Floats | float) -> Floats | float:
        """Returns a kilometre's cost in usual prizes, with time at about half the usual rate."""
        return self.km_cost / self.prize + 0.5 * pace / self.stop

    def far_from_work(self, km: Floats) -> Floats:
        return np.tanh(2 * self.worth_of_km(self.pace) * (km - self.usual_km))

    def worker_features(self, ending: Floats) -> Floats:
        """Returns a row for each of WORKER_WEIGHTS."""
        pressure = saturated((self.load / OVERLOAD) ** 4)
        features = np.ones((len(WORKER_WEIGHTS), len(ending)))
        features[1] = self.scarcity - 0.7
        features[2] = pressure * ending
        features[3] = pressure * 2 * saturated(self.pools.workers.held / self.stop)
        features[4] = self.far_from_work(self.worker_km)
        return features

    def urgency_features(self, rate_excess: Floats) -> Floats:
        """Returns a row for each of URGENCY_WEIGHTS."""
        relative_slack = saturated(self.slack)
        return np.array(
            [
                np.tanh(3 * (relative_slack - 0.5)),
                2 * relative_slack * np.maximum(0, rate_excess),
                np.exp(-3 * self.slack) * (1 + 3 * rate_excess),
            ]
        )
