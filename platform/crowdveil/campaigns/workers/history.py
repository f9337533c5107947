"""A worker's readings and what became of them, for as long as they are linked to the worker."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import F

from crowdveil.campaigns.models import Campaign, Reading, Worker

OWN = ("uuid", "task_id", "taken_at", "state", "review_note", "sent_back")
OF_TASK = ("site_id", "closes_at", "free_slots", "cancelled", "waiting")


@dataclass(frozen=True)
class OwnReading:
    row: Any
    name: str
    redo_by: datetime | None  # while the worker could still do its task again


def history(*, worker: Worker) -> list[OwnReading]:
    """Lists them, the latest first."""
    readings = Reading.objects.filter(offer__worker=worker).order_by("-pk")
    readings = readings.annotate(**{name: F(f"task__{name}") for name in OF_TASK})
    fields = (*OWN, *OF_TASK, "task__site__name", "task__site__key")
    rows = list(readings.values_list(*fields, named=True))
    latest = {row.task_id: row for row in reversed(rows)}
    wanted = _still_wanted(worker, [row for row in latest.values() if row.sent_back])
    return [
        OwnReading(
            row,
            row.task__site__name or row.task__site__key,
            row.closes_at if row.uuid in wanted else None,
        )
        for row in rows
    ]


def _still_wanted(worker: Worker, sent_back: list[Any]) -> set[Any]:
    campaign = worker.campaign
    if not sent_back or worker.blocked or campaign.state == Campaign.State.CLOSED:
        return set()
    held = set(worker.offers.filter(ended_at=None).values_list("task", flat=True))
    return {
        row.uuid
        for row in sent_back
        if row.closes_at >= campaign.now() and not (row.cancelled or row.waiting)
        if row.free_slots or row.task_id in held
    }
