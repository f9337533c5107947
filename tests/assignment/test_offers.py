from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assignment.offers import MAX_UNACCEPTED, decide
from assignment.policies import load_policy, policy_names
from assignment.pools import Pools
from assignment.reasons import Reason
from benchmarks.checker import checked_value
from privacy.posterior import ARRIVAL_MARGIN, SPREAD
from tests.assignment.cases import HOUR, awkward_pools, tasks_at, workers_at


def decided(pools, policy="planner", lead=300, **options):
    return decide(pools, load_policy(policy), seed=0, lead=lead, explain=True, **options)


@pytest.mark.parametrize("policy", policy_names())
@settings(max_examples=40)
@given(st.integers(0, 10**6), st.integers(0, 40), st.integers(0, 8))
def test_every_policy_keeps_every_rule(policy, seed, tasks, workers):
    pools = awkward_pools(seed, tasks, workers)
    pools = replace(pools, recent=replace(pools.tasks, published=pools.tasks.opens - HOUR))
    offers = decided(pools, policy, lead=HOUR).offers
    assert np.isfinite(checked_value(pools, np.column_stack([offers.worker, offers.task])))
    assert (offers.set_off >= pools.now - 1e-6).all()


def test_only_stops_to_set_off_for_soon_are_offered():
    decision = decided(Pools(tasks_at([1, 2]), workers_at([0]), now=0))
    assert decision.offers.task.tolist() == [0]
    assert decision.plan.tolist() == [[0, 1]]
    assert decision.reasons.tolist() == [Reason.NONE, Reason.PLANNED_FOR_LATER]


def test_a_first_stop_from_a_noisy_point_is_appointed_with_a_margin():
    pools = Pools(tasks_at([1, 2]), workers_at([0], noise_m=250, speed_kmh=3.6), now=0)
    offers = decided(pools, lead=2 * HOUR).offers
    assert offers.appointed.tolist() == [True, False]
    assert offers.start[0] == pytest.approx(1000 + ARRIVAL_MARGIN * 250, abs=0.01)
    assert offers.set_off[0] == pytest.approx(0, abs=0.01)


def test_pay_must_cover_the_expected_trip_not_the_apparent_one():
    tasks = tasks_at([0], reward=0.7)
    assert len(decided(Pools(tasks, workers_at([0], noise_m=250), now=0)).offers) == 1
    assert len(decided(Pools(tasks, workers_at([0], noise_m=500), now=0)).offers) == 0


@pytest.mark.parametrize("policy", policy_names())
def test_six_unaccepted_offers_are_all_that_one_noisy_point_gets(policy):
    unaccepted = [MAX_UNACCEPTED - 1, MAX_UNACCEPTED, MAX_UNACCEPTED]
    workers = workers_at([0, 0, 0], noise_m=[250, 250, 0], unaccepted=unaccepted)
    offers = decided(Pools(tasks_at([1], slots=3), workers, now=0), policy).offers
    assert 1 not in offers.worker
    assert len(offers) >= 1


def test_matching_finds_the_pairing_that_greedy_misses():
    pools = Pools(tasks_at([1, -1.1]), workers_at([0, 2]), now=0)
    assert decided(pools, "greedy").offers.task.tolist() == [0, 1]
    assert decided(pools, "matching").offers.task.tolist() == [1, 0]


@pytest.mark.parametrize("distance", [0, 0.5, 1, 2, 5, 30])
def test_the_posterior_constants_hold_for_sampled_positions(distance):
    rng = np.random.default_rng(0)
    truth = rng.gamma(2, size=200_000) * np.exp(2j * np.pi * rng.random(200_000))
    trips = np.abs(truth - distance)
    assert np.hypot(distance, SPREAD) == pytest.approx(trips.mean(), rel=0.04)
    assert np.mean(trips <= distance + ARRIVAL_MARGIN) >= (0.978 if distance == 30 else 0.89)
