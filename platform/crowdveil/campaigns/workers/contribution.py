"""What a worker's readings have added up to. It shows counts, and nobody's answers."""

from typing import Any

from django.db.models import Exists, OuterRef, Q, Sum

from crowdveil.campaigns.models import Reading, Worker

FILLING = (Reading.State.SUBMITTED, Reading.State.APPROVED)


def contribution(*, worker: Worker) -> dict[str, Any]:
    """Covers the readings that are still linked to the worker."""
    own = Reading.objects.filter(offer__worker=worker)
    counted = own.filter(state__in=FILLING)
    others = Reading.objects.filter(task__site=OuterRef("task__site"), state__in=FILLING)
    alone = counted.exclude(Exists(others.exclude(pk__in=own.values("pk"))))
    totals = worker.campaign.tasks.aggregate(
        done=Sum("filled", default=0),
        wanted=Sum("readings_wanted", filter=Q(cancelled=False), default=0),
        cancelled=Sum("filled", filter=Q(cancelled=True), default=0),
    )
    return {
        "counted": counted.count(),
        "sites": counted.values("task__site").distinct().count(),
        "sites_alone": alone.values("task__site").distinct().count(),
        "readings_in": totals["done"],
        "readings_wanted": totals["wanted"] + totals["cancelled"],
    }
