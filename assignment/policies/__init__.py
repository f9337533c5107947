"""Policies, by name. Each turns the pools of one round into a plan.

Importing this loads neither numba nor torch: a policy's module is imported when it is asked for.
"""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Protocol

import numpy as np

from assignment.effort import Effort
from assignment.pools import Bools, Floats, Ints, Pools
from assignment.solution import Plan

DEFAULT_POLICY = "ppo"
POLICIES = {
    "ppo": "learned.PPOPolicy",
    "rule": "priced.RulePolicy",
    "planner": "search.PlannerPolicy",
    "matching": "one_step.MatchingPolicy",
    "greedy": "one_step.GreedyPolicy",
    "aco": "search.AntPolicy",
    "ddqn": "learned.DDQNPolicy",
}


@dataclass(frozen=True)
class RoundContext:
    """What a policy is given beside the pools."""

    effort: Effort
    seed: int
    lead: float  # stops become offers this many seconds before the worker must set off
    previous: Ints | None = None  # the last plan, as (worker, task) rows of these pools


@dataclass(frozen=True)
class Choice:
    """A plan and, if a network steered it, what the network saw and did."""

    plan: Plan
    observation: Floats = field(default_factory=lambda: np.empty(0))
    action: Floats = field(default_factory=lambda: np.empty(0))
    log_prob: float = 0.0
    # Tasks that nobody need be offered if the plan leaves them out, as better ones are expected.
    poor: Bools | bool = False
    # Per second, for each worker. Of two idle workers, the one whose time is cheaper comes first.
    time_price: Floats | float = 0.0


class Policy(Protocol):
    name: str
    version: str  # names the weights, if there are any

    def __call__(self, pools: Pools, context: RoundContext) -> Choice: ...


def policy_names() -> list[str]:
    return list(POLICIES)


def load_policy(name: str = DEFAULT_POLICY, weights: bytes | None = None) -> Policy:
    """Loads a policy by name. `weights`, a safetensors file, replace the shipped ones."""
    if name not in POLICIES:
        raise ValueError(f"no policy named {name!r}; choose from {', '.join(POLICIES)}")
    module, kind = POLICIES[name].split(".")
    if weights is not None and module != "learned":
        raise ValueError(f"the policy {name} has no weights")
    build = getattr(import_module(f"assignment.policies.{module}"), kind)
    return build() if weights is None else build(weights)
