"""Nobody stands idle while a task that they could set off for is offered to nobody."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assignment import idle
from assignment.offers import MAX_UNACCEPTED, decide
from assignment.planner.pairs import plan_from_pairs
from assignment.policies import Choice, load_policy, policy_names
from assignment.pools import Pools, Rules
from assignment.pricing.market import Market
from assignment.pricing.spaces import IN_FORCE, pricing_share
from assignment.reasons import Reason
from assignment.solution import Plan
from benchmarks.checker import BrokenRuleError, checked_value, haversine_km, route_value
from tests.assignment.cases import HOUR, awkward_pools, tasks_at, workers_at

LEAD = 690


def decided(pools, policy="planner", lead=LEAD):
    policy = load_policy(policy) if isinstance(policy, str) else policy
    return decide(pools, policy, seed=0, lead=lead, explain=True)


def plans_nothing(pools, turn):
    return Choice(Plan.empty())


def offered(decision):
    return np.column_stack([decision.offers.worker, decision.offers.task])


def could_set_off_for(pools, worker, task, lead):
    tasks, crew = pools.tasks, pools.workers
    try:
        if route_value(pools, worker, [task]) <= 1e-4:
            return False
    except BrokenRuleError:
        return False
    km = haversine_km((crew.lat[worker], crew.lon[worker]), (tasks.lat[task], tasks.lon[task]))
    km += 3.85 * crew.noise_m[worker] / 1000
    travel = km * pools.rules.detour / crew.speed_kmh[worker] * HOUR
    return max(crew.start[worker], tasks.opens[task] - travel) < pools.now + lead - 0.01


def left_idle(pools, pairs, lead, held_back):
    """Every (worker, task) that breaks the rule, found the slow way."""
    tasks, crew, barred = pools.tasks, pools.workers, pools.barred.tolist()
    money = pools.rules.spendable - sum(tasks.reward[task] for task in pairs[:, 1])
    return [
        (worker, task)
        for worker in range(len(crew))
        if crew.held[worker] == 0 and worker not in pairs[:, 0]
        if crew.noise_m[worker] == 0 or crew.unaccepted[worker] < MAX_UNACCEPTED
        for task in range(len(tasks))
        if list(pairs[:, 1]).count(task) < tasks.slots[task] and tasks.reward[task] <= money
        if task not in held_back
        if [worker, task] not in barred and could_set_off_for(pools, worker, task, lead)
    ]


def live_pools(seed, tasks, workers):
    pools, rng = awkward_pools(seed, tasks, workers), np.random.default_rng(seed)
    crew = replace(pools.workers, unaccepted=rng.choice([0, 5, 6], workers))
    budget = rng.choice([pools.rules.budget, rng.integers(30)], p=[0.7, 0.3])
    return replace(
        pools,
        workers=crew,
        rules=replace(pools.rules, budget=budget),
        now=rng.uniform(0, 1.5 * HOUR),
        recent=replace(pools.tasks, published=pools.tasks.opens - HOUR),
    )


def assert_sound(pools, decision, lead, poor=()):
    pairs, tasks = offered(decision), pools.tasks
    assert left_idle(pools, pairs, lead, set(poor) - set(decision.plan[:, 1])) == []
    assert (decision.offers.set_off < pools.now + lead).all()
    spent = (pools.workers.noise_m > 0) & (pools.workers.unaccepted >= MAX_UNACCEPTED)
    assert not spent[decision.offers.worker].any()
    # What is left of the plan can still be done after the offers, and the reasons follow from it.
    whole = np.concatenate([pairs, decision.plan])
    checked_value(pools, whole)
    later = np.isin(np.arange(len(tasks)), decision.plan[:, 1])
    assert np.array_equal(decision.reasons == Reason.PLANNED_FOR_LATER, later)
    covered = np.bincount(pairs[:, 1], minlength=len(tasks)) == tasks.slots
    assert np.array_equal(decision.reasons == Reason.NONE, covered)


@pytest.mark.parametrize("policy", policy_names())
@settings(max_examples=60)
@given(st.integers(0, 10**6), st.integers(0, 30), st.integers(0, 14), st.sampled_from([60, LEAD]))
@pytest.mark.slow
def test_no_policy_leaves_a_worker_idle_beside_work(policy, seed, tasks, workers, lead):
    pools = live_pools(seed, tasks, workers)
    decision = decided(pools, policy, lead)
    priced = len(decision.action) and pricing_share(decision.observation) > IN_FORCE
    assert_sound(pools, decision, lead, np.flatnonzero(Market(pools).rates < 1) if priced else ())


@settings(max_examples=80)
@given(st.integers(0, 10**6))
def test_the_search_by_blocks_misses_nothing(seed):
    pools = live_pools(seed, 40, 25)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("assignment.planner.blocks.BLOCK_SIZE", 1 + seed % 4)
        assert_sound(pools, decided(pools, plans_nothing), LEAD)


@pytest.mark.parametrize("policy", policy_names())
def test_a_crowd_at_one_spot_all_get_work(policy):
    pools = Pools(tasks_at(np.linspace(0, 1.5, 60)), workers_at([0] * 40, start=90), now=0)
    assert len(set(decided(pools, policy).offers.worker)) == 40


def test_the_only_task_that_a_worker_can_do_is_found_behind_thousands_that_are_nearer():
    # Every block holds a task that pays and a task that is short, but only one task is both.
    row = np.arange(3000)
    tasks = tasks_at(
        1 + row / 1000,
        reward=np.where(row % 2, 10, 0.5),
        duration=np.where((row % 2 == 0) | (row == 2999), 9.5 * HOUR, 11 * HOUR),
    )
    decision = decided(Pools(tasks, workers_at([0]), now=0), plans_nothing)
    assert offered(decision).tolist() == [[0, 2999]]


def test_a_task_kept_for_a_busy_worker_goes_to_the_nearest_idle_one():
    crew = workers_at([0, 5, 2, 4], start=[HOUR, 0, 0, 0], held=[HOUR, 0, 0, 0])
    decision = decided(Pools(tasks_at([0]), crew, now=0))
    assert offered(decision).tolist() == [[2, 0]]
    assert (len(decision.plan), decision.reasons[0]) == (0, Reason.NONE)


def test_a_task_that_opens_much_later_is_not_offered_yet():
    decision = decided(Pools(tasks_at([1], opens=3 * HOUR), workers_at([0, 0]), now=0))
    assert (len(decision.offers), decision.reasons[0]) == (0, Reason.PLANNED_FOR_LATER)


def test_a_worker_whose_own_first_stop_is_hours_away_gets_work_meanwhile():
    tasks = tasks_at([3, 0], opens=[3 * HOUR, 0], skills=[1, 0])
    crew = workers_at([3, 0], start=[0, HOUR], held=[0, HOUR], skills=[1, 0])
    decision = decided(Pools(tasks, crew, now=0))
    assert (offered(decision).tolist(), decision.plan.tolist()) == ([[0, 1]], [[0, 0]])


def test_a_poor_task_may_be_kept_from_everybody_but_not_for_somebody():
    crew = workers_at([0, 1], start=[HOUR, 0], held=[HOUR, 0])
    pools = Pools(tasks_at([0]), crew, now=0)
    left_out = Choice(Plan.empty(), poor=True)
    saved = Choice(plan_from_pairs(pools, np.array([[0, 0]])), poor=True)
    assert offered(decided(pools, lambda *_: left_out)).tolist() == []
    assert offered(decided(pools, lambda *_: saved)).tolist() == [[1, 0]]


def test_of_two_idle_workers_the_one_whose_time_is_cheaper_gets_the_task():
    pools = Pools(tasks_at([0]), workers_at([1, 2]), now=0)
    choice = Choice(Plan.empty(), time_price=np.array([0.01, 0]))
    assert offered(decided(pools, lambda *_: choice)).tolist() == [[1, 0]]


def test_the_first_round_compiles_the_search_even_if_nobody_is_idle(monkeypatch):
    monkeypatch.setattr(idle, "make_bids", search := Mock(wraps=idle.make_bids))
    idle._warmed_up.clear()
    assert len(decided(Pools(tasks_at([1]), workers_at([0]), now=0)).offers) == 1
    assert search.called


def test_a_trip_that_costs_more_than_the_task_is_worth_is_not_forced():
    decision = decided(Pools(tasks_at([5], value=4), workers_at([0]), now=0))
    assert (len(decision.offers), decision.reasons[0]) == (0, Reason.NOT_WORTH_THE_TRIP)


@pytest.mark.parametrize("policy", policy_names())
@pytest.mark.parametrize("held", [0, 120])
def test_a_task_beyond_the_budget_does_not_block_those_within_it(policy, held):
    tasks = tasks_at([0.1, 0.2, 0.3], reward=[3, 3, 12], value=[4.5, 4.5, 18])
    crew = workers_at([0], start=held, held=held)
    decision = decided(Pools(tasks, crew, Rules(budget=10), now=0), policy)
    assert decision.offers.task[0] in (0, 1)
    assert decision.reasons[2] == Reason.BUDGET_SPENT
