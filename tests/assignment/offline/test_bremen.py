from dataclasses import replace

import numpy as np
import pytest
import torch

from assignment.intervals import Interval
from assignment.offline import improve as improving
from assignment.offline.bremen import clone
from assignment.offline.log import Log, UnsupportedError, period_of
from assignment.offline.transitions import behaviour_in
from assignment.offline.trpo import trust_region_step
from assignment.pricing.spaces import OBSERVATIONS, action_of, squashed
from assignment.pricing.weights import check_weights
from benchmarks.harness import Bench
from benchmarks.logs import backlog, pricing, safety
from benchmarks.logs.dispatch import fixed_prices
from learning.networks import mlp
from tests.assignment.offline.trial_logs import explored_log, favouring_log

BAD_PRICES = action_of(quick_stops=-3)  # which favour the slowest stops


@pytest.fixture(scope="module")
def bad_log():
    return explored_log("ppo bad", fixed_prices(BAD_PRICES), days=8)


def test_the_pricing_problem_has_its_known_values():
    assert backlog.expected_return(np.linspace(0, 1, 101)) == pytest.approx(89.38, abs=0.01)
    assert backlog.expected_return(np.array([0.52])) == pytest.approx(80.83, abs=0.01)


@pytest.mark.slow
def test_bremen_beats_the_best_fixed_price():
    curve = pricing.learning_curve(replace(pricing.FULL, model_steps=200), seed=77)
    assert curve[0] == pytest.approx(37.58, abs=0.01)
    assert curve[-1] > 80.83


def test_a_step_goes_towards_better_actions_and_keeps_to_its_limit():
    torch.manual_seed(0)
    network, states = mlp([2, 8, 1], output_gain=0.0), torch.randn(500, 2)
    actions = 0.1 * torch.randn(500, 1)
    trust_region_step(network, states, actions, 10 * actions[:, 0], std=0.1, kl=0.05)
    means = network(states).detach()
    assert means.mean() > 0.02
    assert means.square().mean() / (2 * 0.1**2) <= 0.05


@pytest.mark.slow
def test_cloning_finds_the_behaviour_under_its_noise():
    torch.manual_seed(0)
    rng, network = np.random.default_rng(0), mlp([1, 16, 1])
    states = rng.uniform(-1, 1, (2000, 1))
    clone(network, states, 0.5 * states + rng.normal(0, 0.1, states.shape), steps=400)
    assert network(torch.tensor([0.6])).item() == pytest.approx(0.3, abs=0.05)


def test_exploration_holds_for_an_hour_and_can_be_taken_out_again(bad_log):
    rounds = bad_log.days[0].rounds
    assert len(np.unique(rounds.action, axis=0)) == len(np.unique(period_of(rounds.at))) > 3
    _, meant = behaviour_in(bad_log.days)
    assert np.allclose(meant, BAD_PRICES)


@pytest.mark.slow
def test_bad_prices_get_a_recommended_candidate(bad_log, monkeypatch):
    monkeypatch.setattr(improving, "REPLAYS", 8)
    weights, verdict = improving.improve(bad_log)
    check_weights("ppo", weights)
    assert verdict.recommended
    assert verdict.rule_gain.mean > verdict.gain.mean > 3
    assert "The policy 'rule' does better than both" in str(verdict)


@pytest.mark.slow
def test_a_candidate_that_loses_to_the_policy_in_use_is_not_recommended(bad_log, monkeypatch):
    monkeypatch.setattr(improving, "REPLAYS", 5)
    _, verdict = improving.improve(replace(bad_log, policy="rule"))
    assert np.mean(verdict.model_gains) > 0  # better than what was logged, which is not enough
    assert verdict.gain.mean < 0
    assert not verdict.recommended
    assert (verdict.rule_gain.mean, verdict.rule_is_best) == (0, False)


@pytest.mark.parametrize(
    ("advice", "missed"),
    [((False, True), 0), ((False, False), 1), ((True, True), 1), ((False,), 2)],
)
def test_the_safety_benchmark_needs_both_a_no_and_a_yes(tmp_path, advice, missed):
    none, bench = Interval(0, 0, 0), Bench(0, tmp_path, tmp_path)
    verdicts = [improving.Verdict(yes, none, [], "ppo", 0, 0, none, False) for yes in advice]
    cases = zip(verdicts, (-9, 9), strict=False)
    safety.judge(bench, [safety.Case(verdict, gain, rule_gain=0) for verdict, gain in cases])
    assert len(bench.missed) == missed


def test_improving_needs_enough_exploration(bad_log):
    with pytest.raises(UnsupportedError, match=r"No finished day has exploration.*Run a trial"):
        improving.improve(favouring_log())
    with pytest.raises(UnsupportedError, match="too few logs: exploration covers 2 of 5 days"):
        improving.improve(Log(bad_log.days[:2]))


def test_improving_is_refused_where_prices_were_never_in_force(bad_log):
    def with_no_arrivals(day):
        observation = day.rounds.observation.copy()
        observation[:, OBSERVATIONS.index("load")] = squashed(0)
        return replace(day, rounds=replace(day.rounds, observation=observation))

    with pytest.raises(UnsupportedError, match="Prices were in force in only 0 of"):
        improving.improve(replace(bad_log, days=list(map(with_no_arrivals, bad_log.days))))
