from dataclasses import replace

import numpy as np
import pytest

from assignment.behaviour import Behaviour, OfferedStop, SimulatedWorker
from assignment.checkins import day_from_checkins
from assignment.cities import synthetic_day
from assignment.geo import distance_km, moved
from assignment.policies import load_policy, policy_names
from assignment.pools import Pools, Rules
from assignment.scenario import CheckIns, Scenario
from assignment.score import score
from assignment.simulator import Simulation, simulate
from benchmarks.checker import checked_value
from tests.assignment.cases import HOUR, tasks_at, workers_at

DAY = synthetic_day(1, 100, 8)


def offers_of(day):
    visits = day.visits
    return list(zip(visits.offered, visits.worker, visits.task, visits.started, strict=True))


@pytest.mark.parametrize("policy", policy_names())
def test_a_day_keeps_the_rules_from_where_workers_truly_are(policy):
    visits = simulate(DAY, load_policy(policy), privacy="strong").visits
    assert len(visits) > 20
    welfare = checked_value(Pools(DAY.tasks, DAY.workers), visits.pairs)
    assert score(DAY, visits).welfare == pytest.approx(welfare)
    assert (visits.offered >= DAY.tasks.published[visits.task]).all()
    assert (visits.offered >= DAY.workers.start[visits.worker]).all()
    assert (visits.started <= DAY.tasks.closes[visits.task] + 1e-6).all()


def test_a_seed_fixes_the_day():
    first, again, other = (simulate(DAY, load_policy(), seed=seed) for seed in (1, 1, 2))
    assert offers_of(first) == offers_of(again) != offers_of(other)


@pytest.mark.parametrize("policy", ["ppo", "planner", "matching"])
def test_changing_later_tasks_changes_no_earlier_offer(policy):
    noon = np.median(DAY.tasks.published)
    later = DAY.tasks.published > noon
    tasks = replace(
        DAY.tasks, value=DAY.tasks.value * (1 + 4 * later), lat=DAY.tasks.lat + 0.01 * later
    )
    changed = Scenario.numbered(
        tasks[np.flatnonzero(~later | (np.arange(100) % 3 > 0))], DAY.workers
    )
    one, other = (offers_of(simulate(day, load_policy(policy))) for day in (DAY, changed))
    before = [offer for offer in one if offer[0] <= noon]
    assert len(before) > 10
    assert before == [offer for offer in other if offer[0] <= noon]
    assert one != other


def test_a_policy_sees_a_grid_point_and_then_a_site_but_never_the_true_position():
    simulation, policy, kinds = Simulation(DAY), load_policy("planner"), set()
    while simulation.next_round():
        seen = simulation.pools()[0].workers
        noisy = seen.noise_m > 0
        assert not np.isin(seen.lat, DAY.workers.lat).any()
        assert np.array_equal(seen.lat[noisy], seen.lat[noisy].round(3))
        assert np.isin(seen.lat[~noisy], DAY.tasks.lat).all()
        kinds |= set(noisy)
        simulation.play(policy)
    assert kinds == {True, False}


def test_a_worker_who_declines_everything_is_asked_six_times_and_never_twice_for_a_task():
    day = Scenario.numbered(tasks_at([1] * 10), workers_at([0]))
    policy, behaviour = load_policy("planner"), Behaviour(decline_rate=1)
    assert simulate(day, policy, behaviour=behaviour).offers == 6
    assert simulate(day, policy, behaviour=behaviour, privacy="off").offers == 10


def test_slots_go_to_different_workers_and_the_budget_holds():
    day = Scenario.numbered(tasks_at([1, 1], slots=3, value=[30, 15]), workers_at([0, 0]))
    assert len({*map(tuple, simulate(day, load_policy("planner")).visits.pairs)}) == 4
    assert len(simulate(replace(day, rules=Rules(budget=35)), load_policy("planner")).visits) == 3


def test_dropping_out_and_limits_cut_the_work_done():
    policy = load_policy("matching")
    limited = replace(DAY, workers=replace(DAY.workers, max_tasks=np.full(8, 2)))
    assert np.bincount(simulate(limited, policy).visits.worker).max() == 2
    dropping = simulate(DAY, policy, behaviour=Behaviour(dropout_rate=1))
    assert len(dropping.visits) < 0.8 * len(simulate(DAY, policy).visits)


@pytest.mark.parametrize(("tasks", "workers"), [([], []), ([1], []), ([], [0]), ([500], [0])])
@pytest.mark.parametrize("policy", policy_names())
def test_a_day_with_nothing_to_do_has_no_visits(policy, tasks, workers):
    day = Scenario.numbered(tasks_at(tasks, closes=HOUR), workers_at(workers))
    assert score(day, simulate(day, load_policy(policy)).visits).visits == 0


def test_years_in_which_nothing_is_open_cost_no_rounds():
    years = 3e8
    tasks = tasks_at([1, 2, 500], opens=[0, years, 0], closes=[HOUR, years + HOUR, 2 * years])
    day = simulate(Scenario.numbered(tasks, workers_at([0], end=2 * years)), load_policy("planner"))
    assert len(day.visits) == 2
    assert day.rounds < 400


def test_a_person_declines_what_they_cannot_reach_or_would_lose_money_on():
    site = tasks_at([5])
    stop = OfferedStop(site.lat[0], site.lon[0], 0, HOUR, 600, 10)
    person = SimulatedWorker(workers_at([0]), 0)
    assert person.consider(stop._replace(latest=1100), 0) is None
    assert person.consider(stop._replace(reward=4.9), 0) is None
    assert person.consider(stop._replace(duration=10 * HOUR), 0) is None
    assert person.consider(stop, 100) == pytest.approx(1300, abs=0.01)
    assert person.consider(stop, 100) == pytest.approx(1900, abs=0.01)


def test_a_day_from_check_ins_is_in_the_busiest_city_even_across_the_date_line():
    rng = np.random.default_rng(0)
    centres = np.repeat([(48, 11), (-17, 180), (40, -74)], [300, 500, 400], axis=0)
    lat, lon = moved(*centres.T, *rng.normal(0, 2, (2, 1200)))
    day = day_from_checkins(CheckIns(rng.uniform(0, 1e7, 1200), lat, lon), 0, 200, 10)
    assert (len(day.tasks), len(day.workers)) == (200, 10)
    assert distance_km(day.tasks.lat, day.tasks.lon, -17, 180).max() < 9
    assert np.ptp(day.tasks.opens) <= 16 * HOUR


def test_privacy_can_be_any_epsilon_per_kilometre():
    policy = load_policy("greedy")
    named, numbered = (simulate(DAY, policy, privacy=level) for level in ("standard", 4))
    assert offers_of(named) == offers_of(numbered)
    crowd = synthetic_day(1, 1, 2000)
    true, seen = crowd.workers, Simulation(crowd, privacy=0.7).workers
    km = distance_km(true.lat, true.lon, seen.lat, seen.lon)
    assert km.mean() == pytest.approx(2 / 0.7, rel=0.05)
    for wrong in (0, -1, np.nan, np.inf, "weak"):
        with pytest.raises(ValueError, match="per kilometre"):
            Simulation(DAY, privacy=wrong)


def test_a_worker_is_planned_on_time_again_once_a_late_reading_has_come():
    day = synthetic_day(2, 200, 4)
    simulation = Simulation(day, privacy="off")
    for person in simulation.people:
        person.free_at += 900
    policy = load_policy("planner")
    while simulation.next_round():
        simulation.play(policy)
    visits = simulation.day().visits
    late = visits.started > visits.planned + 1
    ended = visits.started + day.tasks.duration[visits.task]
    first_reading = np.array([ended[visits.worker == row].min() for row in visits.worker])
    known = visits.offered >= first_reading
    assert late[~known].any()
    assert known.sum() > 10
    assert not late[known].any()
