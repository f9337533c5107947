"""Tells whether work was done for a place or a time that its task has since given up.

A phone with no signal does not hear that a site was moved or a task rescheduled.
"""

from datetime import datetime, timedelta

from assignment.geo import distance_km
from crowdveil.campaigns.models import Offer, Site, Task
from crowdveil.campaigns.offers.offering import LATENESS
from crowdveil.campaigns.offers.plausibility import CLOCK_SKEW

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


def is_outdated(offer: Offer, taken_at: datetime, site_moves: int | None = None) -> bool:
    """An offer that is still open fits its task. `site_moves` is what a list of sites said."""
    if offer.ended_at is None:
        return False
    task = offer.task
    known = moves_before(task.site, offer.offered_at) if site_moves is None else site_moves
    retimed = in_former_window(task, taken_at) and not in_window(task, taken_at)
    return retimed or has_moved_since(task.site, known)


def _within(task: Task, opens_at: datetime, closes_at: datetime, taken_at: datetime) -> bool:
    last_chance = closes_at + timedelta(seconds=task.duration_s) + LATENESS
    return opens_at - CLOCK_SKEW <= taken_at <= last_chance
