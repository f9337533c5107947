"""The policies that a trial can draw. Importing this loads numba."""

from dataclasses import replace

import numpy as np

from assignment.offline.log import Draw, mode_at, period_of
from assignment.offline.trials import FAVOURING, name_of, noise_in
from assignment.planner.prices import Prices
from assignment.planner.solve import plan
from assignment.policies import Choice, Policy, RoundContext, load_policy
from assignment.policies.priced import PricingPolicy
from assignment.pools import Floats, Pools
from assignment.pricing.market import Market
from assignment.solution import Plan

ROOT_TAU = np.sqrt(2 * np.pi)


class Favouring:
    """The planner, with a price on the time of all but one class of worker.

    A bonus of the same size keeps it worth giving the others what the favoured cannot do.
    """

    PRICE = 0.6  # in usual prizes per usual stop
    version = ""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, pools: Pools, context: RoundContext) -> Choice:
        if pools.empty:
            return Choice(Plan.empty())
        market = Market(pools)
        rate = self.PRICE * market.prize / market.stop
        price = rate * (mode_at(pools.workers.speed_kmh) != FAVOURING[self.name])
        bonus = rate * (pools.tasks.duration + 2 * market.leg_km * market.pace)
        prices = Prices(bonus=bonus, time=price)
        routes = plan(
            pools, context.effort, seed=context.seed, prices=prices, previous=context.previous
        )
        return Choice(routes, time_price=price)


class Exploring(PricingPolicy):
    """A pricing policy with a day's noise on its action."""

    def __init__(self, policy: PricingPolicy, draw: Draw) -> None:
        self.policy, self.draw = policy, draw
        self.name, self.version = policy.name, policy.version

    def act(self, observation: Floats) -> Floats:
        return self.policy.act(observation) + self.noise

    def appraise(self, market: Market, prices: Prices) -> Prices:
        return self.policy.appraise(market, prices)

    def __call__(self, pools: Pools, context: RoundContext) -> Choice:
        self.noise = noise_in(int(period_of(pools.now)), self.draw)
        std = self.draw.exploration
        log_prob = -float(((self.noise / std) ** 2 / 2 + np.log(std * ROOT_TAU)).sum())
        return replace(super().__call__(pools, context), log_prob=log_prob)


def load_arm(policy: str, weights: bytes | None = None) -> Policy:
    """Loads a policy that is named as in a `Draw`. One with a version needs its weights."""
    if policy in FAVOURING:
        return Favouring(policy)
    if weights is None and name_of(policy) != policy:
        raise ValueError(f"there are no weights for the policy {policy!r}")
    return load_policy(name_of(policy), weights)


def as_drawn(policy: Policy, draw: Draw) -> Policy:
    if draw.exploration and isinstance(policy, PricingPolicy):
        return Exploring(policy, draw)
    return policy
