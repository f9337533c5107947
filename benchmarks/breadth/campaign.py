"""A campaign in its fourth day, written straight into the database. Django must be set up."""

import math
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import numpy as np
from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import (
    CharField,
    F,
    FloatField,
    Model,
    OuterRef,
    QuerySet,
    Subquery,
    UUIDField,
    Value,
)
from django.db.models.expressions import Combinable
from django.db.models.functions import Cast, Concat, JSONObject, LPad

from benchmarks import crowds
from benchmarks.breadth import in_use
from benchmarks.breadth.costs import LARGE
from benchmarks.breadth.sink import sink_url
from crowdveil.campaigns import counters
from crowdveil.campaigns.models import (
    Campaign,
    CheckIn,
    Delivery,
    Notice,
    Offer,
    Photo,
    Reading,
    Round,
    Task,
    Webhook,
)
from crowdveil.campaigns.money import ledger, payouts
from crowdveil.campaigns.offers.states import OfferState
from crowdveil.campaigns.offers.timetable import Period
from crowdveil.campaigns.readings import review
from crowdveil.campaigns.readings.evidence.photo_hashes import appearance_of
from crowdveil.campaigns.readings.evidence.seen_photos import hash_columns
from crowdveil.campaigns.workers import booking, join_codes
from crowdveil.demo.scenes import MODEL, draw_scene
from crowdveil.dispatch.rounds import run_round
from crowdveil.edge import inference, nodes
from crowdveil.edge.models import EdgeJob

SITES, WORKERS, ROUNDS_A_DAY = 1250, 250, 72  # at a scale of one
PAST_DAYS, READINGS_A_PHOTO = 3, 10
AUDIT_ENTRIES = 1000
SCATTER = F("pk") * 41 % 101 + F("pk") * 59 % 103 + F("pk") * 31 % 107  # roughly a bell
LEVEL = 45 + Cast(SCATTER, FloatField()) / 10


@dataclass
class RunningCampaign:
    campaign: Campaign
    scale: int
    token: str  # of the worker who has `offer`, and who sent `reading` with a photo
    offer: Offer
    reading: Reading


def spread_km(scale: int) -> float:
    """Gives the deviation of places from the centre. They are as dense at every scale."""
    return 6 * math.sqrt(scale / LARGE)


def running_campaign(owner: User, rng: np.random.Generator, scale: int) -> RunningCampaign:
    """Builds a campaign in which every site had a reading on each past day.

    The first day's readings are paid, and the rest wait. Every site has a task for today and
    one for tomorrow, and every worker is on shift and has booked a time tomorrow.
    """
    with transaction.atomic():
        campaign = crowds.open_campaign()
        campaign.memberships.create(user=owner, role="owner")
        crowds.add_tasks(campaign, rng, SITES * scale, spread_km(scale))
        crew = crowds.add_workers(campaign, rng, WORKERS * scale, spread_km(scale), proven=True)
        connection.cursor().execute("ANALYZE")
        for days in range(PAST_DAYS, 0, -1):
            _add_day(campaign, timedelta(days=days))
            _add_rounds(campaign, ROUNDS_A_DAY * scale, timedelta(days=days))
        _copy_tasks(campaign, timedelta(days=-1), filled=0)
        in_use.describe_sites(campaign)
        in_use.flag_readings(campaign)
        in_use.subscribe_workers(campaign)
        in_use.fill_audit_log(campaign, owner, AUDIT_ENTRIES * scale)
    connection.cursor().execute("ANALYZE")
    webhook = campaign.webhooks.create(url=sink_url(), events=Webhook.Event.values)
    first_day = campaign.readings.filter(task__key__endswith=f"/{PAST_DAYS}")
    review.approve_readings(campaign=campaign, readings=first_day)
    webhook.deliveries.update(status=Delivery.Status.DELIVERED, due_at=None, attempts=1)
    payouts.make_payout(campaign=campaign, everything=True)
    campaign.readings.filter(task__key__endswith="77/1").update(answers={"level": 120})  # outliers
    campaign.sites.filter(key__endswith="00").update(reported=True, impossible=True)
    join_codes.replace_public_code(campaign=campaign)
    join_codes.invite_workers(campaign=campaign, count=20 * scale, skills=["tall"])

    campaign.workers.update(last_seen_at=campaign.now())
    run_round(campaign.pk)
    live = campaign.offers.filter(ended_at=None, booking=None)
    offer = live.earliest("pk")
    in_use.book_outings(campaign, campaign.workers.exclude(pk=offer.worker_id))
    live.update(opens_at=campaign.now(), expires_at=F("expires_at") + timedelta(hours=1))
    offer.refresh_from_db()
    Notice.objects.all().delete()  # as if they had been sent
    reading = campaign.readings.filter(offer__worker=offer.worker).latest("pk")
    _add_photos(campaign, rng, reading)
    later = campaign.now() + timedelta(days=1)
    times = [Period(later, later + timedelta(hours=2))]
    booking.book(worker=offer.worker, times=times, mode="bike", lat_e3=45_000, lon_e3=7000)
    connection.cursor().execute("ANALYZE")
    token = next(token for token, worker in crew.items() if worker == offer.worker)
    return RunningCampaign(campaign, scale, token, offer, reading)


def _add_day(campaign: Campaign, ago: timedelta) -> None:
    """Copies today's shifts and tasks into the past, with a reading for each task."""
    derive(
        CheckIn,
        CheckIn.objects.filter(pk__in=campaign.workers.values("check_in")),
        **same("worker", "lat_e3", "lon_e3", "privacy", "mode", "speed_kmh"),
        **{end: F(end) - ago for end in ("starts_at", "ends_at")},
    )
    tasks = _copy_tasks(campaign, ago, filled=1)
    add_readings(campaign, tasks, answers=JSONObject(level=LEVEL), reserved=True)
    shifts = CheckIn.objects.filter(worker__campaign=campaign)
    in_turn = shifts.earliest("pk").pk + OuterRef("pk") % campaign.workers.count()
    times = ("offered_at", "set_off_at", "starts_at", "opens_at", "start_by", "expires_at")
    derive(
        Offer,
        campaign.readings.filter(task__in=tasks),
        **same("campaign", "task", "reward"),
        **dict.fromkeys((*times, "accepted_at", "ended_at"), F("taken_at")),
        worker=Subquery(shifts.filter(pk=in_turn).values("worker")),
        reading=F("pk"),
        state=OfferState.SUBMITTED,
    )
    counters.move_money(campaign, reserved=ledger.total(tasks, "reward"))


def _copy_tasks(campaign: Campaign, ago: timedelta, filled: int) -> QuerySet[Task]:
    suffix = f"/{ago.days}"
    derive(
        Task,
        campaign.tasks.filter(filled=0),
        **same("campaign", "site", "reward"),
        **{time: F(time) - ago for time in ("opens_at", "closes_at")},
        published_at=F("published_at") - max(ago, timedelta()),
        key=Concat("key", Value(suffix)),
        filled=filled,
    )
    return campaign.tasks.filter(key__endswith=suffix)


def add_readings(campaign: Campaign, tasks: QuerySet[Task], **columns: Any) -> None:
    derive(
        Reading,
        tasks,
        **same("campaign", "reward"),
        **dict.fromkeys(("taken_at", "received_at"), F("opens_at")),
        uuid=Cast(LPad(Cast("pk", CharField()), 32, Value("0")), UUIDField()),
        task=F("pk"),
        form=Value(campaign.current_form().pk),
        form_seconds=90,
        worker_class="bike",
        **columns,
    )


def same(*names: str) -> dict[str, F]:
    return {name: F(name) for name in names}


def derive(model: type[Model], rows: QuerySet[Any], **columns: Any) -> None:
    """Inserts a row for each of `rows`, inside the database: the ORM takes ten times as long."""
    values = {}
    for field in model._meta.concrete_fields:
        if field.name in columns:
            value = columns[field.name]
        elif field.primary_key or field.generated or field.null or field.has_db_default():
            continue
        else:
            value = field.get_default()
        values[f'"{field.column}"'] = (
            value if isinstance(value, Combinable) else Value(value, field)
        )
    named = {f"column{place}": value for place, value in enumerate(values.values())}
    select, parameters = rows.order_by("pk").values(**named).query.sql_with_params()
    insert = f"INSERT INTO {model._meta.db_table} ({', '.join(values)}) {select}"
    connection.cursor().execute(insert, parameters)


def _add_rounds(campaign: Campaign, count: int, ago: timedelta) -> None:
    then, apart = campaign.now() - ago, timedelta(hours=8) / count
    Round.objects.bulk_create(
        Round(campaign=campaign, at=then + number * apart, policy="planner", tasks=9, workers=9)
        for number in range(count)
    )


def _add_photos(campaign: Campaign, rng: np.random.Generator, own: Reading) -> None:
    """Adds photos, and an edge node that has labelled them all but `own`."""
    node = nodes.set_node(campaign=campaign, capacity=300, solver="nash", model=MODEL.read_bytes())
    inference.run_model(node)
    others = list(campaign.readings.exclude(pk=own.pk).values_list("pk", flat=True))
    others = others[::READINGS_A_PHOTO]
    jpeg, photos = draw_scene("trees", rng), []
    hash_size = len(appearance_of(jpeg).hash)
    (settings.MEDIA_ROOT / "photos").mkdir(parents=True, exist_ok=True)
    for reading in (*others, own.pk):
        (settings.MEDIA_ROOT / (name := f"photos/{reading}.jpg")).write_bytes(jpeg)
        filed = hash_columns(campaign.pk, rng.bytes(hash_size))
        photos.append(Photo(reading_id=reading, field="view", file=name, **filed))
    Photo.objects.bulk_create(photos)
    done: dict[str, Any] = {"state": EdgeJob.State.DONE, "size": 3200, "seconds": 0.4}
    EdgeJob.objects.bulk_create(
        EdgeJob(node=node, reading_id=reading, field="view", **done) for reading in others
    )
