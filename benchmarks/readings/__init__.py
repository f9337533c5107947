"""Review and results in a campaign of 500,000 readings, on each kind of database."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

from benchmarks.harness import Bench
from benchmarks.installation import data_folder, installation

Times = dict[str, tuple[float, float]]  # by request: with nothing cached, and after a change


def readings(database: str, bench: Bench) -> None:
    # Django reads its settings only once, so each database gets a process.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        report(bench, database, pool.submit(_fill_and_time, database, bench.seed).result())


def report(bench: Bench, database: str, times: Times) -> None:
    rows = [(request, *(f"{x:.2f} s" for x in both)) for request, both in times.items()]
    bench.table(
        f"500,000 readings on {database}", ["Request", "Nothing cached", "After a change"], rows
    )
    for claim, column in (("A request with nothing cached", 0), ("One after a change", 1)):
        slowest = max(both[column] for both in times.values())
        bench.target(f"{claim} takes under a second", f"{slowest:.2f} s at most", slowest < 1)


def _fill_and_time(database: str, seed: int) -> Times:
    _ = data_folder() if database == "SQLite" else installation()
    from benchmarks.readings.campaign import large_campaign  # needs Django to be set up
    from benchmarks.readings.requests import time_requests

    return time_requests(large_campaign(seed))


PARTS = {"sqlite": partial(readings, "SQLite"), "postgres": partial(readings, "PostgreSQL")}
