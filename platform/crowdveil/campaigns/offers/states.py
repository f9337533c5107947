"""An offer's states, and every change between them.

    offered ──▶ accepted ──▶ submitted ──▶ approved ◀──▶ rejected
       │            │            ▲
       ▼            ▼            │ a late reading that finds its slot free
    declined, expired or cancelled

An open offer, offered or accepted, holds a slot of its task and reserves its reward. Each change
here moves those with it, so the caller must have the campaign locked.

A verdict that is undone leads back to submitted. An offer whose reading is sent back is rejected,
but no longer keeps its worker from the task.

A booked stop that expires after it was accepted gives up only its slot. Its worker may be doing it
with no signal, so its reward is kept for them for two days.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, TextChoices, Value, When

from assignment.outings import OFFLINE_SECONDS
from crowdveil.campaigns.counters import move_money, move_slots
from crowdveil.campaigns.models import Booking, Campaign, Notice, Offer, Reading
from crowdveil.campaigns.models.base import ZERO
from crowdveil.campaigns.notices import tell
from crowdveil.campaigns.offers.outing_changes import close_gaps, follow_emptied
from crowdveil.campaigns.offers.plausibility import CLOCK_SKEW, retime_routes
from crowdveil.campaigns.schedule import bring_forward
from crowdveil.core.db.bulk import among, update_among


class OfferState(TextChoices):
    OFFERED = "offered"
    ACCEPTED = "accepted"
    SUBMITTED = "submitted"
    APPROVED = "approved"
    REJECTED = "rejected"
    DECLINED = "declined"
    EXPIRED = "expired"
    CANCELLED = "cancelled"


class Cause(TextChoices):
    """Why an offer ended with no reading, where its state does not say."""

    IMPOSSIBLE = "impossible", "The task cannot be done there"
    TASK_CANCELLED = "task_cancelled", "The publisher cancelled the task"
    TASK_CHANGED = "task_changed", "The publisher changed the task"
    SITE_MOVED = "site_moved", "The publisher moved the site"
    TASK_RESCHEDULED = "task_rescheduled", "The publisher moved the task to another time"
    RELEASED = "released", "The publisher released the task to others"
    ROUTE_CHANGED = "route_changed", "An earlier stop fell through"
    SHIFT_CHANGED = "shift_changed", "The shift ended or changed"
    UNANSWERED = "unanswered", "The outing was not accepted in time"
    STARTED_THERE = "started_there", "You started the task at its site instead"
    CAMPAIGN_STOPPED = "campaign_stopped", "The campaign was paused or closed"
    WORKER_REMOVED = "worker_removed", "The account was blocked"


OPEN = (OfferState.OFFERED, OfferState.ACCEPTED)
DELIVERED = (OfferState.SUBMITTED, OfferState.APPROVED, OfferState.REJECTED)
_ACCEPTED = Q(accepted_at__isnull=False)
# Its worker has been to the site.
VISITED = _ACCEPTED & (Q(reading__isnull=False) | Q(cause=Cause.IMPOSSIBLE))
# Its worker accepted it and then let it expire or gave it back, or it had to be released.
ABANDONED = _ACCEPTED & Q(
    ended_at__isnull=False, reading=None, cause__in=["", Cause.SHIFT_CHANGED, Cause.RELEASED]
)
# To call a booking off in good time, or just after making it, abandons nothing. A stop that is kept
# may yet be sent.
_CALLED_OFF_LATE = Q(ended_at__gte=F("check_in__starts_at")) | (
    Q(ended_at__gte=F("check_in__starts_at") - timedelta(hours=12))
    & Q(accepted_at__lte=F("ended_at") - timedelta(hours=1))
)
ABANDONED &= Q(booking=None) | Q(cause=Cause.RELEASED) | _CALLED_OFF_LATE
ABANDONED &= Q(kept_until=None)
# The publisher ended it, which says nothing of its worker.
BY_PUBLISHER = [Cause.TASK_CANCELLED, Cause.TASK_CHANGED, Cause.RELEASED, Cause.CAMPAIGN_STOPPED]
BY_PUBLISHER += [Cause.SITE_MOVED, Cause.TASK_RESCHEDULED]
TAKEN_BACK = Q(cause__in=BY_PUBLISHER)
TIME_TO_SEND = timedelta(minutes=10)
TIME_KEPT = timedelta(hours=48)  # from a booked stop's planned start
OFFLINE = timedelta(seconds=OFFLINE_SECONDS)
FIELDS = ("id", "worker_id", "booking_id", "task_id", "state", "reward", "appointed")


def given_back(offer: Offer) -> bool:
    return offer.state == OfferState.DECLINED or offer.cause == Cause.SHIFT_CHANGED


def undertaken(offer: Offer) -> bool:
    """Tells whether its worker accepted it, and did not give it back before they could be there."""
    too_soon = offer.ended_at is not None and offer.ended_at + CLOCK_SKEW < offer.opens_at
    return offer.accepted_at is not None and not (given_back(offer) and too_soon)


def open_offers(campaign: Campaign, offers: list[Offer]) -> list[Offer]:
    move_slots((offer.task_id for offer in offers), held=1)
    move_money(campaign, reserved=sum((offer.reward for offer in offers), ZERO))
    return Offer.objects.bulk_create(offers, batch_size=2000)


def accept_offer(offer: Offer, now: datetime) -> None:
    """Accepts an offer. From now on, its `expires_at` is the time by which to submit."""
    offer.state, offer.accepted_at = OfferState.ACCEPTED, now
    offer.expires_at = offer.start_by + timedelta(seconds=offer.task.duration_s) + TIME_TO_SEND
    offer.save(update_fields=["state", "accepted_at", "expires_at"])
    move_slots([offer.task_id], accepted=1)


def deliver(campaign: Campaign, offer: Offer, reading: Reading, digest: str) -> None:
    """Ends an offer with its reading, which fills a slot unless it is surplus.

    For an open offer, the worker's share of the lock is enough: it has its slot and its reward.
    """
    state, cause = OfferState.SUBMITTED.value, ""
    if reading.state == Reading.State.SURPLUS:
        give_back(campaign, Offer.objects.filter(pk=offer.pk), OfferState.DECLINED)
        state, cause = offer.state if offer.ended_at else OfferState.DECLINED, offer.cause
        move_money(campaign, reserved=reading.reward if reading.reserved else ZERO)
    elif offer.ended_at is None:
        accepted = int(offer.state == OfferState.ACCEPTED)
        move_slots([offer.task_id], held=-1, accepted=-accepted, filled=1)
    else:
        move_slots([offer.task_id], filled=1)
        move_money(campaign, reserved=reading.reward)
    Offer.objects.filter(pk=offer.pk).update(
        reading=reading, digest=digest, state=state, cause=cause, ended_at=reading.received_at
    )


def follow_review(reading_ids: list[int], state: str, *, sent_back: bool) -> None:
    """Gives the offers of these readings the readings' new state. A surplus one's ended without it.

    Each is written once. A second time, PostgreSQL would check its foreign key, and that check's
    lock would mark the readings whose authors have not left.
    """
    followed = Value(str(state)) if state in DELIVERED else F("state")
    new_state = Case(When(state__in=DELIVERED, then=followed), default=F("state"))
    for offers in among(Offer.objects.all(), reading_ids, "reading"):
        offers.update(state=new_state, sent_back=sent_back)


def end_as_impossible(campaign: Campaign, offer: Offer) -> None:
    reported = Offer.objects.filter(pk=offer.pk)
    give_back(campaign, reported, OfferState.DECLINED, Cause.IMPOSSIBLE)
    reported.update(cause=Cause.IMPOSSIBLE)  # also if it had ended before


def expire_overdue(campaign: Campaign) -> int:
    overdue = campaign.offers.filter(expires_at__lt=campaign.now())
    booked = _expire_outings(campaign, overdue.filter(ended_at=None, booking__isnull=False))
    unseen = overdue.filter(ended_at=None, booking=None, offered_at__gt=F("worker__last_seen_at"))
    on_shift = unseen.filter(worker__check_in__ends_at__gt=campaign.now())
    tell(on_shift.values_list("worker", flat=True), Notice.Kind.MISSED)
    return booked + end_offers(campaign, overdue.filter(booking=None), OfferState.EXPIRED)


def _expire_outings(campaign: Campaign, overdue: QuerySet[Offer]) -> int:
    """Ends overdue stops, but not the rest of an outing that is known to be under way."""
    now = campaign.now()
    unanswered = overdue.filter(state=OfferState.OFFERED)
    count = end_offers(campaign, unanswered, OfferState.CANCELLED, Cause.UNANSWERED)
    begun = Exists(Offer.objects.filter(VISITED, booking=OuterRef("booking")))
    under_way = begun & Q(check_in__ends_at__gte=now - OFFLINE, task__closes_at__gte=now)
    silent = dict(overdue.exclude(under_way).values_list("pk", "reward"))
    for stops in among(Offer.objects.all(), silent):
        stops.update(kept_until=F("starts_at") + TIME_KEPT)
        count += end_offers(campaign, stops, OfferState.EXPIRED)
    move_money(campaign, reserved=sum(silent.values(), ZERO))
    release_kept(campaign, campaign.offers.filter(kept_until__lt=now))
    return count


def release_kept(campaign: Campaign, offers: QuerySet[Offer]) -> None:
    """Gives the budget back any rewards that are kept for these offers."""
    if kept := dict(offers.filter(kept_until__isnull=False).values_list("pk", "reward")):
        update_among(Offer.objects.all(), kept, kept_until=None)
        move_money(campaign, reserved=-sum(kept.values(), ZERO))


def withdraw_offers(
    campaign: Campaign, task_ids: list[int] | None, cause: Cause, *, accepted_too: bool
) -> None:
    """Cancels the unanswered offers of some tasks or, given None, of all."""
    offers = campaign.offers.filter(state__in=OPEN if accepted_too else [OfferState.OFFERED])
    parts = [offers] if task_ids is None else among(offers, task_ids, "task")
    end_together(campaign, parts, OfferState.CANCELLED, cause)


def withdraw_excess(campaign: Campaign, task_ids: list[int], wanted: int) -> None:
    """Cancels the offers beyond `wanted` readings: unanswered ones first, and the latest first."""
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
            end_offers(campaign, offers, OfferState.CANCELLED, Cause.TASK_CHANGED)


def give_back(campaign: Campaign, offers: QuerySet[Offer], state: str, cause: str = "") -> None:
    """Ends offers, and has their tasks planned again soon."""
    release_kept(campaign, offers)
    if end_offers(campaign, offers, state, cause):
        bring_forward(campaign.pk)


def end_offers(campaign: Campaign, offers: QuerySet[Offer], state: str, cause: str = "") -> int:
    """Ends those of `offers` that are open, with no reading, and mends the routes they were in."""
    return end_together(campaign, [offers], state, cause)


def end_together(
    campaign: Campaign, parts: Iterable[QuerySet[Offer]], state: str, cause: str = ""
) -> int:
    """Ends offers that take several queries to select, so that each route is mended only once."""
    ending = [
        offer
        for part in parts
        for offer in part.filter(ended_at=None).values_list(*FIELDS, named=True)
    ]
    if not ending:
        return 0
    live = [offer for offer in ending if not offer.booking_id]
    if cause in BY_PUBLISHER:
        lost = (offer.worker_id for offer in live if offer.state == OfferState.ACCEPTED)
        tell(lost, Notice.Kind.CANCELLED)
    if booked := [offer for offer in ending if offer.booking_id]:
        _end_booked(campaign, booked, state, cause)
    stranded, first, shortened = _after(live, cause)
    _end(campaign, live, state, cause)
    _end(campaign, stranded, OfferState.CANCELLED, Cause.ROUTE_CHANGED)
    update_among(Offer.objects.all(), first, appointed=True)
    retime_routes(shortened, campaign.now())
    return len(ending)


def _end_booked(campaign: Campaign, stops: list[Any], state: str, cause: str) -> None:
    """An outing stays as it is around a stop that ends, and is never filled up again.

    Only one that the publisher changes before it is accepted is planned afresh.
    """
    bookings = {stop.booking_id for stop in stops}
    if state != OfferState.EXPIRED and cause not in (Cause.IMPOSSIBLE, Cause.UNANSWERED):
        close_gaps(campaign, bookings, {stop.id for stop in stops})
    _end(campaign, stops, state, cause)
    if cause in BY_PUBLISHER:
        firm = (stop.worker_id for stop in stops if stop.state == OfferState.ACCEPTED)
        tell(firm, Notice.Kind.CHANGED)
        for rest in among(Offer.objects.filter(state=OfferState.OFFERED), bookings, "booking"):
            stranded = list(rest.values_list(*FIELDS, named=True))
            _end(campaign, stranded, OfferState.CANCELLED, Cause.ROUTE_CHANGED)
        follow_emptied(campaign, bookings, Booking.State.PLANNING, cause)
    elif cause == Cause.UNANSWERED:
        follow_emptied(campaign, bookings, Booking.State.LAPSED, cause)
    else:
        follow_emptied(campaign, bookings, Booking.State.CANCELLED, cause or Cause.SHIFT_CHANGED)


def _after(ending: list[Any], cause: str) -> tuple[list[Any], list[int], set[int]]:
    """Works out what becomes of the stops that were planned to follow those that end.

    Unanswered ones were priced and timed from a site that the worker will not come from, so they
    are stranded. An accepted one stays: skipping a stop makes nobody later. If it is now the first
    from the noisy point, its planned start becomes its appointed time. The last part of the answer
    is the workers who have such a stop.
    """
    ids = {offer.id for offer in ending}
    routes = Offer.objects.filter(ended_at=None, booking=None).order_by("worker", "starts_at", "pk")
    stranded, first, shortened = [], [], set()
    for part in among(routes, {offer.worker_id for offer in ending}, "worker"):
        worker_id, broken, from_noisy_point = None, False, False
        for offer in part.values_list(*FIELDS, named=True):
            if offer.worker_id != worker_id:
                worker_id, broken, from_noisy_point = offer.worker_id, False, False
            if offer.id in ids:
                visited = cause == Cause.IMPOSSIBLE and offer.state == OfferState.ACCEPTED
                broken = True
                from_noisy_point = (from_noisy_point or offer.appointed) and not visited
            elif broken and offer.state == OfferState.OFFERED:
                stranded.append(offer)
            else:
                if broken:
                    shortened.add(offer.worker_id)
                if from_noisy_point:
                    first.append(offer.id)
                broken = from_noisy_point = False
    return stranded, first, shortened


def _end(campaign: Campaign, offers: list[Any], state: str, cause: str) -> None:
    ids = (offer.id for offer in offers)
    update_among(Offer.objects.all(), ids, state=state, cause=cause, ended_at=campaign.now())
    move_slots(
        (offer.task_id for offer in offers if offer.state == OfferState.ACCEPTED), accepted=-1
    )
    move_slots((offer.task_id for offer in offers), held=-1)
    move_money(campaign, reserved=-sum((offer.reward for offer in offers), ZERO))
