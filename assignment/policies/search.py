"""Policies that search for whole routes, and take the known tasks for all there will be."""

from assignment.planner.ants import plan_with_ants
from assignment.planner.solve import plan
from assignment.policies import Choice, Turn
from assignment.pools import Pools


class PlannerPolicy:
    name, version = "planner", ""

    def __call__(self, pools: Pools, turn: Turn) -> Choice:
        return Choice(plan(pools, turn.effort, seed=turn.seed, previous=turn.previous))


class AntPolicy:
    name, version = "aco", ""

    def __call__(self, pools: Pools, turn: Turn) -> Choice:
        return Choice(plan_with_ants(pools, turn.effort, turn.seed))
