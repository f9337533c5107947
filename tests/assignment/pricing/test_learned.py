import pickle
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load, save

from assignment.cities import DayShape, synthetic_day
from assignment.geo import compass, moved, to_degrees, to_space
from assignment.offers import decide
from assignment.offline.arms import Exploring
from assignment.offline.log import Draw
from assignment.policies import load_policy
from assignment.policies.priced import PricingPolicy
from assignment.pricing.market import Market
from assignment.pricing.spaces import ACTIONS, OBSERVATIONS, pricing_share
from assignment.pricing.weights import check_weights, shipped_weights
from assignment.score import score
from assignment.simulator import Simulation, simulate
from assignment.training.days import EFFORT
from benchmarks.checker import checked_value

ANY_ACTION = np.linspace(-1, 1, len(ACTIONS))


@pytest.fixture(scope="module")
def pools():
    """A round at the busiest time of a day."""
    day = synthetic_day(7, 900, 40)
    simulation = Simulation(day)
    while simulation.next_round() and simulation.now < np.median(day.tasks.opens):
        simulation.play(load_policy("matching"))
    return simulation.pools()[0]


def with_tasks(pools, change):
    return replace(pools, tasks=change(pools.tasks), recent=change(pools.recent))


def test_the_order_of_the_pools_does_not_change_the_prices(pools):
    rng, policy = np.random.default_rng(0), load_policy("ppo")
    tasks, workers, recent = (
        rng.permutation(len(p)) for p in (pools.tasks, pools.workers, pools.recent)
    )
    shuffled = replace(
        pools, tasks=pools.tasks[tasks], workers=pools.workers[workers], recent=pools.recent[recent]
    )
    one, other = (m.prices(policy.act(m.observation)) for m in (Market(pools), Market(shuffled)))
    assert min(np.ptp(one.bonus), np.ptp(one.time)) > 0
    assert other.bonus == pytest.approx(one.bonus[tasks], rel=1e-4, abs=1e-5)
    assert other.urgency == pytest.approx(one.urgency[tasks], rel=1e-4, abs=1e-5)
    assert other.time == pytest.approx(one.time[workers], rel=1e-4, abs=1e-8)


def test_another_currency_only_scales_the_prices(pools):
    in_yen = with_tasks(pools, lambda t: replace(t, reward=150 * t.reward, value=150 * t.value))
    workers = replace(pools.workers, cost_per_km=150 * pools.workers.cost_per_km)
    one, other = Market(pools), Market(replace(in_yen, workers=workers))
    assert len(one.observation) == len(OBSERVATIONS)
    assert other.observation == pytest.approx(one.observation)
    assert other.prices(ANY_ACTION).time == pytest.approx(150 * one.prices(ANY_ACTION).time)


def test_the_same_city_elsewhere_looks_the_same(pools):
    north, east = compass(*to_degrees(to_space(pools.tasks.lat, pools.tasks.lon).sum(axis=0)))

    def in_fiji(pool):
        points = to_space(pool.lat, pool.lon)
        lat, lon = moved(-17, 180, points @ north, points @ east)
        return replace(pool, lat=lat, lon=lon)

    far = replace(with_tasks(pools, in_fiji), workers=in_fiji(pools.workers))
    assert Market(far).observation == pytest.approx(Market(pools).observation, abs=0.15)


def test_twice_the_pools_look_the_same_but_for_the_size_of_the_crew(pools):
    def twice(pool):
        return pool[np.arange(len(pool)).repeat(2)]

    double = replace(with_tasks(pools, twice), workers=twice(pools.workers))
    same = np.array(OBSERVATIONS) != "small_crew"
    assert Market(double).observation[same] == pytest.approx(
        Market(pools).observation[same], abs=0.15
    )


def test_with_every_task_known_days_ahead_ppo_plans_as_the_planner_does():
    day = synthetic_day(8, 60, 4, DayShape(notice_min=(3000, 4000)))
    ours, plain = (simulate(day, load_policy(name)).visits for name in ("ppo", "planner"))
    assert len(ours) > 10
    assert np.array_equal(ours.pairs, plain.pairs)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("output", [np.nan, np.inf, -np.inf, 1e300, -1e300])
def test_no_output_of_a_network_makes_an_infeasible_offer(pools, output):
    class Broken(PricingPolicy):
        def act(self, observation):
            return np.full(len(ACTIONS), output)

    offers = decide(pools, Broken(), seed=0, lead=3600).offers
    assert np.isfinite(checked_value(pools, np.column_stack([offers.worker, offers.task])))


def test_exploration_is_recorded_with_its_probability(pools):
    policies = load_policy(), Exploring(load_policy(), Draw("ppo", exploration=0.3, seed=1))
    usual, noisy = (decide(pools, policy, seed=1, lead=300) for policy in policies)
    density = np.exp(-(((noisy.action - usual.action) / 0.3) ** 2) / 2) / (0.3 * np.sqrt(2 * np.pi))
    assert noisy.log_prob == pytest.approx(np.log(density).sum())
    assert not np.allclose(noisy.action, usual.action)


def welfare(days, name):
    plays = (simulate(day, load_policy(name), privacy="off", effort=EFFORT) for day in days)
    return sum(score(day, play.visits).welfare for day, play in zip(days, plays, strict=True))


@pytest.mark.slow
def test_the_shipped_network_beats_the_planner_on_days_it_has_not_seen():
    days = [synthetic_day(seed, 400, 20) for seed in range(900, 912)]
    ours = welfare(days, "ppo")
    assert ours > 1.005 * welfare(days, "planner")
    assert ours > 0.995 * welfare(days, "rule")


def altered(**changes):
    tensors = load(shipped_weights("ppo")) | changes
    return save({name: tensor for name, tensor in tensors.items() if tensor is not None})


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (lambda: b"", "not a safetensors file"),
        (lambda: pickle.dumps({"0.weight": 1}), "not a safetensors file"),
        (lambda: shipped_weights("ppo")[:-8], "not a safetensors file"),
        (lambda: shipped_weights("ddqn"), r"4.weight is \(13, 64\), not \(16, 64\)"),
        (lambda: altered(**{"0.bias": None}), "lack tensor '0.bias'"),
        (lambda: altered(extra=np.zeros(1, np.float32)), "unknown tensor 'extra'"),
        (lambda: altered(**{"0.bias": np.full(64, np.nan, np.float32)}), "not all finite"),
        (lambda: bytes(2_000_000), "at most 1,000,000 bytes"),
    ],
)
def test_weights_that_do_not_fit_are_refused_with_the_cause(data, cause):
    for read in (check_weights, load_policy):
        with pytest.raises(ValueError, match=cause):
            read("ppo", data())


def test_a_version_names_the_weights():
    other = altered(**{"4.bias": np.zeros(len(ACTIONS), np.float32)})
    assert load_policy("ppo", other).version == check_weights("ppo", other) != load_policy().version


def test_an_unknown_policy_is_refused_with_the_choices():
    with pytest.raises(ValueError, match="no policy named 'magic'; choose from ppo, rule, planner"):
        load_policy("magic")


def test_an_import_just_now_is_not_taken_for_a_stream_of_work(pools):
    assert Market(pools).load > 1
    imported = replace(pools.recent, published=pools.now - 900 * (np.arange(len(pools.recent)) % 2))
    prices = Market(replace(pools, recent=imported)).prices(ANY_ACTION)
    assert prices.time == pytest.approx(0, abs=1e-12)
    assert prices.bonus == pytest.approx(0, abs=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize("workers", [150, 200, 300])
def test_prices_cost_little_where_the_crew_can_keep_up(workers):
    days = [synthetic_day(seed, 600, workers) for seed in (910, 911)]
    assert welfare(days, "ppo") > 0.995 * max(welfare(days, "planner"), welfare(days, "rule"))


def test_prices_fade_when_the_campaign_is_short_of_something_other_than_time(pools):
    def share(**changes):
        return pricing_share(Market(replace(pools, **changes)).observation)

    crew = pools.workers
    busy = replace(crew, held=np.full(len(crew), 600.0))
    assert share(workers=busy) > 0.9
    free = replace(crew, held=0 * crew.held, start=0 * crew.start + pools.now)
    assert share(workers=free) < 0.05
    assert share(workers=replace(free, start=free.start + 1800)) > 0.9  # checked in early
    assert share(workers=replace(busy, max_tasks=0 * crew.max_tasks + 1)) < 0.2
    assert share(workers=busy, rules=replace(pools.rules, budget=100)) < 0.05


@pytest.mark.slow
def test_prices_do_not_idle_walkers_whose_readings_are_quicker_than_their_legs():
    shape = DayShape(duration_min=(2, 6), speeds_kmh=(5,))
    days = [synthetic_day(seed, 300, 15, shape) for seed in range(920, 926)]
    ours = welfare(days, "ppo")
    assert ours > 0.99 * welfare(days, "planner")
    assert ours > welfare(days, "rule")
