"""What it costs that nobody is left idle, and what it gains when workers drop out."""

import numpy as np

from assignment.cities import DayShape, synthetic_day
from assignment.intervals import Interval
from assignment.policies import Policy, load_policy
from assignment.pools import Floats, Pools
from assignment.scenario import Scenario
from assignment.score import score
from benchmarks.checker import checked_value
from benchmarks.days import FIRST_SEED
from benchmarks.harness import Bench
from benchmarks.policy.dropouts import DropoutMode, DropoutSimulation
from benchmarks.policy.kinds import CampaignType, with_a_short_budget

DAYS, TASKS = 12, 200
KINDS = {
    "10 workers: scarce": CampaignType(10),
    "25 workers": CampaignType(25),
    "50 workers: about enough": CampaignType(50),
    "100 workers: plentiful": CampaignType(100),
    "One to two hours' notice, 10 workers": CampaignType(10, DayShape(notice_min=(60, 120))),
    "A budget for a fifth of the tasks, 10 workers": CampaignType(10, change=with_a_short_budget),
}


def outcome(
    day: Scenario, policy: Policy, mode: DropoutMode, seed: int, work_conserving: bool
) -> tuple[float, float]:
    """Returns the day's welfare, and the share of workers who did no task."""
    simulation = DropoutSimulation(day, mode, seed)
    simulation.work_conserving = work_conserving
    while simulation.next_round():
        simulation.play(policy)
    visits = simulation.day().visits
    checked_value(Pools(day.tasks, day.workers, day.rules), visits.pairs)
    return score(day, visits).welfare, 1 - len(set(visits.worker)) / len(day.workers)


def paired(days: dict[int, Scenario], policy: Policy, mode: DropoutMode) -> Floats:
    """Returns outcomes by measure, then without and with the rule, then by day."""
    return np.array(
        [
            [outcome(day, policy, mode, seed, rule) for rule in (False, True)]
            for seed, day in days.items()
        ]
    ).T


def idle(bench: Bench) -> None:
    policy, rows, kept = load_policy("ppo"), [], {}
    seeds = range(first := FIRST_SEED + 1000 * bench.seed, first + DAYS)
    for name, (workers, shape, change) in bench.progress(list(KINDS.items()), "Nobody idle"):
        days = {seed: change(synthetic_day(seed, TASKS, workers, shape)) for seed in seeds}
        played = {mode: paired(days, policy, mode) for mode in DropoutMode}
        ratios = [Interval.of_ratios(welfare[1], welfare[0]) for welfare, _ in played.values()]
        without, with_rule = played[DropoutMode.NONE][1].mean(axis=1)
        rival, _ = paired(days, load_policy("rule"), DropoutMode.NONE)
        rows.append(
            [
                name,
                *ratios,
                Interval.of_ratios(rival[1], rival[0]),
                f"{without:.1%} → {with_rule:.1%}",
            ]
        )
        kept[name] = ratios[0]
    header = ["Campaign", *(mode.value for mode in DropoutMode)]
    header += [
        "The same for the policy `rule`, if nobody drops out",
        "Workers with no task all day",
    ]
    title = (
        f"ppo's welfare with the rule ÷ without, on {DAYS} days of {TASKS} tasks (95% intervals)"
    )
    bench.table(title, header, rows)
    worst = min(kept, key=kept.__getitem__)
    measured = f"{kept[worst]} at worst ({worst})"
    bench.target("leaving nobody idle costs under 1%", measured, kept[worst].mean > 0.99)
