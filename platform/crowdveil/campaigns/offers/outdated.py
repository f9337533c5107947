"""Tells whether work was done for a place or a time that its task has since given up.

A phone with no signal does not hear that a site was moved or a task rescheduled.
"""

from datetime import datetime, timedelta

from assignment.geo import distance_km
from crowdveil.campaigns.counters import affords
from crowdveil.campaigns.models import Campaign, Offer, Site, Task
from crowdveil.campaigns.offers.offering import LATENESS
from crowdveil.campaigns.offers.plausibility import CLOCK_SKEW
from crowdveil.campaigns.offers.probation import admits_another
from crowdveil.campaigns.offers.states import Cause, given_back, undertaken

IN_SIGHT_KM = 0.05  # a site that moves no further is the same place to a worker


def is_elsewhere(site: Site, lat: float, lon: float) -> bool:
    return float(distance_km(site.lat, site.lon, lat, lon)) > IN_SIGHT_KM


def has_moved_since(site: Site, moves: int) -> bool:
    """Compares it with where it was after so many moves."""
    return moves < site.moves and is_elsewhere(site, *(site.former_places or [])[moves][:2])


def moves_before(site: Site, moment: datetime) -> int:
    return sum(until < moment.timestamp() for *_, until in site.former_places or [])


def in_window(task: Task, taken_at: datetime) -> bool:
    return _within(task, task.opens_at, task.closes_at, taken_at)


def in_former_window(task: Task, taken_at: datetime) -> bool:
    opens_at, closes_at = task.former_opens_at, task.former_closes_at
    return bool(opens_at and closes_at and _within(task, opens_at, closes_at, taken_at))


def is_outdated(offer: Offer, taken_at: datetime) -> bool:
    """An offer that is still open fits its task, or it would have been withdrawn."""
    if offer.ended_at is None:
        return False
    task = offer.task
    if (known := offer.site_moves) is None:
        known = moves_before(task.site, offer.offered_at)
    retimed = offer.cause == Cause.TASK_RESCHEDULED or in_former_window(task, taken_at)
    return (retimed and not in_window(task, taken_at)) or has_moved_since(task.site, known)


def earns_all_the_same(campaign: Campaign, offer: Offer, taken_at: datetime) -> bool:
    """Tells whether an outdated reading did what was agreed, and the budget can hold its reward."""
    task = offer.task
    return (
        undertaken(offer)
        and not (given_back(offer) or task.cancelled)
        and offer.cause not in (Cause.IMPOSSIBLE, Cause.RELEASED)
        and (in_window(task, taken_at) or in_former_window(task, taken_at))
        and affords(campaign, offer.reward)
        and admits_another(campaign, offer, offer.reward)
    )


def _within(task: Task, opens_at: datetime, closes_at: datetime, taken_at: datetime) -> bool:
    last_chance = closes_at + timedelta(seconds=task.duration_s) + LATENESS
    return opens_at - CLOCK_SKEW <= taken_at <= last_chance
