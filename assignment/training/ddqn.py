"""Training the `ddqn` baseline: the same observation and prices, with the actions on a grid."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch

from assignment.policies.learned import outputs, weights_of
from assignment.pools import Floats
from assignment.pricing.spaces import OBSERVATIONS, PRICE_LEVELS
from assignment.pricing.weights import HIDDEN
from assignment.training.days import DaySampler
from assignment.training.episodes import play_episode
from assignment.training.run import Row, TrainingSettings, parallel_map, save_weights
from learning.dqn import DoubleDQN, DQNSettings

UPDATES_PER_ITERATION = 100


def train_ddqn(settings: TrainingSettings, folder: Path) -> Iterator[list[Row]]:
    """Trains, and after each iteration saves the weights and yields the learning curves."""
    learning = DQNSettings(
        hidden=HIDDEN,
        rate=(5e-4, 5e-5),
        exploration=(0.9, 0.1),
        schedule=UPDATES_PER_ITERATION * settings.iterations,
        discount=0.7,
        memory=10_000,
        batch=128,
    )
    learner = DoubleDQN(len(OBSERVATIONS), len(PRICE_LEVELS), learning, settings.seed)
    curves: list[Row] = []
    with parallel_map(settings.processes) as play:
        for iteration in range(settings.iterations):
            rng = np.random.default_rng([settings.seed, iteration])
            epsilon = learner.scheduled(learning.exploration)
            player = partial(play_day, settings.days, learner.network, epsilon)
            days = list(play(player, settings.day_seeds(rng)))
            for seen, choices, rewards, _ in days:
                ends = np.arange(len(choices)) == len(choices) - 1
                learner.remember(seen, choices, rewards, np.roll(seen, -1, axis=0), ends)
            losses = [learner.learn() or 0.0 for _ in range(UPDATES_PER_ITERATION)]
            curves.append(
                {
                    "days": 2 * settings.pairs * (iteration + 1),
                    "gain_percent": float(np.mean([day[-1] for day in days])),
                    "loss": float(np.mean(losses)),
                }
            )
            save_weights(weights_of(learner.network), folder / "ddqn.safetensors")
            yield curves


def play_day(
    days: DaySampler, network: torch.nn.Module, epsilon: float, seed: int
) -> tuple[Floats, list[int], Floats, float]:
    """Holds one choice for each period. Rewards are counted against the same day with no prices."""
    rng = np.random.default_rng([seed, 4])
    choices: dict[int, int] = {}

    def choose(period: int, seen: Floats) -> Floats:
        if period not in choices:
            best = outputs(network, seen).argmax()
            choices[period] = int(
                rng.integers(len(PRICE_LEVELS)) if rng.random() < epsilon else best
            )
        return PRICE_LEVELS[choices[period]]

    priced = play_episode(days.start(seed), choose)
    plain = play_episode(days.start(seed), lambda *_: PRICE_LEVELS[0])
    periods, firsts = np.unique(priced.period, return_index=True)
    # A period in which nothing was decided passes its reward to the one before.
    rewards = np.add.reduceat(priced.rewards - plain.rewards, periods)
    return priced.observations[firsts], list(choices.values()), rewards, priced.gain_over(plain)
