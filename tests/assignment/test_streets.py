"""The planner, the policies and the simulator on streets, against slow and obvious code."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assignment.cities import DayShape, day_in
from assignment.effort import Effort
from assignment.geo import distance_km, moved
from assignment.offers import MAX_UNACCEPTED, decide
from assignment.planner.explain import reasons_left_out
from assignment.planner.solve import plan
from assignment.policies import Choice, load_policy, policy_names
from assignment.pools import Pools
from assignment.reasons import Reason
from assignment.score import score
from assignment.simulator import simulate
from assignment.solution import Plan
from assignment.street_days import city_at, venues_of
from assignment.training.days import DaySampler
from assignment.travel import MODES, NO_WAY_KM, site_table
from assignment.travel.on_streets import StreetTravel
from benchmarks.checker import BrokenRuleError, checked_value, first_leg, route_value
from benchmarks.peers.with_pyvrp import solve_with_pyvrp
from benchmarks.streets.days import StreetDay
from benchmarks.streets.punctuality import follow
from tests.assignment.cases import HOUR, awkward_pools, best_by_brute_force, tasks_at, workers_at
from tests.assignment.on_streets import Uphill, moved_to, places
from tests.assignment.planner.peer_values import value_to_peers

SEEDS = st.integers(0, 10**6)
WALK, BIKE, CAR = range(3)


def at(make, north_km, east_km, **columns):
    lat, lon = places(north_km, east_km)
    return make(east_km, lat=lat, lon=lon, **columns)


def pools_in(town, tasks, workers, **more):
    streets = StreetTravel(town, tasks.lat, tasks.lon, workers.modes)
    return Pools(tasks, workers, streets=streets, **more)


def day_in_town(town):
    rng = np.random.default_rng(1)
    shape = DayShape(duration_min=(3, 10), speeds_kmh=(5, 15, 25))
    day = day_in(city_at(venues_of(town, rng), rng), rng, 80, 6, shape)
    return replace(day, streets=StreetTravel(town, day.tasks.lat, day.tasks.lon))


@settings(max_examples=40)
@given(SEEDS, st.integers(1, 5), st.integers(1, 3))
def test_tiny_cases_match_brute_force(town, seed, tasks, workers):
    pools = moved_to(town, awkward_pools(seed, tasks, workers), seed)
    value = checked_value(pools, plan(pools, Effort(steps=3000)).pairs)
    assert value == pytest.approx(best_by_brute_force(pools), abs=1e-4)


@settings(max_examples=15)
@given(SEEDS, st.integers(20, 100), st.integers(1, 10))
def test_every_rule_is_kept(town, seed, tasks, workers):
    pools = moved_to(town, awkward_pools(seed, tasks, workers), seed)
    assert checked_value(pools, plan(pools, Effort(steps=3000)).pairs) >= -1e-6


def test_threads_keep_every_rule(town):
    pools = moved_to(town, awkward_pools(1, 1000, 12), 1)
    assert checked_value(pools, plan(pools, Effort(steps=50_000, threads=2)).pairs) > 0


def is_due(pools, worker, task):
    tasks = pools.tasks
    try:
        worthwhile = route_value(pools, worker, [task]) > 1e-4
    except BrokenRuleError:
        return False
    _, seconds = first_leg(pools, worker, (tasks.lat[task], tasks.lon[task]))
    set_off = max(pools.workers.start[worker], tasks.opens[task] - seconds)
    return worthwhile and set_off < pools.now + 299.99


@pytest.mark.parametrize("name", [*policy_names(), "plans nothing"])
@settings(max_examples=6)
@given(SEEDS)
def test_every_policy_keeps_the_rules_and_leaves_nobody_idle(town, name, seed):
    pools = replace(moved_to(town, awkward_pools(seed, 25, 8), seed), now=HOUR)
    policy = load_policy(name) if name in policy_names() else lambda *_: Choice(Plan.empty())
    decision = decide(pools, policy, seed=0, lead=300, explain=True)
    offers, tasks, crew = decision.offers, pools.tasks, pools.workers
    checked_value(pools, np.vstack([np.column_stack([offers.worker, offers.task]), decision.plan]))
    assert (offers.set_off >= pools.now - 1e-6).all()
    money = pools.rules.spendable - tasks.reward[offers.task].sum()
    assert not [
        (worker, task)
        for worker in range(len(crew))
        if crew.held[worker] == 0 and worker not in offers.worker
        if crew.unaccepted[worker] < MAX_UNACCEPTED
        for task in range(len(tasks))
        if list(offers.task).count(task) < tasks.slots[task] and tasks.reward[task] <= money
        if [worker, task] not in pools.barred.tolist() and is_due(pools, worker, task)
    ]


@pytest.mark.parametrize("mode", [WALK, BIKE, CAR])
def test_trips_are_those_of_the_modes_network(town, mode):
    points = np.column_stack(places(*np.random.default_rng(0).uniform(-0.9, 0.9, (2, 16))))
    streets, network = StreetTravel(town, *points[:8].T), town.network(MODES[mode])
    origins, targets = (points[rows.ravel()] for rows in np.indices((16, 16)))
    km, timed_km = streets.trips(np.full(256, mode), origins, targets)
    true = network.pairs(network.snap(*origins.T), network.snap(*targets.T))
    assert km == pytest.approx(true.km, abs=1e-5)
    assert 3600 * timed_km / network.speed_kmh == pytest.approx(true.seconds + (km > 0), abs=0.01)
    assert np.allclose(km, km.reshape(16, 16).T.ravel(), atol=0.002) == (mode == WALK)


def test_a_walker_is_not_sent_over_the_river_where_there_is_no_bridge(town):
    tasks = at(tasks_at, [0.5], [0.9], closes=20 * 60)
    walker = at(workers_at, [-0.5], [0.9], speed_kmh=5)
    assert len(plan(Pools(tasks, walker))) == 1
    routes = plan(pools := pools_in(town, tasks, walker))
    assert reasons_left_out(pools, routes).tolist() == [Reason.OUT_OF_REACH]


def test_tasks_at_one_place_share_a_row_and_a_site_off_the_map_is_out_of_reach(town):
    pools = pools_in(town, at(tasks_at, [0.5, 0.5, 3], [0, 0, 0]), at(workers_at, [0.8], [0]))
    assert pools.table.between.shape == (1, 2, 2, 2)
    assert pools.table.between.max() == NO_WAY_KM
    assert sorted(plan(pools).task) == [0, 1]
    assert pools.streets.out_of_reach(pools.tasks).tolist() == [False, False, True]


def test_a_worker_off_the_map_goes_straight_to_it(town):
    site, home = np.ravel(places([0.9], [0])), np.ravel(places([6], [0]))
    plain, longer = (
        StreetTravel(town, site[:1], site[1:], off_map_detour=factor).trip(BIKE, home, site)[0]
        for factor in (1, 1.5)
    )
    assert plain == pytest.approx(distance_km(*home, *site), rel=0.1)
    assert longer == pytest.approx(1.5 * plain, rel=0.1)


def test_a_first_stop_is_costed_on_the_mean_and_appointed_on_a_quantile(town):
    """The noisy point is by the river, far from the bridge, so the worker may be on either bank."""
    rng = np.random.default_rng(0)
    tasks = at(tasks_at, *rng.uniform(-0.9, 0.9, (2, 12)))
    walker = at(workers_at, [0], [0.7], speed_kmh=5, noise_m=150)
    km, bearing = rng.gamma(2, 0.15, 3000), rng.uniform(0, 2 * np.pi, 3000)
    truly = moved(walker.lat[0], walker.lon[0], km * np.cos(bearing), km * np.sin(bearing))
    network, pools = town.network("walk"), pools_in(town, tasks, walker, now=0)
    trips = network.table(network.snap(*truly, np.inf), network.snap(tasks.lat, tasks.lon))
    plans = [plan(replace(pools, tasks=tasks[[task]])) for task in range(12)]
    assert [routes.km[0] for routes in plans] == pytest.approx(trips.km.mean(axis=0), rel=0.05)
    late = (trips.seconds > [routes.start[0] for routes in plans]).mean(axis=0)
    assert 0.008 < late.mean() < 0.03
    assert late.max() < 0.05


def test_the_legs_of_a_point_are_searched_once(town):
    pools = pools_in(town, at(tasks_at, [0.5], [0]), at(workers_at, [0, 0.2], [0, 0], noise_m=250))
    for rows in ([0], [0, 1], [1]):
        plan(replace(pools, workers=pools.workers[rows]))
    assert pools.streets.near_legs.cache_info().misses == 2


def test_pools_that_the_table_was_not_made_for_are_refused(town, monkeypatch):
    pools = pools_in(town, at(tasks_at, [0.5], [0]), at(workers_at, [0], [0]))
    with pytest.raises(ValueError, match="a task is at a place"):
        plan(replace(pools, tasks=at(tasks_at, [0.6], [0])))
    with pytest.raises(ValueError, match="a worker has a mode"):
        plan(replace(pools, workers=at(workers_at, [0], [0], mode=CAR)))
    monkeypatch.setattr(site_table, "MAX_SITES", 2)
    with pytest.raises(ValueError, match=r"3 different places.* limit is 2$"):
        StreetTravel(town, *places([0, 0.1, 0.2], [0, 0, 0]))


@pytest.mark.parametrize("privacy", ["off", "standard"])
def test_simulated_workers_travel_along_the_streets(town, privacy):
    day = day_in_town(town)
    visits = simulate(day, load_policy("planner"), privacy=privacy).visits
    tasks, crew, welfare = day.tasks, day.workers, 0
    free, here = crew.start.copy(), np.column_stack([crew.lat, crew.lon])
    for stop, (worker, task) in enumerate(visits.pairs):
        network, site = town.network(MODES[crew.modes[worker]]), (tasks.lat[task], tasks.lon[task])
        km = network.table(network.snap(*here[worker]), network.snap(*site)).km.item()
        arrives = max(free[worker], visits.offered[stop]) + 3600 * km / crew.speed_kmh[worker]
        assert arrives <= visits.started[stop] <= tasks.closes[task]
        free[worker], here[worker] = visits.started[stop] + tasks.duration[task], site
        welfare += tasks.value[task] - km * crew.cost_per_km[worker]
    assert len(visits) > 30
    assert score(day, visits).welfare == pytest.approx(welfare)
    if privacy == "off":
        assert visits.started == pytest.approx(visits.planned, abs=1e-3)


def test_training_days_are_played_on_the_map(town, town_file, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr("assignment.street_days.VENUES", 60)
    monkeypatch.setattr("assignment.training.days.OWN_SHARE", 1)
    for own in (None, replace(day_in_town(town), streets=None)):
        simulation = DaySampler(own=own, streets=town_file).start(1)
        assert simulation.next_round()
        pools, _, _ = simulation.pools()
        assert pools.streets.map.digest == town.digest
        assert (pools.table.from_start[:, pools.table.site] < NO_WAY_KM).all()


def test_a_plain_search_finds_street_plans_on_time_and_straight_ones_not(town, town_file):
    case = StreetDay("town", town_file, day_in_town(town))
    straight, on_the_streets = (
        follow(case, plan(pools, Effort(steps=3000)).as_visits())
        for pools in (replace(case.pools, streets=None), case.pools)
    )
    assert straight[1] > 0
    assert on_the_streets[0] > 30
    assert on_the_streets[1:] == (0, 0)


def test_a_peer_gets_the_same_legs_as_the_planner(town):
    day = day_in_town(town)
    pools = Pools(day.tasks, day.workers, streets=Uphill(town, day.tasks.lat, day.tasks.lon))
    for pairs in solve_with_pyvrp(pools, 0.1), plan(pools, Effort(steps=3000)).pairs:
        assert len(pairs) > 10
        assert value_to_peers(pools, pairs) == pytest.approx(checked_value(pools, pairs), rel=1e-4)
