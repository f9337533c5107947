"""Checking in, and ending a shift."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q, Value
from django.db.models.functions import Greatest

from crowdveil.campaigns.holdings import locked
from crowdveil.campaigns.models import Campaign, Privacy
from crowdveil.dispatch.endings import end_offers, give_back
from crowdveil.dispatch.models import CheckIn, Offer, Worker
from crowdveil.dispatch.schedule import bring_forward
from crowdveil.dispatch.workers import require_standing
from crowdveil.problems import Code, Problem

SPEEDS_KMH = {"walk": 4.5, "bike": 14.0, "car": 25.0}
LONGEST_SHIFT = timedelta(hours=24)
RANGES = {
    "lat_e3": (-90_000, 90_000),
    "lon_e3": (-180_000, 180_000),
    "speed_kmh": (0.5, 200),
    "cost_per_km": (0, 1e9),
    "max_leg_km": (0.01, 20_000),
    "max_tasks": (1, 10_000),
}
# Offers whose site the worker has been to.
VISITED = Q(reading__isnull=False) | Q(cause=Offer.Cause.IMPOSSIBLE, accepted_at__isnull=False)


def check_in(
    *,
    worker: Worker,
    lat_e3: int | None,
    lon_e3: int | None,
    privacy: str,
    mode: str,
    until: datetime,
    starts_at: datetime | None = None,
    speed_kmh: float | None = None,
    cost_per_km: float | None = None,
    max_leg_km: float | None = None,
    max_tasks: int | None = None,
) -> CheckIn:
    """Starts a shift at a noisy point or, with none, at the site of the worker's last task.

    It replaces any earlier shift. Accepted offers stay, and unanswered ones are planned again.
    """
    require_standing(worker)
    now = worker.campaign.now()
    shift: dict[str, Any] = {
        "lat_e3": lat_e3,
        "lon_e3": lon_e3,
        "privacy": privacy,
        "mode": mode,
        "ends_at": until,
        "speed_kmh": SPEEDS_KMH.get(mode) if speed_kmh is None else speed_kmh,
        "cost_per_km": cost_per_km,
        "max_leg_km": max_leg_km,
        "max_tasks": max_tasks,
    }
    starts_at = max(starts_at or now, now)
    _check(worker.campaign, shift, starts_at, now)
    shift["site_id"] = _last_site(worker) if lat_e3 is None else None

    with locked(worker.campaign) as campaign:
        current = _current(worker)
        if (
            current
            and max(current.starts_at, now) == starts_at
            and all(getattr(current, name) == value for name, value in shift.items())
        ):
            worker.check_in = current
            return current
        unanswered = worker.offers.filter(state=Offer.State.OFFERED)
        end_offers(campaign, unanswered, Offer.State.CANCELLED, Offer.Cause.SHIFT_CHANGED)
        _cut_short(worker, now)
        new = CheckIn.objects.create(worker=worker, starts_at=starts_at, **shift)
        worker.check_in, worker.last_seen_at = new, now
        worker.save(update_fields=["check_in", "last_seen_at"])
        bring_forward(campaign.pk)
        return new


def end_shift(*, worker: Worker) -> None:
    with locked(worker.campaign) as campaign:
        give_back(campaign, worker.offers.all(), Offer.State.CANCELLED, Offer.Cause.SHIFT_CHANGED)
        _cut_short(worker, campaign.now())
        worker.check_in = None
        Worker.objects.filter(pk=worker.pk).update(check_in=None)


def _cut_short(worker: Worker, now: datetime) -> None:
    """So that the logs hold the hours that were worked, not those that were planned."""
    worker.check_ins.filter(ends_at__gt=now).update(ends_at=Greatest("starts_at", Value(now)))


def _current(worker: Worker) -> CheckIn | None:
    for stored in Worker.objects.filter(pk=worker.pk).select_related("check_in"):
        return stored.check_in
    raise Problem(Code.NOT_AUTHENTICATED, "This account was erased.")


def _check(campaign: Campaign, shift: dict[str, Any], starts_at: datetime, now: datetime) -> None:
    if campaign.state == Campaign.State.CLOSED:
        raise Problem(Code.CAMPAIGN_CLOSED)
    errors = {
        name: f"Give a number from {low:g} to {high:g}."
        for name, (low, high) in RANGES.items()
        if shift[name] is not None and not low <= shift[name] <= high
    }
    if (shift["lat_e3"] is None) != (shift["lon_e3"] is None):
        errors["lat_e3" if shift["lat_e3"] is None else "lon_e3"] = "Give both or neither."
    for name, choices in (("privacy", Privacy.values), ("mode", CheckIn.Mode.values)):
        if shift[name] not in choices:
            errors[name] = f"Choose one of: {', '.join(choices)}."
    if not starts_at < shift["ends_at"] <= now + LONGEST_SHIFT:
        errors["until"] = "A shift must end after it starts, and within 24 hours from now."
    if errors:
        raise Problem(Code.INVALID, errors=errors)
    too_weak = Privacy.values.index(shift["privacy"]) < Privacy.values.index(campaign.least_privacy)
    if too_weak and shift["lat_e3"] is not None:
        cause = f"This campaign asks for {campaign.least_privacy} privacy or stronger."
        raise Problem(Code.PRIVACY_TOO_LOW, cause, field="privacy")


def _last_site(worker: Worker) -> int:
    visits = worker.offers.filter(VISITED).order_by("starts_at", "pk")
    if (site_id := visits.values_list("task__site", flat=True).last()) is None:
        raise Problem(Code.NO_LAST_SITE)
    return site_id
