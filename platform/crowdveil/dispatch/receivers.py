"""What publishers' actions do to offers, workers and the schedule."""

from typing import Any

from django.db.models import F
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils import timezone

from crowdveil.campaigns import signals
from crowdveil.campaigns.bulk import among
from crowdveil.campaigns.models import Campaign
from crowdveil.dispatch.endings import end_offers, give_back
from crowdveil.dispatch.models import Lease, Offer, Worker
from crowdveil.dispatch.schedule import bring_forward

State = Offer.State


@receiver(post_save, sender=Campaign)
def give_lease(instance: Campaign, created: bool, raw: bool, **signal: Any) -> None:
    if created and not raw:
        Lease.objects.create(campaign=instance)


@receiver(signals.pools_changed)
def hasten_round(campaign_id: int, **signal: Any) -> None:
    bring_forward(campaign_id)


@receiver(signals.went_live)
def start_rounds(campaign: Campaign, **signal: Any) -> None:
    Lease.objects.filter(pk=campaign.pk).update(due_at=timezone.now(), nudged=False)
    bring_forward(campaign.pk)


@receiver(signals.offers_withdrawn)
def withdraw_offers(
    campaign: Campaign, task_ids: list[int] | None, cause: str, accepted_too: bool, **signal: Any
) -> None:
    offers = campaign.offers.filter(state__in=Offer.OPEN if accepted_too else [State.OFFERED])
    for part in [offers] if task_ids is None else among(offers, task_ids, "task"):
        end_offers(campaign, part, State.CANCELLED, cause)


@receiver(signals.slots_lowered)
def withdraw_excess(campaign: Campaign, task_ids: list[int], wanted: int, **signal: Any) -> None:
    """Accepted offers keep their slots before unanswered ones, and earlier before later."""
    crowded = campaign.offers.filter(ended_at=None, task__held__gt=wanted - F("task__filled"))
    for part in among(crowded, task_ids, "task"):
        room: dict[int, int] = {}
        excess = []
        by_claim = part.order_by(F("accepted_at").asc(nulls_last=True), "pk")
        for offer_id, task_id, filled in by_claim.values_list("pk", "task", "task__filled"):
            room[task_id] = room.get(task_id, wanted - filled) - 1
            if room[task_id] < 0:
                excess.append(offer_id)
        for offers in among(Offer.objects.all(), excess):
            end_offers(campaign, offers, State.CANCELLED, Offer.Cause.TASK_CHANGED)


@receiver(signals.readings_reviewed)
def follow_review(reading_ids: list[int], state: str, **signal: Any) -> None:
    delivered = Offer.objects.filter(state__in=[State.SUBMITTED, State.APPROVED, State.REJECTED])
    for part in among(delivered, reading_ids, "reading"):
        part.update(state=state)


@receiver(signals.author_blocked)
def block_worker(campaign: Campaign, worker_id: int, **signal: Any) -> None:
    Worker.objects.filter(pk=worker_id).update(blocked=True, check_in=None)
    offers = Offer.objects.filter(worker=worker_id)
    give_back(campaign, offers, State.CANCELLED, Offer.Cause.WORKER_REMOVED)
