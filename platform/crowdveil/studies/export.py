"""Reads a campaign's finished days out of the database, as a log.

Of workers it takes only shifts: unnamed, in no order, and linked to no task or reading.
"""

import math
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Any

import numpy as np
from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import TruncDate

from assignment.offline.log import (
    MODES,
    Draw,
    Log,
    LoggedDay,
    LoggedPeriods,
    LoggedReadings,
    LoggedRounds,
    periods_of,
)
from assignment.pools import UNLIMITED, Ints, Rules, Tasks
from assignment.pricing.spaces import ACTIONS, OBSERVATIONS
from assignment.scenario import Scenario
from crowdveil.campaigns.models import Booking, Campaign, CheckIn, Offer, Reading, Round
from crowdveil.campaigns.offers.states import OfferState
from crowdveil.core.db.columns import Arrays, Epoch, Text, number, read_columns
from crowdveil.dispatch import snapshot
from crowdveil.dispatch.trials import draw_on, midnight, policy_in_use, today
from crowdveil.maps.stored import map_of, sites_of
from crowdveil.studies.folder import on_streets
from privacy import PRESETS

COUNTED = (Reading.State.SUBMITTED, Reading.State.APPROVED)  # these fill a slot
NEVER_WORKED = Q(booking__state__in=[Booking.State.CANCELLED, Booking.State.LAPSED])
BY_THE_POLICY = Q(booking=None, self_started=False)


def finished_dates(campaign: Campaign) -> list[date]:
    """Lists the days with rounds that have ended, and of which nothing is due to be purged yet."""
    first = today(campaign) - timedelta(days=campaign.retention_days - 1)
    end = today(campaign) + timedelta(days=campaign.state == Campaign.State.CLOSED)
    rounds = campaign.rounds.filter(
        at__gte=midnight(campaign, first), at__lt=midnight(campaign, end)
    ).annotate(day=TruncDate("at", tzinfo=campaign.zone))
    return list(rounds.order_by("day").values_list("day", flat=True).distinct())


def read_log(campaign: Campaign, also: str = "") -> Log:
    """Reads a campaign's finished days. `also` names one more policy whose weights to include."""
    versions = {str(stored): stored for stored in campaign.policy_versions.defer("weights")}
    read = (_read_day(campaign, day, set(versions)) for day in finished_dates(campaign))
    days, policy = [day for day in read if day], policy_in_use(campaign)
    used = {policy, also, *(day.draw.policy for day in days)} & versions.keys()
    days = _with_streets(campaign, days)
    return Log(days, policy, {name: bytes(versions[name].weights) for name in used})


def _with_streets(campaign: Campaign, days: list[LoggedDay]) -> list[LoggedDay]:
    """Gives today's map to the days on which most rounds were on streets."""
    by_day = campaign.rounds.annotate(day=TruncDate("at", tzinfo=campaign.zone)).values_list("day")
    counts = by_day.annotate(all=Count("pk"), some=Count("pk", filter=Q(on_streets=True)))
    dates = {day.isoformat() for day, every, some in counts if 2 * some > every}
    if not any(day.date in dates for day in days) or not (stored := map_of(campaign)):
        return days
    from crowdveil.maps import tables  # which the web process must not load

    street_map, places = tables.read_stored_map(stored.file.name), sites_of(campaign).places
    streets = tables.street_travel(street_map, places, campaign.detour)
    return [on_streets(day, streets) if day.date in dates else day for day in days]


def _read_day(campaign: Campaign, day: date, stored: set[str]) -> LoggedDay | None:
    begins, ends = midnight(campaign, day), midnight(campaign, day + timedelta(days=1))
    work, crew = _read_work(campaign, begins, ends), _read_shifts(campaign, begins, ends)
    if not (len(work["id"]) and len(crew["id"])):
        return None
    task_skills, worker_skills = snapshot.skill_masks(work["skills"], crew["skills"])
    tasks = snapshot.as_tasks(campaign, work, task_skills, ends)
    workers = snapshot.as_workers(campaign, crew, worker_skills, begins)
    # When a shift was booked is left out, as it would tell one worker's shifts from another's.
    workers = replace(
        workers, booked=np.where(np.isnan(crew["booking"]), np.nan, begins.timestamp())
    )
    task_ids = work["id"].astype(np.int64)
    scenario = replace(
        Scenario.numbered(tasks, workers),
        task_ids=list(map(str, task_ids.tolist())),
        rules=_rules_at(campaign, begins),
    )
    rounds = campaign.rounds.filter(at__gte=begins, at__lt=ends).order_by("at", "pk")
    offers = campaign.offers.filter(BY_THE_POLICY, offered_at__gte=begins, offered_at__lt=ends)
    answered = offers.exclude(state=OfferState.CANCELLED)
    let_go = rounds.aggregate(total=Sum("let_go"))["total"] or 0
    return LoggedDay(
        day.isoformat(),
        _draw(campaign, day, rounds, stored),
        scenario,
        _modes(crew["mode"]),
        _rounds(rounds),
        _periods(offers, tasks, task_ids, float(workers.cost_per_km.mean())),
        _readings(campaign.readings.filter(taken_at__gte=begins, taken_at__lt=ends), task_ids),
        (answered.filter(reading=None).count() + let_go) / max(1, answered.count() + let_go),
    )


def _read_work(campaign: Campaign, begins: datetime, ends: datetime) -> Arrays:
    """Returns the tasks that were open in the day, with the readings that they still wanted."""
    earlier = Q(readings__state__in=COUNTED, readings__taken_at__lt=begins)
    tasks = campaign.tasks.filter(
        Q(cancelled=False) | Q(filled__gt=0),
        published_at__lt=ends,
        opens_at__lt=ends,
        closes_at__gte=begins,
    ).annotate(left=F("readings_wanted") - Count("readings", filter=earlier))
    return read_columns(tasks.filter(left__gt=0), id="pk", free="left", **snapshot.TASK_COLUMNS)


def _read_shifts(campaign: Campaign, begins: datetime, ends: datetime) -> Arrays:
    """Reads the day's shifts.

    One that carried on from a task's site gets its worker's last noisy point instead. The site
    would say which task that worker had done.
    """
    points = CheckIn.objects.filter(worker=OuterRef("worker"), pk__lte=OuterRef("pk"), site=None)
    point = {
        name: Subquery(points.order_by("-pk").values(name)[:1])
        for name in ("lat_e3", "lon_e3", "privacy")
    }
    shifts = CheckIn.objects.filter(
        worker__campaign=campaign,
        starts_at__lt=ends,
        ends_at__gt=begins + timedelta(seconds=snapshot.REACTION_SECONDS),
    ).annotate(preset=point["privacy"])
    crew = read_columns(
        shifts.filter(preset__isnull=False, ends_at__gt=F("starts_at")).exclude(NEVER_WORKED),
        id="pk",
        lat=point["lat_e3"],
        lon=point["lon_e3"],
        privacy=Text("preset"),
        mode=Text("mode"),
        skills=Text("worker__skills"),
        start=Epoch("starts_at"),
        end=Epoch("ends_at"),
        booking="booking",
        **{name: name for name in ("speed_kmh", "cost_per_km", "max_leg_km", "max_tasks")},
    )
    nothing = np.zeros(len(crew["id"]))
    crew |= {
        "lat": crew["lat"] / 1000,
        "lon": crew["lon"] / 1000,
        "noise_m": np.array([PRESETS[preset] for preset in crew["privacy"]], float),
        "end": np.minimum(crew["end"], ends.timestamp()),
        "max_tasks": np.nan_to_num(crew["max_tasks"], nan=UNLIMITED),
        "held": nothing,
        "unaccepted": nothing,
    }
    order = np.lexsort((crew["lon"], crew["lat"]))
    return {name: values[order] for name, values in crew.items()}


def _rules_at(campaign: Campaign, when: datetime) -> Rules:
    rules = snapshot.rules_of(campaign)
    if rules.budget == math.inf:
        return rules
    earlier = campaign.readings.filter(Q(reserved=True) | Q(credited=True), taken_at__lt=when)
    used = earlier.aggregate(total=Sum(number("reward")))["total"] or 0
    return replace(rules, budget=max(0, float(campaign.budget or 0) - used) + 0.001)


def _draw(campaign: Campaign, day: date, rounds: QuerySet[Round], stored: set[str]) -> Draw:
    """Finds the policy that decided a day.

    A day belongs to a trial only if the trial's policy decided every one of its rounds.
    """
    kinds = rounds.order_by().values_list("trial", "policy", "version").annotate(count=Count("pk"))
    trial_id, name, version, _ = max(kinds, key=lambda kind: kind[-1])
    if trial_id and len(kinds) == 1 and (draw := draw_on(campaign.trials.get(pk=trial_id), day)):
        return draw
    return Draw(named if (named := f"{name} {version}") in stored else name)


def _rounds(rounds: QuerySet[Round]) -> LoggedRounds:
    rows: list[Any] = list(rounds.values_list("at", "observation", "action", "log_prob"))

    def table(column: int, width: int) -> Any:
        cells = [row[column] if len(row[column]) == width else [None] * width for row in rows]
        return np.array(cells, float).reshape(-1, width)

    at, log_prob = [row[0].timestamp() for row in rows], [row[3] for row in rows]
    observations, actions = table(1, len(OBSERVATIONS)), table(2, len(ACTIONS))
    return LoggedRounds(np.array(at), observations, actions, np.array(log_prob, float))


def _periods(
    offers: QuerySet[Offer], tasks: Tasks, task_ids: Ints, cost_per_km: float
) -> LoggedPeriods:
    done = read_columns(
        offers.filter(reading__state__in=COUNTED),
        task="task",
        offered=Epoch("offered_at"),
        start=Epoch("starts_at"),
        km="km",
    )
    done, row = _among(done, task_ids)
    welfare = tasks.value[row] - cost_per_km * done["km"]
    return periods_of(tasks, done["offered"], done["start"] + tasks.duration[row], welfare)


def _readings(readings: QuerySet[Reading], task_ids: Ints) -> LoggedReadings:
    taken = read_columns(
        readings.filter(state__in=COUNTED, worker_class__in=MODES),
        task="task",
        mode=Text("worker_class"),
        seconds="form_seconds",
    )
    taken, row = _among(taken, task_ids)
    return LoggedReadings(row, _modes(taken["mode"]), taken["seconds"])


def _among(table: Arrays, task_ids: Ints) -> tuple[Arrays, Ints]:
    """Returns the rows that are about those tasks, and each one's task as a row of them."""
    known = np.isin(table["task"], task_ids)
    kept = {name: values[known] for name, values in table.items()}
    return kept, task_ids.searchsorted(kept["task"])


def _modes(names: Any) -> Ints:
    return np.array([MODES.index(name) for name in names], np.int64)
