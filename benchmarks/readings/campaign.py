"""A campaign with 25 readings at each of 20,000 sites, written straight into the database."""

from datetime import timedelta

import numpy as np
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import Case, F, Value, When
from django.db.models.functions import Concat, JSONObject

from benchmarks import crowds
from benchmarks.breadth.campaign import LEVEL, SCATTER, add_readings, derive, same
from crowdveil.campaigns.models import Campaign, Task
from crowdveil.forms.schema import clean_fields

SITES, DAYS, CITY_KM = 20_000, 25, 6
FORM = [
    *crowds.FORM,
    {"key": "cars", "label": "Cars", "type": "integer"},
    {"key": "wet", "label": "Is it wet?", "type": "choice", "choices": ["dry", "wet"]},
    {"key": "note", "label": "Note", "type": "text"},
]


def large_campaign(seed: int) -> Campaign:
    """Each reading has a task of its own. The older half are approved, and the rest wait."""
    campaign = crowds.open_campaign(paid=False)
    campaign.forms.update(fields=clean_fields(FORM))
    campaign.memberships.create(user=User.objects.get(is_superuser=True), role="owner")
    with transaction.atomic():
        crowds.add_tasks(campaign, np.random.default_rng(seed), SITES, CITY_KM)
        for days in range(DAYS, 0, -1):
            ago = timedelta(days=days)
            derive(
                Task,
                campaign.tasks.filter(pk__lt=campaign.tasks.earliest("pk").pk + SITES),
                **same("campaign", "site"),
                **{time: F(time) - ago for time in ("published_at", "opens_at", "closes_at")},
                key=Concat("key", Value(f"/{days}")),
                reward=0,
                filled=1,
            )
        _answer_every_task(campaign)
    connection.cursor().execute("VACUUM ANALYZE" if connection.vendor != "sqlite" else "ANALYZE")
    return campaign


def _answer_every_task(campaign: Campaign) -> None:
    tasks = campaign.tasks.filter(filled=1).alias(lot=F("pk") % 997)
    half_way = campaign.now() - timedelta(days=DAYS / 2)
    add_readings(
        campaign,
        tasks,
        answers=JSONObject(
            level=Case(When(lot=0, then=130.0), default=LEVEL),
            cars=SCATTER % 40,
            wet=Case(When(lot__lt=300, then=Value("wet")), default=Value("dry")),
            note=Value("Roadworks on the corner, and a bus at the stop."),
        ),
        state=Case(When(opens_at__lt=half_way, then=Value("approved")), default=Value("submitted")),
    )
