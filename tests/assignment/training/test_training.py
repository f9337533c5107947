from dataclasses import dataclass, replace

import numpy as np
import pytest

from assignment.cities import synthetic_day
from assignment.effort import Effort
from assignment.policies import load_policy
from assignment.pools import DAY
from assignment.pricing.spaces import action_of
from assignment.scenario import Scenario
from assignment.simulator import Simulation
from assignment.training.days import DaySampler, check_worth_tuning, resampled
from assignment.training.ddqn import train_ddqn
from assignment.training.episodes import play_episode
from assignment.training.ppo import train_ppo
from assignment.training.run import TrainingSettings
from tests.assignment.cases import HOUR, tasks_at, workers_at

TINY = TrainingSettings(iterations=3, pairs=2, processes=1, days=DaySampler(size=(30, 3)))


@dataclass(frozen=True)
class WorthTheWait(DaySampler):
    """A poor task takes the whole shift, and a rich one appears just after it would be begun.

    The most that can be earned is the rich task's 30, by a price that makes the worker wait.
    """

    def start(self, seed):
        tasks = tasks_at(
            [0] * 5,
            published=[-3000, -2000, -1000, 0, 300],
            opens=[-3000, -2000, -1000, 0, 300],
            closes=[-900, -900, -900, 200, 500],
            duration=2.5 * HOUR,
            value=[30, 30, 30, 2, 30],
            reward=1,
        )
        day = Scenario.numbered(tasks, workers_at([0], end=3 * HOUR))
        return Simulation(day, privacy="off", seed=seed, effort=Effort(steps=5))


def earned(policy):
    return play_episode(WorthTheWait().start(0), lambda _, seen: policy.act(seen)).objective


@pytest.mark.slow
def test_ppo_learns_to_make_a_worker_wait_for_the_known_optimum(tmp_path):
    assert play_episode(WorthTheWait().start(0), lambda *_: action_of()).objective == 2
    settings = TrainingSettings(
        iterations=60, pairs=6, processes=1, days=WorthTheWait(), start=action_of()
    )
    list(train_ppo(settings, tmp_path))
    assert earned(load_policy("ppo", (tmp_path / "ppo.safetensors").read_bytes())) == 30


@pytest.mark.slow
def test_ddqn_learns_the_same(tmp_path):
    settings = TrainingSettings(iterations=8, pairs=30, processes=1, days=WorthTheWait())
    list(train_ddqn(settings, tmp_path))
    assert earned(load_policy("ddqn", (tmp_path / "ddqn.safetensors").read_bytes())) == 30


@pytest.mark.slow
def test_a_run_that_is_stopped_and_resumed_on_two_cores_ends_with_the_same_weights(tmp_path):
    whole, parts = tmp_path / "whole", tmp_path / "parts"
    whole.mkdir(), parts.mkdir()
    list(train_ppo(TINY, whole))
    next(train_ppo(TINY, parts))
    stopped = (parts / "ppo.safetensors").read_bytes()
    *_, curves = train_ppo(replace(TINY, processes=2), parts, resume=True)
    assert len(curves) == 3
    assert (
        stopped
        != (parts / "ppo.safetensors").read_bytes()
        == (whole / "ppo.safetensors").read_bytes()
    )


def test_a_publishers_weeks_are_trained_on_a_day_at_a_time():
    opens = np.arange(500) * HOUR
    own = Scenario.numbered(
        tasks_at(np.zeros(500), opens=opens, closes=opens + HOUR),
        workers_at([0] * 5, end=500 * HOUR),
    )
    day = resampled(own, np.random.default_rng(0))
    assert 15 <= len(day.tasks) <= 25
    assert day.workers.end - day.workers.start == pytest.approx(24 * HOUR)


@pytest.mark.parametrize("change", [{"seed": 1}, {"days": DaySampler(own=synthetic_day(1, 30, 3))}])
def test_resuming_with_other_days_is_refused(tmp_path, change):
    next(train_ppo(TINY, tmp_path))
    with pytest.raises(ValueError, match="made with another seed or other files"):
        next(train_ppo(replace(TINY, **change), tmp_path, resume=True))


@pytest.mark.parametrize("kept", [0, 40, 5000])
def test_a_damaged_checkpoint_is_refused(tmp_path, kept):
    next(train_ppo(TINY, tmp_path))
    checkpoint = tmp_path / "checkpoint.pt"
    checkpoint.write_bytes(checkpoint.read_bytes()[:kept])
    with pytest.raises(ValueError, match="not a checkpoint that this version can resume"):
        next(train_ppo(TINY, tmp_path, resume=True))


def test_files_whose_tasks_are_known_ahead_and_soon_close_are_not_worth_tuning_on():
    day = synthetic_day(1, 100, 5)
    check_worth_tuning(day)
    known = replace(day, tasks=replace(day.tasks, published=0 * day.tasks.published))
    with pytest.raises(ValueError, match="nothing to fine-tune"):
        check_worth_tuning(known)
    check_worth_tuning(replace(known, tasks=replace(known.tasks, closes=day.tasks.closes + DAY)))
