"""A simulated campaign for BREMEN to learn on, and bad prices to start it from."""

from functools import cache

import numpy as np
import torch

from assignment.cities import DayShape, day_in, synthetic_city
from assignment.offline.log import Draw, Log
from assignment.offline.recording import record_day
from assignment.offline.replay import EFFORT, TimedSimulation
from assignment.offline.trials import EXPLORATION
from assignment.policies import load_policy
from assignment.policies.learned import PPOPolicy, weights_of
from assignment.pools import Floats
from assignment.pricing.spaces import action_of
from assignment.pricing.weights import layer_sizes, version_of
from assignment.scenario import Scenario
from assignment.training.tuned import shifted
from benchmarks.days import FIRST_SEED
from learning.networks import mlp

DAYS, TEST_DAYS = 14, 24  # a deployment is a fortnight
BAD_STARTS = {"too dear": action_of(base=6), "favours slow stops": action_of(quick_stops=-3)}


class SimulatedCampaign:
    """Days of 300 tasks and 15 workers in one city. Its test days are never logged."""

    def __init__(self, seed: int) -> None:
        self.seed = FIRST_SEED + seed
        self.city = synthetic_city(np.random.default_rng(self.seed))
        self.welfare = cache(self.true_welfare)

    def day(self, number: int) -> Scenario:
        return day_in(self.city, np.random.default_rng([self.seed, number]), 300, 15, DayShape())

    def true_welfare(self, weights: bytes | None) -> float:
        """Returns the mean welfare of `ppo` with those weights or, with none, of `rule`."""
        policy = PPOPolicy(weights) if weights else load_policy("rule")
        days = range(10_000, 10_000 + TEST_DAYS)
        played = (TimedSimulation(self.day(day), seed=day, effort=EFFORT) for day in days)
        return float(np.mean([simulation.finish(policy)[-1] for simulation in played]))

    def deploy(self, log: Log, weights: bytes) -> Log:
        """Returns the log after another fortnight, with those weights and exploration."""
        name, policy = f"ppo {version_of(weights)}", PPOPolicy(weights)
        days = [
            record_day(
                self.day(day),
                policy,
                Draw(name, 1, EXPLORATION, self.seed * 1000 + day),
                date=str(day),
            )
            for day in range(len(log.days), len(log.days) + DAYS)
        ]
        return Log(log.days + days, name, log.weights | {name: weights})


def fixed_prices(action: Floats, appraised: bool = False) -> bytes:
    """Returns weights that give that action whatever they observe, with any shipped appraisers."""
    with torch.random.fork_rng():
        torch.manual_seed(0)
        network = mlp(layer_sizes("ppo"), output_gain=0.0)
    appraisers = PPOPolicy().appraisers if appraised else None
    return weights_of(shifted(network, torch.tensor(action).float()), appraisers)
