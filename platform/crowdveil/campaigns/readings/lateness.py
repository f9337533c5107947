"""What a reading still earns when it arrives after its offer has ended."""

from datetime import datetime, timedelta

from crowdveil.campaigns.counters import affords
from crowdveil.campaigns.models import (
    Campaign,
    Offer,
    Reading,
)
from crowdveil.campaigns.offers.offering import LATENESS
from crowdveil.campaigns.offers.plausibility import CLOCK_SKEW
from crowdveil.campaigns.offers.probation import (
    admits_another,
)
from crowdveil.campaigns.offers.self_starting import could_be_at
from crowdveil.campaigns.offers.states import (
    OFFLINE,
    Cause,
    OfferState,
    give_back,
    given_back,
)


def fit_among_others(offer: Offer, when: datetime) -> None:
    """No round timed a start at a site, so its late reading must fit among the worker's others.

    One that fits only by the skew counts from the time that does fit, so that the next cannot too.
    """
    mode = offer.check_in.mode if offer.check_in else "car"
    if (possible := could_be_at(offer.worker, offer.task, mode, when)) > when + CLOCK_SKEW:
        offer.accepted_at = None
    elif offer.pk is None:
        offer.opens_at = possible


def is_promised(offer: Offer, reading: Reading) -> bool:
    """Tells whether it is a booked stop that was done in good time, and only sent late."""
    return bool(
        offer.kept_until
        and offer.check_in
        and reading.received_at <= offer.kept_until
        and reading.taken_at <= min(_last_chance(offer), offer.check_in.ends_at + OFFLINE)
    )


def regains_slot(campaign: Campaign, offer: Offer) -> bool:
    """Takes a promised reading's slot back, if need be from an offer that is not yet answered."""
    task = offer.task
    if task.cancelled or task.free_slots:
        return not task.cancelled
    if (last := task.offers.filter(state=OfferState.OFFERED).order_by("pk").last()) is None:
        return False
    give_back(campaign, task.offers.filter(pk=last.pk), OfferState.CANCELLED, Cause.TASK_CHANGED)
    return True


def _last_chance(offer: Offer) -> datetime:
    return offer.task.closes_at + timedelta(seconds=offer.task.duration_s) + LATENESS


def gets_slot(campaign: Campaign, offer: Offer, reading: Reading) -> bool:
    """Decides whether a reading fills a slot, or is surplus.

    An accepted offer has its slot and reward. One that has ended takes them if they are free. A
    reading may arrive at any time, but one taken the next morning does not do a night's task.
    """
    if reading.unasked or offer.cause == Cause.IMPOSSIBLE:
        return False
    task, closed = offer.task, campaign.state == Campaign.State.CLOSED
    return offer.ended_at is None or (
        not task.cancelled
        and not (closed and given_back(offer))
        and task.free_slots > 0
        and reading.taken_at <= _last_chance(offer)
        and affords(campaign, reading.reward)
        and admits_another(campaign, offer, reading.reward)
    )
