"""Gives tasks another window. Each service returns how many of them it changed.

An accepted stop whose planned start lies in the new window stays exactly as it is.
"""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Coalesce, Greatest, Least

from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import Campaign, Notice, Task
from crowdveil.campaigns.models.campaign import FIRST_DAY, LAST_DAY
from crowdveil.campaigns.notices import tell
from crowdveil.campaigns.offers.states import Cause, OfferState, end_together
from crowdveil.campaigns.schedule import bring_forward
from crowdveil.campaigns.tasks.changes import FINISHED
from crowdveil.core.db.bulk import among, update_among
from crowdveil.core.problems import Code, Problem

MOST_DAYS = 3660
EARLIEST, LATEST = (datetime(*day.timetuple()[:3], tzinfo=UTC) for day in (FIRST_DAY, LAST_DAY))
OUTSIDE = Q(starts_at__lt=F("task__opens_at")) | Q(starts_at__gt=F("task__closes_at"))


def reschedule_tasks(
    *, campaign: Campaign, tasks: QuerySet[Task], opens_at: datetime, closes_at: datetime
) -> int:
    with locked(campaign) as current:
        _require_window(current, opens_at, closes_at)
        others = _unfinished(current, tasks).exclude(opens_at=opens_at, closes_at=closes_at)
        ids = list(set(others.values_list("pk", flat=True)))
        return _set_window(current, ids, opens_at, closes_at)


def postpone_tasks(*, campaign: Campaign, tasks: QuerySet[Task], days: int) -> int:
    """Moves each window by whole days, which may be fewer than none, to the same local hours."""
    if not 0 < abs(days) <= MOST_DAYS:
        raise Problem(Code.INVALID, f"Give from 1 to {MOST_DAYS:,} days, either way.", field="days")
    with locked(campaign) as current:
        zone, by_steps = current.zone, defaultdict(list)
        for pk, *old in set(_unfinished(current, tasks).values_list("pk", "opens_at", "closes_at")):
            opens_at, closes_at = (
                (moment.astimezone(zone) + timedelta(days=days)).astimezone(UTC) for moment in old
            )
            closes_at = max(opens_at, closes_at)  # one may fall in an hour that clocks skip
            _require_window(current, opens_at, closes_at, field="days")
            by_steps[opens_at - old[0], closes_at - old[1]].append(pk)
        return sum(
            _set_window(current, ids, F("opens_at") + first, F("closes_at") + second)
            for (first, second), ids in by_steps.items()
        )


def _unfinished(campaign: Campaign, tasks: QuerySet[Task]) -> QuerySet[Task]:
    return tasks.filter(campaign=campaign).exclude(state__in=FINISHED)


def _require_window(
    campaign: Campaign, opens_at: datetime, closes_at: datetime, field: str = ""
) -> None:
    for name, moment in (("opens_at", opens_at), ("closes_at", closes_at)):
        if not EARLIEST <= moment <= LATEST:
            raise Problem(Code.INVALID, "Check the year.", field=field or name)
    if closes_at < opens_at:
        raise Problem(Code.INVALID, "The window closes before it opens.", field="closes_at")
    if closes_at <= campaign.now():
        cause = "A new window would already have closed, so nothing was changed."
        raise Problem(Code.INVALID, cause, field=field or "closes_at")


def _set_window(campaign: Campaign, ids: list[int], opens_at: Any, closes_at: Any) -> int:
    count = update_among(
        Task.objects.all(),
        ids,
        former_opens_at=Least(Coalesce("former_opens_at", "opens_at"), "opens_at"),
        former_closes_at=Greatest(Coalesce("former_closes_at", "closes_at"), "closes_at"),
        opens_at=opens_at,
        closes_at=closes_at,
        missed=False,
        reason=0,
    )
    unfit = campaign.offers.filter(OUTSIDE | Q(state=OfferState.OFFERED))
    end_together(campaign, among(unfit, ids, "task"), OfferState.CANCELLED, Cause.TASK_RESCHEDULED)
    to_redo = campaign.offers.filter(sent_back=True, task__former_closes_at__lt=campaign.now())
    for offers in among(to_redo, ids, "task"):
        tell(offers.values_list("worker", flat=True), Notice.Kind.REDO)
    bring_forward(campaign.pk)
    return count
