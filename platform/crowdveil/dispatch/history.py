"""Reads what a campaign has seen lately, as counts by site and by hour."""

from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

import numpy as np
from django.db.models import Aggregate, Count, F, QuerySet, Sum
from django.db.models.functions import Floor

from assignment.history import HISTORY_HOURS, REFRESH_SECONDS, History, by_hour
from assignment.pools import HOUR, Floats
from crowdveil.campaigns.models import Campaign
from crowdveil.core.db.columns import Epoch


def history_of(campaign: Campaign, now: datetime) -> History:
    """Reads it once in REFRESH_SECONDS, as it takes a pass over the tasks and readings."""
    return _kept(campaign, campaign.created_at, now.timestamp() // REFRESH_SECONDS)


@lru_cache(maxsize=64)
def _kept(campaign: Campaign, created_at: datetime, period: float) -> History:
    """The time of creation is part of the key, as after a restore an id can be another's."""
    return read_history(campaign, campaign.now())


def read_history(campaign: Campaign, now: datetime) -> History:
    since = now - timedelta(hours=HISTORY_HOURS)
    tasks = campaign.tasks.filter(cancelled=False, opens_at__lte=now, closes_at__gte=since)
    sites = tasks.values_list("site__lat", "site__lon").annotate(
        wanted=Sum("readings_wanted"), taken=Sum(F("held") + F("filled"))
    )
    readings = campaign.readings.filter(taken_at__range=(since, now))
    lat, lon, wanted, taken = np.array(list(sites), float).reshape(-1, 4).T
    return History(
        lat,
        lon,
        wanted,
        taken,
        _hourly(tasks, "opens_at", Sum("readings_wanted"), now),
        _hourly(readings, "taken_at", Count("pk"), now),
    )


def _hourly(rows: QuerySet[Any], field: str, total: Aggregate, now: datetime) -> Floats:
    found = rows.annotate(hour=Floor(Epoch(field) / HOUR)).values_list("hour").annotate(n=total)
    hours, counts = np.array(list(found), float).reshape(-1, 2).T
    return by_hour(HOUR * hours, counts, now.timestamp())
