"""A peer that is set up wrongly would make every benchmark worthless."""

import json
from dataclasses import replace

import numpy as np
import pytest

from assignment.cities import DayShape, synthetic_day
from assignment.effort import Effort
from assignment.planner.solve import plan
from assignment.pools import Pools
from benchmarks.checker import checked_value
from benchmarks.peers.with_ortools import solve_with_ortools
from benchmarks.peers.with_pyvrp import solve_with_pyvrp
from benchmarks.peers.with_vroom import solve_with_vroom
from benchmarks.planner.toptw import read_instance
from tests.assignment.planner.peer_values import value_to_peers

SHAPE = DayShape(speeds_kmh=(5, 15), cost_per_km=0.5, shift_hours=(4, 6), window_min=(120, 240))
CLOSE = 0.001  # our leads are a few percent, and some are a tenth of one


def pools_of(seed, tasks, workers):
    day = synthetic_day(seed, tasks, workers, SHAPE)
    return Pools(day.tasks, day.workers)


@pytest.mark.parametrize("solver", [solve_with_pyvrp, solve_with_ortools, solve_with_vroom])
def test_a_peer_matches_us_on_a_small_day_where_a_handicap_would_show(solver):
    pools = pools_of(4, 14, 3)
    ours = checked_value(pools, plan(pools, Effort(steps=20_000)).pairs)
    assert checked_value(pools, solver(pools, 0.3)) == pytest.approx(ours, rel=CLOSE)
    slowed = replace(pools, workers=replace(pools.workers, speed_kmh=0.9 * pools.workers.speed_kmh))
    assert checked_value(pools, solver(slowed, 0.05)) < (1 - CLOSE) * ours


@pytest.mark.parametrize("seed", range(3))
def test_the_peers_model_allows_our_plan_for_a_large_day_and_values_it_alike(seed):
    pools = pools_of(seed, 300, 15)
    pairs = plan(pools, Effort(steps=5000)).pairs
    assert value_to_peers(pools, pairs) == pytest.approx(
        checked_value(pools, pairs), rel=CLOSE / 10
    )


def test_published_orienteering_routes_score_what_was_published(shared):
    folder = shared / "data" / "toptw"
    solutions = json.loads((folder / "published_routes.json").read_text())
    exact = [solution for solution in solutions if solution["feasible_unrounded"]]
    assert exact
    for solution in exact:
        day = read_instance(folder / "instances" / f"{solution['instance']}.txt", solution["m"])
        pairs = [
            (worker, stop - 1) for worker, route in enumerate(solution["routes"]) for stop in route
        ]
        assert (
            checked_value(Pools(day.tasks, day.workers), np.array(pairs))
            == solution["profit_recomputed"]
        )
