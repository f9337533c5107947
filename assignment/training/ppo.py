"""Training the pricing network with PPO."""

import copy
import pickle
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel

from assignment.policies.learned import load_weights, outputs
from assignment.pools import Floats
from assignment.pricing.spaces import ACTIONS, OBSERVATIONS
from assignment.training.days import Days
from assignment.training.episodes import FORESIGHT, Episode, play_episode
from assignment.training.run import Row, Training, players, replace_file, save_weights
from assignment.weights import HIDDEN, layer_sizes
from learning.advantages import estimate_advantages
from learning.networks import GaussianPolicy, mlp
from learning.ppo import PPO, Batch, PPOSettings

UPDATE = PPOSettings(
    policy_rate=4e-4,
    critic_rate=2e-3,
    epochs=3,
    critic_epochs=4,
    minibatches=2,
    clip=0.3,
    entropy_weight=0.002,
)
SPREAD = 0.4  # of the actions, at first
# Per spell. As a day keeps its noise, advantages that look only a little ahead add up to the whole
# effect of that noise, even if the critic is wrong. Fresh noise for each spell teaches greed.
DISCOUNT, GAE_LAMBDA = 1.0, 0.3
QUIET_LEAD = 0.05  # twins that differ by less than this share of a spell hardly felt the prices
ROUNDS_PER_SPELL = 3  # that an update learns from
SLOWING = 20  # the learning rates fall as the root of the iterations, once there are this many


def train_ppo(settings: Training, folder: Path, resume: bool = False) -> Iterator[list[Row]]:
    """Yields the learning curves after each iteration, with the weights saved in the folder."""
    torch.manual_seed(settings.seed)
    policy = GaussianPolicy(len(OBSERVATIONS), len(ACTIONS), hidden=HIDDEN, std=SPREAD)
    policy.add_module("mean", network := QuickOffset(settings.start))
    learner = PPO(policy, mlp([FORESIGHT, *HIDDEN, 1]), UPDATE)
    averaged = AveragedModel(network, avg_fn=late_average)
    curves: list[Row] = []
    if resume:
        curves = restore(folder / "checkpoint.pt", settings, learner, averaged)

    with players(settings.processes) as play:
        for iteration in range(len(curves), settings.iterations):
            rng = np.random.default_rng([settings.seed, iteration])
            torch.manual_seed(int(rng.integers(2**31)))
            seeds = settings.day_seeds(rng)

            # Collect. One day in the batch is also played with no prices, for the curves.
            twins = list(play(partial(play_twins, settings.days, policy), seeds))
            gain = gain_over_no_prices(settings.days, averaged.module, seeds[0])

            # Estimate advantages, and update.
            batch = batch_of(twins, learner, rng)
            report = learner.update(batch, rate_scale=(1 + iteration / SLOWING) ** -0.5)
            averaged.update_parameters(policy.mean)

            # Log.
            days = 2 * (settings.twins + 1) * (iteration + 1)
            curves.append({"days": days, "gain_percent": gain, **vars(report)})
            state = {
                "learner": learner.state_dict(),
                "averaged": averaged.state_dict(),
                "curves": curves,
                "fingerprint": settings.fingerprint(),
            }
            replace_file(folder / "checkpoint.pt", partial(torch.save, state))
            save_weights(cast(QuickOffset, averaged.module).folded(), folder / "ppo.safetensors")
            yield curves


def restore(path: Path, settings: Training, learner: PPO, averaged: nn.Module) -> list[Row]:
    """Loads a checkpoint into the networks, and returns its learning curves."""
    try:
        state = torch.load(path, weights_only=True)
        learner.load_state_dict(state["learner"])
        averaged.load_state_dict(state["averaged"])
        fingerprint, curves = state["fingerprint"], state["curves"]
    except (pickle.UnpicklingError, EOFError, OSError, LookupError, RuntimeError) as error:
        raise ValueError(f"{path} is not a checkpoint that this version can resume") from error
    if fingerprint != settings.fingerprint():
        raise ValueError(f"{path} was made with another seed or other files: give the same again")
    return curves


def late_average(mean: Tensor, latest: Tensor, count: Tensor | int) -> Tensor:
    """The weights that are saved: mostly those of the run's second half, to even out luck."""
    return mean + (latest - mean) * 3 / (count + 3)


class QuickOffset(nn.Module):
    """The policy's network, with the part of the action that ignores the state learned faster.

    Every day says something about that part. At the same rate, the rest would fit the days' luck.
    """

    SPEED = 20

    def __init__(self, start: bytes | Floats) -> None:
        super().__init__()
        self.network = mlp(layer_sizes("ppo"), output_gain=0.01)
        self.offset = nn.Parameter(torch.zeros(len(ACTIONS)))
        if isinstance(start, bytes):
            load_weights(self.network, "ppo", start)
        else:
            self.offset.data = torch.tensor(start / self.SPEED, dtype=torch.float32)

    def forward(self, observations: Tensor) -> Tensor:
        return self.network(observations) + self.SPEED * self.offset

    def folded(self) -> nn.Module:
        """The same function as a plain network, which is what a file of weights holds."""
        network = copy.deepcopy(self.network)
        network.state_dict()[f"{len(network) - 1}.bias"] += self.SPEED * self.offset.detach()
        return network


def gain_over_no_prices(days: Days, network: nn.Module, seed: int) -> float:
    priced = play_episode(days.start(seed), lambda _, seen: outputs(network, seen))
    plain = play_episode(days.start(seed), lambda *_: np.zeros(len(ACTIONS)))
    return priced.gain_over(plain)


def play_twins(days: Days, policy: GaussianPolicy, seed: int) -> tuple[Floats, Episode, Episode]:
    """Plays a day with some noise on its actions, and again with the opposite noise."""
    spread = policy.log_std.detach().exp().numpy()
    noise = spread * np.random.default_rng([seed, 3]).normal(size=len(ACTIONS))

    def play(sign: int) -> Episode:
        return play_episode(
            days.start(seed),
            lambda _, seen: outputs(policy.mean, seen) + sign * noise,
        )

    return noise, play(1), play(-1)


@torch.no_grad()
def batch_of(
    twins: list[tuple[Floats, Episode, Episode]],
    learner: PPO,
    rng: np.random.Generator,
) -> Batch:
    """A spell's advantage is taken against its twin's, which cancels most of the day's luck."""
    parts = []
    for noise, *episodes in twins:
        estimates = [
            estimate_advantages(
                episode.rewards,
                learner.critic(torch.tensor(episode.foresight).float())[:, 0].numpy(),
                discount=DISCOUNT,
                gae_lambda=GAE_LAMBDA,
            )
            for episode in episodes
        ]
        # Each day gets the same say, or those with the most luck in them would drown the rest.
        lead = estimates[0][0] - estimates[1][0]
        lead = lead / np.sqrt(np.sum(lead**2) + QUIET_LEAD**2)
        for sign, episode, (_, returns) in zip((1, -1), episodes, estimates, strict=True):
            for spell in np.unique(episode.spell):
                for row in rng.choice(np.flatnonzero(episode.spell == spell), ROUNDS_PER_SPELL):
                    parts.append(
                        (
                            episode.observations[row],
                            sign * noise,
                            sign * lead[spell],
                            returns[spell],
                            episode.foresight[spell],
                        )
                    )
    if not parts:
        raise ValueError("nothing to learn from: no task is open while a worker is on shift")
    observations, noises, advantages, targets, foresight = (
        torch.tensor(np.array(column), dtype=torch.float32) for column in zip(*parts, strict=True)
    )
    distribution = learner.policy(observations)
    actions = distribution.mean + noises
    return Batch(
        observations, actions, distribution.log_prob(actions), advantages, targets, (foresight,)
    )
