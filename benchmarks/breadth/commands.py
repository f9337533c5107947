"""The commands that need no installation, each as a process of its own."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_dir

from benchmarks.breadth import costs
from benchmarks.breadth.costs import LARGE, SMALL, Cost
from benchmarks.breadth.report import none_of, report
from benchmarks.breadth.rows import Row, Timed, paired, time_rows
from benchmarks.harness import Bench
from crowdveil.cli import COMMANDS

NEED_A_SERVER = ("api-key", "reset-second-factor", "export-logs", "backup", "restore", "serve")
ONE_SIZE = ("train", "train --policy=rule", "demo")  # they make their own input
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


def cases(seed: int) -> list[tuple[str, str, Arguments]]:
    """Lists each command, its large input in words, and its arguments."""
    from assignment.offline.improve import explored_days
    from assignment.offline.log import Log
    from assignment.offline.support import evidence_in
    from benchmarks.breadth import inputs

    def size(tasks: int, workers: int) -> list[object]:
        return ["--tasks", tasks, "--workers", workers, "--seed", seed]

    def day(at: Path, tasks: int, workers: int) -> list[object]:
        return [*inputs.day(at, seed, tasks, workers), "--out", "visits.csv"]

    def on_streets(at: Path, scale: int, tasks: int, workers: int) -> list[object]:
        return [*inputs.day_on_streets(at, seed, scale, tasks, workers), "--out=visits.csv"]

    def preview(kind: str, at: Path, scale: int) -> list[object]:
        return [inputs.sites(at, seed, 5000 * scale, kind)]

    def users(at: Path, count: int) -> list[object]:
        return [inputs.users(at, seed, count), "--capacity=12"]

    def logs(at: Path, scale: int, require: Callable[[Log], object], *policies: str) -> Path:
        return inputs.logs(at, seed, 40 * scale, list(policies), require)

    streets = f"on {inputs.map_km(LARGE):.0f} km square of streets"
    trial = f"{inputs.TRIAL_DAYS} days of {40 * LARGE:,} tasks"
    return [
        ("scenario", f"{6000 * LARGE:,} tasks", lambda at, n: ["new", *size(6000 * n, 400 * n)]),
        (
            "scenario --week",
            f"{1500 * LARGE:,} tasks {streets}",
            lambda at, n: [
                "new",
                *size(1500 * n, 99 * n),
                "--streets",
                inputs.street_map(at, seed, n),
            ],
        ),
        (
            "plan",
            f"{6000 * LARGE:,} tasks, for 0.1 s",
            lambda at, n: [*day(at, 6000 * n, 400 * n), "--seconds=0.1", "--left-out=left.csv"],
        ),
        (
            "plan",
            f"{150 * LARGE:,} tasks {streets}, for 0.1 s, with a picture",
            lambda at, n: [*on_streets(at, n, 150 * n, 9 * n), "--seconds=0.1", "--image=plan.png"],
        ),
        ("simulate", f"{150 * LARGE:,} tasks", lambda at, n: day(at, 150 * n, 9 * n)),
        ("simulate --policy=rule", f"{150 * LARGE:,} tasks", lambda at, n: day(at, 150 * n, 9 * n)),
        (
            "simulate",
            f"{150 * LARGE:,} tasks {streets}",
            lambda at, n: on_streets(at, n, 150 * n, 9 * n),
        ),
        (
            "simulate --site-rate=0.2",
            f"a booked week of {150 * LARGE:,} tasks",
            lambda at, n: [*inputs.week(at, seed, 150 * n, 20 * n), "--out=visits.csv"],
        ),
        (
            "compare",
            f"two policies on 3 days of {50 * LARGE:,} tasks",
            lambda at, n: [*size(50 * n, 3 * n), "--seeds=3"],
        ),
        ("preview", f"{10_000 * LARGE:,} rows", lambda at, n: [inputs.sites(at, seed, 10_000 * n)]),
        *(
            ("preview", f"{5000 * LARGE:,} rows of {kind}", partial(preview, kind))
            for kind in ("GeoPackage", "GeoJSON", "KML", "xlsx")
        ),
        (
            "check-form",
            f"an XLSForm of {inputs.QUESTIONS * LARGE} questions, with answers",
            lambda at, n: inputs.answered_form(at, seed, n),
        ),
        ("offload", f"{50_000 * LARGE:,} users", lambda at, n: users(at, 50_000 * n)),
        ("offload --solver=perddqn", f"{250 * LARGE:,} jobs", lambda at, n: users(at, 250 * n)),
        (
            "train-exits",
            f"{75 * LARGE:,} photos, one epoch",
            lambda at, n: [inputs.photos(at, seed, 75 * n), "--out=model", "--epochs=1"],
        ),
        (
            "what-if",
            trial,
            lambda at, n: [logs(at, n, evidence_in, "ppo", "planner"), "--crew=1.5"],
        ),
        ("improve", trial, lambda at, n: [logs(at, n, explored_days, "ppo"), "--out=better"]),
        ("train", "one iteration", lambda at, n: ["--iterations=1", "--out=trained"]),
        ("train --policy=rule", "one iteration", lambda at, n: ["--iterations=1", "--out=trained"]),
        ("demo", "its usual day, in 2 s", lambda at, n: ["--day-seconds=2", "--exit"]),
    ]


def commands(bench: Bench) -> None:
    from assignment.planner.solve import warm_up
    from crowdveil.maps.tables import compile_planner

    warm_up()  # so that no command is charged for compiling the planner
    compile_planner()
    chosen = cases(bench.seed)

    def timed_at(scale: int) -> list[Timed]:
        rows = (
            Row("Commands", f"`{name}`: {large}", partial(_measure, name, arguments, scale))
            for name, large, arguments in chosen
            if scale == LARGE or name not in ONE_SIZE
        )
        return time_rows(bench, rows, f"Commands, at {scale}×")

    report(bench, "Commands", paired(timed_at(SMALL), timed_at(LARGE)), shown=len(chosen))
    names = {name.split()[0] for name, _, _ in chosen}
    untimed = COMMANDS.keys() - {*names, *NEED_A_SERVER, *FOR_DEVELOPERS}
    none_of(bench, "Every command has a row", sorted(untimed))


def _measure(name: str, arguments: Arguments, scale: int) -> Cost:
    """Runs a command in a new folder, which is its cache of maps, but not of compiled code."""
    kernels = os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("crowdveil")
    with TemporaryDirectory(prefix="crowdveil-bench-") as folder:
        own = os.environ | {"DATA_DIR": folder, "XDG_CACHE_HOME": folder}
        own["NUMBA_CACHE_DIR"] = kernels
        return costs.of_command(*name.split(), *arguments(Path(folder), scale), cwd=folder, env=own)
