"""What streets cost a live round, once the table of the sites is made."""

from dataclasses import replace
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np

from assignment.offers import decide
from assignment.policies import load_policy
from assignment.pools import HOUR, Pools
from assignment.simulator import ROUND_SECONDS, as_checked_in
from benchmarks.harness import Bench
from benchmarks.streets.days import drawn_on, generated_map

TASKS, WORKERS, REPEATS = 2000, 1000, 5


def round_seconds(pools: Pools) -> float:
    policy, began = load_policy("ppo"), process_time()
    if not len(decide(replace(pools), policy, seed=0, lead=ROUND_SECONDS, explain=True).offers):
        raise RuntimeError("the round made no offer")
    return process_time() - began


def rounds(bench: Bench) -> None:
    with TemporaryDirectory() as folder:
        day = drawn_on("", generated_map(folder, bench.seed), bench.seed, TASKS, WORKERS).day
    assert day.streets
    tasks, workers = day.tasks, day.workers
    tasks = replace(tasks, opens=0 * tasks.opens, closes=tasks.closes - tasks.opens)
    workers = replace(workers, start=0 * workers.start, end=0 * workers.end + 3 * HOUR)
    workers = as_checked_in(workers, "standard", np.random.default_rng(bench.seed))
    pools, began = Pools(tasks, workers, now=0, streets=day.streets), process_time()
    _ = pools.table
    point_ms = 1000 * (process_time() - began) / day.streets.near_legs.cache_info().misses
    times = []
    for _ in bench.progress(range(REPEATS), "Rounds"):
        day.streets.first_legs.cache_clear()  # some workers have moved since the last round
        times.append((round_seconds(replace(pools, streets=None)), round_seconds(pools)))
    straight, on_streets = np.min(times, axis=0)
    bench.table(
        f"A round of {TASKS:,} tasks and {WORKERS:,} workers: CPU time, the least of {REPEATS}",
        ["Straight lines", "Streets", "A new noisy point, on average"],
        [(f"{straight:.2f} s", f"{on_streets:.2f} s", f"{point_ms:.0f} ms")],
    )
    ratio = on_streets / straight
    bench.target("A round takes at most 1.5 times as long", f"{ratio:.2f} times", ratio <= 1.5)
    bench.target("A round's new noisy point takes 50 ms", f"{point_ms:.0f} ms", point_ms <= 50)
