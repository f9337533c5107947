"""How much of what bad prices lose BREMEN wins back, beside online PPO on as many days."""

from itertools import product

import numpy as np
import torch

from assignment.offline.improve import SETTINGS, candidate_from
from assignment.offline.log import Log, LoggedDay
from assignment.offline.transitions import transitions_in
from assignment.offline.trials import EXPLORATION
from assignment.policies.learned import PPOPolicy, weights_of
from assignment.pricing.spaces import ACTIONS, OBSERVATIONS
from assignment.pricing.weights import HIDDEN, shipped_weights, version_of
from benchmarks.harness import Bench
from benchmarks.logs.dispatch import BAD_STARTS, DAYS, SimulatedCampaign, fixed_prices
from learning.advantages import estimate_advantages
from learning.networks import GaussianPolicy, mlp
from learning.ppo import PPO, Batch, PPOSettings

DEPLOYMENTS, CITIES = 5, 3
LEAST_GAP = 0.03  # under which a share of it would be mostly chance
PLAYED = ("BREMEN, 1", "BREMEN, 3", "BREMEN, 5", "Online PPO, 5", "rule")


def bremen_releases(campaign: SimulatedCampaign, start: bytes) -> list[bytes]:
    releases, log = [start], Log([])
    for deployment in range(DEPLOYMENTS):
        log = campaign.deploy(log, releases[-1])
        releases.append(candidate_from(log, deployment)[0])
    return releases


def ppo_release(campaign: SimulatedCampaign, weights: bytes) -> bytes:
    """Trains online PPO with the same days, noise, rewards and number of releases."""
    torch.manual_seed(campaign.seed)
    log, start = Log([]), PPOPolicy(weights)
    policy = GaussianPolicy(len(OBSERVATIONS), len(ACTIONS), hidden=HIDDEN, std=EXPLORATION)
    policy.mean = start.network
    policy.log_std.requires_grad_(False)
    settings = PPOSettings(policy_rate=1e-3, critic_rate=3e-3, clip=0.3)
    learner = PPO(policy, mlp([len(OBSERVATIONS), *HIDDEN, 1]), settings)
    for _ in range(DEPLOYMENTS):
        log = campaign.deploy(log, weights)
        learner.fit_critic(batch_of(log.days[-DAYS:], learner))
        learner.update(batch_of(log.days[-DAYS:], learner))
        weights = weights_of(policy.mean, start.appraisers)
    return weights


@torch.no_grad()
def batch_of(days: list[LoggedDay], learner: PPO) -> Batch:
    data = transitions_in(days)
    states, actions = torch.tensor(data.state).float(), torch.tensor(data.action).float()
    estimates = estimate_advantages(
        data.reward,
        learner.critic(states)[:, 0].numpy(),
        discount=SETTINGS.discount,
        gae_lambda=SETTINGS.gae_lambda,
        ends=(data.state == data.next_state).all(1),
    )
    advantages, returns = (torch.tensor(part).float() for part in estimates)
    return Batch(states, actions, learner.policy(states).log_prob(actions), advantages, returns)


def recovered(campaign: SimulatedCampaign, start: bytes) -> list[float]:
    """Returns the start's welfare ÷ the shipped policy's, and the share of the gap for PLAYED."""
    played = [*bremen_releases(campaign, start)[1::2], ppo_release(campaign, start), None]
    bad, good = campaign.welfare(start), campaign.welfare(shipped_weights("ppo"))
    return [bad / good, *((campaign.welfare(weights) - bad) / (good - bad) for weights in played)]


def recovery(bench: Bench) -> None:
    campaigns = [SimulatedCampaign(1000 * bench.seed + city) for city in range(CITIES)]
    cases = list(product(BAD_STARTS, range(CITIES)))
    rows = {
        f"{name}, city {city}": recovered(campaigns[city], fixed_prices(BAD_STARTS[name], True))
        for name, city in bench.progress(cases, "Recovering from bad prices")
    }
    table = np.array(list(rows.values()))
    bench.table(
        f"Share of the gap to ppo {version_of(shipped_weights('ppo'))} recovered, "
        f"in deployments of {DAYS} days",
        ["Start", "Its welfare ÷ shipped", *PLAYED],
        [
            [name, f"{start:.3f}", *(f"{share:.0%}" for share in shares)]
            for name, (start, *shares) in [*rows.items(), ("Mean", table.mean(0))]
        ],
    )
    gap, (*_, ours, online, _) = 1 - table[:, 0].max(), table.mean(0)
    bench.target(f"every bad start loses {LEAST_GAP:.0%}", f"{gap:.1%} at least", gap >= LEAST_GAP)
    bench.target("BREMEN recovers half of the gap", f"{ours:.0%}", ours >= 0.5)
    bench.target("and more than online PPO", f"{ours:.0%} against {online:.0%}", ours > online)
