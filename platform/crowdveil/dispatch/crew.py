"""Reads where each worker on shift can next set off from, and what they may still be offered."""

from datetime import datetime, timedelta
from typing import Any

import numpy as np
from django.db.models import F, Q, QuerySet, Value

from assignment.offers import spent_allowance
from assignment.pools import UNLIMITED, Floats, Ints
from crowdveil.campaigns.models import Booking, Campaign, Offer, Worker
from crowdveil.campaigns.models.workers import HEARTBEAT
from crowdveil.campaigns.offers.states import TAKEN_BACK, VISITED, OfferState
from crowdveil.core.db.columns import Arrays, Epoch, Text, flag, given_or, read_columns
from privacy.sampler import PRESETS

DAY = timedelta(hours=24)
POCKET_SECONDS = 300  # to feel the phone, take it out, answer and set off
# An outing that lapses or is cancelled can be planned just the same again, so it tells nothing new.
UNACCEPTED = (
    Q(appointed=True, accepted_at=None)
    & ~TAKEN_BACK
    & (Q(booking=None) | Q(state=OfferState.DECLINED))
)


def allowance_spent(worker: Worker) -> bool:
    """Tells whether rounds pass the worker over, for letting too many offers go."""
    if worker.check_in_id is None:
        return False
    crew = read_crew(Worker.objects.filter(pk=worker.pk, check_in__isnull=False))
    follow_routes(crew, worker.offers.all(), worker.campaign.now())
    return bool(spent_allowance(crew["noise_m"], crew["unaccepted"]).any())


def on_the_way(now: datetime) -> Q:
    """Selects the open offers that a worker is to do next, which leaves out later outings."""
    return Q(ended_at=None) & (Q(booking=None) | Q(check_in__starts_at__lte=now))


def read_crew(workers: QuerySet[Worker] | QuerySet[Booking]) -> Arrays:
    """Reads workers' shifts, or bookings' ones. The column `booking` is 0 for the former."""
    booked = workers.model is Booking
    shift = ("lat_e3", "lon_e3", "speed_kmh", "cost_per_km", "max_leg_km", "max_tasks")
    crew = read_columns(
        workers,
        id="worker" if booked else "pk",
        booking="pk" if booked else Value(0),
        check_in="check_in",
        skills=Text("worker__skills" if booked else "skills"),
        privacy=Text("check_in__privacy"),
        mode=Text("check_in__mode"),
        start=Epoch("check_in__starts_at"),
        end=Epoch("check_in__ends_at"),
        lat="check_in__site__lat",
        lon="check_in__site__lon",
        **{name: f"check_in__{name}" for name in shift},
    )
    scales = np.array([PRESETS[preset] for preset in crew["privacy"]])
    return crew | {
        "noise_m": np.where(np.isnan(crew["lat"]), scales, 0),
        "lat": given_or(crew["lat"], crew["lat_e3"] / 1000),
        "lon": given_or(crew["lon"], crew["lon_e3"] / 1000),
    }


def allow_for_pockets(crew: Arrays, campaign: Campaign, now: datetime) -> None:
    """Plans those who will hear only by push to set off later, or they would be late every time.

    It is never later than offers are made ahead, or none of theirs would fall due.
    """
    silent = campaign.workers.on_shift(now).filter(last_seen_at__lt=now - 2 * HEARTBEAT)
    pocketed = silent.filter(subscription__isnull=False).values_list("pk", flat=True)
    rows = np.isin(crew["id"], list(pocketed))
    ready = now.timestamp() + min(POCKET_SECONDS, 60 * campaign.lead_minutes)
    crew["start"][rows] = np.maximum(crew["start"][rows], ready)


def follow_routes(crew: Arrays, offers: QuerySet[Offer], now: datetime) -> Ints:
    """Moves each worker to the end of the stops they hold, or else to their last task's site.

    Returns the ids of the held offers. A booking always starts from its own point.
    """
    stops = read_columns(
        offers.filter(on_the_way(now) | Q(ended_at__gte=now - DAY)),
        id="pk",
        worker="worker",
        check_in="check_in",
        lat_e3="check_in__lat_e3",
        lon_e3="check_in__lon_e3",
        lat="task__site__lat",
        lon="task__site__lon",
        set_off=Epoch("set_off_at"),
        start=Epoch("starts_at"),
        duration="task__duration_s",
        taken=Epoch("reading__taken_at"),
        ended=Epoch("ended_at"),
        in_time=flag(Q(ended_at__lte=F("expires_at"))),
        visited=flag(VISITED),
        unaccepted=flag(UNACCEPTED),
    )
    known = np.isin(stops["worker"], crew["id"])  # one may have checked in since the crew was read
    stops = {name: values[known] for name, values in stops.items()}
    row = crew["id"].searchsorted(stops["worker"])

    def per_worker(amounts: Any) -> Floats:
        return np.bincount(row, amounts, len(crew["id"])).astype(float)

    held = np.isnan(stops["ended"])
    kept_over = (stops["in_time"] > 0) & (stops["ended"] > crew["start"][row])
    this_shift = (stops["check_in"] == crew["check_in"][row]) | kept_over
    on_route = (held | ((stops["visited"] > 0) & this_shift)) & (crew["booking"][row] == 0)
    same_point = (stops["lat_e3"] == crew["lat_e3"][row]) & (stops["lon_e3"] == crew["lon_e3"][row])
    crew["unaccepted"] = per_worker(stops["unaccepted"] * same_point)
    crew["max_tasks"] = np.maximum(given_or(crew["max_tasks"] - per_worker(on_route), UNLIMITED), 0)

    last_first = np.lexsort((stops["start"], held))[::-1]
    last_first = last_first[on_route[last_first]]
    moved, index = np.unique(row[last_first], return_index=True)
    last = last_first[index]
    crew["lat"][moved], crew["lon"][moved] = stops["lat"][last], stops["lon"][last]
    crew["noise_m"][moved] = 0
    # One who finished their last stop late is as late for those that they still hold.
    done, finished = on_route & ~held, np.zeros(len(crew["id"]))
    np.maximum.at(finished, row[done], np.fmin(stops["taken"], stops["ended"])[done])
    planned_end = stops["start"] + stops["duration"]
    soonest = finished + per_worker((planned_end - stops["set_off"]) * held)
    ends = np.maximum(planned_end[last], soonest[moved]) * held[last]
    crew["start"][moved] = np.maximum(crew["start"][moved], ends)
    crew["held"] = np.zeros(len(crew["id"]))
    # One who is behind time still holds their stop, and must not be taken for idle.
    crew["held"][moved] = np.maximum(ends - now.timestamp(), held[last])
    return stops["id"][held & on_route].astype(np.int64)
