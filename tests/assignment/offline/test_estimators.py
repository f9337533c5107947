from dataclasses import replace

import numpy as np
import pytest

from assignment.offline import what_if
from assignment.offline.causalsim import CausalSimSettings
from assignment.offline.traces import Factored, linear_invariance, plain_replay, supervised
from assignment.offline.validation import Fit, left_out, left_out_distance, rival_fits
from benchmarks.logs.classes import FACTORS, experiment
from benchmarks.logs.estimators import percent_error
from benchmarks.logs.truths import TRUTHS, one_factor


@pytest.fixture(scope="module")
def known():
    return experiment(seed=77)


@pytest.mark.parametrize(
    ("estimator", "low", "high"),
    [(plain_replay, 105, 117), (supervised, 42, 52), (linear_invariance, 3, 7)],
)
def test_the_baselines_err_as_theory_says(known, estimator, low, high):
    traces, target, truth = known
    assert low < percent_error(estimator(traces).under(target), truth) < high


@pytest.mark.slow
def test_causalsim_removes_the_bias_of_a_hidden_hint(known):
    traces, target, truth = known
    _, fit = rival_fits(traces, 0, CausalSimSettings(kappas=(1e-5, 0.3), discriminator_steps=3))
    assert fit.name.endswith("0.3")  # with next to no adversary, left-out policies come out worse
    assert percent_error(fit.estimate.under(target), truth) < 12


def test_a_policy_is_left_out_whole_only_if_the_rest_tell_the_classes_apart(known):
    traces, rng = known[0], np.random.default_rng(0)
    assert left_out(traces, 1, rng).sum() == pytest.approx(2500, rel=0.1)
    two_classes = replace(traces, action=traces.action // 2)
    assert left_out(two_classes, 1, rng).sum() == 5000


def test_the_true_factors_simulate_a_left_out_policy_best(known):
    traces, *_ = known
    true, wrong = (
        np.mean(
            [left_out_distance(traces, estimate, traces.policy == policy) for policy in range(4)]
        )
        for estimate in (Factored.by(traces, FACTORS), supervised(traces))
    )
    assert true < 0.05 < wrong


def test_a_what_if_takes_the_linear_solution_where_causalsim_has_not_learned(known):
    traces, target, truth = known
    estimate, why = what_if.best_estimate(traces, 0, CausalSimSettings((0.3,), iterations=1))
    assert why.startswith("the linear solution")
    assert percent_error(estimate.under(target), truth) < 7


def test_a_what_if_takes_causalsim_where_that_is_closer(known, monkeypatch):
    traces, *_ = known
    fits = Fit("linear", supervised(traces), 0.2), Fit("CausalSim", plain_replay(traces), 0.1)
    monkeypatch.setattr(what_if, "rival_fits", lambda *_: fits)
    estimate, why = what_if.best_estimate(traces, 0, CausalSimSettings())
    assert estimate is fits[1].estimate
    assert why.startswith("CausalSim, which was 10.0% off")


def test_the_linear_solution_learns_only_from_its_subset(known):
    two_classes = replace(known[0], action=known[0].action // 2)
    others = two_classes.policy != 1
    spoiled = replace(two_classes, outcome=np.where(others, two_classes.outcome, 99))
    factors = (linear_invariance(traces, others).factor for traces in (two_classes, spoiled))
    np.testing.assert_array_equal(*factors)


@pytest.mark.parametrize("name", TRUTHS)
def test_left_out_policies_show_when_one_factor_is_not_the_truth(name):
    traces, *_ = experiment(77, truth=TRUTHS[name])
    linear, _ = rival_fits(traces, 0, CausalSimSettings((0.3,), iterations=0))
    assert (linear.distance < 0.05) == (TRUTHS[name] is one_factor)
