"""The commands that need no installation, each as a process of its own."""

import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.breadth import costs
from benchmarks.breadth.costs import LARGE, SCALES, SMALL
from benchmarks.breadth.report import Timed, none_of, report
from benchmarks.harness import Bench
from crowdveil.cli import COMMANDS

NEED_A_SERVER = ("api-key", "reset-second-factor", "export-logs", "backup", "restore", "serve")
ONE_SIZE = ("train", "demo")  # they make their own input
FOR_DEVELOPERS = ("bench", "test")

Arguments = Callable[[Path, int], list[object]]  # from a folder and a scale


def helps(bench: Bench) -> None:
    asked = [[], *([name] for name in COMMANDS if name != "test")]  # that one's is pytest's
    seconds = {
        " ".join([*words, "--help"]): costs.of_command(*words, "--help").seconds
        for words in bench.progress(asked, "--help")
    }
    slowest = max(seconds, key=seconds.__getitem__)
    measured = f"the slowest is {slowest}, in {seconds[slowest]:.2f} s"
    bench.target("Every --help takes under a second", measured, seconds[slowest] < 1)


def cases(seed: int) -> dict[str, tuple[str, Arguments]]:
    """Lists, by command, its large input in words and its arguments."""
    from benchmarks.breadth import inputs

    def size(tasks: int, workers: int) -> list[object]:
        return ["--tasks", tasks, "--workers", workers, "--seed", seed]

    def day(at: Path, tasks: int, workers: int) -> list[object]:
        return [*inputs.day(at, seed, tasks, workers), "--out", "visits.csv"]

    return {
        "scenario": (f"{6000 * LARGE:,} tasks", lambda at, n: ["new", *size(6000 * n, 400 * n)]),
        "plan": (
            f"{6000 * LARGE:,} tasks, for 0.1 s",
            lambda at, n: [*day(at, 6000 * n, 400 * n), "--seconds=0.1", "--left-out=left.csv"],
        ),
        "simulate": (f"{150 * LARGE:,} tasks", lambda at, n: day(at, 150 * n, 9 * n)),
        "compare": (
            f"two policies on 3 days of {50 * LARGE:,} tasks",
            lambda at, n: [*size(50 * n, 3 * n), "--seeds=3"],
        ),
        "preview": (f"{10_000 * LARGE:,} rows", lambda at, n: [inputs.sites(at, seed, 10_000 * n)]),
        "check-form": ("500 questions", lambda at, n: [inputs.form(at, seed)]),
        "offload": (
            f"{50_000 * LARGE:,} users",
            lambda at, n: [inputs.users(at, seed, 50_000 * n), "--capacity=12"],
        ),
        "offload --solver=perddqn": (
            f"{250 * LARGE:,} jobs",
            lambda at, n: [inputs.users(at, seed, 250 * n), "--capacity=12"],
        ),
        "train-exits": (
            f"{75 * LARGE:,} photos, one epoch",
            lambda at, n: [inputs.photos(at, seed, 75 * n), "--out=model", "--epochs=1"],
        ),
        "what-if": (
            f"6 days of {40 * LARGE:,} tasks",
            lambda at, n: [inputs.logs(at, seed, 40 * n, ["ppo", "planner"], 6), "--crew=1.5"],
        ),
        "improve": (
            f"6 days of {40 * LARGE:,} tasks",
            lambda at, n: [inputs.logs(at, seed, 40 * n, ["ppo"], 6), "--out=better"],
        ),
        "train": ("one iteration", lambda at, n: ["--iterations=1", "--out=trained"]),
        "demo": ("its usual day, in 2 s", lambda at, n: ["--day-seconds=2", "--exit"]),
    }


def commands(bench: Bench) -> None:
    from assignment.planner.solve import warm_up

    warm_up()  # so that no command is charged for compiling the planner
    chosen, timed = cases(bench.seed), []
    with TemporaryDirectory(prefix="crowdveil-bench-") as temporary:
        for name, (large, arguments) in bench.progress(list(chosen.items()), "Commands"):
            spent = []
            for scale in [SMALL] if name in ONE_SIZE else SCALES:
                (folder := Path(temporary, str(scale))).mkdir(exist_ok=True)
                options = {"cwd": folder, "env": os.environ | {"DATA_DIR": str(folder)}}
                spent.append(costs.of_command(*name.split(), *arguments(folder, scale), **options))
            timed.append(Timed("Commands", f"`{name}`: {large}", spent[0], spent[-1]))
    report(bench, "Commands", timed, shown=len(timed))
    untimed = COMMANDS.keys() - {*chosen, *NEED_A_SERVER, *FOR_DEVELOPERS}
    none_of(bench, "Every command is timed", sorted(untimed))
