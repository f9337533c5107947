from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assignment.cities import DayShape, synthetic_day
from assignment.effort import Effort
from assignment.geo import distance_km, moved, to_degrees, to_space
from assignment.planner.pairs import plan_from_pairs
from assignment.planner.prices import Prices
from assignment.planner.solve import plan
from assignment.pools import Pools, Rules, Tasks, Workers
from assignment.score import score
from benchmarks.checker import BrokenRuleError, checked_value
from tests.assignment.cases import HOUR, awkward_pools, best_by_brute_force, tasks_at, workers_at

SEEDS = st.integers(0, 10**6)


def pools_of(day, **more):
    return Pools(day.tasks, day.workers, **more)


def value_of_plan(pools, steps=3000, **options):
    return checked_value(pools, plan(pools, Effort(steps=steps), **options).pairs)


@settings(max_examples=250)
@given(SEEDS, st.integers(1, 5), st.integers(1, 3))
def test_tiny_cases_match_brute_force(seed, tasks, workers):
    pools = awkward_pools(seed, tasks, workers)
    assert value_of_plan(pools) == pytest.approx(best_by_brute_force(pools), abs=1e-4)


@settings(max_examples=150)
@given(SEEDS, st.integers(0, 150), st.integers(0, 25), st.sampled_from([0, 50, 2000]))
def test_every_rule_is_kept(seed, tasks, workers, steps):
    assert value_of_plan(awkward_pools(seed, tasks, workers), steps) >= -1e-6


@given(SEEDS, st.lists(st.floats(), min_size=10, max_size=10))
def test_no_prices_can_break_a_rule(seed, numbers):
    pools = awkward_pools(seed, 30, 5)
    assert np.isfinite(value_of_plan(pools, 300, prices=Prices(*numbers)))


@given(SEEDS)
def test_no_earlier_plan_can_break_a_rule(seed):
    previous = np.random.default_rng(seed).integers(-2, [8, 35], (60, 2))
    assert np.isfinite(value_of_plan(awkward_pools(seed, 30, 5), 100, previous=previous))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_threads_keep_every_rule_and_repeat_themselves(seed):
    pools, effort = awkward_pools(seed, 1600, 60), Effort(steps=70_000, threads=3)
    first, second = plan(pools, effort), plan(pools, effort)
    assert np.array_equal(first.pairs, second.pairs)
    assert checked_value(pools, first.pairs) >= value_of_plan(pools, 0)


def test_threads_plan_about_as_well_as_one():
    pools = pools_of(synthetic_day(1, 3000, 150))
    threaded = checked_value(pools, plan(pools, Effort(steps=120_000, threads=2)).pairs)
    assert threaded > 0.99 * value_of_plan(pools, 120_000)


def test_a_seed_and_steps_fix_the_plan():
    pools = pools_of(synthetic_day(2))
    first, again, other = (plan(pools, Effort(steps=2000), seed=seed) for seed in (1, 1, 2))
    assert first.steps == 2000
    assert np.array_equal(first.pairs, again.pairs)
    assert not np.array_equal(first.pairs, other.pairs)


def test_no_time_at_all_still_gives_a_first_plan():
    routes = plan(pools_of(synthetic_day(2)), Effort(seconds=0))
    assert routes.steps == 0
    assert len(routes) > 50


def test_a_warm_start_loses_nothing():
    pools = pools_of(synthetic_day(3))
    good = plan(pools, Effort(steps=20_000))
    assert value_of_plan(pools, 20, previous=good.pairs) >= checked_value(pools, good.pairs) - 1e-6


def test_the_score_agrees_with_the_checker():
    day = synthetic_day(4)
    homeward = replace(day.workers, end_lat=day.workers.lat[::-1], end_lon=day.workers.lon[::-1])
    day = replace(day, workers=homeward)
    routes = plan(pools_of(day))
    expected = checked_value(pools_of(day), routes.pairs)
    assert score(day, routes.as_visits()).welfare == pytest.approx(expected)


@pytest.mark.parametrize("place", [(-16.8, 180), (70, 25), (89.99, 0)])
def test_a_city_is_planned_as_well_anywhere_on_earth(place):
    day = synthetic_day(5, 200, 10)
    north, east = np.random.default_rng(0).normal(0, 2, (2, 210))

    def at(lat, lon):
        lat, lon = moved(lat, lon, north, east)
        tasks = replace(day.tasks, lat=lat[:200], lon=lon[:200])
        return Pools(tasks, replace(day.workers, lat=lat[200:], lon=lon[200:]))

    assert value_of_plan(at(*place), 30_000) == pytest.approx(value_of_plan(at(0, 0), 30_000), 0.02)


def test_several_cities_are_planned_as_well_together_as_apart():
    days = [synthetic_day(seed, 150, 10) for seed in range(4)]

    def joined(kind, pools):
        return kind(
            **{name: np.concatenate([vars(p)[name] for p in pools]) for name in vars(pools[0])}
        )

    together = Pools(
        joined(Tasks, [d.tasks for d in days]), joined(Workers, [d.workers for d in days])
    )
    apart = sum(value_of_plan(pools_of(day), 10_000) for day in days)
    assert value_of_plan(together, 40_000) > 0.985 * apart


def test_hundreds_of_tasks_at_one_spot_go_to_every_worker_needed():
    pools = Pools(tasks_at([1] * 600), workers_at(np.linspace(0, 3, 200), max_tasks=3))
    assert len(plan(pools)) == 600


def test_a_crew_that_starts_at_one_depot_is_all_used():
    pools = Pools(tasks_at(np.linspace(-3, 3, 400)), workers_at([0] * 200, max_tasks=2))
    assert len(plan(pools)) == 400


def test_the_one_skilled_worker_is_found_among_many():
    skills = np.arange(3000) == 2999
    pools = Pools(tasks_at([0], skills=1), workers_at(np.linspace(0, 5, 3000), skills=skills))
    assert plan(pools).pairs.tolist() == [[2999, 0]]


def test_a_far_driver_takes_what_near_walkers_cannot_reach():
    speeds = [3] * 30 + [60]
    pools = Pools(tasks_at([0], closes=600), workers_at([2] * 30 + [8], speed_kmh=speeds))
    assert plan(pools).pairs.tolist() == [[30, 0]]


def test_a_route_of_hundreds_of_stops_follows_the_street():
    east = np.random.default_rng(0).permutation(np.linspace(0.01, 5, 500))
    routes = plan(Pools(tasks_at(east, duration=30), workers_at([0])))
    assert len(routes) == 500
    assert routes.km.sum() < 5.25


def test_short_money_goes_to_the_tasks_worth_most_for_it():
    day = synthetic_day(6, 400, 200, DayShape(value_per_reward=(1, 3), cost_per_km=0))
    order = np.argsort(-day.tasks.value / day.tasks.reward)
    bound = np.interp(500, np.cumsum(day.tasks.reward[order]), np.cumsum(day.tasks.value[order]))
    assert value_of_plan(pools_of(day, rules=Rules(budget=500)), 10_000) > 0.985 * bound


def test_rewards_that_add_up_to_exactly_the_budget_all_fit():
    pools = Pools(tasks_at([0, 0, 0], reward=0.1), workers_at([0]), Rules(budget=0.3))
    assert len(plan(pools)) == 3


def test_a_far_cluster_is_visited_though_no_one_task_there_pays_for_the_trip():
    pools = Pools(tasks_at([20] * 6, reward=0, value=5), workers_at([0]), Rules(paid=False))
    assert len(plan(pools)) == 6


@pytest.mark.parametrize("km", [0.001, 5, 300, 1900])
def test_the_compiled_distance_is_the_great_circle(km):
    lat, lon = to_degrees(to_space(40, 179) + np.array([0, 0.6 * km, 0.8 * km]))
    tasks = tasks_at([0], lat=[lat], lon=lon)
    workers = workers_at([0], lat=[40], lon=179, speed_kmh=900, cost_per_km=0)
    assert plan(Pools(tasks, workers)).km == pytest.approx(distance_km(40, 179, lat, lon), abs=1e-5)


def test_pairs_from_elsewhere_are_timed_and_those_that_break_a_rule_dropped():
    pools = Pools(tasks_at([1, 50, 2]), workers_at([0]))
    routes = plan_from_pairs(pools, np.array([[0, 0], [0, 1], [0, 2], [0, 0]]))
    assert routes.task.tolist() == [0, 2]
    assert routes.start == pytest.approx([240, 1080], abs=0.01)


@pytest.mark.parametrize(
    ("tasks", "workers", "rule"),
    [
        ({"closes": 60}, {}, "after the window"),
        ({"reward": 0.5}, {}, "pays too little"),
        ({"skills": 1}, {}, "lacks a skill"),
        ({"slots": 0}, {}, "more readings"),
        ({"duration": 10 * HOUR}, {}, "end of the shift"),
        ({}, {"max_leg_km": 0.5}, "too long a leg"),
        ({}, {"max_tasks": 0}, "limit"),
    ],
)
def test_the_checker_catches_a_broken_rule(tasks, workers, rule):
    with pytest.raises(BrokenRuleError, match=rule):
        checked_value(Pools(tasks_at([1], **tasks), workers_at([0], **workers)), np.array([[0, 0]]))
