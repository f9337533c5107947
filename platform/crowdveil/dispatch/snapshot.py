"""Reads a campaign's live pools into the arrays that a policy decides on."""

import json
import math
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from django.db.models import F, Q
from numpy.typing import NDArray

from assignment.pools import (
    MAX_SKILLS,
    RECENT_SECONDS,
    UNLIMITED,
    VALUE_PER_REWARD,
    Bools,
    Floats,
    Ints,
    Pools,
    Rules,
    Tasks,
    Workers,
)
from assignment.travel import MODES
from crowdveil.campaigns.models import Campaign
from crowdveil.campaigns.models.tasks import OFFERABLE
from crowdveil.campaigns.offers.outings import Wait
from crowdveil.campaigns.offers.probation import task_limits
from crowdveil.campaigns.offers.states import Cause, OfferState
from crowdveil.core.db.columns import Arrays, Epoch, Text, flag, given_or, number, read_columns
from crowdveil.dispatch.booked import due_bookings, during, limit_bookings, with_bookings
from crowdveil.dispatch.crew import allow_for_pockets, follow_routes, read_crew
from crowdveil.dispatch.history import history_of
from privacy.posterior import GRACE_SECONDS

REACTION_SECONDS = 90  # nobody is planned to set off sooner after an offer
MOST_RECENT = 20_000  # enough tasks to show a policy where work appears
# A withdrawn offer may be made again, unless the task was taken from that worker on purpose.
BARRING = Q(sent_back=False) & (
    ~Q(state=OfferState.CANCELLED)
    | Q(cause__in=[Cause.RELEASED, Cause.IMPOSSIBLE])
    | ~Q(reading=None)
)
TASK_COLUMNS = {
    "lat": "site__lat",
    "lon": "site__lon",
    "published": Epoch("published_at"),
    "opens": Epoch("opens_at"),
    "closes": Epoch("closes_at"),
    "duration": "duration_s",
    "reward": number("reward"),
    "value": number("value"),
    "priority": "priority",
    "skills": Text("skills"),
}


@dataclass(frozen=True)
class Snapshot:
    """The pools, and the database's ids for their rows, in ascending order."""

    pools: Pools
    task_ids: Ints
    worker_ids: Ints
    check_in_ids: Ints
    booking_ids: Ints  # 0 for a shift that is under way
    modes: NDArray[Any]
    held_offer_ids: Ints  # the offers that new stops are planned to follow
    reasons: Ints  # as stored with each task
    horizon: datetime | None  # tasks that open later overlap no shift that is under way
    newcomers_full: bool
    waits: dict[int, Wait]  # by booking: why it will wait, if it gets no stop

    def rows(self, id_pairs: Ints) -> Ints:
        """Turns pairs of worker and task ids into rows, leaving out any not in the pools."""
        return _rows(id_pairs, self.worker_ids, self.task_ids)

    def ids(self, row_pairs: Ints) -> Ints:
        return np.column_stack([self.worker_ids[row_pairs[:, 0]], self.task_ids[row_pairs[:, 1]]])

    def only(self, tasks: Bools, workers: Bools) -> "Snapshot":
        """Keeps these rows of the tasks and of the workers."""
        task_ids, worker_ids = self.task_ids[tasks], self.worker_ids[workers]
        pools = replace(
            self.pools,
            tasks=self.pools.tasks[tasks],
            workers=self.pools.workers[workers],
            barred=_rows(self.ids(self.pools.barred), worker_ids, task_ids),
        )
        return replace(
            self,
            pools=pools,
            task_ids=task_ids,
            reasons=self.reasons[tasks],
            worker_ids=worker_ids,
            check_in_ids=self.check_in_ids[workers],
            booking_ids=self.booking_ids[workers],
            modes=self.modes[workers],
        )


def read_snapshot(campaign: Campaign, now: datetime, *, live_first: bool = True) -> Snapshot | None:
    """Reads the campaign's pools, or returns None if nobody is on shift or wants an outing."""
    listening = campaign.workers.listening(now)
    live = read_crew(listening)
    horizon = datetime.fromtimestamp(live["end"].max(), UTC) if len(live["id"]) else None
    crew = with_bookings(campaign, live, now, live_first=live_first)
    if not len(crew["id"]):
        return None
    booked, workers = crew["booking"] > 0, listening
    if booked.any():
        wanting_outings = Q(pk__in=due_bookings(campaign, now).values("worker"))
        workers = campaign.workers.filter(Q(pk__in=listening) | wanting_outings)
    held = follow_routes(crew, campaign.offers.filter(worker__in=workers), now)
    allow_for_pockets(crew, campaign, now)
    work = _read_work(campaign, now, horizon, crew["start"][booked], crew["end"][booked])
    task_skills, worker_skills = skill_masks(work["skills"], crew["skills"])
    tasks, pooled = as_tasks(campaign, work, task_skills, now), work["pooled"] > 0
    task_ids, worker_ids = work["id"][pooled].astype(np.int64), crew["id"].astype(np.int64)
    limits, newcomers_full = task_limits(campaign, workers, worker_ids, tasks[pooled])
    crew["max_tasks"] = np.minimum(crew["max_tasks"], limits)
    waits = limit_bookings(campaign, crew, limits)
    probation = (limits < UNLIMITED) & (limits == crew["max_tasks"])
    recent = np.flatnonzero(work["published"] >= now.timestamp() - RECENT_SECONDS)[-MOST_RECENT:]
    wanting = Q(task__missed=False, task__filled__lt=F("task__readings_wanted"))
    barred = campaign.offers.filter(BARRING, wanting).values_list("worker", "task")
    pools = Pools(
        tasks=tasks[pooled],
        workers=replace(
            as_workers(campaign, crew, worker_skills, now),
            booked=np.where(booked, now.timestamp(), np.nan),
            probation=probation.astype(np.int64),
        ),
        rules=rules_of(campaign),
        now=now.timestamp(),
        barred=_rows(np.array(list(barred), np.int64).reshape(-1, 2), worker_ids, task_ids),
        # With all their slots: work that was taken has arrived just as much as work that waits.
        recent=replace(tasks[recent], slots=work["wanted"][recent].astype(np.int64)),
        history=history_of(campaign, now),
    )
    reasons = work["reason"][pooled].astype(np.int64)
    check_in_ids = crew["check_in"].astype(np.int64)
    return Snapshot(
        pools,
        task_ids,
        worker_ids,
        check_in_ids,
        crew["booking"].astype(np.int64),
        crew["mode"],
        held,
        reasons,
        horizon,
        newcomers_full,
        waits,
    )


def _rows(id_pairs: Ints, worker_ids: Ints, task_ids: Ints) -> Ints:
    workers, tasks = id_pairs[
        np.isin(id_pairs[:, 0], worker_ids) & np.isin(id_pairs[:, 1], task_ids)
    ].T
    return np.column_stack([worker_ids.searchsorted(workers), task_ids.searchsorted(tasks)])


def rules_of(campaign: Campaign) -> Rules:
    if not campaign.paid:
        return Rules(paid=False, detour=campaign.detour, grace=GRACE_SECONDS)
    left = campaign.budget_left
    return Rules(
        detour=campaign.detour,
        grace=GRACE_SECONDS,
        queue_cost=float(campaign.queue_cost),
        min_pay=float(campaign.min_pay),
        publisher_weight=campaign.publisher_weight,
        worker_weight=campaign.worker_weight,
        # Floats must not lose the last reward to rounding. The commit counts in decimals.
        budget=math.inf if left is None else float(left) + 0.001,
    )


def _read_work(
    campaign: Campaign, now: datetime, horizon: datetime | None, starts: Floats, ends: Floats
) -> Arrays:
    """Pools the tasks that open by the horizon, or are open during some booked shift."""
    in_time = during(starts, ends)
    if horizon:
        in_time |= Q(opens_at__lte=horizon)
    pooled = OFFERABLE & Q(closes_at__gte=now) & in_time
    recent = Q(published_at__gte=now - timedelta(seconds=RECENT_SECONDS), cancelled=False)
    return read_columns(
        campaign.tasks.filter(pooled | recent),
        id="pk",
        pooled=flag(pooled),
        free="free_slots",
        wanted="readings_wanted",
        reason="reason",
        **TASK_COLUMNS,
    )


def as_tasks(campaign: Campaign, work: Arrays, skills: Ints, now: datetime) -> Tasks:
    value = given_or(work["value"], VALUE_PER_REWARD * work["reward"]) if campaign.paid else 1.0
    return Tasks.of(
        **{name: work[name] for name in ("lat", "lon", "opens", "closes", "duration")},
        published=np.minimum(work["published"], now.timestamp()),
        reward=work["reward"] if campaign.paid else 0,
        value=np.minimum(value * work["priority"], 1e13),
        slots=work["free"],
        skills=skills,
    )


def as_workers(campaign: Campaign, crew: Arrays, skills: Ints, now: datetime) -> Workers:
    max_leg_km = given_or(crew["max_leg_km"], math.inf)
    cost_per_km = given_or(crew["cost_per_km"], float(campaign.cost_per_km))
    if not campaign.paid:
        max_leg_km = np.minimum(max_leg_km, campaign.max_leg_km)
        # Nearer is better, yet the longest leg costs only a fifth of an ordinary task's worth.
        cost_per_km = np.full_like(cost_per_km, 0.2 / campaign.max_leg_km)
    same = ("lat", "lon", "end", "speed_kmh", "noise_m", "held", "max_tasks", "unaccepted")
    return Workers.of(
        **{name: crew[name] for name in same},
        start=np.maximum(crew["start"], now.timestamp() + REACTION_SECONDS),
        cost_per_km=cost_per_km,
        max_leg_km=max_leg_km,
        skills=skills,
        mode=[MODES.index(mode) for mode in crew["mode"]],
    )


def skill_masks(needed: NDArray[Any], had: NDArray[Any]) -> tuple[Ints, Ints]:
    """Turns JSON lists of skills into bit masks. One bit stands for all the skills that nobody has.

    Skills beyond the bits that there are count as had by nobody, so their tasks wait their turn.
    """
    names = {
        listed: {str(name).strip().casefold() for name in json.loads(listed)}
        for listed in {*needed, *had}
    }
    wanted, offered = (set().union(*map(names.__getitem__, set(side))) for side in (needed, had))
    in_play = sorted(wanted & offered)[: MAX_SKILLS - 1]
    bits = {name: 2 << place for place, name in enumerate(in_play)}

    def masks(side: NDArray[Any], unknown: int) -> Ints:
        known = {listed: sum({bits.get(n, unknown) for n in names[listed]}) for listed in set(side)}
        return np.array([known[listed] for listed in side], np.int64)

    return masks(needed, 1), masks(had, 0)
