"""What publishers and workers get: under each policy, and as the balance between them moves."""

from dataclasses import replace

import numpy as np

from assignment.intervals import Interval
from assignment.policies import load_policy
from assignment.pools import Floats, Rules
from assignment.scenario import Scenario
from benchmarks.days import generated_days, real_city_days
from benchmarks.harness import Bench
from benchmarks.policy.baselines import play

SIZES = [(80, 5), (300, 15), (800, 30)]
POLICIES = ("greedy", "aco", "ddqn", "rule", "ppo")
MEASURES = {
    "Welfare": ",.0f",
    "Publisher's profit": ",.0f",
    "Coverage": ".1%",
    "Total cost": ",.0f",
    "Mean cost": ".2f",
    "Mean earnings": ".1f",
    "Gini of hourly earnings": ".3f",
}
WEIGHTS = [(1, 0), (1, 0.25), (1, 1), (0.25, 1), (0, 1)]


def gini(amounts: Floats) -> float:
    """Returns the Gini coefficient: 0 if all earn the same, and near 1 if one earns it all."""
    return float(np.abs(amounts[:, None] - amounts).mean() / (2 * amounts.mean()))


def measure(day: Scenario, policy: str, seed: int) -> list[float]:
    result = play(day, load_policy(policy), seed).score
    hourly = result.earnings / (day.workers.end - day.workers.start)
    totals = [result.welfare, result.publisher_profit, result.coverage, result.cost]
    return [*totals, result.cost / result.visits, result.earnings.mean(), gini(hourly)]


def formatted(means: Floats) -> list[str]:
    return [format(value, form) for value, form in zip(means, MEASURES.values(), strict=True)]


def days_of(bench: Bench, size: tuple[int, int]) -> list[Scenario]:
    return list((real_city_days(bench, [size] * 2) or generated_days(bench, [size] * 8)).values())


def policies(bench: Bench) -> None:
    rows, welfare = [], []
    for size in bench.progress(SIZES, "Policies"):
        days = days_of(bench, size)
        found = np.array([[measure(day, name, bench.seed) for day in days] for name in POLICIES])
        welfare.append(found[:, :, 0])
        for name, means in zip(POLICIES, found.mean(axis=1), strict=True):
            rows.append([f"{size[0]} × {size[1]}", name, *formatted(means)])
    bench.table(f"Means over {len(days)} days of each size", ["Size", "Policy", *MEASURES], rows)
    *others, ours = np.concatenate(welfare, axis=1)
    for name, theirs in zip(POLICIES, others, strict=False):
        lead = Interval.of_ratios(ours, theirs)
        bench.target(
            f"ppo's welfare is above {name}'s, with the whole interval", str(lead), lead.low > 1
        )


def balance(bench: Bench) -> None:
    days, means = days_of(bench, (300, 15)), []
    for publisher, worker in bench.progress(WEIGHTS, "Balance"):
        rules = Rules(publisher_weight=publisher, worker_weight=worker)
        found = [measure(replace(day, rules=rules), "ppo", bench.seed) for day in days]
        means.append(np.mean(found, axis=0))
    rows = [[*weights, *formatted(mean)] for weights, mean in zip(WEIGHTS, means, strict=True)]
    bench.table("ppo at 300 × 15, as the weights vary", ["λ1", "λ2", *MEASURES], rows)
    points = [(welfare - profit, profit) for welfare, profit, *_ in means]
    with bench.plot("paper-balance") as axes:
        axes.plot(*zip(*points, strict=True), "o-")
        for weights, point in zip(WEIGHTS, points, strict=True):
            axes.annotate(f"  {weights[0]} : {weights[1]}", point)
        axes.set(xlabel="workers' profit", ylabel="publisher's profit", title="λ1 : λ2")
        axes.margins(0.2)
