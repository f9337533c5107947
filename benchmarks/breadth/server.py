"""An installation with a small campaign and then a large one, on one kind of database."""

import gc
import os
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

from benchmarks.breadth.costs import LARGE, SMALL
from benchmarks.breadth.report import Timed, none_of, report
from benchmarks.harness import Bench

MORE_QUERIES = 2  # that the large campaign may take for a request that is not in bulk


def server(bench: Bench, database: str) -> None:
    # Django reads its settings only once, so each database gets a process.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        timed, untimed = pool.submit(_time_all, database, bench.seed, bench.out).result()
    report(bench, database, timed, shown=3)
    none_of(bench, "Every address is timed", untimed)
    none_of(
        bench,
        "Requests take under a second, or ten in bulk, and exports under 20 MB",
        [one.feature for one in timed if not one.within_limits],
    )
    quick = [(x.feature, x.small.queries, x.large.queries) for x in timed if x.most_seconds == 1]
    growing = [name for name, few, many in quick if (many or 0) > (few or 0) + MORE_QUERIES]
    none_of(bench, "Requests not in bulk take no more queries in the large campaign", growing)


def _time_all(database: str, seed: int, out: Path) -> tuple[list[Timed], list[str]]:
    """Returns what was timed, and the addresses that were not."""
    folder = _install(database)
    from benchmarks.breadth import requests, upkeep

    bench = Bench(seed, folder, out)
    _time_campaign(bench, SMALL, warming_up=True)
    (small, _), (large, reached) = _time_campaign(bench, SMALL), _time_campaign(bench, LARGE)
    timed = [replace(after, small=before.small) for before, after in zip(small, large, strict=True)]
    start = upkeep.serve(folder)
    timed.append(Timed("Commands", "`serve`, until it answers", start, start))
    return timed, sorted(map(" ".join, requests.operations() - reached))


def _install(database: str) -> Path:
    from benchmarks.installation import data_folder, installation
    from benchmarks.services import postgres_programs

    os.environ["METRICS_TOKEN"] = "benchmark"
    os.environ["PUSH_SERVICES"] = "https://push.invalid"  # subscribing sends nothing
    if database == "SQLite":
        return data_folder()
    os.environ["PATH"] += f"{os.pathsep}{postgres_programs()}"  # for backups
    return installation().folder


def _time_campaign(
    bench: Bench, scale: int, warming_up: bool = False
) -> tuple[list[Timed], set[tuple[str, str]]]:
    """Times each feature at one scale. Also returns the operations that were called."""
    import numpy as np
    from django.contrib.auth.models import User

    from benchmarks.breadth import phone, requests, upkeep
    from benchmarks.breadth.campaign import running_campaign
    from benchmarks.breadth.routes.pages import PASSWORD
    from crowdveil.campaigns.models import Campaign

    owner = User.objects.get(is_superuser=True)
    owner.set_password(PASSWORD)
    owner.save()
    running = running_campaign(owner, np.random.default_rng([bench.seed, scale]), scale)
    timer = requests.RequestTimer(running, owner)
    calls = timer.calls()
    gc.collect()
    gc.freeze()  # as a web process does, which moreover has no torch or numba to look through
    timed = [timer.time(call) for call in bench.progress(calls, f"Requests, at {scale}×")]
    others = {"Phone client": phone.client(running), "Background": upkeep.background(running)}
    if not warming_up:
        others["Commands"] = upkeep.commands(running)
    for interface, features in others.items():
        timed += [Timed(interface, feature, cost, cost) for feature, cost in features]
    if scale == SMALL:  # or metrics and the schedule would have more campaigns the next time
        Campaign.objects.update(state=Campaign.State.PAUSED)
    return timed, set(map(timer.operation, calls))
