"""Puts a round on its campaign's streets, as far as the table and the round's time allow."""

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from time import monotonic

import numpy as np
from numpy.typing import NDArray

from assignment.pools import Bools, Floats, Pools, Workers
from assignment.reasons import Reason
from assignment.travel.on_streets import Start
from crowdveil.campaigns.models import Campaign
from crowdveil.campaigns.schedule import bring_forward
from crowdveil.dispatch.snapshot import Snapshot
from crowdveil.dispatch.tables import Table
from crowdveil.maps.requests import prepare_for_new_sites

NEW_SITE_SECONDS = 600  # that a task waits for its site to be measured
FIRST_LEGS_SECONDS = 8.0  # that a round spends on searching from new points
MOST_SECONDS = 20.0  # after which it gives up on the streets, well inside its lease
REST_SECONDS = 300  # so that a server that hangs does not hold up every round
MOST_STARTS = 100_000

logger = logging.getLogger(__name__)


def on_streets(campaign: Campaign, snapshot: Snapshot, table: Table | None) -> Snapshot:
    """Returns the snapshot with its streets, less the tasks and workers that must wait for them.

    If a task has waited too long, the crowd is too large, or an OSRM server fails, the round is in
    straight lines.
    """
    pools = snapshot.pools
    known = table.knows(pools.tasks) if table else np.zeros(len(pools.tasks), bool)
    if not known.all():
        prepare_for_new_sites(campaign)
    if table is None or _waited_too_long(campaign, pools.tasks.published[~known], pools.now):
        return snapshot
    resting = monotonic() < table.resting_until
    if resting and not all(start in table.starts for start in _starts_of(pools.workers)):
        return snapshot
    # It takes a thread to stop waiting for a server that is slow, but never quite fails.
    pool = ThreadPoolExecutor(1)
    measuring = pool.submit(_with_table, snapshot, table, known)
    pool.shutdown(wait=False)
    try:
        ready = measuring.result(MOST_SECONDS)
    except (ValueError, TimeoutError) as error:
        logger.warning("Campaign %s is planned in straight lines: %r", campaign.pk, error)
        table.resting_until = monotonic() + REST_SECONDS
        return snapshot
    if len(ready.worker_ids) < len(snapshot.worker_ids):
        bring_forward(campaign.pk)
    return ready


def _waited_too_long(campaign: Campaign, published: Floats, now: float) -> bool:
    """An old task waits anew when its site is moved."""
    since = now - NEW_SITE_SECONDS
    moved = campaign.sites.filter(corrected_at__gte=datetime.fromtimestamp(since, UTC))
    return bool((published < since).any()) and not moved.exclude(former_places=None).exists()


def _with_table(snapshot: Snapshot, table: Table, known: Bools) -> Snapshot:
    table.travel.check_crew(len(snapshot.worker_ids))  # before any time is spent on searches
    ready = snapshot.only(known, _measure_first_legs(snapshot.pools, table))
    ready = replace(ready, pools=replace(ready.pools, streets=table.travel))
    ready.pools.table  # noqa: B018 (it is made here, where a refusal can still be met)
    return ready


def reasons_on_streets(
    whole: Snapshot, planned: Snapshot, table: Table | None, reasons: NDArray[np.int8]
) -> NDArray[np.int8]:
    """Extends the reasons of the tasks that were `planned` to those of the `whole` snapshot."""
    if table is None or planned.pools.streets is None:
        return reasons
    every = np.full(len(whole.task_ids), Reason.AWAITS_STREETS, np.int8)
    every[whole.task_ids.searchsorted(planned.task_ids)] = reasons
    every[table.strands(whole.pools.tasks)] = Reason.NO_STREET
    return every


def workers_off_map(pools: Pools, table: Table | None) -> int:
    if table is None or pools.streets is None:
        return 0
    return sum(table.starts[start] for start in _starts_of(pools.workers))


def _measure_first_legs(pools: Pools, table: Table) -> Bools:
    """Searches from each new point until the time is up, and marks the workers who are ready.

    A thousand who check in at once would otherwise make the round outlast its lease.
    """
    workers, deadline = pools.workers, monotonic() + FIRST_LEGS_SECONDS
    starts = _starts_of(workers)
    if len(table.starts) > MOST_STARTS:
        table.starts = {start: table.starts[start] for start in table.starts.keys() & starts}
    for row, start in enumerate(starts):
        if start not in table.starts:
            table.travel.table(pools.tasks[:0], workers[row : row + 1])
            table.starts[start] = not table.travel.reaches(*start[:3]).all()
            if monotonic() > deadline:
                break
    return np.array([start in table.starts for start in starts], bool)


def _starts_of(workers: Workers) -> list[Start]:
    columns = workers.modes, workers.lat, workers.lon, workers.noise_m
    return list(zip(*(column.tolist() for column in columns), strict=True))
