"""Turns the stops that a round decided on into offers."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from django.db.models import Q

from crowdveil.campaigns.counters import affords
from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import Campaign, Notice, Offer, Round, Task
from crowdveil.campaigns.models.base import ZERO
from crowdveil.campaigns.models.tasks import OFFERABLE
from crowdveil.campaigns.notices import subscribed, tell
from crowdveil.campaigns.offers.states import OfferState, open_offers
from crowdveil.core.db.bulk import among, values_among

TIME_TO_ANSWER = timedelta(minutes=5)
TIME_TO_ANSWER_A_PUSH = timedelta(minutes=12)  # the phone may be deep in a pocket
LATENESS = timedelta(minutes=30)  # how long after its planned start a stop may begin


class PlannedStop(NamedTuple):
    worker_id: int
    check_in_id: int
    task_id: int
    reward: Decimal  # the task's when the round read it
    set_off_at: datetime
    starts_at: datetime
    appointed: bool = False
    km: float = 0.0
    opens_at: datetime | None = None  # the soonest that the worker could be there
    booking_id: int | None = None
    answer_by: datetime | None = None  # for the stops of an outing, which expire together
    # Its task as the round read it: latitude, longitude, and the window in seconds.
    planned_for: tuple[float, ...] | None = None


def make_offers(
    *,
    campaign: Campaign,
    stops: list[PlannedStop],
    after: Iterable[int] = (),
    record: Round | None = None,
) -> list[Offer]:
    """Makes offers of the stops that still hold.

    Each worker's are in order, and end at a stale one. They were planned to follow the offers
    `after`, and are stale if one of those fell through. A booking's are for `outings` to pass in.
    """
    with locked(campaign) as campaign:
        if campaign.state != Campaign.State.LIVE:
            return []
        now = campaign.now()
        tasks = _offerable({stop.task_id for stop in stops})
        free = {task.id: task.free_slots for task in tasks.values()}
        shifts = dict(campaign.workers.on_shift(now).values_list("pk", "check_in"))
        shifts |= {stop.worker_id: stop.check_in_id for stop in stops if stop.booking_id}
        fell_through = Offer.objects.filter(ended_at__isnull=False, reading=None)
        for (worker_id,) in values_among(fell_through, after, "worker"):
            shifts.pop(worker_id, None)
        offered = _offered_before(tasks)
        by_push = subscribed(stop.worker_id for stop in stops)
        offers, cost = [], ZERO
        for stop in stops:
            task, reward = tasks.get(stop.task_id), stop.reward if campaign.paid else ZERO
            if (
                shifts.get(stop.worker_id) == stop.check_in_id
                and task
                and free[task.id]
                and _is_as_planned(task, stop)
                and (stop.worker_id, task.id) not in offered
                and (task.reward == stop.reward or not campaign.paid)
                and task.closes_at >= max(now, stop.opens_at or now)
                and affords(campaign, cost + reward)
            ):
                free[task.id] -= 1
                cost += reward
                patience = TIME_TO_ANSWER_A_PUSH if stop.worker_id in by_push else TIME_TO_ANSWER
                offers.append(_offer(campaign, stop, task, reward, now, now + patience, record))
            else:
                shifts.pop(stop.worker_id, None)
        live = {offer.worker_id for offer in offers if offer.booking_id is None}
        tell(live & by_push, Notice.Kind.OFFER)
        return open_offers(campaign, offers)


def _offerable(task_ids: set[int]) -> dict[int, Any]:
    fields = ("id", "free_slots", "reward", "opens_at", "closes_at", "site__lat", "site__lon")
    rows = values_among(Task.objects.filter(OFFERABLE), task_ids, *fields)
    return {row.id: row for row in rows}


def _is_as_planned(task: Any, stop: PlannedStop) -> bool:
    """Its site may have been moved, or it may have been rescheduled, while the round ran."""
    if stop.planned_for is None:
        return True
    lat, lon, opens, closes = stop.planned_for
    retimed = abs(task.opens_at.timestamp() - opens) + abs(task.closes_at.timestamp() - closes) > 2
    return not retimed and abs(task.site__lat - lat) + abs(task.site__lon - lon) < 1e-7


def _offered_before(task_ids: Iterable[int]) -> set[tuple[int, int]]:
    withdrawn = Q(state=OfferState.CANCELLED, reading=None)
    standing = Offer.objects.filter(~withdrawn, sent_back=False)
    parts = among(standing, task_ids, "task")
    return {pair for part in parts for pair in part.values_list("worker", "task")}


def _offer(
    campaign: Campaign,
    stop: PlannedStop,
    task: Any,
    reward: Decimal,
    now: datetime,
    answer_by: datetime,
    record: Round | None,
) -> Offer:
    opens_at = stop.opens_at or (stop.starts_at if stop.appointed else task.opens_at)
    starts_at = max(stop.starts_at, opens_at)
    start_by = min(task.closes_at, starts_at + LATENESS)
    last_set_off = stop.set_off_at + (start_by - stop.starts_at)
    return Offer(
        campaign_id=campaign.pk,
        worker_id=stop.worker_id,
        check_in_id=stop.check_in_id,
        booking_id=stop.booking_id,
        task_id=stop.task_id,
        round_id=record.pk if record else None,
        reward=reward,
        km=stop.km,
        appointed=stop.appointed,
        offered_at=now,
        set_off_at=stop.set_off_at,
        starts_at=starts_at,
        opens_at=opens_at,
        start_by=start_by,
        expires_at=stop.answer_by or min(max(stop.set_off_at, answer_by), last_set_off),
        digest="",  # left to the database's default, it would make the insert four times slower
    )
