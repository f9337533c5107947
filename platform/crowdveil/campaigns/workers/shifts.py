"""Checking in, and ending a shift."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db.models.functions import Greatest

from crowdveil.campaigns.locks import locked, shared
from crowdveil.campaigns.models import Campaign, CheckIn, Offer, Worker
from crowdveil.campaigns.offers.plausibility import plausible_cost, plausible_speed
from crowdveil.campaigns.offers.probation import WITHDRAWABLE
from crowdveil.campaigns.offers.states import VISITED, Cause, OfferState, end_offers, give_back
from crowdveil.campaigns.schedule import bring_forward
from crowdveil.core.db.bulk import among, update_among
from crowdveil.core.db.sql import Select, execute
from crowdveil.core.problems import Code, Problem
from privacy import PRESETS

LONGEST_SHIFT = timedelta(hours=24)

_with_shift = Select(
    Worker,
    """
    SELECT {columns}, EXISTS (
        SELECT 1 FROM campaigns_offer
        WHERE worker_id = worker.id AND ended_at IS NULL AND state = %(unanswered)s
            AND booking_id IS NULL
    )
    FROM campaigns_worker worker
    LEFT JOIN campaigns_checkin check_in ON check_in.id = worker.check_in_id
    WHERE worker.id = %(worker_id)s
    """,
    related=["check_in"],
    only={"worker": ["check_in"]},
    extra=["has_unanswered"],
)


def shift_terms(
    campaign: Campaign,
    *,
    mode: str,
    until: datetime,
    lat_e3: int | None = None,
    lon_e3: int | None = None,
    privacy: str | None = None,
    speed_kmh: float | None = None,
    cost_per_km: float | None = None,
    max_leg_km: float | None = None,
    max_tasks: int | None = None,
) -> dict[str, Any]:
    """Turns what a worker asks for into the fields of a check-in, if the campaign allows it."""
    privacy = privacy or campaign.least_privacy
    if campaign.state == Campaign.State.CLOSED:
        raise Problem(Code.CAMPAIGN_CLOSED)
    if PRESETS[privacy] < PRESETS[campaign.least_privacy] and lat_e3 is not None:
        cause = f"This campaign asks for {campaign.least_privacy} privacy or stronger."
        raise Problem(Code.PRIVACY_TOO_LOW, cause, field="privacy")
    return {
        "lat_e3": lat_e3,
        "lon_e3": lon_e3,
        "privacy": privacy,
        "mode": mode,
        "ends_at": until,
        "speed_kmh": plausible_speed(mode, speed_kmh),
        "cost_per_km": plausible_cost(campaign, cost_per_km),
        "max_leg_km": max_leg_km,
        "max_tasks": max_tasks,
    }


def check_in(*, worker: Worker, starts_at: datetime | None = None, **asked: Any) -> CheckIn:
    """Starts a shift at a noisy point or, with none, at the site of the worker's last task.

    `asked` are the arguments of `shift_terms`. It replaces any earlier shift. Accepted offers stay,
    and unanswered ones are planned again. Bookings are left alone.
    """
    worker.require_standing()
    now, shift = worker.campaign.now(), shift_terms(worker.campaign, **asked)
    starts_at = max(starts_at or now, now)
    _check_hours(starts_at, shift["ends_at"], now)
    shift["site_id"] = _last_site(worker) if shift["lat_e3"] is None else None

    with shared(worker.campaign_id, worker.pk):
        current, has_unanswered = _standing(worker)
        if current and max(current.starts_at, now) == starts_at and has_terms(current, shift):
            worker.check_in = current
            return current
        if not has_unanswered:
            return _begin(worker, CheckIn(starts_at=starts_at, **shift), now)
    with locked(worker.campaign) as campaign:
        _standing(worker)  # they may have been erased between the two locks
        unanswered = worker.offers.filter(WITHDRAWABLE)
        end_offers(campaign, unanswered, OfferState.CANCELLED, Cause.SHIFT_CHANGED)
        return _begin(worker, CheckIn(starts_at=starts_at, **shift), now)


def begin_at_site(campaign: Campaign, worker: Worker, offer: Offer, terms: dict[str, Any]) -> None:
    """Starts a shift at the site of an offer that the worker has begun. The campaign is locked."""
    now, shift = campaign.now(), terms | {"site_id": offer.task.site_id}
    _check_hours(now, terms["ends_at"], now)
    current, _ = _standing(worker)
    if not (current and has_terms(current, shift)):
        unanswered = worker.offers.filter(WITHDRAWABLE)
        end_offers(campaign, unanswered, OfferState.CANCELLED, Cause.SHIFT_CHANGED)
        _begin(worker, CheckIn(way=CheckIn.Way.SITE, starts_at=now, **shift), now)


def has_terms(shift: CheckIn, terms: dict[str, Any]) -> bool:
    return all(getattr(shift, name) == value for name, value in terms.items())


def end_shift(*, worker: Worker) -> None:
    with locked(worker.campaign) as campaign:
        end_shifts(campaign, [worker.pk])
        worker.check_in = None


def end_shifts(campaign: Campaign, worker_ids: Sequence[int]) -> None:
    """Ends these workers' shifts now, and gives back what they hold. The campaign is locked."""
    for held in among(Offer.objects.filter(booking=None), worker_ids, "worker"):
        give_back(campaign, held, OfferState.CANCELLED, Cause.SHIFT_CHANGED)
    now = campaign.now()
    unfinished = CheckIn.objects.filter(ends_at__gt=now).exclude(way=CheckIn.Way.BOOKED)
    for shifts in among(unfinished, worker_ids, "worker"):
        shifts.update(ends_at=Greatest("starts_at", now))
    update_among(Worker.objects.all(), worker_ids, check_in=None)


def _begin(worker: Worker, shift: CheckIn, now: datetime) -> CheckIn:
    _cut_short(worker.pk, now)
    shift.worker = worker
    shift.save()
    _put_on_shift(worker.pk, shift.pk, now)
    worker.check_in, worker.last_seen_at = shift, now
    bring_forward(worker.campaign_id)
    return shift


def _cut_short(worker_id: int, now: datetime) -> None:
    """Ends the worker's shifts now, so that the logs hold the hours worked, not those planned."""
    sql = """
        UPDATE campaigns_checkin
        SET ends_at = CASE WHEN starts_at > %(now)s THEN starts_at ELSE %(now)s END
        WHERE worker_id = %(worker_id)s AND ends_at > %(now)s AND way <> 'booked'
    """
    execute(sql, worker_id=worker_id, now=now)


def _put_on_shift(worker_id: int, check_in_id: int, now: datetime) -> None:
    sql = """
        UPDATE campaigns_worker SET check_in_id = %(check_in_id)s, last_seen_at = %(now)s
        WHERE id = %(worker_id)s
    """
    execute(sql, worker_id=worker_id, check_in_id=check_in_id, now=now)


def _standing(worker: Worker) -> tuple[CheckIn | None, bool]:
    """Returns the worker's shift as it is stored now, and whether they have unanswered offers."""
    for stored in _with_shift(worker_id=worker.pk, unanswered=OfferState.OFFERED.value):
        return stored.check_in, bool(vars(stored)["has_unanswered"])
    raise Problem(Code.NOT_AUTHENTICATED, "This account was erased.")


def _check_hours(starts_at: datetime, ends_at: datetime, now: datetime) -> None:
    if not starts_at < ends_at <= now + LONGEST_SHIFT:
        cause = "A shift must end after it starts, and within 24 hours from now."
        raise Problem(Code.INVALID, errors={"until": cause})


def _last_site(worker: Worker) -> int:
    visits = worker.offers.filter(VISITED).order_by("starts_at", "pk")
    if (site_id := visits.values_list("task__site", flat=True).last()) is None:
        raise Problem(Code.NO_LAST_SITE)
    return site_id
