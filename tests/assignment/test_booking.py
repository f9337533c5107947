from dataclasses import replace

import numpy as np
import pytest

from assignment.behaviour import Behaviour
from assignment.cities import synthetic_city
from assignment.offers import MAX_UNACCEPTED, decide
from assignment.outings import EARLY_SECONDS, answer_by, lapses_at
from assignment.policies import load_policy, policy_names
from assignment.pools import DAY, Pools, Rules
from assignment.scenario import Scenario
from assignment.simulator import PRIVACY_LEVELS, Simulation, simulate
from assignment.travel import noisy
from assignment.travel.on_streets import StreetTravel
from assignment.weeks import unbooked, week_in
from privacy.posterior import ARRIVAL_MARGIN, SPREAD
from tests.assignment.cases import HOUR, tasks_at, workers_at
from tests.assignment.on_streets import places

TOMORROW = {"start": DAY, "end": DAY + HOUR, "speed_kmh": 3.6}  # a metre a second


def offers_for(tasks, workers, policy="planner", now=0, **more):
    pools = Pools(tasks, workers, now=now, **more)
    return decide(pools, load_policy(policy), seed=0, lead=300, explain=True).offers


def a_week(seed=0, tasks=150, workers=10):
    rng = np.random.default_rng(seed)
    return week_in(synthetic_city(rng), rng, tasks, workers, days=2)


@pytest.mark.parametrize("policy", policy_names())
def test_a_booked_shift_gets_its_whole_outing_beside_those_under_way(policy):
    tasks = tasks_at([0.1, 0.2, 0.3, 5.1], closes=[2 * DAY] * 3 + [HOUR])
    crew = workers_at([0, 5], start=[DAY, 0], end=[DAY + HOUR, HOUR], booked=[0, np.nan])
    offers = offers_for(tasks, crew, policy)
    assert offers.worker[offers.outing].tolist() == [0, 0, 0]
    assert offers.task[offers.outing].tolist() == [0, 1, 2]
    assert (offers.start[offers.outing] >= DAY).all()
    assert offers.task[~offers.outing].tolist() == [3]


def test_an_outing_leaves_a_task_to_one_under_way_who_is_nearer():
    crew = workers_at([0, 3], start=[DAY, 0], end=[DAY + HOUR, HOUR], booked=[0, np.nan])
    assert offers_for(tasks_at([2.9], closes=2 * DAY), crew).worker.tolist() == [1]


def test_an_outing_takes_the_task_that_closes_soon_and_leaves_the_other_for_later_shifts():
    tasks = tasks_at([0.5, -0.5], closes=[DAY + HOUR, 6 * DAY], value=[14, 15])
    assert offers_for(tasks, workers_at([0], **TOMORROW, booked=0, max_tasks=1)).task.tolist() == [
        0
    ]
    assert len(offers_for(tasks, workers_at([0], **TOMORROW, booked=0))) == 2


def test_nobody_leaves_for_a_booked_shift_before_their_last_has_ended():
    crew = workers_at([0, 0], start=[DAY + HOUR, DAY], end=[DAY + 2 * HOUR, DAY + HOUR], booked=0)
    people = Simulation(Scenario(tasks_at([0]), crew, ["a"], ["w", "w"])).people
    assert [person.earliest_leave for person in people] == [DAY + HOUR, DAY - EARLY_SECONDS]


def test_outings_and_other_offers_share_one_budget():
    crew = workers_at([0, 5], start=[DAY, 0], end=[DAY + HOUR, HOUR], booked=[0, np.nan])
    tasks = tasks_at([0, 0.1, 5.5], closes=2 * DAY)
    assert len(offers_for(tasks, crew, rules=Rules(budget=25))) == 2


def test_the_margin_is_taken_before_a_booked_shift_as_far_as_there_is_time():
    tasks, crew = tasks_at([1], closes=2 * DAY), workers_at([0], **TOMORROW, booked=0)

    def wait(noise_m, now):
        offers = offers_for(tasks, replace(crew, noise_m=np.array([noise_m])), now=now)
        assert offers.set_off[0] == pytest.approx(max(now, DAY - EARLY_SECONDS), abs=0.01)
        return offers.start[0] - DAY - 1000

    assert wait(250, now=0) == pytest.approx(SPREAD * 250, abs=0.01)
    assert wait(250, now=DAY - 100) == pytest.approx(ARRIVAL_MARGIN * 250 - 100, abs=0.01)
    assert wait(700, now=0) == pytest.approx(ARRIVAL_MARGIN * 700 - EARLY_SECONDS, abs=0.01)


@pytest.mark.parametrize("noise_m", [100, 250, 500])
def test_on_streets_nearly_all_are_in_time_and_on_average_nobody_leaves_early(town, noise_m):
    (lat, lon), (home_lat, home_lon) = places([0.5], [0.3]), places([-0.2], [0.4])
    streets = StreetTravel(town, lat, lon, [0])
    tasks = replace(tasks_at([0], closes=2 * DAY), lat=lat, lon=lon)
    crew = workers_at([0], **TOMORROW | {"end": 2 * DAY}, booked=0, noise_m=noise_m)
    offers = offers_for(tasks, replace(crew, lat=home_lat, lon=home_lon), streets=streets)
    homes = zip(*noisy.area_around(home_lat[0], home_lon[0], noise_m), strict=True)
    trips = np.array([1000 * streets.trip(0, home, (lat[0], lon[0]))[1] for home in homes])
    leaves = offers.start[0] - trips
    assert noisy.WEIGHTS @ (leaves >= DAY - EARLY_SECONDS - 1) >= noisy.ON_TIME_SHARE
    assert noisy.WEIGHTS @ leaves >= DAY - 1
    if noise_m == 100:
        assert noisy.WEIGHTS @ leaves < DAY + 60


def test_on_streets_a_short_shift_waits_less_and_most_are_still_in_time(town):
    (lat, lon), (home_lat, home_lon) = places([0.5], [0.3]), places([-0.2], [0.4])
    streets = StreetTravel(town, lat, lon, [0])
    tasks = replace(tasks_at([0], closes=DAY), lat=lat, lon=lon)
    homes = zip(*noisy.area_around(home_lat[0], home_lon[0], 250), strict=True)
    trips = np.array([1000 * streets.trip(0, home, (lat[0], lon[0]))[1] for home in homes])

    def appointed(hours):
        crew = workers_at([0], end=hours * HOUR, speed_kmh=3.6, noise_m=250)
        offers = offers_for(tasks, replace(crew, lat=home_lat, lon=home_lon), streets=streets)
        assert offers.set_off[0] == pytest.approx(0, abs=0.01)
        return offers.start[0]

    assert noisy.WEIGHTS @ (trips <= appointed(6) + 1) >= noisy.ON_TIME_SHARE
    assert 0.75 < noisy.WEIGHTS @ (trips <= appointed(1.5)) < noisy.ON_TIME_SHARE
    assert (trips[noisy.RADII < 1.5] <= appointed(1.5)).all()


def test_declined_outings_spend_the_allowance_of_a_noisy_point():
    crew = workers_at([0], **TOMORROW, booked=0, noise_m=250, unaccepted=MAX_UNACCEPTED)
    assert not len(offers_for(tasks_at([1], closes=2 * DAY), crew))


def test_an_outing_is_answered_before_it_is_time_to_leave():
    assert [answer_by(0, set_off) for set_off in (0, 900, DAY)] == [300, 900, 1800]


@pytest.mark.parametrize("privacy", PRIVACY_LEVELS)
def test_booked_workers_are_out_within_their_shifts_but_for_leaving_early(privacy):
    week = a_week()
    visits, crew = simulate(week, load_policy("planner"), privacy=privacy).visits, week.workers
    assert len(set(visits.task)) == len(visits) > 20
    assert (visits.offered >= crew.booked[visits.worker]).all()
    assert (visits.started + week.tasks.duration[visits.task] <= crew.end[visits.worker] + 1).all()
    for row in np.unique(visits.worker):
        first = np.flatnonzero(visits.worker == row)[0]
        site = week.tasks.lat[visits.task[first]], week.tasks.lon[visits.task[first]]
        km, _ = week.travel.trip(0, (crew.lat[row], crew.lon[row]), site)
        early = crew.start[row] - (visits.started[first] - 3600 * km / crew.speed_kmh[row])
        assert early <= EARLY_SECONDS * (privacy != "off") + 1e-3
    assert np.mean(visits.offered < crew.start[visits.worker] - HOUR) > 0.9


def test_a_no_shows_tasks_return_in_time_for_others():
    crew = workers_at([0, 0], start=[DAY, DAY], end=[DAY + HOUR, 2 * DAY], booked=[0, np.nan])
    day = Scenario.numbered(tasks_at([0, 0], closes=2 * DAY), crew)
    behaviour = Behaviour(no_show_rate=1)
    visits = simulate(day, load_policy("planner"), privacy="off", behaviour=behaviour).visits
    assert visits.worker.tolist() == [1, 1]
    assert 0 <= visits.offered.min() - lapses_at(DAY + 1200) <= 300


def test_one_who_starts_at_a_site_is_unseen_until_then_and_never_waits():
    week = unbooked(a_week())
    simulation, policy = Simulation(week, behaviour=Behaviour(site_rate=1)), load_policy("planner")
    while simulation.next_round():
        simulation.play(policy)
        assert not simulation.pools()[0].workers.noise_m.any()
    visits = simulation.day().visits
    assert len(visits) > 2 * len(set(visits.worker)) > 10
    assert visits.started == pytest.approx(visits.planned, abs=1e-3)
    assert len(set(visits.task)) == len(visits)


def test_the_first_site_is_any_of_those_nearest_the_noisy_point_not_the_worker():
    day = Scenario.numbered(tasks_at([-0.1, *np.linspace(0.6, 0.7, 6)]), workers_at([0]))

    def first_site(seed):
        simulation = Simulation(day, behaviour=Behaviour(site_rate=1), seed=seed)
        simulation.site_starts[0].vantage = day.tasks.lat[1], day.tasks.lon[1]
        simulation.next_round()
        return simulation.site_starts[0].choose()[0]

    assert set(map(first_site, range(50))) == {1, 2, 3, 4, 5, 6}


def test_of_two_who_pick_one_slot_the_later_goes_on_to_the_next_site():
    day = Scenario.numbered(tasks_at([0, 4]), workers_at([-2, 1.9], max_tasks=1))
    behaviour = Behaviour(site_rate=1)
    visits = simulate(day, load_policy("planner"), privacy="off", behaviour=behaviour).visits
    assert visits.pairs.tolist() == [[1, 0], [0, 1]]
    assert visits.started.tolist() == pytest.approx([456, 1440], abs=1)
