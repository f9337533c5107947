"""What a phone does with its offers."""

from django.db.models import OuterRef, Subquery

from crowdveil.campaigns.holdings import locked, move_slots
from crowdveil.campaigns.lifecycle import hold_site
from crowdveil.campaigns.models import FormVersion
from crowdveil.dispatch.endings import give_back
from crowdveil.dispatch.models import Offer, Worker
from crowdveil.dispatch.models.workers import HEARTBEAT, SILENCE
from crowdveil.dispatch.offering import submit_by
from crowdveil.dispatch.prepared import Prepared
from crowdveil.dispatch.schedule import bring_forward
from crowdveil.dispatch.workers import require_standing
from crowdveil.problems import Code, Problem

State = Offer.State
LONGEST_NOTE = 1000

_forms = FormVersion.objects.filter(campaign=OuterRef("campaign")).order_by("-version")
_open_offers = Prepared(
    Offer.objects.filter(worker=1, ended_at=None)
    .select_related("task__site")
    .annotate(form_version=Subquery(_forms.values("version")[:1]))
    .order_by("starts_at", "pk")
)


def poll(*, worker: Worker) -> list[Offer]:
    """The worker's open offers, in the order to do them. On shift, it is also the heartbeat.

    Each has the campaign's current `form_version`, which saves a query.
    """
    now, seen = worker.campaign.now(), worker.last_seen_at
    if worker.check_in and worker.check_in.ends_at > now and (not seen or now - seen >= HEARTBEAT):
        Worker.objects.filter(pk=worker.pk).update(last_seen_at=now)
        worker.last_seen_at = now
        if not seen or now - seen > SILENCE:
            bring_forward(worker.campaign_id)
    return [offer for offer in _open_offers(worker.pk) if offer.expires_at >= now]


def accept(*, worker: Worker, offer_id: int) -> Offer:
    require_standing(worker)
    with locked(worker.campaign) as campaign:
        offer, now = own_offer(worker, offer_id), campaign.now()
        if offer.state == State.OFFERED and now <= offer.expires_at:
            offer.state, offer.accepted_at, offer.expires_at = State.ACCEPTED, now, submit_by(offer)
            offer.save(update_fields=["state", "accepted_at", "expires_at"])
            move_slots([offer.task_id], accepted=1)
        elif offer.state != State.ACCEPTED and not offer.reading_id:
            raise _gone(offer)
        return offer


def decline(*, worker: Worker, offer_id: int) -> Offer:
    """Also gives back an accepted offer. One that has already ended stays as it ended."""
    with locked(worker.campaign) as campaign:
        if own_offer(worker, offer_id).reading_id:
            raise Problem(Code.ALREADY_SUBMITTED)
        give_back(campaign, worker.offers.filter(pk=offer_id), State.DECLINED)
        return own_offer(worker, offer_id)


def report_impossible(*, worker: Worker, offer_id: int, note: str = "") -> Offer:
    """The site then waits for the publisher. Like a reading, a report may come late."""
    require_standing(worker)
    with locked(worker.campaign) as campaign:
        offer = own_offer(worker, offer_id)
        if offer.cause == Offer.Cause.IMPOSSIBLE:
            return offer
        if offer.reading_id:
            raise Problem(Code.ALREADY_SUBMITTED)
        if offer.ended_at and not offer.accepted_at:
            raise _gone(offer)
        reported = worker.offers.filter(pk=offer_id)
        give_back(campaign, reported, State.DECLINED)
        reported.update(cause=Offer.Cause.IMPOSSIBLE)
        hold_site(campaign=campaign, site=offer.task.site, note=note[:LONGEST_NOTE])
        return own_offer(worker, offer_id)


def own_offer(worker: Worker, offer_id: int) -> Offer:
    try:
        return Offer.objects.select_related("task__site").get(pk=offer_id, worker=worker.pk)
    except Offer.DoesNotExist:
        raise Problem(Code.NOT_FOUND, "You have no such offer.", field="offer") from None


def _gone(offer: Offer) -> Problem:
    if offer.cause:
        return Problem(Code.OFFER_GONE, f"{offer.get_cause_display()}.")
    declined = offer.state == State.DECLINED
    return Problem(Code.OFFER_GONE, "You declined it." if declined else "The offer has expired.")
