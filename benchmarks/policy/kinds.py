"""What prices add to the planner in other kinds of campaign, on synthetic days."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from assignment.cities import DayShape, synthetic_day
from assignment.intervals import Interval
from assignment.policies import load_policy
from assignment.pools import Rules
from assignment.scenario import Scenario
from benchmarks.days import FIRST_SEED
from benchmarks.harness import Bench
from benchmarks.policy.baselines import play

DAYS, TASKS = 16, 400
QUICK = (2, 6)


def with_three_readings(day: Scenario) -> Scenario:
    return replace(day, tasks=replace(day.tasks, slots=3 * day.tasks.slots))


def with_three_tasks_each(day: Scenario) -> Scenario:
    return replace(day, workers=replace(day.workers, max_tasks=np.full(len(day.workers), 3)))


def with_a_short_budget(day: Scenario) -> Scenario:
    return replace(day, rules=Rules(budget=0.2 * day.tasks.reward.sum()))


class CampaignType(NamedTuple):
    workers: int
    shape: DayShape = DayShape()
    change: Callable[[Scenario], Scenario] = replace


KINDS = {
    "The usual, with 20 workers": CampaignType(20),
    "60 walkers": CampaignType(60, DayShape(speeds_kmh=(5,))),
    "Three readings a task, 60 workers": CampaignType(60, change=with_three_readings),
    "100 workers: about enough": CampaignType(100),
    "Readings of 2 to 6 minutes, 7 cyclists": CampaignType(7, DayShape(duration_min=QUICK)),
    "The same, 20 walkers": CampaignType(20, DayShape(duration_min=QUICK, speeds_kmh=(5,))),
    "One to two hours' notice": CampaignType(20, DayShape(notice_min=(60, 120))),
    "At most three tasks each": CampaignType(20, change=with_three_tasks_each),
    "A budget for a fifth of the tasks": CampaignType(20, change=with_a_short_budget),
    "Known a day ahead, 20 workers": CampaignType(20, DayShape(notice_min=(1400, 1500))),
    "Open for three days, and all 20 workers come on the first": CampaignType(
        20, DayShape(notice_min=(1400, 1500), window_min=(4000, 4600))
    ),
}


def kinds(bench: Bench) -> None:
    policies, rows = (load_policy("planner"), load_policy("ppo"), load_policy("rule")), []
    for name, (workers, shape, change) in bench.progress(list(KINDS.items()), "Kinds of campaign"):
        first = FIRST_SEED + 1000 * bench.seed
        days = [change(synthetic_day(first + day, TASKS, workers, shape)) for day in range(DAYS)]
        plain, ours, rule = (
            np.array([play(day, policy, bench.seed, "standard").score.welfare for day in days])
            for policy in policies
        )
        rows.append((name, Interval.of_ratios(ours, plain), Interval.of_ratios(ours, rule)))
    header = ["Campaign", "ppo ÷ planner", "ppo ÷ rule"]
    bench.table(f"Welfare over {DAYS} days of {TASKS} tasks, with 95% intervals", header, rows)
    name, worst, _ = min(rows, key=lambda row: row[1])
    bench.target("0.998× planner in the worst kind", f"{worst} ({name})", worst.mean >= 0.998)
