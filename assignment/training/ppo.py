"""Fine-tunes the pricing network, and the trust in the appraisers, with PPO."""

import pickle
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel

from assignment.policies.learned import PPOPolicy
from assignment.pools import Floats
from assignment.pricing.spaces import ACTIONS, IN_FORCE, pricing_share
from assignment.pricing.weights import HIDDEN
from assignment.training.days import DaySampler
from assignment.training.episodes import CRITIC_FEATURES, Episode, play_episode
from assignment.training.run import Row, TrainingSettings, parallel_map, replace_file, save_weights
from assignment.training.tuned import INPUTS, OUTPUTS, TunedNetwork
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
INITIAL_STD = 0.4  # of the actions, at first
DISCOUNT, GAE_LAMBDA = 1.0, 0.3  # per period
# A price pays off hours or days later, so every period is credited with the whole campaign's gain.
# Its own advantage, which says more about its state but rewards greed, only shifts that credit.
OWN_ADVANTAGE, LARGEST_ADVANTAGE = 0.2, 0.3
LARGEST_GAIN = 0.05  # between two plays, or the most chaotic campaigns would drown the rest
ROUNDS_PER_EPISODE = 24  # that an update learns from
DECAY_ITERATIONS = 20  # after so many, the learning rates fall as the root of the iterations

Pair = tuple[Floats, Episode, Episode]  # some noise, a day with it, and one with its opposite


def train_ppo(
    settings: TrainingSettings, folder: Path, resume: bool = False
) -> Iterator[list[Row]]:
    """Trains, and after each iteration saves the weights and yields the learning curves."""
    torch.manual_seed(settings.seed)
    policy = GaussianPolicy(INPUTS, OUTPUTS, std=INITIAL_STD)
    policy.add_module("mean", network := TunedNetwork(settings.start))
    learner = PPO(policy, mlp([CRITIC_FEATURES, *HIDDEN, 1]), UPDATE)
    averaged = AveragedModel(network, avg_fn=tail_average)
    curves: list[Row] = []
    if resume and (folder / "checkpoint.pt").exists():
        curves = restore(folder / "checkpoint.pt", settings, learner, averaged)

    with parallel_map(settings.processes) as play:
        for iteration in range(len(curves), settings.iterations):
            rng = np.random.default_rng([settings.seed, iteration])
            seeds = settings.day_seeds(rng)

            # Collect. One day in the batch is also played with no prices, for the curves.
            tuned = cast(TunedNetwork, averaged.module)
            noises = policy.log_std.detach().exp().numpy() * rng.normal(size=(len(seeds), OUTPUTS))
            playing = play(partial(play_pair, settings.days, network.weights()), seeds, noises)
            gain, pairs = gain_over_no_prices(settings.days, tuned, seeds[0]), list(playing)

            # Estimate advantages, and update.
            torch.manual_seed(int(rng.integers(2**31)))
            batch = batch_of(pairs, learner, rng)
            report = learner.update(batch, rate_scale=(1 + iteration / DECAY_ITERATIONS) ** -0.5)
            averaged.update_parameters(policy.mean)

            # Log.
            days = 2 * (settings.pairs + 1) * (iteration + 1)
            curves.append({"days": days, "gain_percent": gain, **vars(report)})
            state = {
                "learner": learner.state_dict(),
                "averaged": averaged.state_dict(),
                "curves": curves,
                "fingerprint": settings.fingerprint(),
            }
            replace_file(folder / "checkpoint.pt", partial(torch.save, state))
            save_weights(tuned.weights(), folder / "ppo.safetensors")
            yield curves


def restore(path: Path, settings: TrainingSettings, learner: PPO, averaged: nn.Module) -> list[Row]:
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


def tail_average(mean: Tensor, latest: Tensor, count: Tensor | int) -> Tensor:
    """Updates the average that is saved. It mostly weighs the run's second half, to cut noise."""
    return mean + (latest - mean) * 3 / (count + 3)


def play_with(days: DaySampler, weights: bytes, seed: int, noise: Floats) -> Episode:
    policy, (on_action, on_trust) = PPOPolicy(weights), np.split(noise, [len(ACTIONS)])
    appraise = partial(policy.appraisers.appraise, noise=on_trust) if policy.appraisers else None
    return play_episode(days.start(seed), lambda _, seen: policy.act(seen) + on_action, appraise)


def gain_over_no_prices(days: DaySampler, network: TunedNetwork, seed: int) -> float:
    plain = play_episode(days.start(seed), lambda *_: np.zeros(len(ACTIONS)))
    return play_with(days, network.weights(), seed, np.zeros(OUTPUTS)).gain_over(plain)


def play_pair(days: DaySampler, weights: bytes, seed: int, noise: Floats) -> Pair:
    """Plays a day with some noise on its actions, and again with the opposite noise."""
    return noise, play_with(days, weights, seed, noise), play_with(days, weights, seed, -noise)


@torch.no_grad()
def batch_of(pairs: list[Pair], learner: PPO, rng: np.random.Generator) -> Batch:
    """Builds a batch. Each episode is judged against its twin, which cancels most variance."""
    parts = [part for pair in pairs for part in samples_of(pair, learner, rng)]
    if not parts:
        raise ValueError("nothing to learn from: prices were in force on none of the days")
    inputs, noises, advantages, targets, critic_features = (
        torch.tensor(np.concatenate(column), dtype=torch.float32)
        for column in zip(*parts, strict=True)
    )
    distribution = learner.policy(inputs)
    actions = distribution.mean + noises
    log_probs = distribution.log_prob(actions)
    return Batch(inputs, actions, log_probs, advantages, targets, (critic_features,))


def samples_of(pair: Pair, learner: PPO, rng: np.random.Generator) -> Iterator[tuple[Floats, ...]]:
    """Yields for each twin the columns of a batch, for some rounds in which prices counted."""
    noise, *twins = pair
    (ours, our_returns), (theirs, their_returns) = (estimates(twin, learner) for twin in twins)
    gain = np.clip(twins[0].gain_over(twins[1]) / 100, -LARGEST_GAIN, LARGEST_GAIN)
    own = OWN_ADVANTAGE * np.clip(ours - theirs, -LARGEST_ADVANTAGE, LARGEST_ADVANTAGE)
    for sign, episode, returns in zip((1, -1), twins, (our_returns, their_returns), strict=True):
        if len(felt := np.flatnonzero(episode.situations.sum(axis=1) > IN_FORCE)):
            rows = rng.choice(felt, ROUNDS_PER_EPISODE)
            period, seen = episode.period[rows], episode.observations[rows]
            # The action's noise has no effect where its prices have faded out.
            noises = np.tile(sign * noise, (len(rows), 1))
            noises[pricing_share(seen) < IN_FORCE, : len(ACTIONS)] = 0
            advantages = sign * (gain + own[period] - own[period].mean())
            inputs = np.column_stack([seen, episode.situations[rows]])
            yield inputs, noises, advantages, returns[period], episode.critic_features[period]


def estimates(episode: Episode, learner: PPO) -> tuple[Floats, Floats]:
    """Returns each period's advantage and return."""
    values = learner.critic(torch.tensor(episode.critic_features).float())[:, 0].numpy()
    return estimate_advantages(episode.rewards, values, discount=DISCOUNT, gae_lambda=GAE_LAMBDA)
