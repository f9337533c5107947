"""Policies that exist only to be compared with, and a way to play any policy against the clock."""

import time
from typing import NamedTuple

from assignment.planner.pairs import plan_from_pairs
from assignment.planner.prices import Prices
from assignment.planner.solve import plan, warm_up
from assignment.policies import Choice, Policy, RoundContext
from assignment.pools import Pools
from assignment.scenario import Scenario
from assignment.score import Score, score
from assignment.simulator import simulate
from assignment.solution import Plan
from benchmarks.checker import checked_value
from benchmarks.peers.with_pyvrp import solve_with_pyvrp


class RollingPyVRP:
    """PyVRP on the live pools each round, starting from its last plan as our planner does."""

    name, version, seconds = "pyvrp", "", 0.25

    def __call__(self, pools: Pools, context: RoundContext) -> Choice:
        if pools.empty:
            return Choice(Plan.empty())
        pairs = solve_with_pyvrp(pools, self.seconds, context.seed, start=context.previous)
        return Choice(plan_from_pairs(pools, pairs))


class FixedPrice:
    """One price on everybody's time, as a share of the open tasks' prize per second of work."""

    name, version = "fixed", ""

    def __init__(self, share: float) -> None:
        self.share = share

    def __call__(self, pools: Pools, context: RoundContext) -> Choice:
        price = self.share * pools.prizes.sum() / (1 + pools.tasks.duration.sum())
        prices = Prices(time=price)
        return Choice(
            plan(pools, context.effort, seed=context.seed, prices=prices, previous=context.previous)
        )


class Played(NamedTuple):
    score: Score
    round_seconds: float  # of processor time


def play(day: Scenario, policy: Policy, seed: int, privacy: str = "off") -> Played:
    """Plays a live day. With exact positions, it is also checked independently."""
    warm_up(day.streets)
    began = time.process_time()
    outcome = simulate(day, policy, privacy=privacy, seed=seed)
    seconds = time.process_time() - began
    if privacy == "off":
        checked_value(Pools(day.tasks, day.workers, day.rules), outcome.visits.pairs)
    return Played(score(day, outcome.visits), seconds / max(1, outcome.rounds))
