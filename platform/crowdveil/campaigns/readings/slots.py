"""Finds slots for readings that have none, when a verdict is changed. The campaign is locked.

`rows` are those that `review.rows_of` reads.
"""

from collections import Counter
from typing import Any

from django.db.models import Exists, OuterRef

from crowdveil.campaigns.counters import move_slots
from crowdveil.campaigns.models import Campaign, DeletedReading, Offer, Reading, Task
from crowdveil.campaigns.offers.probation import WITHDRAWABLE
from crowdveil.campaigns.offers.states import Cause, OfferState, give_back
from crowdveil.core.db.bulk import among, values_among


def fill_slots(campaign: Campaign, rows: list[Any]) -> list[Any]:
    """Returns those that got a slot. A rejected one takes its own from an unanswered offer."""
    rows = call_off_redos(campaign, rows)
    _take_back_offers(campaign, [row for row in rows if row.state == Reading.State.REJECTED])
    tasks = Task.objects.filter(cancelled=False)
    free = dict(values_among(tasks, {row.task_id for row in rows}, "pk", "free_slots"))
    taken = []
    for row in rows:
        if free.get(row.task_id):
            free[row.task_id] -= 1
            taken.append(row)
    move_slots((row.task_id for row in taken), filled=1)
    return taken


def call_off_redos(campaign: Campaign, rows: list[Any]) -> list[Any]:
    """Leaves out the readings that were sent back, and whose task anybody has taken up since.

    Only their own author could come to fill two slots. But a rule for the author alone would tell
    the reviewer who took it up, so everybody's offers count, and are withdrawn, alike.
    """
    same_task = {"task": OuterRef("task")}
    done = Reading.objects.filter(
        **same_task, pk__gt=OuterRef("pk"), received_at__gte=OuterRef("reviewed_at")
    )
    # A deleted reading keeps its slot and its reward, but not its time.
    deleted = DeletedReading.objects.filter(**same_task, pk__gt=OuterRef("pk"))
    begun = Offer.objects.filter(
        **same_task, reading=None, accepted_at__gte=OuterRef("reviewed_at")
    )
    untouched = Reading.objects.filter(~Exists(done), ~Exists(deleted), ~Exists(begun))
    sent_back = (row.id for row in rows if row.sent_back)
    recalled = dict(values_among(untouched, sent_back, "pk", "task_id"))
    for offers in among(campaign.offers.all(), set(recalled.values()), "task"):
        unanswered = offers.filter(state=OfferState.OFFERED)
        give_back(campaign, unanswered, OfferState.CANCELLED, Cause.TASK_CHANGED)
        first_try = Offer.objects.filter(**same_task, worker=OuterRef("worker"), sent_back=True)
        let_go = offers.filter(Exists(first_try), accepted_at=None, reading=None)
        let_go.update(state=OfferState.CANCELLED)
    return [row for row in rows if not row.sent_back or row.id in recalled]


def _take_back_offers(campaign: Campaign, rows: list[Any]) -> None:
    """Withdraws as many unanswered offers as these readings lack free slots, the latest first."""
    lacking = Counter(row.task_id for row in rows)
    lacking.subtract(dict(values_among(Task.objects.all(), lacking, "pk", "free_slots")))
    unanswered = campaign.offers.filter(WITHDRAWABLE).order_by("-pk")
    taken = []
    for offers in among(unanswered, +lacking, "task"):
        for offer_id, task_id in offers.values_list("pk", "task"):
            lacking[task_id] -= 1
            if lacking[task_id] >= 0:
                taken.append(offer_id)
    for offers in among(campaign.offers.all(), taken):
        give_back(campaign, offers, OfferState.CANCELLED, Cause.TASK_CHANGED)
