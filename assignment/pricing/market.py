"""The pools as a pricing network sees them, and the prices that its action stands for.

Money is measured in usual prizes, time in usual stops and work per worker, so nothing here depends
on the city, the currency or the size of the pools.
"""

import math

import numpy as np

from assignment.geo import to_space
from assignment.pools import RECENT_SECONDS, Bools, Floats, Pools, Tasks
from assignment.prices import Prices
from assignment.pricing.remoteness import remoteness
from assignment.pricing.spaces import ROUTE_WEIGHTS, WORKER_WEIGHTS

HOUR = 3600.0
TINY = 1e-9
BURST_SECONDS = 600
BLUR = 0.1  # in the distance that a worker covers during a usual task
HALF_PRICE_LOAD = 1.3
ACTION_UNIT = 0.25  # so that useful actions are of about the size that a network starts with


def saturated(amount: Floats) -> Floats:
    return amount / (1 + amount)


def mean(values: Floats | Bools) -> float:
    return float(values.sum()) / max(1, len(values))  # np.mean is several times slower


def steadiness(published: Floats, amounts: Floats) -> Floats:
    """Weights that cut one or two bursts down to size: an import is no sign of more to come."""
    _, spell = np.unique(published // BURST_SECONDS, return_inverse=True)
    totals = np.bincount(spell, amounts, minlength=3)
    return np.minimum(1, 3 * np.sort(totals)[-3] / (TINY + totals))[spell]


class Market:
    """Needs pools that are not empty."""

    def __init__(self, pools: Pools) -> None:
        self.pools = pools
        tasks, workers, now = pools.tasks, pools.workers, pools.now
        recent = tasks[:0] if pools.recent is None else pools.recent
        recent_prizes = pools.rules.prizes(recent)
        self.prize = max(TINY, mean(np.concatenate([pools.prizes, recent_prizes])))
        duration = 1 + mean(np.concatenate([tasks.duration, recent.duration]))
        self.pace = mean(pools.pace)
        self.km_cost = pools.rules.worker_weight * pools.rules.detour * mean(workers.cost_per_km)

        # Where work is, and tends to appear.
        work = to_space(
            np.concatenate([tasks.lat, recent.lat]), np.concatenate([tasks.lon, recent.lon])
        )
        sites, crew = work[: len(tasks)], to_space(workers.lat, workers.lon)
        blur = BLUR * max(duration, 600) / self.pace
        remote = remoteness(np.concatenate([sites, crew]), work, blur)
        self.task_km, self.worker_km = remote[: len(tasks)], remote[len(tasks) :]
        self.crew_km = remoteness(sites, crew, blur)
        self.peer_km = remoteness(crew, crew, 2 * blur)
        self.usual_km = mean(self.task_km)

        # A usual leg is shorter than the distance to all work, as the planner picks near tasks.
        self.leg_km = min(0.5 * self.usual_km, 5 * blur)
        self.stop = duration + self.leg_km * self.pace
        # What a kilometre costs, in usual prizes, if time is worth about half the usual rate.
        self.km_worth = self.km_cost / self.prize + 0.5 * self.pace / self.stop
        self.shift_left = np.maximum(0, workers.end - pools.ready) / self.stop
        self.slack = np.maximum(0, tasks.closes - now) / self.stop
        self.rates = self.rate_of(tasks, pools.prizes)
        self.observation = self.observe(recent, recent_prizes)

    def rate_of(self, tasks: Tasks, prizes: Floats) -> Floats:
        """Each task's prize per second, against that of a usual task."""
        return prizes / (1 + tasks.duration + self.leg_km * self.pace) * (self.stop / self.prize)

    def clearing_price(self, rates: Floats, loads: Floats) -> float:
        """The rate of the last task that fits, when the best go first and 1 fills the crew."""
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
        news = np.exp(np.minimum(0, recent.published - recent.opens) / (2 * HOUR))
        arriving = news * recent.slots * (recent.duration + leg) / len(workers)
        arriving *= steadiness(recent.published, arriving)
        # Newer arrivals weigh more; the weights average 1 over the three hours.
        age = np.clip((now - recent.published) / RECENT_SECONDS, 0, 1)
        loads = arriving * (1.6 - 1.2 * age) / RECENT_SECONDS
        self.load, last_hour = float(loads.sum()), float(arriving[age < 1 / 3].sum()) / HOUR
        self.scarcity = self.clearing_price(self.rate_of(recent, recent_prizes), loads)

        horizon = np.minimum(self.shift_left, 1 + mean(self.slack)).sum() * self.stop
        backlog = tasks.slots * (tasks.duration + leg) / (1 + horizon)
        rewards = float(tasks.reward @ tasks.slots)
        summary = [
            self.load,
            (last_hour + 0.1) / (self.load + 0.1),
            self.scarcity,
            backlog.sum(),
            self.clearing_price(self.rates, backlog),
            3 * mean(workers.held <= 0),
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
        return 4 * saturated(np.clip(summary, 0, 1e6)) - 2

    def prices(self, action: Floats) -> Prices:
        """Prices fade out unless work arrives faster than it can be done."""
        overload = (self.load / HALF_PRICE_LOAD) ** 6
        weights = ACTION_UNIT * overload / (1 + overload) * np.asarray(action, float)
        on_worker, on_route, on_task = np.split(
            weights, [len(WORKER_WEIGHTS), len(WORKER_WEIGHTS) + len(ROUTE_WEIGHTS)]
        )
        tilt, travel, first_bonus, later_price, later_share = on_route.tolist()
        price, rate = on_worker @ self.worker_features() + tilt, self.prize / self.stop
        return Prices(
            bonus=self.prize * (on_task @ self.task_features() + tilt),
            first=rate * price,
            later=rate * (price + later_price),
            later_share=math.exp(min(2 * later_share, 2)),
            first_bonus=self.prize * first_bonus,
            km=self.prize * self.km_worth * travel,
        )

    def worker_features(self) -> Floats:
        """A row for each of WORKER_WEIGHTS."""
        pools, apart = self.pools, np.log(self.peer_km / self.worker_km)
        features = np.ones((len(WORKER_WEIGHTS), len(pools.workers)))
        features[1] = self.scarcity
        features[2] = 3 * (0.7 - saturated(self.shift_left))
        features[3] = 2 * saturated(pools.workers.held / self.stop)
        features[4] = np.tanh(2 * self.km_worth * (self.worker_km - self.usual_km))
        features[5] = np.tanh(apart - mean(apart))
        features[6] = np.tanh(np.log(self.pace / pools.pace))
        return features

    def task_features(self) -> Floats:
        """A row for each of TASK_WEIGHTS."""
        features = [
            2 * self.km_worth * (self.task_km - self.usual_km),
            2 * self.km_worth * (self.crew_km - mean(self.crew_km)),
            3 * (saturated(self.slack) - 0.5),
            self.rates - 1,
        ]
        return np.tanh(features)
