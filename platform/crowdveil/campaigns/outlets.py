"""Passes changes on to the ways out, in the caller's transaction. `results/` does the rest.

Nothing here is ever called for one author's readings, which would mark them as a set.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from crowdveil.campaigns.models import Campaign, Delivery, PublicBatch, Reading, Webhook
from crowdveil.core.db.bulk import IDS_PER_QUERY, among

Event = Webhook.Event
PATIENCE = timedelta(days=3)  # after which a delivery that keeps failing is given up
VERDICT_EVENTS: dict[str, Event] = {
    Reading.State.APPROVED: Event.APPROVED,
    Reading.State.REJECTED: Event.REJECTED,
}

# One statement, since every submission runs it, and one verdict can be on 500,000 readings.
FILL_OUTBOX = """
    INSERT INTO campaigns_delivery
        (webhook_id, event, reading_id, state, occurred_at, due_at, expires_at)
    SELECT webhook.id, %s, reading.id, reading.state, %s, %s, %s
    FROM campaigns_webhook webhook CROSS JOIN campaigns_reading reading
    WHERE webhook.campaign_id = %s AND webhook.enabled AND CAST(webhook.events AS TEXT) LIKE %s
        AND reading.id IN ({ids})
"""


def this_minute() -> datetime:
    """Returns the time that deliveries keep. Seconds would show which readings came in a burst."""
    return timezone.now().replace(second=0, microsecond=0)


def announce_readings(campaign: Campaign, ids: Sequence[int], event: Event) -> None:
    now = this_minute()
    times = map(connection.ops.adapt_datetimefield_value, (now, now, now + PATIENCE))
    values = [event.value, *times, campaign.pk, f'%"{event.value}"%']
    with connection.cursor() as cursor:
        for start in range(0, len(ids), IDS_PER_QUERY):
            listed = ",".join(f"{pk:d}" for pk in ids[start : start + IDS_PER_QUERY])
            cursor.execute(FILL_OUTBOX.format(ids=listed), values)


def announce_state(campaign: Campaign, state: str) -> None:
    for webhook in campaign.webhooks.filter(enabled=True):
        if Event.STATE in webhook.events:
            announce_to(webhook, Event.STATE, state)


def announce_to(webhook: Webhook, event: str, state: str) -> Delivery:
    now = timezone.now()
    return webhook.deliveries.create(
        event=event, state=state, occurred_at=now, due_at=now, expires_at=now + PATIENCE
    )


def note_verdict(campaign: Campaign, ids: Sequence[int], state: str) -> None:
    """Call it once the readings have their new state."""
    announce_readings(campaign, ids, VERDICT_EVENTS.get(state, Event.UNDONE))
    if state != Reading.State.APPROVED:
        for readings in among(Reading.objects.all(), ids):
            withdraw_values(readings)


def note_correction(campaign: Campaign, reading_id: int) -> None:
    announce_readings(campaign, [reading_id], Event.CORRECTED)
    withdraw_values(Reading.objects.filter(pk=reading_id))


def note_deletion(campaign: Campaign, readings: QuerySet[Reading]) -> None:
    """Call it just before a few thousand readings at most are deleted. Their log goes with them."""
    ids = list(readings.values_list("pk", flat=True))
    withdraw_values(readings)
    Delivery.objects.filter(reading_id__in=ids).delete()
    if not campaign.deleted_at:
        announce_readings(campaign, ids, Event.DELETED)
        Delivery.objects.filter(reading_id__in=ids).update(state="deleted")


def withdraw_values(readings: QuerySet[Reading]) -> None:
    """Takes down the public values that these readings are part of.

    A value is never worked out again without one, as the difference would be that one's answer.
    """
    PublicBatch.objects.filter(members__reading__in=readings).only("pk").delete()
