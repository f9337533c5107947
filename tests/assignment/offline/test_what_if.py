from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from assignment.cities import synthetic_day
from assignment.geo import distance_km
from assignment.offline import what_if as asking
from assignment.offline.causalsim import CausalSimSettings
from assignment.offline.log import Draw, Log, LoggedReadings, UnsupportedError
from assignment.offline.question import WhatIfQuestion
from assignment.offline.recording import record_day
from assignment.offline.replay import replay, true_starts
from assignment.offline.support import evidence_in, gathered
from assignment.offline.traces import plain_replay
from assignment.offline.trials import draw_for
from assignment.policies import load_policy
from tests.assignment.offline.trial_logs import BIKE_FACTOR, favouring_log


def changed(**changes):
    """The log, with those fields of each day made by functions of the day."""
    days = favouring_log().days
    return Log([replace(day, **{k: make(day) for k, make in changes.items()}) for day in days])


def alternating_modes(day):
    return replace(day.readings, mode=np.arange(len(day.readings.task)) % 2)


def half_lost_by_walkers(day):
    kept = slice(None, None, 2 if day.draw.policy == "favour-walk" else 1)
    return LoggedReadings(*(column[kept] for column in vars(day.readings).values()))


REFUSED = {
    "too few logs: no day": lambda: Log([]),
    "too few logs: favour-.* has 2 days": lambda: Log(favouring_log().days[:4]),
    "too few logs: .* 0 timed readings": lambda: changed(
        readings=lambda day: replace(day.readings, form_seconds=day.readings.task * np.nan)
    ),
    "not randomised": lambda: changed(draw=lambda day: replace(day.draw, trial=0)),
    "one policy, ppo": lambda: changed(draw=lambda day: replace(day.draw, policy="ppo")),
    "one policy, aco": lambda: changed(draw=lambda day: replace(day.draw, policy="aco", trial=0)),
    "too much alike.*favour-bike": lambda: changed(readings=alternating_modes),
    "not timed on like tasks": lambda: changed(readings=half_lost_by_walkers),
}


@pytest.mark.parametrize("why", REFUSED)
def test_logs_that_cannot_answer_say_why_and_what_trial_would(why):
    with pytest.raises(UnsupportedError, match=why) as refusal:
        asking.what_if(REFUSED[why](), WhatIfQuestion(crew=2))
    assert "trial" in refusal.value.remedy


def test_a_new_trial_does_not_hide_an_older_one():
    days = favouring_log().days
    young = replace(days[0], date="2030-02-01", draw=replace(days[0].draw, trial=2))
    assert len(evidence_in(Log([*days, young])).days) == len(days)


@pytest.mark.slow
def test_a_smaller_crew_covers_less_and_the_classes_are_told_apart(monkeypatch):
    monkeypatch.setattr(asking, "DRAWS", 2)
    quick = CausalSimSettings(kappas=(0.3,), iterations=200, discriminator_steps=2)
    answer = asking.what_if(favouring_log(), WhatIfQuestion(crew=0.1), settings=quick)
    assert "CausalSim" in answer.estimator
    assert asking.SEVERAL_MODES in answer.modelled
    assert answer.factors["bike"] / answer.factors["walk"] == pytest.approx(BIKE_FACTOR, rel=0.2)
    coverage = answer.outcomes[0]
    assert coverage.as_logged.mean == pytest.approx(answer.real_coverage, abs=0.05)
    assert all(outcome.change.high < 0 for outcome in answer.outcomes)


def test_replays_are_paired_and_feel_form_times_and_privacy():
    day, planner = favouring_log().days[0], load_policy("planner")

    def welfare(**changes):
        return replay(day, planner, 3, crew=0.15, **changes)[-1]

    assert welfare() == welfare()
    assert welfare(form_seconds=np.full((len(day.scenario.tasks), 3), 3600.0)) < welfare() / 2
    assert welfare(privacy="strong") < welfare(privacy="off")


def test_asking_for_the_logged_privacy_level_changes_nothing():
    day, planner = synthetic_day(1, 120, 6), load_policy("planner")
    logged = record_day(day, planner, Draw("planner", 1, 0, 0), date="2030-01-01", privacy="off")
    asked = replay(logged, planner, 3, privacy="off")
    assert replay(logged, planner, 3) == pytest.approx(asked, rel=0.01)


@pytest.mark.parametrize("short", [0, 60])
def test_a_short_tasks_overrun_is_not_scaled_up_for_a_long_one(short):
    days = []
    for day in favouring_log().days:
        tasks = replace(day.scenario.tasks, duration=np.resize([short, 1800.0], 50))
        task, mode = day.readings.task[::2], day.readings.mode[::2]
        readings = LoggedReadings(task, mode, np.full(len(task), 120.0))
        days.append(replace(day, scenario=replace(day.scenario, tasks=tasks), readings=readings))
    evidence = gathered(days, ["favour-walk", "favour-bike"])
    fit = plain_replay(evidence.traces)
    assert np.allclose(asking.form_times(evidence, fit, 0, np.random.default_rng(0)), 120)


def test_true_starts_lie_as_far_off_as_the_noise_puts_them():
    seen = favouring_log().days[0].scenario.workers[np.zeros(5000, int)]
    true = true_starts(seen, np.random.default_rng(0))
    km = distance_km(seen.lat, seen.lon, true.lat, true.lon)
    assert (km.mean(), np.quantile(km, 0.95)) == pytest.approx((0.5, 1.19), rel=0.04)


def test_a_trial_draws_evenly_and_in_no_fixed_order():
    drawn = [draw_for(day, "abc", trial=1, seed=5, exploration=0).policy for day in range(90)]
    assert set(Counter(drawn).values()) == {30}
    assert len({tuple(drawn[start : start + 3]) for start in range(0, 90, 3)}) == 6


@pytest.mark.parametrize("bad", [{"crew": np.nan}, {"crew": 0}, {"policy": "x"}, {"privacy": "x"}])
def test_a_bad_question_is_refused(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        WhatIfQuestion(**bad)
