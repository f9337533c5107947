"""An installation with a small campaign and then a large one, on one kind of database."""

import gc
import os
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.breadth.costs import LARGE, SMALL
from benchmarks.breadth.report import none_of, report
from benchmarks.breadth.rows import Timed, paired, time_rows
from benchmarks.breadth.sink import sink_url
from benchmarks.harness import Bench

MORE_QUERIES = 2  # that the large campaign may take for a request that is not in bulk


def server(bench: Bench, database: str) -> None:
    # Django reads its settings only once, so each database gets a process.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        timing = pool.submit(_time_all, database, bench.seed, bench.out, bench.rows)
        timed, untimed = timing.result()
    report(bench, database, timed, shown=5)
    none_of(bench, "Every address has a row", untimed)
    none_of(
        bench,
        "Requests take under a second, or ten in bulk, and exports under 20 MB",
        [one.feature for one in timed if not one.within_limits],
    )
    quick = [(x.feature, x.small.queries, x.large.queries) for x in timed if x.most_seconds == 1]
    growing = [name for name, few, many in quick if (many or 0) > (few or 0) + MORE_QUERIES]
    none_of(bench, "Requests not in bulk take no more queries in the large campaign", growing)


def _time_all(
    database: str, seed: int, out: Path, rows: Sequence[str]
) -> tuple[list[Timed], list[str]]:
    """Returns what was timed, and the addresses that have no row."""
    bench = Bench(seed=seed, data=_install(database), out=out, rows=rows)
    _time_campaign(bench, SMALL, warming_up=True)
    (small, _), (large, untimed) = _time_campaign(bench, SMALL), _time_campaign(bench, LARGE)
    return paired(small, large), untimed


def _install(database: str) -> Path:
    from benchmarks.installation import data_folder, installation
    from benchmarks.services import postgres_programs

    os.environ.update(METRICS_TOKEN="benchmark", OUTBOUND_ALLOW="127.0.0.1", OSRM_URL="")
    os.environ.update(PUSH_SERVICES=sink_url(), OVERPASS_URL=sink_url())
    if database == "SQLite":
        return data_folder()
    os.environ["PATH"] += f"{os.pathsep}{postgres_programs()}"  # for backups
    return installation().folder


def _time_campaign(
    bench: Bench, scale: int, warming_up: bool = False
) -> tuple[list[Timed], list[str]]:
    """Times each row at one scale. Also returns the addresses that have none."""
    import numpy as np
    from django.contrib.auth.models import User

    from benchmarks.breadth import phone, requests, upkeep
    from benchmarks.breadth.background import background
    from benchmarks.breadth.campaign import running_campaign
    from benchmarks.breadth.routes.pages import PASSWORD
    from crowdveil.campaigns.models import Campaign

    owner = User.objects.get(is_superuser=True)
    owner.set_password(PASSWORD)
    owner.save()
    running = running_campaign(owner, np.random.default_rng([bench.seed, scale]), scale)
    timer = requests.RequestTimer(running, owner)
    calls = timer.calls()
    with TemporaryDirectory(prefix="crowdveil-bench-") as folder:
        rows = [*map(timer.row, calls), *phone.client(running), *background(running)]
        rows += [] if warming_up else upkeep.commands(running, Path(folder))
        gc.collect()
        gc.freeze()  # as a web process does, which moreover has no torch or numba to look through
        timed = time_rows(bench, rows, f"The server, at {scale}×")
    # Or metrics and the schedule would have more campaigns the next time.
    Campaign.objects.update(state=Campaign.State.PAUSED)
    return timed, sorted(map(" ".join, requests.operations() - set(map(timer.operation, calls))))
