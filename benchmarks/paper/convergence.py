"""PPO learning from no prices at all, at the paper's three sizes."""

import tempfile
from pathlib import Path

from assignment.intervals import Interval
from assignment.policies import load_policy
from assignment.pricing.spaces import action_of
from assignment.training.days import DaySampler
from assignment.training.ppo import train_ppo
from assignment.training.run import TrainingSettings
from benchmarks.days import generated_days
from benchmarks.harness import Bench
from benchmarks.policy.baselines import play

SIZES = [(80, 5), (300, 15), (800, 30)]
ITERATIONS, CHECK_EVERY, TEST_DAYS = 30, 5, 16


def convergence(bench: Bench) -> None:
    rows = []
    with bench.plot("paper-convergence", columns=2) as (gain_axes, critic_axes):
        for size in bench.progress(SIZES, "Training"):
            gains, rule, explained = learn(bench, size)
            label = f"{size[0]} × {size[1]}"
            steps = range(0, ITERATIONS + 1, CHECK_EVERY)
            means, margins = [gain.mean for gain in gains], [gain.margin for gain in gains]
            gain_axes.errorbar(steps, means, margins, label=label, capsize=2)
            critic_axes.plot(range(1, ITERATIONS + 1), explained, label=label)
            rows.append([label, gains[-1], rule, f"{explained[-1]:.2f}"])
        gain_axes.set(xlabel="iteration", ylabel="welfare ÷ planner's, on unseen days")
        critic_axes.set(xlabel="iteration", ylabel="variance that the critic explains", ylim=(0, 1))
        gain_axes.legend(title="tasks × workers")
    header = ["Tasks × workers", "ppo ÷ planner", "rule ÷ planner", "Explained variance"]
    bench.table(f"After {ITERATIONS} iterations from no prices", header, rows)


def learn(bench: Bench, size: tuple[int, int]) -> tuple[list[Interval], Interval, list[float]]:
    """Returns PPO's gains as it learns, the gain of `rule`, and the critic's fit."""
    days = list(generated_days(bench, [size] * TEST_DAYS).values())
    plain, rule = (
        [play(day, load_policy(name), bench.seed).score.welfare for day in days]
        for name in ("planner", "rule")
    )
    settings = TrainingSettings(
        ITERATIONS, pairs=8, seed=bench.seed, days=DaySampler(size), start=action_of()
    )
    gains = [Interval(1, 1, 1)]  # with no prices it is the planner
    with tempfile.TemporaryDirectory() as folder:
        for curves in train_ppo(settings, Path(folder)):
            if len(curves) % CHECK_EVERY == 0:
                policy = load_policy("ppo", Path(folder, "ppo.safetensors").read_bytes())
                priced = [play(day, policy, bench.seed).score.welfare for day in days]
                gains.append(Interval.of_ratios(priced, plain))
    return gains, Interval.of_ratios(rule, plain), [row["explained_variance"] for row in curves]
