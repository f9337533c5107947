import numpy as np
import pytest
import torch

from offloading.game import ddrl, dnc, nash
from tests.offloading.test_game import game_of

ON, OFF = 30.0, -30.0


def instruct(state, *, write=None, key=(0, 0, 0), mode="content", free=OFF):
    """One access to a memory three wide, by an interface vector set by hand."""
    modes = [ON if mode == name else OFF for name in ("backward", "content", "forward")]
    gates = [free, ON, ON if write else OFF]
    vector = [0, 0, 0, ON, ON, ON, *(write or (0, 0, 0)), *key, ON, ON, *gates, *modes]
    return dnc.access(state, torch.tensor([[vector]]))


@pytest.fixture
def written():
    state = dnc.MemoryCritic(agents=1, observations=1, rows=3, width=3).blank
    for content in [(1, 0, 0), (0, 2, 0), (0, 0, 3)]:
        state = instruct(state, write=content)
    return state


def read(state):
    return pytest.approx(state.read.flatten().tolist(), abs=1e-3)


def test_writes_are_allocated_to_unused_rows(written):
    torch.testing.assert_close(written.memory[0, 0], torch.diag(torch.tensor([1.0, 2, 3])))


def test_a_row_is_found_by_its_content(written):
    assert read(instruct(written, key=(0.1, 1, 0))) == [0, 2, 0]


def test_links_lead_forward_and_back_in_the_order_of_writing(written):
    middle = instruct(written, key=(0, 1, 0))
    assert read(instruct(middle, mode="forward")) == [0, 0, 3]
    assert read(instruct(middle, mode="backward")) == [1, 0, 0]


def test_a_freed_row_is_written_next(written):
    state = instruct(instruct(written, key=(0, 1, 0)), write=(5, 5, 5), free=ON)
    assert state.memory[0, 0, :, 0].tolist() == pytest.approx([1, 5, 0], abs=1e-3)


def test_replaying_from_saved_memory_gives_the_same_values():
    critic, observations = dnc.MemoryCritic(2, 4), torch.randn(3, 5, 2, 4)
    values, saved, _ = ddrl.critic_values(critic, observations, torch.randn(2, 4), critic.blank)

    replayed = critic(observations, *saved)
    replayed.sum().backward()

    np.testing.assert_allclose(replayed.detach().flatten(0, 1), values[:-1], atol=1e-5)
    assert all(parameter.grad.any() for parameter in critic.parameters())


def test_agents_share_nothing():
    """Two runs are batched together. What happens in one leaves the other unchanged."""
    game, settings = game_of(transmit_cost=[1.5, 2]), ddrl.DDRLSettings(updates=3, slots=16)
    steady = np.ones((settings.all_slots, 2, 2))
    disturbed = steady * [[1], [0.2]]
    disturbed[::4, 1] = 0

    before, after = (ddrl.learn(game, links, settings, seed=0) for links in (steady, disturbed))

    assert (before[:, 0] == after[:, 0]).all()
    assert (before[:, 1] != after[:, 1]).any()
    assert not after[8::4, 1].any()


@pytest.mark.slow
def test_agents_learn_their_way_to_the_equilibrium():
    game, settings = game_of(transmit_cost=[1.5, 2, 2.5]), ddrl.DDRLSettings(updates=50)
    uploads = ddrl.learn(game, np.ones((settings.all_slots, 1, 3)), settings, seed=0)
    exact = nash.solve(game)
    assert uploads[-500:, 0].mean(axis=0) == pytest.approx(exact, abs=0.12 * exact.sum())
