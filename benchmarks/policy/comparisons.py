"""Welfare over live days. Every policy plays the same days with the same seeds."""

from statistics import fmean

import numpy as np

from assignment.effort import Effort
from assignment.intervals import Interval
from assignment.planner.solve import plan
from assignment.policies import Policy, load_policy
from assignment.pools import Pools
from assignment.scenario import Scenario
from benchmarks.checker import checked_value
from benchmarks.days import fixed_days, generated_days, real_city_days, workers_are_scarce
from benchmarks.harness import Bench
from benchmarks.policy.baselines import FixedPrice, RollingPyVRP, play

SEEDS = 3
SIZES = [(150, 8), (300, 15), (400, 60), (600, 40), (800, 30)]
PLENTIFUL = [(300, 150), (1000, 500)]
FIXED_PRICES = (0.3, 0.4, 0.5, 0.6, 0.7)  # wide enough to have the best one inside


def mean_welfare(day: Scenario, policy: Policy, seed: int) -> float:
    return fmean(play(day, policy, SEEDS * seed + repeat).score.welfare for repeat in range(SEEDS))


def against_pyvrp(bench: Bench) -> None:
    days = fixed_days(bench)
    if sum(map(workers_are_scarce, days.values())) < 2:
        bench.go_without("two scenarios in which workers are scarce")
        days |= generated_days(bench, SIZES)
    planner, rule, ppo = map(load_policy, ("planner", "rule", "ppo"))
    rows, ratios, costs = [], [], []
    for name, day in bench.progress(list(days.items()), "Rolling PyVRP"):
        pools = Pools(day.tasks, day.workers)
        hindsight = checked_value(pools, plan(pools, Effort(steps=1_000_000)).pairs)
        peer = play(day, RollingPyVRP(), bench.seed)
        *rivals, ours = (mean_welfare(day, policy, bench.seed) for policy in (planner, rule, ppo))
        seconds, ratio = play(day, ppo, bench.seed).round_seconds, ours / peer.score.welfare
        welfare = (f"{value:,.0f}" for value in (hindsight, peer.score.welfare, *rivals, ours))
        rows.append([name, *welfare, f"{ratio:.3f}", f"{1000 * seconds:.1f}"])
        if workers_are_scarce(day):
            ratios.append(ratio)
            costs.append(seconds / peer.round_seconds)
    header = [
        "Day",
        "Hindsight",
        "Rolling PyVRP",
        "planner",
        "rule",
        "ppo",
        "ppo ÷ PyVRP",
        "ppo, ms a round",
    ]
    bench.table(f"Welfare of a live day (ours are means of {SEEDS} seeds)", header, rows)
    lead, cost = Interval.over(ratios), fmean(costs)
    bench.target("1.03× rolling PyVRP where workers are scarce", str(lead), lead.mean >= 1.03)
    bench.target("no such day below 0.99×", f"{min(ratios):.3f}", min(ratios) >= 0.99)
    bench.target("a fifth of its processor time", f"1/{1 / cost:.0f}", cost <= 0.2)


def against_simpler(bench: Bench) -> None:
    sizes = SIZES + PLENTIFUL
    days = fixed_days(bench) | (real_city_days(bench, sizes) or generated_days(bench, 3 * sizes))
    fixed = {f"fixed price {share}": FixedPrice(share) for share in FIXED_PRICES}
    baselines = {name: load_policy(name) for name in ("planner", "rule", "greedy", "matching")}
    baselines |= fixed
    ppo, leads = load_policy("ppo"), []
    for day in bench.progress(list(days.values()), "Simpler policies"):
        ours = mean_welfare(day, ppo, bench.seed)
        leads.append(
            [ours / mean_welfare(day, baseline, bench.seed) for baseline in baselines.values()]
        )
    scarce = np.array([workers_are_scarce(day) for day in days.values()])
    short = dict(zip(baselines, map(Interval.over, np.array(leads)[scarce].T), strict=True))
    ample = np.array(leads)[~scarce].T
    rows = [
        [name, short[name], Interval.over(lead)]
        for name, lead in zip(baselines, ample, strict=True)
    ]
    header = [
        "ppo ÷",
        f"Workers scarce ({scarce.sum()} days)",
        f"Plentiful ({(~scarce).sum()} days)",
    ]
    bench.table(f"Welfare, as a mean of {SEEDS} seeds, with 95% intervals over days", header, rows)

    for name, floor in (("planner", 1.03), ("greedy", 1.2), ("matching", 1.2)):
        bench.target(f"{floor}× {name}", str(short[name]), short[name].mean >= floor)
    best = min(short[name] for name in fixed)
    bench.target("above the best fixed price", str(best), best.low > 1)
    worst = ample[0].min()
    bench.target("never 0.5% below planner with plenty of workers", f"{worst:.4f}", worst >= 0.995)
