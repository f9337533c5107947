"""The commands that need no installation, each as a process of its own."""

import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.breadth import costs
from benchmarks.breadth.costs import LARGE, SCALES
from benchmarks.breadth.report import Timed, none_of, report
from benchmarks.harness import Bench
from crowdveil.cli import COMMANDS

NEED_A_SERVER = ("export-logs", "backup", "restore", "serve")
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
    """By command: its large input in words, and its arguments."""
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
        "preview": (f"{10_000 * LARGE:,} rows", lambda at, n: [inputs.sites(at, seed, 10_000 * n)]),
        "offload": (
            f"{50_000 * LARGE:,} users",
            lambda at, n: [inputs.users(at, seed, 50_000 * n), "--capacity=12"],
        ),
        "train-exits": (
            f"{75 * LARGE:,} photos, one epoch",
            lambda at, n: [inputs.photos(at, seed, 75 * n), "--out=model", "--epochs=1"],
        ),
        "what-if": (
            f"10 days of {40 * LARGE:,} tasks",
            lambda at, n: [inputs.logs(at, seed, 40 * n), "--crew=1.5"],
        ),
        "improve": (
            f"10 days of {40 * LARGE:,} tasks",
            lambda at, n: [inputs.logs(at, seed, 40 * n), "--out=better"],
        ),
        "train": (
            f"one iteration, from {150 * LARGE:,} tasks",
            lambda at, n: [
                *("--on", *inputs.day(at, seed, 150 * n, 9 * n)),
                *("--iterations=1", "--out=trained"),
            ],
        ),
        "demo": (
            f"{30 * LARGE:,} tasks and {4 * LARGE} phones, in a 2 s day",
            lambda at, n: [*size(30 * n, 4 * n), "--day-seconds=2", "--exit"],
        ),
    }


def commands(bench: Bench) -> None:
    from assignment.planner.solve import warm_up

    warm_up()  # so that no command is charged for compiling the planner
    chosen, timed = cases(bench.seed), []
    with TemporaryDirectory(prefix="crowdveil-bench-") as temporary:
        for name, (large, arguments) in bench.progress(list(chosen.items()), "Commands"):
            spent = []
            for scale in SCALES:
                (folder := Path(temporary, str(scale))).mkdir(exist_ok=True)
                options = {"cwd": folder, "env": os.environ | {"DATA_DIR": str(folder)}}
                spent.append(costs.of_command(name, *arguments(folder, scale), **options))
            timed.append(Timed("Commands", f"`{name}`: {large}", spent[0], spent[1]))
    report(bench, "Commands", timed, shown=len(timed))
    untimed = COMMANDS.keys() - {*chosen, *NEED_A_SERVER, *FOR_DEVELOPERS}
    none_of(bench, "Every command is timed", sorted(untimed))
