"""The benchmark's operator must find a home whenever the data gives it away."""

from itertools import permutations

import numpy as np
import pytest

from assignment.geo import distance_km
from benchmarks.privacy.homes import fresh_points
from benchmarks.privacy.inference import Operator, usual_offers
from benchmarks.privacy.month import CLOCKWORK, Answer, Habits, Trace, TripModel, Way
from benchmarks.privacy.town import Town
from privacy.sampler import travel
from streets import write_city

SPEED_KMH = 4.5


@pytest.fixture(scope="module")
def operator(tmp_path_factory):
    write_city(path := tmp_path_factory.mktemp("town") / "town.osm.pbf", -16.8, 7, 2, seed=1)
    return Operator(Town.on(path, np.random.default_rng(0)), Habits(Way.NOW, CLOCKWORK), SPEED_KMH)


@pytest.fixture
def trace(operator):
    house = int(distance_km(-16.805, 7.002, *operator.town.houses.T).argmin())
    return Trace(house, SPEED_KMH, travel(*operator.town.houses[house], 500, bearing=5))


def error(operator, trace, *evidence):
    return operator.error_m(trace.house, operator.points([trace.point]) + sum(evidence))


def trips(operator, trace):
    return enumerate(operator.trips[:12, trace.house].tolist())


def test_punctual_starts_with_time_to_spare_add_nothing(operator, trace):
    answers = [Answer(0, site, 0, 9000, np.inf, 9000) for site, _ in trips(operator, trace)]
    alone = error(operator, trace)
    assert error(operator, trace, operator.arrivals(answers)) == pytest.approx(alone, abs=1)
    assert alone > 400


def test_true_arrival_times_give_the_home_away(operator, trace):
    answers = [Answer(0, site, 0, 0, np.inf, trip) for site, trip in trips(operator, trace)]
    assert error(operator, trace, operator.arrivals(answers)) < 30


def test_answers_give_the_home_away_even_if_forgotten_where_rounds_can_be_replayed(operator, trace):
    answers = []
    for site, trip in trips(operator, trace):
        answers += [Answer(0, site, 0, 0, trip - 20, replayed=[site]) for _ in range(5)]
        answers += [Answer(0, site, 0, 9000, trip + 20, 9000)]
    assert error(operator, trace, operator.answers(answers)) < 30
    assert error(operator, trace, operator.answers(answers, forgotten_before=1)) < 30


def test_sites_picked_from_home_give_it_away_and_from_a_noisy_point_do_not(operator, trace):
    def a_month_of_picks(vantage):
        rng, sites = np.random.default_rng(0), operator.town.sites
        trace.lists = [rng.permutation(len(sites))[:30] for _ in range(30)]
        nearest = [some[distance_km(*vantage, *sites[some].T).argmin()] for some in trace.lists]
        trace.answers = [Answer(day, site, 0, 0, np.inf, 0) for day, site in enumerate(nearest)]
        return trace

    home = operator.town.houses[trace.house]
    assert operator.error_m(trace.house, operator.picks_from_home(a_month_of_picks(home))) < 60
    unsent = operator.picks_from_an_unsent_point(a_month_of_picks(np.round(trace.point, 3)))
    assert operator.error_m(trace.house, unsent) == pytest.approx(error(operator, trace), abs=100)


def test_first_stops_alone_show_on_which_side_a_choosy_worker_lives(operator, trace):
    choosy = Operator(operator.town, Habits(Way.NOW, TripModel(0, 0, 400, 60)), SPEED_KMH)
    rng, count = np.random.default_rng(0), len(operator.town.sites)
    offers = rng.integers(count, size=1000)
    taken = offers[rng.random(1000) < choosy.accepts(offers)[:, trace.house]]
    assert error(choosy, trace, choosy.first_stops(taken.tolist(), np.ones(count))) < 150


def test_the_operator_learns_that_offers_are_near_the_noisy_point(operator, trace):
    km = distance_km(*trace.point, *operator.town.sites.T)
    trace.answers = [Answer(0, site, 0, 0, np.inf) for site in np.flatnonzero(km < 0.3)]
    (offered,) = usual_offers(operator.town, [trace])
    assert offered[km < 0.38].sum() > 0.99 * offered.sum()


def test_a_shuffled_lists_pick_is_weighed_over_every_order(operator):
    choosy = Operator(operator.town, Habits(Way.SITE), SPEED_KMH)
    sites, chances = [*range(6)], choosy.accepts(np.arange(6))
    orders = [list(order[: order.index(2)]) for order in permutations(range(6))]
    slow = np.mean([chances[2] * (1 - chances[before]).prod(axis=0) for before in orders], axis=0)
    assert choosy.pick_among(sites, [], 2) == pytest.approx(slow)
    outcomes = [choosy.pick_among(sites[:3], sites[3:], pick) for pick in (*sites, None)]
    assert sum(outcomes) == pytest.approx(1)


def test_fresh_noise_averages_away(operator, trace):
    points = fresh_points(operator.town.houses[trace.house], 200, np.random.default_rng(0))
    assert operator.error_m(trace.house, operator.points(points)) < 80
