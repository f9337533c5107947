"""Tables that are too large to be dense, and tables that grow, against the dense table."""

from dataclasses import replace

import numpy as np
import pytest

from assignment.effort import Effort
from assignment.offers import decide
from assignment.planner import legs
from assignment.planner.pairs import plan_from_pairs
from assignment.planner.solve import plan
from assignment.policies import load_policy
from assignment.pools import Pools
from assignment.travel import NO_WAY_KM, on_streets, site_table
from assignment.travel.on_streets import StreetTravel
from benchmarks.checker import checked_value
from streets import network
from tests.assignment.cases import HOUR, awkward_pools, tasks_at, workers_at
from tests.assignment.on_streets import moved_to, places

WALK, BIKE, CAR = range(3)


def sites(count, seed=0):
    """Some are off the map."""
    return places(*np.random.default_rng(seed).normal(0, 0.6, (2, count)))


def as_if_large(monkeypatch):
    monkeypatch.setattr(site_table, "DENSE_PAIRS", 0)
    monkeypatch.setattr(site_table, "ZONES", 8)
    monkeypatch.setattr(site_table, "AROUND_A_ZONE", 10)
    monkeypatch.setattr(on_streets, "EXACT_FIRST_LEGS", 10)


def test_near_trips_are_exact_and_far_ones_are_never_understated(town, monkeypatch):
    dense = StreetTravel(town, *sites(120)).site_table.between
    as_if_large(monkeypatch)
    table = StreetTravel(town, *sites(120)).site_table
    rows = np.array([[table.row(layer, site) for site in range(120)] for layer in range(3)])
    near = np.array([[table.exact(0, a, b) is not None for b in range(120)] for a in range(120)])
    assert 0.2 < near.mean() < 0.4
    assert (rows[:, near] == dense[:, near]).all()
    assert (rows >= dense - 1e-4).all()
    assert ((rows == NO_WAY_KM) == (dense == NO_WAY_KM)).all()
    assert 1 < np.median(rows[:, ~near] / dense[:, ~near]) < 1.3


def test_a_row_holds_the_legs_that_the_planner_counts(town, monkeypatch):
    """The way through a hub is stated for arrays and again for kernels, which allocate nothing."""
    as_if_large(monkeypatch)
    monkeypatch.setattr(legs, "as_leg", legs.as_leg.py_func)
    pools = moved_to(town, awkward_pools(0, 80, 6), 0)
    table, every_site = pools.streets.site_table, pools.streets.every_site
    assert not table.zones.dense
    for layer, origin in np.ndindex(table.between.shape[:2]):
        row = [legs.site_to_site.py_func(pools.table, layer, origin, at)[:2] for at in every_site]
        assert (table.row(layer, origin) == np.minimum(row, NO_WAY_KM)).all()


@pytest.mark.parametrize("noise_m", [0.0, 100.0])
def test_a_first_leg_to_a_far_site_is_never_understated(town, monkeypatch, noise_m):
    start = BIKE, *np.ravel(places([0.3], [-0.2])), noise_m
    small = StreetTravel(town, *sites(120))
    exact = small.legs_from(*start)
    as_if_large(monkeypatch)
    monkeypatch.setattr(network, "SMALL_SEARCH", 0)
    monkeypatch.setattr(network, "QUICK_SEARCH", 5)
    large = StreetTravel(town, *sites(120))
    large.detour = small.detour  # It sets the margin that a row leaves out.
    bounded = large.legs_from(*start)
    assert (bounded >= exact * (1 - 1e-6) - 1e-4).all()
    assert 1 <= np.isclose(bounded, exact).all(axis=1)[exact[:, 0] < NO_WAY_KM].sum() < 60


def test_single_trips_stay_exact(town, monkeypatch):
    points = np.column_stack(sites(30))
    ends = np.full(900, CAR), *(points[rows.ravel()] for rows in np.indices((30, 30)))
    exact = StreetTravel(town, *points[:25].T, [CAR]).trips(*ends)
    as_if_large(monkeypatch)
    assert np.allclose(StreetTravel(town, *points[:25].T, [CAR]).trips(*ends), exact)


@pytest.mark.parametrize("seed", range(6))
def test_plans_on_bounds_keep_every_rule_on_the_true_streets(town, monkeypatch, seed):
    pools = awkward_pools(seed, 80, 6)
    exact = moved_to(town, pools, seed)
    as_if_large(monkeypatch)
    bounded = moved_to(town, pools, seed)
    routes = plan(bounded, Effort(steps=5000))
    assert len(bounded.table.zone)
    assert checked_value(exact, routes.pairs) >= -1e-6
    offers = decide(replace(bounded, now=HOUR), load_policy("ppo"), seed=0, lead=300).offers
    checked_value(replace(exact, now=HOUR), np.column_stack([offers.worker, offers.task]))


class Patchy(StreetTravel):
    """A third of the trips are slow, so that a stop on the way often makes a trip quicker."""

    def cells(self, mode, origins, targets, *more):
        cells = super().cells(mode, origins, targets, *more)
        slow = (origins.node[:, None] + targets.node) % 3 == 0
        cells[slow, 1] *= 5
        return np.minimum(cells, NO_WAY_KM)


@pytest.mark.parametrize("goes_home", [False, True])
def test_plans_are_on_time_where_leaving_out_a_stop_takes_longer(town, goes_home):
    rng, (lat, lon), (north, east) = np.random.default_rng(0), sites(150), sites(4, 1)
    opens = rng.uniform(0, 2 * HOUR, 150)
    tasks = tasks_at(lat, lat=lat, lon=lon, opens=opens, closes=opens + 900, duration=60)
    home = {"end_lat": north, "end_lon": east} if goes_home else {}
    crew = workers_at(north, lat=north, lon=east, end=2 * HOUR, speed_kmh=5, **home)
    pools = Pools(tasks, crew, streets=Patchy(town, lat, lon, [WALK]))
    routes = plan(pools, Effort(steps=20_000))
    assert len(routes) > 40
    assert checked_value(pools, routes.pairs) > 0
    assert goes_home or len(plan_from_pairs(pools, routes.pairs)) == len(routes)


def test_only_new_sites_are_measured(town, tmp_path):
    class Counting(StreetTravel):
        pairs = 0

        def cells(self, mode, origins, targets, *more):
            self.pairs += len(origins) * len(targets)
            return super().cells(mode, origins, targets, *more)

    lat, lon = sites(100)
    assert Counting(town, lat[:95], lon[:95], [CAR], cache=tmp_path).pairs == 95 * 95
    grown = Counting(town, lat[10:], lon[10:], [CAR], cache=tmp_path)
    assert grown.pairs == 2 * 5 * 90
    afresh = StreetTravel(town, lat[10:], lon[10:], [CAR])
    assert (grown.site_table.between == afresh.site_table.between).all()
    assert Counting(town, lat[10:], lon[10:], [CAR], cache=tmp_path).pairs == 0
    assert Counting(town, lat[10:], lon[10:], [BIKE], cache=tmp_path).pairs == 90 * 90
