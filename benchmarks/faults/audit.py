"""Recounts what was promised from the rows themselves. Each function counts the breaches."""

from collections import Counter

from crowdveil.campaigns.ledger import total
from crowdveil.campaigns.models import Campaign, LedgerEntry, Reading
from crowdveil.dispatch.models import Offer


def lost_readings(acknowledged: dict[str, float]) -> int:
    whole = {
        str(reading.uuid): reading.answers["level"]
        for reading in Reading.objects.prefetch_related("photos")
        if [photo.file.storage.exists(photo.file.name) for photo in reading.photos.all()] == [True]
    }
    return len(acknowledged.items() - whole.items())


def slots_held_twice(campaign: Campaign) -> int:
    """Counts a task whose own counters are wrong, too."""
    held = Counter(campaign.offers.filter(state__in=Offer.OPEN).values_list("task", flat=True))
    counting = campaign.readings.filter(state__in=[Reading.State.SUBMITTED, Reading.State.APPROVED])
    filled = Counter(counting.values_list("task", flat=True))
    return sum(
        held[task.pk] + filled[task.pk] > task.readings_wanted
        or (task.held, task.filled) != (held[task.pk], filled[task.pk])
        for task in campaign.tasks.all()
    )


def wrongly_paid(campaign: Campaign) -> int:
    """Workers whose earnings are not their approved readings', or who were paid more than that."""
    wrong = 0
    for worker in campaign.workers.all():
        entries = LedgerEntry.objects.filter(account=worker.account_id)
        approved = campaign.readings.filter(offer__worker=worker, state=Reading.State.APPROVED)
        wrong += (
            total(entries.filter(batch=None)) != total(approved, "reward") or total(entries) < 0
        )
    return wrong


def budget_broken(campaign: Campaign) -> int:
    spent = total(LedgerEntry.objects.filter(account__campaign=campaign, batch=None))
    reserved = total(campaign.offers.filter(state__in=Offer.OPEN), "reward")
    reserved += total(campaign.readings.filter(state=Reading.State.SUBMITTED), "reward")
    overspent = campaign.budget is not None and spent + reserved > campaign.budget
    return overspent or (campaign.spent, campaign.reserved) != (spent, reserved)
