import json
from dataclasses import dataclass

import numpy as np
import pytest

from assignment.effort import Effort
from assignment.policies import load_policy
from assignment.policies.priced import RulePolicy
from assignment.pools import DAY, HOUR
from assignment.pricing.spaces import action_of
from assignment.scenario import Scenario
from assignment.simulator import Simulation
from assignment.training.days import KINDS, DaySampler
from assignment.training.hindsight import hindsight_plan, lessons_from
from assignment.training.imitation import imitate
from assignment.training.rule import search_rule
from assignment.training.run import TrainingSettings
from tests.assignment.cases import tasks_at, workers_at
from tests.assignment.training.test_training import WorthTheWait


@dataclass(frozen=True)
class WorthLeaving(DaySampler):
    """Each of two workers has time for one task. The richer can wait for the second of them."""

    def start(self, seed):
        closes, value = [2 * HOUR, 2 * DAY], [10, 11]
        tasks = tasks_at([0, 0], closes=closes, duration=HOUR, value=value, reward=1)
        crew = workers_at([0, 0], start=[0, DAY], end=[1.5 * HOUR, DAY + 1.5 * HOUR])
        return Simulation(Scenario.numbered(tasks, crew), privacy="off", effort=Effort(steps=20))


def earned(days, policy):
    simulation = days.start(0)
    while simulation.next_round():
        simulation.play(policy)
    return simulation.objective


def test_imitation_learns_to_leave_what_a_later_worker_can_do():
    *_, (weights, agreement) = imitate(WorthLeaving(), iterations=3, seed=0)
    assert earned(WorthLeaving(), load_policy("rule")) == 11
    assert earned(WorthLeaving(), load_policy("ppo", weights)) == 21
    assert agreement > 0.9


@pytest.mark.parametrize("kind", KINDS)
def test_a_lesson_shows_only_what_was_known_and_its_target_is_from_hindsight(kind, monkeypatch):
    monkeypatch.setattr("assignment.training.hindsight.STEPS_PER_TASK", 20)
    monkeypatch.setattr("assignment.training.fieldwork.MAP_WIDTHS_KM", (3.5,))
    days = DaySampler(kinds=(kind,))
    whole = days.start(3)
    planned = set(whole.tasks.reward[hindsight_plan(whole, 3).task])
    lessons = lessons_from(days.start(3), 3)
    assert sum(len(lesson.target) for lesson in lessons) > 20
    for market, _, target in lessons:
        tasks, crew, now = market.pools.tasks, market.pools.workers, market.pools.now
        assert (tasks.published <= now).all()
        assert set(tasks.reward[target.task]) <= planned
        assert (target.start >= np.maximum(now, crew.start[target.worker])).all()


@pytest.mark.slow
def test_the_search_for_a_rule_finds_prices_that_make_a_worker_wait(tmp_path):
    settings = TrainingSettings(iterations=25, pairs=6, processes=1, days=WorthTheWait())
    list(search_rule(settings, tmp_path))
    found = action_of(**json.loads((tmp_path / "rule.json").read_text()))
    assert earned(WorthTheWait(), RulePolicy(action_of())) == 2
    assert earned(WorthTheWait(), RulePolicy(found)) == 30
