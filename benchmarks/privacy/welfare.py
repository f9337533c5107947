"""What privacy costs: live days under `ppo` at each preset, against exact positions."""

import itertools
from dataclasses import replace

import numpy as np

from assignment.policies import load_policy
from assignment.score import score
from assignment.simulator import PRIVACY_LEVELS, simulate
from benchmarks.harness import Bench
from crowdveil.pointfiles.scenario import read_scenario
from privacy.posterior import GRACE_SECONDS

RUNS = 4
# Each level as `simulate` plays it, then the default with the grace that real campaigns add.
SETTINGS = {level: (level, 0.0) for level in PRIVACY_LEVELS}
SETTINGS["standard, with grace"] = ("standard", GRACE_SECONDS)
LEAST_KEPT = {"standard": 0.98, "strong": 0.95}


def run(bench: Bench) -> None:
    folders = [path.parent for path in bench.need_all("scenarios/*/tasks.csv")]
    scenarios = [read_scenario(folder / "tasks.csv", folder / "workers.csv") for folder in folders]
    policy = load_policy("ppo")
    shape = (len(scenarios), len(SETTINGS), RUNS)
    welfare, coverage = np.empty(shape), np.empty(shape)
    for day in bench.progress(list(itertools.product(*map(range, shape))), "Simulating"):
        scenario, (privacy, grace) = scenarios[day[0]], list(SETTINGS.values())[day[1]]
        scenario = replace(scenario, rules=replace(scenario.rules, grace=grace))
        seed = bench.seed + day[2]
        result = score(scenario, simulate(scenario, policy, privacy=privacy, seed=seed).visits)
        welfare[day], coverage[day] = result.welfare, result.coverage

    kept = welfare / welfare[:, :1].mean(axis=2, keepdims=True)
    rows = zip(
        [*(folder.name for folder in folders), "mean"],
        [*kept.mean(axis=2), kept.mean(axis=(0, 2))],
        [*coverage.mean(axis=2), coverage.mean(axis=(0, 2))],
        strict=True,
    )
    bench.table(
        f"Welfare kept, and in brackets coverage (mean of {RUNS} seeds)",
        ["Scenario", *SETTINGS],
        [[name, *map("{:.1%} ({:.1%})".format, *shares)] for name, *shares in rows],
    )
    for privacy, least in LEAST_KEPT.items():
        by_seed = kept[:, PRIVACY_LEVELS.index(privacy)].mean(axis=0)
        measured = f"{by_seed.mean():.1%} (seeds from {by_seed.min():.1%} to {by_seed.max():.1%})"
        bench.target(f"{privacy} keeps {least:.0%} of welfare", measured, by_seed.mean() >= least)

    with bench.plot("privacy-welfare", columns=2) as (left, right):
        for axes, shares, label in ((left, kept, "Welfare kept"), (right, coverage, "Coverage")):
            percent = 100 * shares[:, : len(PRIVACY_LEVELS)].mean(axis=2)
            for folder, by_level in zip(folders, percent, strict=True):
                axes.plot(PRIVACY_LEVELS, by_level, lw=1, label=folder.name)
            axes.plot(PRIVACY_LEVELS, percent.mean(axis=0), "ko-", label="mean")
            axes.set(xlabel="Privacy", ylabel=f"{label}, %")
        right.legend(fontsize="x-small", loc="center left", bbox_to_anchor=(1, 0.5))
