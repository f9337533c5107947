"""What a phone does with its offers: polling for them, accepting and declining."""

from datetime import datetime

from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import Offer, Worker
from crowdveil.campaigns.models.workers import HEARTBEAT, SILENCE
from crowdveil.campaigns.offers.plausibility import CLOCK_SKEW
from crowdveil.campaigns.offers.states import Cause, OfferState, accept_offer, give_back
from crowdveil.campaigns.schedule import bring_forward
from crowdveil.core.db.sql import Select
from crowdveil.core.problems import Code, Problem

LARGEST_ID = 2**63 - 1

_open_offers = Select(
    Offer,
    """
    SELECT {columns},
        (SELECT MAX(version) FROM campaigns_formversion WHERE campaign_id = offer.campaign_id)
    FROM campaigns_offer offer
    JOIN campaigns_task task ON task.id = offer.task_id
    JOIN campaigns_site site ON site.id = task.site_id
    WHERE offer.worker_id = %(worker_id)s AND offer.ended_at IS NULL AND offer.expires_at >= %(now)s
        AND offer.booking_id IS NULL
    ORDER BY offer.starts_at, offer.id
    """,
    related=["task", "task__site"],
    # This is all that a phone is shown of a task. Reading the rest would slow every poll.
    only={
        "task": ["site", "duration_s"],
        "site": ["key", "name", "instructions", "attributes", "lat", "lon", "code"],
    },
    extra=["form_version"],
)
_own_offer = Select(
    Offer,
    """
    SELECT {columns}
    FROM campaigns_offer offer
    JOIN campaigns_task task ON task.id = offer.task_id
    JOIN campaigns_site site ON site.id = task.site_id
    LEFT JOIN campaigns_checkin check_in ON check_in.id = offer.check_in_id
    WHERE offer.id = %(offer_id)s AND offer.worker_id = %(worker_id)s
    """,
    related=["task", "task__site", "check_in"],
)


def poll(*, worker: Worker) -> list[Offer]:
    """Returns the worker's open offers, in the order to do them, but for booked ones.

    On shift, it is also the heartbeat. Each has the campaign's current `form_version`, which saves
    a query.
    """
    now, seen = worker.campaign.now(), worker.last_seen_at
    if worker.check_in and worker.check_in.ends_at > now and (not seen or now - seen >= HEARTBEAT):
        Worker.objects.filter(pk=worker.pk).update(last_seen_at=now)
        worker.last_seen_at = now
        if not seen or now - seen > SILENCE:
            bring_forward(worker.campaign_id)
    offers = _open_offers(worker_id=worker.pk, now=now) if worker.may_have_offers else []
    for offer in offers:
        offer.campaign = worker.campaign
    return offers


def accept(*, worker: Worker, offer_id: int) -> Offer:
    worker.require_standing()
    with locked(worker.campaign) as campaign:
        offer, now = own_offer(worker, offer_id), campaign.now()
        if offer.booking_id and offer.state == OfferState.OFFERED:
            raise Problem(Code.CONFLICT, "This stop belongs to an outing. Accept that as a whole.")
        if offer.state == OfferState.OFFERED and now <= offer.expires_at:
            accept_offer(offer, now)
        elif offer.state != OfferState.ACCEPTED and not offer.reading_id:
            raise gone(offer)
        return offer


def decline(*, worker: Worker, offer_id: int) -> Offer:
    """Declines an offer, or gives back an accepted one. One that has ended stays as it ended."""
    with locked(worker.campaign) as campaign:
        if own_offer(worker, offer_id).reading_id:
            raise Problem(Code.ALREADY_SUBMITTED)
        give_back(campaign, worker.offers.filter(pk=offer_id), OfferState.DECLINED)
        return own_offer(worker, offer_id)


def require_account(worker: Worker) -> None:
    """Refuses a worker who was erased or blocked while they waited for the campaign's lock."""
    blocked = Worker.objects.filter(pk=worker.pk).values_list("blocked", flat=True).first()
    if blocked is None:
        raise Problem(Code.NOT_AUTHENTICATED, "This account was erased.")
    worker.blocked = blocked
    worker.require_standing()


def require_open_form(offer: Offer, now: datetime) -> None:
    if now + CLOCK_SKEW < offer.opens_at:
        raise Problem(Code.TOO_EARLY, f"The form opens at {offer.opens_at.isoformat()}.")


def own_offer(worker: Worker, offer_id: int) -> Offer:
    if offer_id <= LARGEST_ID and (found := _own_offer(worker_id=worker.pk, offer_id=offer_id)):
        return found[0]
    raise Problem(Code.NOT_FOUND, "You have no such offer.", field="offer")


def gone(offer: Offer) -> Problem:
    if offer.cause:
        return Problem(Code.OFFER_GONE, f"{Cause(offer.cause).label}.")
    declined = offer.state == OfferState.DECLINED
    return Problem(Code.OFFER_GONE, "You declined it." if declined else "The offer has expired.")
