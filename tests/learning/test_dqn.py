import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from learning.dqn import DoubleDQN, DQNSettings
from learning.replay import PrioritisedReplay, Replay, SumTree


@given(st.integers(1, 70), st.integers(0, 2**32))
def test_the_sum_tree_agrees_with_a_running_sum(capacity, seed):
    rng = np.random.default_rng(seed)
    tree, weights = SumTree(capacity), np.zeros(capacity)
    for _ in range(4):
        leaves = rng.integers(capacity, size=6)
        tree[leaves] = weights[leaves] = rng.integers(1, 9, size=6)
    masses = np.arange(0, weights.sum(), 0.5)

    assert tree.total == weights.sum()
    assert (tree.find(masses) == np.searchsorted(weights.cumsum(), masses, "right")).all()
    assert weights[tree.find(np.array([tree.total]))] > 0


def test_replay_keeps_the_latest():
    replay = Replay(4, np.random.default_rng(0))
    replay.add(step=np.arange(3))
    replay.add(step=np.arange(3, 9))
    assert set(replay[replay.draw(100)[0]]["step"]) == {5, 6, 7, 8}


def test_priority_follows_the_error_and_the_weights_undo_it():
    replay = PrioritisedReplay(8, np.random.default_rng(0), exponent=0.5)
    replay.record_errors(replay.add(step=np.arange(3)), np.array([1.0, -4.0, 25.0]))

    rows, weights = replay.draw(8000, correction=1.0)

    assert np.bincount(rows) == pytest.approx([1000, 2000, 5000], abs=3)
    assert np.bincount(rows, weights) == pytest.approx([1000] * 3, abs=3)


@pytest.mark.parametrize("prioritised", [False, True])
def test_double_dqn_learns_the_values_of_a_corridor(prioritised):
    """Walk on (0) to a prize of 1, or leave (1) with 0.3. A forbidden action (2) would pay 5."""
    torch.set_num_threads(1)
    settings = DQNSettings(
        hidden=(32,), rate=(1e-2, 1e-4), discount=0.5, schedule=400, target_every=20,
        prioritised=prioritised,
    )  # fmt: skip
    learner, cells = DoubleDQN(4, 3, settings, seed=0), np.eye(4)
    mask, at = [True, True, False], np.arange(3)
    learner.remember(cells[at], [2] * 3, [5] * 3, cells[at], True)
    for _ in range(400):
        actions = learner.act(cells[at], mask)
        assert 2 not in actions
        rewards = np.where(actions == 1, 0.3, at == 2)
        learner.remember(cells[at], actions, rewards, cells[at + 1], rewards > 0, mask)
        learner.learn()

    values = learner.network(torch.eye(4))[:3, 0].detach()
    assert values.tolist() == pytest.approx([0.25, 0.5, 1.0], abs=0.03)
    assert learner.act(cells[at], mask, explore=False).tolist() == [1, 0, 0]


def test_the_target_network_values_the_action_that_the_online_one_picks():
    learner = DoubleDQN(1, 2, DQNSettings(hidden=(), discount=1.0), seed=0)
    learner.network[0].bias.data = torch.tensor([1.0, 0.0])
    learner.target[0].bias.data = torch.tensor([2.0, 9.0])
    learner.remember([[0]], [1], [0.5], [[0]], False)
    assert learner.errors(learner.replay[np.array([0])]).item() == 2.5
