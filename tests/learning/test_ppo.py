import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from learning.advantages import estimate_advantages
from learning.networks import GaussianPolicy, mlp
from learning.ppo import PPO, Batch, PPOSettings


@pytest.fixture(autouse=True)
def seeded():
    torch.set_num_threads(1)
    torch.manual_seed(0)


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, learning; assert not {'torch', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@given(st.integers(0, 2**32), st.floats(0, 1), st.floats(0, 1))
def test_advantages_are_the_discounted_sum_of_surprises(seed, discount, gae_lambda):
    rng = np.random.default_rng(seed)
    rewards, values, ends = rng.normal(size=9), rng.normal(size=10), rng.random(9) < 0.25
    expected = np.zeros(9)
    for start in range(9):
        for step in range(start, 9):
            ahead = 0 if ends[step] else discount * values[step + 1]
            surprise = rewards[step] + ahead - values[step]
            expected[start] += (discount * gae_lambda) ** (step - start) * surprise
            if ends[step]:
                break

    advantages, returns = estimate_advantages(
        rewards,
        values[:9],
        discount=discount,
        gae_lambda=gae_lambda,
        ends=ends,
        bootstrap=values[9],
    )

    np.testing.assert_allclose(advantages, expected, atol=1e-12)
    np.testing.assert_allclose(returns, expected + values[:9], atol=1e-12)


def play(ppo, luck=0.0):
    """One step whose best action is half the observation. Only the critic is told the luck."""
    observations, fortune = torch.rand(256, 1) * 2 - 1, luck * torch.randn(256, 1)
    actions, log_probs = ppo.policy.sample(observations)
    rewards = (fortune - (actions - observations / 2).square())[:, 0]
    seen = torch.cat([observations, fortune], 1)
    advantages = rewards - ppo.critic(seen).detach()[:, 0]
    return Batch(observations, actions, log_probs, advantages, rewards, (seen,))


def learner(**settings):
    settings = {"policy_rate": 3e-3, "critic_rate": 1e-2, "minibatches": 1} | settings
    policy = GaussianPolicy(1, 1, hidden=[16], std=0.5)
    return PPO(policy, mlp([2, 16, 1]), PPOSettings(**settings))


def test_ppo_learns_the_known_best_action_with_a_critic_that_sees_more():
    ppo = learner()
    for _ in range(30):
        report = ppo.update(play(ppo, luck=1.0))

    observations = torch.linspace(-0.9, 0.9, 7)[:, None]
    assert (ppo.policy.mean(observations) - observations / 2).abs().max() < 0.1
    assert report.explained_variance > 0.9
    assert report.kl > 0


def test_the_entropy_term_keeps_the_spread():
    plain, curious = learner(), learner(entropy_weight=3.0)
    for _ in range(5):
        reports = [ppo.update(play(ppo)) for ppo in (plain, curious)]
    assert reports[1].entropy > reports[0].entropy + 0.1


@pytest.mark.parametrize("brake", [{"clip": 0.1}, {"clip": 100, "max_kl": 0.005}])
def test_the_clip_and_the_kl_limit_each_hold_the_policy_near(brake):
    free, held = learner(epochs=60, clip=100), learner(epochs=60, **brake)
    assert held.update(play(held)).kl < free.update(play(free)).kl / 5


def test_a_saved_learner_resumes_exactly(tmp_path):
    first, second = learner(), learner()
    first.update(play(first))
    torch.save(first.state_dict(), tmp_path / "state")
    second.load_state_dict(torch.load(tmp_path / "state"))

    reports = []
    for ppo in (first, second):
        torch.manual_seed(1)
        reports.append(ppo.update(play(ppo)))
    assert reports[0] == reports[1]


def test_separate_networks_do_not_touch_one_another():
    network = mlp([3, 8, 2], agents=4)
    inputs = torch.randn(5, 4, 3, requires_grad=True)

    network(inputs)[:, 1].sum().backward()

    for gradient in [inputs.grad.transpose(0, 1), *(p.grad for p in network.parameters())]:
        assert gradient.flatten(1).any(dim=1).tolist() == [False, True, False, False]
