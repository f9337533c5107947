"""Policies that set prices, and leave it to the planner to make the routes."""

from assignment.planner.prices import Prices
from assignment.planner.solve import plan
from assignment.policies import Choice, RoundContext
from assignment.pools import Floats, Pools
from assignment.pricing.market import Market
from assignment.pricing.spaces import STARTING_RULE
from assignment.solution import Plan


class PricingPolicy:
    """Observes the market, acts, and plans under the prices that the action stands for."""

    name, version = "pricing", ""

    def act(self, observation: Floats) -> Floats:
        raise NotImplementedError

    def appraise(self, market: Market, prices: Prices) -> Prices:
        """Adds any prices of single tasks and workers. Booked outings get these too."""
        return prices

    def __call__(self, pools: Pools, context: RoundContext) -> Choice:
        if pools.empty:
            return Choice(Plan.empty())
        market = Market(pools)
        action = self.act(market.observation)
        prices = self.appraise(market, market.prices(action))
        routes = plan(
            pools, context.effort, seed=context.seed, prices=prices, previous=context.previous
        )
        return Choice(routes, market.observation, action, poor=market.poor_tasks())


class RulePolicy(PricingPolicy):
    """One action, whatever is observed. By default it is the one that `ppo` starts from."""

    name = "rule"

    def __init__(self, action: Floats = STARTING_RULE) -> None:
        self.action = action

    def act(self, observation: Floats) -> Floats:
        return self.action
