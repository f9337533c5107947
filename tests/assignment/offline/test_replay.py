import numpy as np

from assignment.offline.log import Draw
from assignment.offline.recording import record_day
from assignment.offline.replay import MEASURES, replay
from assignment.policies import load_policy
from assignment.pools import DAY, HOUR
from assignment.scenario import Scenario
from tests.assignment.cases import tasks_at, workers_at


def test_a_policy_is_not_marked_down_for_saving_work_for_a_day_that_is_not_replayed():
    closes = np.resize([2 * HOUR, 5 * DAY], 20)
    tasks = tasks_at([0] * 20, closes=closes, duration=HOUR, value=10 + (closes > DAY), reward=1)
    scenario = Scenario.numbered(tasks, workers_at([0], end=1.5 * HOUR))
    ppo, planner = load_policy("ppo"), load_policy("planner")
    day = record_day(scenario, ppo, Draw("ppo"), date="1", privacy="off")
    assert tasks.value[day.readings.task].tolist() == [10]  # it took one that would not wait
    ours, theirs = (replay(day, p, 0)[MEASURES.index("welfare")] for p in (ppo, planner))
    assert ours == theirs == 11
