"""Puts a campaign's optional features to use, so that their rows have data to go through."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import CharField, F, QuerySet, Value
from django.db.models.functions import Cast, Concat, JSONObject
from django.utils.http import urlsafe_base64_encode

from benchmarks.breadth.sink import sink_url
from crowdveil.accounts.models import AuditEntry
from crowdveil.campaigns.counters import move_slots
from crowdveil.campaigns.models import Booking, Campaign, CheckIn, Subscription, Worker
from crowdveil.campaigns.offers.states import OfferState
from crowdveil.campaigns.readings.evidence.flags import Kind
from crowdveil.dispatch.rounds import run_round
from crowdveil.push.messages import public_key

DISTRICTS, READINGS_A_FLAG, STOPS_AN_OUTING = 12, 50, 4


def describe_sites(campaign: Campaign) -> None:
    attributes = {
        "district": Cast(F("pk") % DISTRICTS, CharField()),
        "address": Concat("key", Value(" Station Road")),
        "kind": Value("Bus stop"),
    }
    campaign.sites.update(attributes=JSONObject(**attributes))
    for name in attributes:
        campaign.attribute_names.create(name=name)
    campaign.shown_attributes = ["address"]
    campaign.save(update_fields=["shown_attributes"])


def flag_readings(campaign: Campaign) -> None:
    some = campaign.readings.alias(turn=F("pk") % READINGS_A_FLAG).filter(turn=0)
    some.update(flags={Kind.PHOTO_SEEN: [["view", "It matches one sent earlier."]]})


def subscribe_workers(campaign: Campaign) -> None:
    keys = {"p256dh": public_key(), "auth": urlsafe_base64_encode(bytes(16))}
    given = {"service": sink_url(), "made_on": campaign.now().date(), **keys}
    Subscription.objects.bulk_create(
        Subscription(worker_id=pk, endpoint=f"{sink_url()}/{pk}", **given)
        for pk in campaign.workers.values_list("pk", flat=True)
    )


def fill_audit_log(campaign: Campaign, owner: User, count: int) -> None:
    now, by = campaign.now(), {"user": owner, "username": owner.username, "door": "dashboard"}
    AuditEntry.objects.bulk_create(
        AuditEntry(
            campaign_id=campaign.pk,
            what=f"Approved reading {number}.",
            at=now - timedelta(days=3) * number / count,
            **by,
        )
        for number in range(count)
    )


def book(campaign: Campaign, workers: QuerySet[Worker], ahead: timedelta) -> None:
    """Books two hours for each, from the point of their shift. They start within three hours."""
    now = campaign.now()
    shifts = list(CheckIn.objects.filter(pk__in=workers.values("check_in")))
    for turn, shift in enumerate(shifts):
        shift.pk, shift.way, shift.max_tasks = None, CheckIn.Way.BOOKED, STOPS_AN_OUTING
        shift.starts_at = now + ahead + timedelta(minutes=15) * (turn % 12)
        shift.ends_at = shift.starts_at + timedelta(hours=2)
    Booking.objects.bulk_create(
        Booking(campaign=campaign, worker_id=shift.worker_id, check_in=shift, plan_at=now)
        for shift in CheckIn.objects.bulk_create(shifts)
    )


def book_outings(campaign: Campaign, workers: QuerySet[Worker]) -> None:
    """Has rounds plan an outing tomorrow for each. Those of every second worker are accepted."""
    book(campaign, workers, timedelta(days=1))
    while campaign.bookings.filter(state=Booking.State.PLANNING).exists():
        run_round(campaign.pk)
    offered = campaign.bookings.filter(state=Booking.State.OFFERED)
    taken = offered.alias(turn=F("worker") % 2).filter(turn=0)
    stops, tomorrow = campaign.offers.filter(booking__in=taken), campaign.now() + timedelta(days=1)
    with transaction.atomic():
        move_slots(stops.values_list("task", flat=True), accepted=1)
        stops.update(state=OfferState.ACCEPTED, accepted_at=F("offered_at"), expires_at=tomorrow)
        taken.update(state=Booking.State.ACCEPTED, answer_by=None)
    # None may lapse or fall due while rows are timed, or a round would have more to do.
    campaign.offers.filter(booking__in=offered).update(expires_at=tomorrow)
    campaign.bookings.filter(state=Booking.State.WAITING).update(plan_at=tomorrow)
