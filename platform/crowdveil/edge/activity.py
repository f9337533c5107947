"""A node's load, latency and early exits, for the dashboard and the publisher API."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from django.db.models import Count, Q, Sum
from django.utils import timezone

from crowdveil.edge.models import EdgeJob, Node

PERIODS = 30
PERIOD_SECONDS = (2, 10, 20, 60, 120, 600, 1800, 3600)
CHARTED_JOBS = 20_000  # the latest


@dataclass(frozen=True)
class Totals:
    """A node's counts over the jobs that are still kept: those of the last day."""

    labelled: int
    on_phone: int
    split: int  # begun on the phone, finished on the node
    on_node: int  # from the stored photo
    exited_early: int
    queued: int
    sent_bytes: int
    slots: int
    failed_slots: int


@dataclass(frozen=True)
class Period:
    start: datetime
    load: float  # what the jobs would take of the node's capacity, if all were uploaded
    used: float  # and what was uploaded
    median_seconds: float | None
    slow_seconds: float | None  # the 95th percentile


def totals(node: Node) -> Totals:
    done = Q(state=EdgeJob.State.DONE)
    jobs = node.jobs.aggregate(
        labelled=Count("pk", filter=done),
        phone=Count("pk", filter=done & Q(on_phone=True)),
        split=Count("pk", filter=done & Q(on_phone=False, cut__isnull=False)),
        on_node=Count("pk", filter=done & Q(on_phone=False, cut=None)),
        exited_early=Count("pk", filter=done & Q(early=True)),
        queued=Count("pk", filter=Q(state=EdgeJob.State.QUEUED)),
        sent=Sum("sent_bytes", default=0),
    )
    slots = node.slots.aggregate(slots=Count("pk"), failed_slots=Count("pk", filter=~Q(error="")))
    return Totals(on_phone=jobs.pop("phone"), sent_bytes=jobs.pop("sent"), **jobs, **slots)


def timeline(node: Node) -> list[Period]:
    """Sums up the phones' recent jobs in equal periods, from the first to the last."""
    recent = node.jobs.filter(size__gt=0).order_by("-posted_at")[:CHARTED_JOBS]
    rows = recent.values_list("posted_at", "work", "sent_bytes", "seconds")
    jobs = np.array([(at.timestamp(), *facts) for at, *facts in rows], float).reshape(-1, 4)
    if not len(jobs):
        return []
    at, work, sent, seconds = jobs.T
    length = next((n for n in PERIOD_SECONDS if n * PERIODS >= np.ptp(at)), PERIOD_SECONDS[-1])
    numbers = (at // length).astype(int)

    def period(number: int) -> Period:
        inside = numbers == number
        waits = seconds[inside & ~np.isnan(seconds)]
        median, slow = np.percentile(waits, [50, 95]).tolist() if len(waits) else (None, None)
        start = datetime.fromtimestamp(number * length, timezone.get_current_timezone())
        load, used = work[inside].sum() / length, work[inside & (sent > 0)].sum() / length
        return Period(start, load, used, median, slow)

    return [period(number) for number in range(numbers.min(), numbers.max() + 1)]
