"""One round of one campaign: lease, sweep, read, decide, commit, record."""

import logging
import math
import secrets
from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal
from itertools import repeat
from time import perf_counter

import numpy as np
from django.db.models import QuerySet
from django.utils import timezone

from assignment.effort import round_effort
from assignment.offers import Decision, Offers, decide
from assignment.pools import Floats
from assignment.reasons import Reason
from crowdveil.campaigns import schedule
from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import Campaign, Lease, Offer, Round
from crowdveil.campaigns.offers.offering import PlannedStop, make_offers
from crowdveil.campaigns.offers.outings import Wait, offer_outings
from crowdveil.campaigns.offers.plausibility import (
    Visit,
    earliest_openings,
    last_visits,
    recently_reached,
)
from crowdveil.campaigns.sweep import sweep
from crowdveil.dispatch.booked import due_bookings
from crowdveil.dispatch.crew import on_the_way
from crowdveil.dispatch.on_streets import on_streets, reasons_on_streets, workers_off_map
from crowdveil.dispatch.policies import policy_for
from crowdveil.dispatch.reasons import beyond_the_pools, mark_unstaffed, store_reasons
from crowdveil.dispatch.snapshot import REACTION_SECONDS, Snapshot, read_snapshot
from crowdveil.dispatch.tables import table_for
from crowdveil.dispatch.trials import draw_at

BOOKINGS_SECONDS = 15  # after which other campaigns get their turn

logger = logging.getLogger(__name__)


def run_round(campaign_id: int, *, only_if_due: bool = False) -> Round | None:
    """Runs one round.

    It returns None if another holds the lease, or there was nothing to decide.
    """
    if (campaign := Campaign.objects.filter(pk=campaign_id).first()) is None:
        return None
    if (
        lease := schedule.take(schedule.due() if only_if_due else schedule.free(), campaign)
    ) is None:
        return None
    try:
        record = _play(campaign, lease)
        record = _play_for_bookings(campaign, lease) or record
    except Exception as error:
        lease.update(holder=None, error=f"{type(error).__name__}: {error}"[:500])
        raise
    lease.update(holder=None, error="", finished_at=timezone.now())
    return record


def _play_for_bookings(campaign: Campaign, lease: QuerySet[Lease]) -> Round | None:
    """Plays on while bookings are due, since a round plans only one shift for each worker."""
    record, deadline = None, perf_counter() + BOOKINGS_SECONDS
    due, before = due_bookings(campaign, campaign.now()), math.inf
    while campaign.state == Campaign.State.LIVE and 0 < (left := due.count()) < before:
        if perf_counter() > deadline:
            schedule.bring_forward(campaign.pk)
            break
        record, before = _play(campaign, lease, live_first=False) or record, left
    return record


def _play(campaign: Campaign, lease: QuerySet[Lease], *, live_first: bool = True) -> Round | None:
    began = perf_counter()
    expired = sweep(campaign)
    campaign.refresh_from_db()
    if campaign.state != Campaign.State.LIVE:
        return None
    table = table_for(campaign)  # even with nobody on shift, so that it is ready for the first
    now = campaign.now()
    whole = read_snapshot(campaign, now, live_first=live_first)
    mark_unstaffed(campaign, whole.horizon if whole else None)
    lease.update(newcomers_full=bool(whole and whole.newcomers_full))
    if whole is None or not len(whole.task_ids):
        lease.update(plan=b"")
        if whole and whole.waits:
            with locked(campaign) as current:
                offer_outings(current, whole.waits, [])
        return None
    snapshot = on_streets(campaign, whole, table)
    previous = np.frombuffer(lease.values_list("plan", flat=True).first() or b"", np.int64)
    read = perf_counter()

    draw = draw_at(campaign, now)
    policy, fallback = policy_for(campaign, draw)
    decision = decide(
        snapshot.pools,
        policy,
        seed=secrets.randbits(31),  # never stored, or a replay would show what was declined
        effort=round_effort(snapshot.pools.tasks.slots),
        lead=REACTION_SECONDS + max(campaign.lead_minutes * 60, 2 * campaign.round_seconds),
        previous=snapshot.rows(previous.reshape(-1, 2)),
        explain=True,
    )
    decided = perf_counter()

    stops = _stops(snapshot, decision, now)
    reasons = reasons_on_streets(whole, snapshot, table, decision.reasons)
    reasons = beyond_the_pools(campaign, whole, reasons)
    left = Counter(reasons[reasons != Reason.NONE].tolist())
    record = Round(
        campaign=campaign,
        at=now,
        policy=policy.name,
        version=policy.version,
        fallback=fallback,
        trial_id=draw.trial if draw and not fallback else None,
        observation=[_finite(number) for number in decision.observation],
        action=[_finite(number) for number in decision.action],
        log_prob=_finite(decision.log_prob) if len(decision.action) else None,
        tasks=len(snapshot.task_ids),
        workers=len(snapshot.worker_ids),
        expired=expired,
        reasons={Reason(reason).name: count for reason, count in left.items()},
        on_streets=snapshot.pools.streets is not None,
        off_map=workers_off_map(snapshot.pools, table),
        read_ms=1000 * (read - began),
        decide_ms=1000 * (decided - read),
    )
    with locked(campaign) as current:
        plan = snapshot.ids(np.asarray(decision.plan, np.int64).reshape(-1, 2)).tobytes()
        if not lease.update(plan=plan, held_until=timezone.now() + schedule.LEASE):
            logger.warning("A round of campaign %s outlasted its lease", campaign.pk)
            return None
        record.save()
        held = snapshot.held_offer_ids.tolist()
        live = [stop for stop in stops if not stop.booking_id]
        record.offers = len(make_offers(campaign=campaign, stops=live, after=held, record=record))
        if considered := _considered(whole, snapshot, stops):
            current.refresh_from_db()
            record.offers += len(offer_outings(current, considered, stops, record))
        record.stale, record.commit_ms = (
            len(stops) - record.offers,
            1000 * (perf_counter() - decided),
        )
        record.save(update_fields=["offers", "stale", "commit_ms"])
    if live_first:  # or a booking has taken the place of its worker's shift
        store_reasons(campaign, whole, reasons)
    return record


def _considered(whole: Snapshot, planned: Snapshot, stops: list[PlannedStop]) -> dict[int, Wait]:
    """Returns the bookings to answer. None is told that nothing fits while sites await streets."""
    ids = planned.booking_ids.tolist()
    if len(planned.task_ids) < len(whole.task_ids):
        ids = [stop.booking_id for stop in stops]
    return {key: whole.waits[key] for key in ids if key}


def _stops(snapshot: Snapshot, decision: Decision, now: datetime) -> list[PlannedStop]:
    offers = decision.offers
    tasks = snapshot.pools.tasks[offers.task]
    return list(
        map(
            PlannedStop,
            snapshot.worker_ids[offers.worker].tolist(),
            snapshot.check_in_ids[offers.worker].tolist(),
            snapshot.task_ids[offers.task].tolist(),
            (Decimal(f"{reward:.2f}") for reward in tasks.reward),
            _times(offers.set_off),
            _times(offers.start),
            offers.appointed.tolist(),
            offers.km.tolist(),
            _openings(snapshot, offers, now),
            (key or None for key in snapshot.booking_ids[offers.worker].tolist()),
            repeat(None),
            map(tuple, np.column_stack([tasks.lat, tasks.lon, tasks.opens, tasks.closes]).tolist()),
        )
    )


def _openings(snapshot: Snapshot, offers: Offers, now: datetime) -> list[datetime]:
    tasks, worker_ids = (
        snapshot.pools.tasks[offers.task],
        snapshot.worker_ids[offers.worker].tolist(),
    )
    appointments = np.where(offers.appointed, offers.start, now.timestamp())
    hours = (offers.start - offers.set_off) / 3600
    timed_km = hours * snapshot.pools.workers.speed_kmh[offers.worker]
    visits = map(
        Visit,
        worker_ids,
        snapshot.modes[offers.worker],
        tasks.lat.tolist(),
        tasks.lon.tolist(),
        tasks.duration.tolist(),
        offers.appointed.tolist(),
        _times(np.maximum(tasks.opens, appointments)),
        np.where(offers.appointed | (snapshot.pools.streets is None), np.inf, timed_km).tolist(),
    )
    earlier = Offer.objects.filter(on_the_way(now) | recently_reached(now))
    under_way = snapshot.worker_ids[offers.worker[~offers.outing]].tolist()
    return earliest_openings(list(visits), last_visits(earlier, set(under_way)))


def _times(seconds: Floats) -> list[datetime]:
    return [datetime.fromtimestamp(time, UTC) for time in seconds.tolist()]


def _finite(number: float) -> float | None:
    """Turns NaN into None, as JSON has none and a network's NaN must not stop the round."""
    return float(number) if math.isfinite(number) else None
