"""Training the `ddqn` baseline: the same observation and prices, with the actions on a grid."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch

from assignment.policies.learned import outputs
from assignment.pools import Floats
from assignment.pricing.spaces import OBSERVATIONS, PRICE_LEVELS
from assignment.training.days import Days
from assignment.training.episodes import play_episode
from assignment.training.run import Row, Training, players, save_weights
from assignment.weights import HIDDEN
from learning.dqn import DoubleDQN, DQNSettings

UPDATES_PER_ITERATION = 100


def train_ddqn(settings: Training, folder: Path) -> Iterator[list[Row]]:
    """Yields the learning curves after each iteration, with the weights saved in the folder."""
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
    with players(settings.processes) as play:
        for iteration in range(settings.iterations):
            rng = np.random.default_rng([settings.seed, iteration])
            chance = learner.scheduled(learning.exploration)
            player = partial(play_day, settings.days, learner.network, chance)
            days = list(play(player, settings.day_seeds(rng)))
            for seen, choices, rewards, _ in days:
                ends = np.arange(len(choices)) == len(choices) - 1
                learner.remember(seen, choices, rewards, np.roll(seen, -1, axis=0), ends)
            losses = [learner.learn() or 0.0 for _ in range(UPDATES_PER_ITERATION)]
            curves.append(
                {
                    "days": 2 * settings.twins * (iteration + 1),
                    "gain_percent": float(np.mean([day[-1] for day in days])),
                    "loss": float(np.mean(losses)),
                }
            )
            save_weights(learner.network, folder / "ddqn.safetensors")
            yield curves


def play_day(
    days: Days, network: torch.nn.Module, chance: float, seed: int
) -> tuple[Floats, list[int], Floats, float]:
    """Holds one choice for each spell. Rewards are counted against the same day with no prices."""
    rng = np.random.default_rng([seed, 4])
    choices: dict[int, int] = {}

    def choose(spell: int, seen: Floats) -> Floats:
        if spell not in choices:
            best = outputs(network, seen).argmax()
            choices[spell] = int(rng.integers(len(PRICE_LEVELS)) if rng.random() < chance else best)
        return PRICE_LEVELS[choices[spell]]

    priced = play_episode(days.start(seed), choose)
    plain = play_episode(days.start(seed), lambda *_: PRICE_LEVELS[0])
    spells, firsts = np.unique(priced.spell, return_index=True)
    # A spell in which nothing was decided passes its reward to the one before.
    rewards = np.add.reduceat(priced.rewards - plain.rewards, spells)
    return priced.observations[firsts], list(choices.values()), rewards, priced.gain_over(plain)
