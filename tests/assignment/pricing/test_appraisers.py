from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load, save

from assignment.cities import synthetic_city
from assignment.geo import to_space
from assignment.history import Forecast, by_hour
from assignment.planner.prices import Prices
from assignment.policies import load_policy
from assignment.policies.priced import RulePolicy
from assignment.pools import DAY, HOUR
from assignment.pricing.features import features_of, situation_of
from assignment.pricing.market import Market
from assignment.pricing.surroundings import Grid
from assignment.pricing.weights import PREFIX, shipped_weights
from assignment.score import score
from assignment.simulator import Simulation, simulate
from assignment.training.days import EFFORT
from assignment.training.fieldwork import gathered
from assignment.weeks import unbooked, week_in
from tests.assignment.cases import awkward_pools


def week(seed, tasks=200, workers=20):
    rng = np.random.default_rng(seed)
    city = synthetic_city(rng)
    lat, lon, _ = city(rng, 15)
    return week_in(gathered(city, (np.median(lat), np.median(lon)), 1), rng, tasks, workers)


@pytest.fixture(scope="module")
def pools():
    """A round in the middle of a week."""
    simulation = Simulation(day := unbooked(week(1)), effort=EFFORT)
    while simulation.next_round() and simulation.now < np.median(day.workers.start):
        simulation.play(load_policy("matching"))
    return simulation.pools()[0]


def appraised(pools):
    return load_policy("ppo").appraise(Market(pools), Prices())


def test_sums_on_the_grid_are_close_to_those_over_every_pair():
    rng = np.random.default_rng(0)
    places = to_space(rng.uniform(64, 64.04, 400), rng.uniform(179.95, 180.05, 400))
    grid, amounts = Grid(places), rng.random(400)
    cells = grid.cells(places)
    [around] = grid.within(0.6, grid.sums(cells, amounts)[None])
    km = np.linalg.norm(places[:, None] - places, axis=-1)
    assert around[cells] == pytest.approx(np.exp(-((km / 0.6) ** 2) / 2) @ amounts, rel=0.15)
    assert around[grid.cells(to_space([0], [0]))] == 0


def test_a_forecast_follows_the_hours_of_the_day():
    mornings = (DAY * np.arange(13) + 9.5 * HOUR).repeat(10)
    forecast = Forecast(by_hour(mornings, None, now=13 * DAY + 6 * HOUR))
    soon, by_noon, in_two_days = forecast.within(np.array([2 * HOUR, 6 * HOUR, 2 * DAY]))
    assert soon < 0.1
    assert by_noon == pytest.approx(10, rel=0.1)
    assert in_two_days == pytest.approx(20, rel=0.1)


def test_the_simulator_shows_only_the_past(pools):
    history, whole = pools.history, week(1)
    assert 0 < history.taken_by_hour.sum() <= history.taken.sum() < history.wanted.sum()
    assert history.wanted.sum() <= (whole.tasks.opens <= pools.now).sum() < len(whole.tasks)


def test_the_order_of_the_pools_and_the_currency_change_no_appraisal(pools):
    rng = np.random.default_rng(0)
    order = rng.permutation(len(pools.tasks))
    tasks, crew = pools.tasks[order], pools.workers
    in_yen = replace(
        pools,
        tasks=replace(tasks, reward=150 * tasks.reward, value=150 * tasks.value),
        recent=replace(pools.recent, reward=150 * pools.recent.reward),
        workers=replace(crew, cost_per_km=150 * crew.cost_per_km),
    )
    one, other = appraised(pools), appraised(in_yen)
    assert np.ptp(one.bonus) > 0.1
    assert other.bonus / 150 == pytest.approx(one.bonus[order], abs=1e-3)
    assert other.time / 150 == pytest.approx(one.time, abs=1e-6)


def test_a_task_that_will_not_wait_is_prized_above_the_same_that_will(pools):
    def bonus(closes):
        every_other = np.where(np.arange(len(pools.tasks)) % 2, closes, pools.now + 3 * DAY)
        tasks = replace(pools.tasks, opens=0 * every_other + pools.now, closes=every_other)
        return appraised(replace(pools, tasks=tasks)).bonus[1::2]

    assert (bonus(pools.now + 2 * HOUR) > bonus(pools.now + 3 * DAY)).mean() > 0.9


@pytest.mark.parametrize("seed", range(12))
def test_features_are_bounded_whatever_the_pools(seed):
    pools = replace(awkward_pools(seed, 1 + seed % 5 * 7, 1 + seed % 3), now=0)
    market = Market(pools)
    for table in (*features_of(market), situation_of(market)):
        assert (np.abs(table) <= 2.001).all()


def test_weights_without_appraisers_plan_a_week_as_the_planner_does():
    tensors = load(shipped_weights("ppo"))
    plain = save({name: part for name, part in tensors.items() if not name.startswith(PREFIX)})
    day, policies = week(2, 60, 5), (load_policy("planner"), load_policy("ppo", plain))
    for scenario in (day, unbooked(day)):
        ours, theirs = (simulate(scenario, p, effort=EFFORT).visits for p in policies)
        assert len(ours) > 10
        assert np.array_equal(ours.pairs, theirs.pairs)


@pytest.mark.slow
def test_ppo_beats_the_rule_on_weeks_that_it_has_not_seen():
    weeks = [unbooked(week(seed)) for seed in range(930, 938)]
    ours, theirs = (
        sum(score(w, simulate(w, load_policy(name), effort=EFFORT).visits).welfare for w in weeks)
        for name in ("ppo", "rule")
    )
    assert ours > 1.005 * theirs


def test_a_lone_volunteer_is_kept_as_busy_as_by_the_planner():
    alone = [week(seed, 150, 1) for seed in range(940, 946)]
    for weeks in (alone, list(map(unbooked, alone))):
        ours, theirs = (
            sum(len(simulate(w, load_policy(name), effort=EFFORT).visits) for w in weeks)
            for name in ("ppo", "planner")
        )
        assert ours >= 0.9 * theirs > 0


def test_no_appraisal_leaves_a_booked_worker_without_an_outing():
    class Hoarding(RulePolicy):
        def appraise(self, market, prices):
            return replace(prices, bonus=-1e6)

    day = week(3, 60, 4)
    ours, theirs = (simulate(day, p, effort=EFFORT).visits for p in (Hoarding(), RulePolicy()))
    assert set(ours.worker) == set(theirs.worker) != set()
