from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from offloading.game.dynamics import deviation_gains
from offloading.game.problem import Game
from offloading.solvers import GAME


def game_of(capacity=12, **columns):
    usual = dict(data=10, bandwidth=1, transmit_cost=1.5, local_cost=0.5, weight=1, local_speed=1)  # noqa: C408
    return Game.of(capacity, **usual | columns)


amounts = st.floats(0.05, 20)
or_zero = st.one_of(amounts, amounts, amounts, st.just(0.0))
users = st.tuples(or_zero, or_zero, or_zero, or_zero.map(lambda cost: cost / 20), amounts, amounts)
games = st.builds(
    lambda capacity, rows: Game(capacity, *np.array(rows).T),
    amounts,
    st.lists(users, min_size=1, max_size=30),
)


@pytest.mark.parametrize("solver", ["nash", "best-response"])
@pytest.mark.parametrize(
    ("costs", "data", "uploads", "utilities"),
    [
        ([1.5, 2, 2.5], 10, [80 / 27, 16 / 9, 16 / 27], [-1.29630, -3.66667, -4.85185]),
        ([1.5, 2.5, 5.5], 10, [8 / 3, 4 / 3, 0], [0.33333, -3.66667, -5]),
        (
            [0.25, 1.5, 2.5, 5.5],
            [1, 2, 10, 10],
            [1, 2, 1.24264, 0],
            [2.57843, 2.65685, -3.97056, -5],
        ),
    ],
)
def test_known_equilibria(solver, costs, data, uploads, utilities):
    game = game_of(transmit_cost=costs, data=data)
    found = GAME.solve(solver, game)
    assert found == pytest.approx(uploads, abs=1e-5)
    assert game.utility(found) == pytest.approx(utilities, abs=1e-5)


@settings(max_examples=200)
@given(games)
@pytest.mark.slow
def test_nobody_gains_by_leaving_the_equilibrium(game):
    assume(not game.degenerate)
    uploads = GAME.solve("nash", game)
    shares = np.concatenate([np.linspace(0, 1, 201), np.geomspace(1e-9, 1, 200)])[:, None]
    nearby = uploads * (1 + np.outer([-1, 1], np.geomspace(1e-7, 0.1, 30)).reshape(-1, 1))
    tried = np.vstack([shares * game.limits, np.minimum(nearby, game.limits)])

    gains = game.utility(tried, uploads.sum() - uploads) - game.utility(uploads)

    assert gains.max() <= 1e-9
    assert deviation_gains(game, uploads).max() <= 1e-9


@given(games)
def test_best_responses_settle_on_the_equilibrium(game):
    exact = GAME.solve("nash", game)
    assert GAME.solve("best-response", game) == pytest.approx(exact, abs=1e-6 * exact.sum())


@pytest.mark.parametrize(
    "game",
    [
        game_of(transmit_cost=[1.5] * 50),  # diverges if all move at once
        game_of(transmit_cost=[1.5, 500]),  # circles at full steps
        game_of(transmit_cost=[1.5, 2], data=1e9),  # a token share would keep the rival out
    ],
)
def test_best_responses_settle_in_awkward_games(game):
    assert GAME.solve("best-response", game) == pytest.approx(GAME.solve("nash", game), rel=1e-5)


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_the_equilibrium_does_not_depend_on_the_unit_of_data(unit):
    game = game_of(transmit_cost=[0.25, 1.5, 2.5, 5.5], data=[1, 2, 10, 10])
    scaled = Game(
        12 * unit, game.data * unit, game.bandwidth * unit, game.transmit_cost,
        game.local_cost / unit, game.weight / unit, game.local_speed,
    )  # fmt: skip
    assert GAME.solve("nash", scaled) / unit == pytest.approx(GAME.solve("nash", game), rel=1e-12)


def test_coordination_lowers_the_worst_latency():
    game = game_of(transmit_cost=[1.5, 2, 2.5])
    worst = [game.latency(GAME.solve(name, game)).max() for name in ("coordinated", "nash")]
    assert worst == pytest.approx([5.556, 9.407], abs=1e-3)


@given(amounts, st.lists(users, min_size=2, max_size=2))
def test_no_point_of_a_grid_beats_coordination(capacity, rows):
    game = Game(capacity, *np.array(rows).T)
    grid = np.indices((61, 61)).reshape(2, -1).T / 60 * game.limits
    best_on_grid = game.latency(grid).max(axis=1).min()
    assert game.latency(GAME.solve("coordinated", game)).max() <= best_on_grid + 1e-9


@pytest.mark.parametrize("solver", ["nash", "best-response", "coordinated"])
def test_a_user_without_bandwidth_or_data_is_not_in_the_game(solver):
    game = game_of(bandwidth=[1, 0, 1, 1], data=[10, 10, 0, 10], transmit_cost=[1.5, 0, 0, 2])
    first, last = GAME.solve(solver, game_of(transmit_cost=[1.5, 2]))
    assert GAME.solve(solver, game) == pytest.approx([first, 0, 0, last])


def test_one_user_sends_a_token_if_it_costs_and_everything_if_not():
    paying = game_of()
    eager = replace(paying, local_cost=np.array([2.0]))
    assert (paying.degenerate, eager.degenerate) == (True, False)
    assert [*GAME.solve("nash", paying), *GAME.solve("nash", eager)] == pytest.approx([1e-5, 10])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"data": [1, -2]}, "row 2: data must be zero or more, not -2"),
        ({"bandwidth": np.nan}, "bandwidth must be zero or more, not nan"),
        ({"transmit_cost": np.inf}, "transmit_cost must be from"),
        ({"weight": 0}, "weight must be more than zero"),
        ({"capacity": 0}, "capacity must be more than zero"),
        ({"capacity": np.nan}, "capacity must be more than zero"),
    ],
)
def test_bad_numbers_are_refused_by_name(change, message):
    with pytest.raises(ValueError, match=message):
        game_of(**change)
