from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from assignment.cities import synthetic_day
from assignment.effort import Effort
from assignment.offers import decide
from assignment.plan_check import BrokenRuleError, check_plan
from assignment.planner.pairs import plan_from_pairs
from assignment.policies import Choice, load_policy, policy_names
from assignment.pools import Pools, Rules
from assignment.routing import legs, timed_plan
from assignment.scenario import Scenario
from assignment.simulator import simulate
from assignment.solution import Plan
from assignment.travel import site_table
from benchmarks import checker
from tests.assignment.cases import HOUR, awkward_pools, tasks_at, workers_at
from tests.assignment.on_streets import moved_to


def broken_rule(pools, plan):
    try:
        check_plan(pools, plan)
    except BrokenRuleError as broken:
        return broken.rule
    return None


def two_tasks(tasks=(), workers=(), **more):
    """Tasks 1 and 2 km from two workers, who need four minutes a kilometre."""
    return Pools(
        tasks_at([1, 2], **dict(tasks)), workers_at([0, 0], **dict(workers)), now=0, **more
    )


def with_bookings(pools, seed):
    booked = np.where(np.random.default_rng(seed).random(len(pools.workers)) < 0.4, 0, np.nan)
    return replace(pools, workers=replace(pools.workers, booked=booked))


ROUTE = [(0, 0), (0, 1)]


@pytest.mark.parametrize(
    ("rule", "pools", "pairs"),
    [
        (None, two_tasks(), ROUTE),
        ("slots", two_tasks(), [(0, 0), (1, 0)]),
        ("slots", two_tasks({"slots": [1, 0]}), ROUTE),
        ("one reading each", two_tasks({"slots": 2}), [(0, 0), (0, 1), (0, 0)]),
        ("task limit", two_tasks(workers={"max_tasks": 1}), ROUTE),
        ("skills", two_tasks({"skills": [0, 3]}, {"skills": 1}), ROUTE),
        ("barred", two_tasks(barred=np.array([[0, 1]])), ROUTE),
        ("window", two_tasks({"closes": 1079}), ROUTE),
        (None, two_tasks({"closes": 1081}), ROUTE),
        ("window", two_tasks({"closes": 1081}, {"noise_m": 100}), ROUTE),
        ("shift", two_tasks(workers={"end": 1679}), ROUTE),
        ("shift", two_tasks(workers={"end": 2159, "end_lat": 0, "end_lon": 0}), ROUTE),
        (None, two_tasks(workers={"end": 2161, "end_lat": 0, "end_lon": 0}), ROUTE),
        ("distance limit", two_tasks(workers={"max_leg_km": 1.5}), [(0, 1)]),
        ("pay", two_tasks(rules=Rules(min_pay=9.01)), ROUTE),
        ("pay", two_tasks(workers={"held": HOUR}, rules=Rules(queue_cost=9.01)), ROUTE),
        ("budget", two_tasks(rules=Rules(budget=19.99)), ROUTE),
        (None, two_tasks(rules=Rules(budget=20)), ROUTE),
        (None, two_tasks(rules=Rules(paid=False, budget=0, min_pay=20)), ROUTE),
    ],
)
def test_the_broken_rule_is_named(rule, pools, pairs):
    assert broken_rule(pools, timed_plan(pools, pairs)) == rule


@pytest.mark.parametrize(
    ("rule", "changes"),
    [
        ("travel time", {"start": [239.0, 1081]}),
        ("travel time", {"start": [300.0, 1081]}),
        (None, {"start": [300.0, 2000]}),
        ("window", {"start": [-1.0, 2000]}),
        ("window", {"start": [np.nan, 2000]}),
        ("distance", {"km": [0.5, 1]}),
        ("distance", {"timed_km": [1, np.nan]}),
        ("form", {"task": [0, -1]}),
        ("form", {"task": [0, 2]}),
        ("form", {"task": [0.0, 1.0]}),
        ("form", {"worker": [1, 0]}),
        ("form", {"start": [300.0]}),
    ],
)
def test_a_plan_cannot_misstate_its_stops(rule, changes):
    pools, columns = two_tasks(), {name: np.array(values) for name, values in changes.items()}
    assert broken_rule(pools, replace(timed_plan(pools, ROUTE), **columns)) == rule


def test_only_a_booked_worker_has_a_head_start():
    walker = {"start": HOUR, "noise_m": 250}
    booked = two_tasks(workers=walker | {"booked": 0})
    outing = timed_plan(booked, ROUTE)
    assert broken_rule(booked, outing) is None
    assert broken_rule(booked, replace(outing, start=outing.start - 1)) == "travel time"
    assert broken_rule(two_tasks(workers=walker), outing) == "travel time"


@pytest.mark.parametrize("on_streets", [False, True])
def test_it_agrees_with_the_slow_checker_on_random_routes(on_streets, town):
    verdicts = Counter()
    for seed in range(60):
        pools, rng = awkward_pools(seed, 8, 3), np.random.default_rng(seed)
        pools = moved_to(town, pools, seed) if on_streets else pools
        for _ in range(25):
            pairs = rng.integers((3, 8), size=(rng.integers(1, 4), 2))
            verdicts[rule := broken_rule(pools, timed_plan(pools, pairs))] += 1
            if rule is None:
                checker.checked_value(pools, pairs)
            else:
                with pytest.raises(checker.BrokenRuleError):
                    checker.checked_value(pools, pairs)
    assert verdicts[None] > 50
    assert len(verdicts) >= 10
    assert ("streets" in verdicts) == on_streets


@pytest.mark.parametrize("travel", ["straight", "dense", "zoned"])
@pytest.mark.slow
def test_our_own_policies_and_outings_pass(travel, town, monkeypatch):
    if travel == "zoned":
        for name, value in {"DENSE_PAIRS": 0, "ZONES": 4, "AROUND_A_ZONE": 2}.items():
            monkeypatch.setattr(site_table, name, value)
    policies, offers, outings = [load_policy(name) for name in policy_names()], 0, 0
    for seed in range(15):
        pools = with_bookings(awkward_pools(seed, 25, 6), seed)
        pools = pools if travel == "straight" else moved_to(town, pools, seed)
        for policy in policies:
            made = decide(pools, policy, seed=seed, effort=Effort(200), lead=HOUR, checked=True)
            offers, outings = offers + len(made.offers), outings + made.offers.outing.sum()
        ours = plan_from_pairs(pools, np.random.default_rng(seed).integers((6, 25), size=(60, 2)))
        assert timed_plan(pools, ours.pairs).start == pytest.approx(ours.start, abs=1e-3)
    assert offers > outings > 50


def test_legs_broadcast():
    km, seconds = legs(two_tasks(workers={"speed_kmh": [15, 5]}), [[0], [1]], [0, 1])
    assert km == pytest.approx(np.array([[1, 2], [1, 2]]), abs=1e-4)
    assert seconds == pytest.approx(np.array([[240, 480], [720, 1440]]), abs=0.1)
    assert legs(two_tasks(), 0, 1, after=0).km == pytest.approx(1, abs=1e-4)


def test_the_simulator_stops_a_policy_that_books_a_task_twice_and_names_the_ids():
    def twice(pools, context):
        return Choice(timed_plan(pools, [(0, 0), (1, 0)]))

    twice.name = "twice"
    tasks = tasks_at([1, 1], published=[HOUR, 0])
    crew = workers_at([0, 0, 0], booked=[0, np.nan, np.nan], max_tasks=[0, 5, 5])
    crew.start[0] = HOUR
    with pytest.raises(BrokenRuleError) as broken:
        simulate(Scenario(tasks, crew, ["late", "mill"], ["booked", "w1", "w2"]), twice)
    assert str(broken.value) == (
        'in the round at 1970-01-01 00:00 UTC, the plan of twice breaks the rule "slots": '
        "worker w1, task mill: the task is booked 2 times, and has slots for 1"
    )


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (lambda pools, context: None, "NoneType, not a Choice"),
        (lambda pools, context: Choice([(0, 0)]), "list, not a Plan"),
        (lambda pools, context: Choice(Plan.empty(), poor=np.ones(99, bool)), "each of the tasks"),
        (lambda pools, context: pools.tasks.slots.fill(2), "read-only"),
        (lambda pools, context: pools.ready.fill(0), "read-only"),
    ],
)
def test_a_policy_must_return_a_choice_and_leave_the_pools_alone(policy, message):
    with pytest.raises(ValueError, match=message):
        simulate(synthetic_day(1, 20, 2), policy)
