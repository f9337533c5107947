"""A whole round, from the database to committed offers."""

from time import perf_counter

import numpy as np
from django.db import connection

from benchmarks import crowds
from benchmarks.harness import Bench
from crowdveil.dispatch.policies import warm_up
from crowdveil.dispatch.rounds import run_round

# Tasks, workers, the city's spread in km, and the target in seconds.
SIZES = [(2000, 1000, 3, 1), (100_000, 10_000, 10, 10)]


def time_rounds(bench: Bench) -> None:
    """The first round is the hardest: every worker is free, and every task needs a reason."""
    warm_up()
    rng, rows, slowest = np.random.default_rng(bench.seed), [], []
    for tasks, workers, km, _ in bench.progress(SIZES, "Rounds"):
        campaign = crowds.open_campaign()
        crowds.add_tasks(campaign, rng, tasks, km)
        crowds.add_workers(campaign, rng, workers, km)
        connection.cursor().execute("ANALYZE")
        times = []
        for name in ("first", "second"):
            began = perf_counter()
            record = run_round(campaign.pk)
            times.append(perf_counter() - began)
            if record is None or (name == "first" and not record.offers):
                raise RuntimeError("the round made no offer")
            steps = (
                f"{ms / 1000:.2f}" for ms in (record.read_ms, record.decide_ms, record.commit_ms)
            )
            size = f"{tasks:,} × {workers:,}"
            rows.append([size, name, record.policy, record.offers, *steps, f"{times[-1]:.2f}"])
        slowest.append(max(times))
    header = ["Tasks × workers", "Round", "Policy", "Offers", "Read", "Decide", "Commit", "Whole"]
    bench.table("Seconds. The whole includes storing why each task has no offer", header, rows)
    for (tasks, workers, _, limit), seconds in zip(SIZES, slowest, strict=True):
        claim = f"a round of {tasks:,} × {workers:,} takes under {limit} s"
        bench.target(claim, f"{seconds:.2f} s", seconds < limit)
