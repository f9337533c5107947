"""Large pools, threads, deadlines and the `plan` command from start to finish."""

import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from assignment.cities import synthetic_day
from assignment.effort import Effort
from assignment.planner.solve import plan, warm_up
from assignment.pools import Pools
from benchmarks.checker import checked_value
from benchmarks.days import FIRST_SEED, generated_days
from benchmarks.harness import Bench
from benchmarks.planner.runs import run_solver, solve_with_planner
from crowdveil.pointfiles.scenario import read_scenario, write_scenario

LARGE, TENTH = (100_000, 10_000), (10_000, 1_000)
MANAGE = Path(__file__).resolve().parents[2] / "manage.py"


def peak_megabytes() -> float:
    """Returns this program's peak memory. Linux's rusage would carry over that of its parent."""
    status = Path("/proc/self/status")
    if not status.exists():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 1024


def measure(seed: int, size: tuple[int, int], effort: Effort) -> dict[str, float]:
    warm_up()
    idle, day = peak_megabytes(), synthetic_day(FIRST_SEED + seed, *size)
    pools, began = Pools(day.tasks, day.workers), time.perf_counter()
    routes = plan(pools, effort, seed=seed)
    seconds, peak = time.perf_counter() - began, peak_megabytes()
    welfare = checked_value(pools, routes.pairs)
    return {
        "seconds": seconds,
        "steps": routes.steps,
        "welfare": welfare,
        "peak": peak,
        "added": peak - idle,
    }


def scale(bench: Bench) -> None:
    cases = {
        "10,000 × 1,000, first plan": (TENTH, Effort(steps=0)),
        "100,000 × 10,000, first plan": (LARGE, Effort(steps=0)),
        "2 s": (LARGE, Effort(seconds=2)),
        "5 s": (LARGE, Effort(seconds=5)),
        "10 s": (LARGE, Effort(seconds=10)),
        "10 s, two threads": (LARGE, Effort(seconds=10, threads=2)),
    }
    # A new process each, so that the peak of memory is that case's own.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        runs = [
            pool.apply(measure, (bench.seed, *case))
            for case in bench.progress(list(cases.values()), "Large pools")
        ]
    rows = [
        [
            name,
            f"{run['seconds']:.2f}",
            *(f"{run[key]:,.0f}" for key in ("steps", "welfare", "peak", "added")),
        ]
        for name, run in zip(cases, runs, strict=True)
    ]
    bench.table(
        "Large pools", ["Case", "Seconds", "Steps", "Welfare", "Peak MB", "Over idle, MB"], rows
    )
    small, first, _, five, ten, threaded = runs
    share = first["welfare"] / ten["welfare"]
    measured = f"{first['seconds']:.2f} s, with {share:.0%} of the welfare at 10 s"
    bench.target("a first plan in 2 s", measured, first["seconds"] <= 2 and share > 0.5)
    gain = ten["welfare"] / five["welfare"] - 1
    bench.target("still improving at 10 s", f"{gain:+.2%} over 5 s", gain > 0)
    bench.target("under 1 GB", f"{ten['peak']:.0f} MB", ten["peak"] < 1000)
    slower, larger = first["seconds"] / small["seconds"], first["added"] / max(1, small["added"])
    bench.target("ten times the pools take at most 15× the time", f"{slower:.1f}×", slower <= 15)
    bench.target("and at most 12× the memory", f"{larger:.1f}×", larger <= 12)
    speedup = threaded["steps"] / ten["steps"]
    bench.target("two threads take 1.6× the steps", f"{speedup:.2f}×", speedup >= 1.6)


def deadline(bench: Bench) -> None:
    rows, late = [], 0
    for name, day in generated_days(
        bench, [(30, 3), (300, 15), (2000, 1000), (10_000, 500)]
    ).items():
        first = run_solver(solve_with_planner, day, 0, bench.seed, 3).seconds
        for limit in (0.01, 0.1, 1):
            worst = max(
                run_solver(solve_with_planner, day, limit, bench.seed + n).seconds for n in range(3)
            )
            late += worst > 1.1 * max(limit, first) + 0.02
            rows.append([name, *(f"{1000 * seconds:.1f}" for seconds in (limit, first, worst))])
    bench.table("Keeping to the limit", ["Day", "Limit, ms", "First plan, ms", "Slowest, ms"], rows)
    bench.target("returns within 10% plus 20 ms", f"late in {late} of {len(rows)} cases", not late)


def command(bench: Bench) -> None:
    rows = {}
    for size, seconds in (((300, 15), 0.1), ((300, 15), 1), (LARGE, 2)):
        with tempfile.TemporaryDirectory() as name:
            files = [Path(name) / f"{table}.csv" for table in ("tasks", "workers", "visits")]
            write_scenario(synthetic_day(FIRST_SEED + bench.seed, *size), Path(name))
            call = [
                sys.executable,
                MANAGE,
                "plan",
                *files[:2],
                f"--seconds={seconds}",
                f"--out={files[2]}",
            ]
            totals, reads = [], []
            for _ in range(3):
                began = time.perf_counter()
                subprocess.run(list(map(str, call)), check=True, capture_output=True)
                totals.append(time.perf_counter() - began)
                read_scenario(files[0], files[1])
                reads.append(time.perf_counter() - began - totals[-1])
        rows[f"{size[0]:,} × {size[1]:,}, --seconds {seconds}"] = median(reads), median(totals)
    table = [[name, f"{read:.2f}", f"{total:.2f}"] for name, (read, total) in rows.items()]
    bench.table("The plan command", ["Case", "Reading, s", "Start to finish, s"], table)
    _, (_, small), (read, large) = rows.values()
    bench.target("300 tasks in under 2 s", f"{small:.2f} s", small < 2)
    bench.target(
        "reading 100,000 rows is not most of the time", f"{read / large:.0%}", read < large / 2
    )
