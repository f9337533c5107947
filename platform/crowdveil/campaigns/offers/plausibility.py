"""What a worker can plausibly do: how fast, how cheaply, and so how soon each stop may open.

The server cannot know that anybody was at a site. It can refuse what nobody could have done.
"""

import math
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Case, F, IntegerField, Q, QuerySet, When

from assignment.geo import distance_km
from crowdveil.campaigns.models import Campaign, Offer
from crowdveil.core.db.bulk import among
from crowdveil.core.db.sql import update_each


class Speeds(NamedTuple):
    """The range of a mode's mean speed over a trip, in km/h."""

    lowest: float
    usual: float
    highest: float


SPEEDS = {"walk": Speeds(2, 4.5, 9), "bike": Speeds(5, 14, 30), "car": Speeds(10, 25, 80)}
LEAST_COST_SHARE = 0.5  # of the campaign's cost per km
LEAST_WORK_SHARE = 0.25  # of a task's duration, which is only the publisher's estimate
CLOCK_SKEW = timedelta(minutes=1)  # how much sooner than `opens_at` a phone may send
LOOK_BACK = timedelta(hours=24)


def plausible_speed(mode: str, claimed: float | None) -> float:
    """Clamps a claimed speed to its mode's range.

    A worker who claims to be fast wins every task, and a slow one holds theirs for hours.
    """
    speeds = SPEEDS[mode]
    return speeds.usual if claimed is None else min(max(claimed, speeds.lowest), speeds.highest)


def plausible_cost(campaign: Campaign, claimed: float | None) -> float | None:
    """Raises a claimed cost to the least that is plausible.

    A worker who claims to travel for nothing wins every task. A high claim harms nobody else.
    """
    return None if claimed is None else max(claimed, LEAST_COST_SHARE * float(campaign.cost_per_km))


class Visit(NamedTuple):
    """A stop, with what decides how soon the next one can follow it."""

    worker_id: int
    mode: str | None
    lat: float
    lon: float
    duration_s: float
    appointed: bool
    not_before: datetime
    timed_km: float = math.inf  # of its leg on streets, which a ferry can put below a straight line


# A stop that was reported as impossible took no work, and a reading for it is only surplus.
VISIT_FIELDS = (
    *("worker", "check_in__mode", "task__site__lat", "task__site__lon"),
    Case(When(cause="impossible", then=0), default="task__duration_s", output_field=IntegerField()),
    *("appointed", "opens_at"),
)
# Accepted offers that lasted until their form opened, so that the worker may have been there.
REACHED = Q(accepted_at__isnull=False, ended_at__gte=F("opens_at") - CLOCK_SKEW)


def last_visits(offers: QuerySet[Offer], worker_ids: Iterable[int]) -> dict[int, Visit]:
    """Finds, for each of these workers, the one of `offers` that opens last."""
    parts = among(offers.order_by("opens_at", "pk"), worker_ids, "worker")
    return {row[0]: Visit(*row) for part in parts for row in part.values_list(*VISIT_FIELDS)}


def recently_reached(now: datetime) -> Q:
    return REACHED & Q(ended_at__gte=now - LOOK_BACK)


def earliest_openings(visits: list[Visit], last: dict[int, Visit]) -> list[datetime]:
    """Gives the soonest that each visit could begin, after its worker's `last` and those before it.

    The bound is far below the plan, so that an honest worker who is quick is never kept waiting:
    a straight line at the mode's highest speed, after a fraction of the work. It is fixed ahead,
    since a phone with no signal must know it. A trip from a new noisy point may have been by car.
    """
    before, latest = [], dict(last)
    for visit in visits:
        before.append(latest.get(visit.worker_id, visit))
        latest[visit.worker_id] = visit
    legs = distance_km(*_places(before), *_places(visits))
    opened = {worker_id: visit.not_before for worker_id, visit in last.items()}
    openings = []
    for visit, previous, km in zip(visits, before, legs.tolist(), strict=True):
        opens = visit.not_before
        if visit.worker_id in opened:
            speed = SPEEDS["car" if visit.appointed else visit.mode or "car"].highest
            least = LEAST_WORK_SHARE * previous.duration_s + 3600 * min(km, visit.timed_km) / speed
            opens = max(opens, opened[visit.worker_id] + timedelta(seconds=least))
        opened[visit.worker_id] = opens
        openings.append(opens)
    return openings


def retime_routes(worker_ids: set[int], now: datetime) -> None:
    """Works out again when these workers' stops open, after some before them were dropped."""
    last = last_visits(Offer.objects.filter(recently_reached(now)), worker_ids)
    routes = Offer.objects.filter(ended_at=None, booking=None).order_by("starts_at", "pk")
    for part in among(routes.select_related("task__site", "check_in"), worker_ids, "worker"):
        held = list(part)
        openings = earliest_openings([_visit(offer) for offer in held], last)
        for offer, opens_at in zip(held, openings, strict=True):
            offer.opens_at = min(opens_at, offer.starts_at)
        update_each(held, ["opens_at"])


def _places(visits: list[Visit]) -> tuple[list[float], list[float]]:
    return [visit.lat for visit in visits], [visit.lon for visit in visits]


def _visit(offer: Offer) -> Visit:
    site = offer.task.site
    return Visit(
        offer.worker_id,
        offer.check_in.mode if offer.check_in else None,
        site.lat,
        site.lon,
        offer.task.duration_s,
        offer.appointed,
        max(offer.task.opens_at, offer.starts_at if offer.appointed else offer.offered_at),
    )
