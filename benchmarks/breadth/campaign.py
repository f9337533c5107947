"""A campaign in its fourth day, written straight into the database. Django must be set up."""

from dataclasses import dataclass
from datetime import timedelta
from itertools import cycle
from typing import Any

import numpy as np
from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import F

from benchmarks import crowds
from crowdveil.campaigns import holdings, joining, ledger, review
from crowdveil.campaigns.models import Campaign, Photo, Reading, Task
from crowdveil.demo.scenes import MODEL, draw_scene
from crowdveil.dispatch.models import CheckIn, Offer, Round, Worker
from crowdveil.dispatch.rounds import run_round
from crowdveil.edge import inference, nodes
from crowdveil.edge.models import EdgeJob

SITES, WORKERS, ROUNDS_A_DAY = 1250, 250, 72  # at a scale of one
PAST_DAYS, CITY_KM, READINGS_A_PHOTO = 3, 6, 10


@dataclass
class Running:
    campaign: Campaign
    scale: int
    token: str  # of the worker who has `offer`, and who sent `reading` with a photo
    offer: Offer
    reading: Reading


def running_campaign(owner: User, rng: np.random.Generator, scale: int) -> Running:
    """Every site had a reading on each past day. The first day's are paid, and the rest wait."""
    with transaction.atomic():
        campaign = crowds.open_campaign()
        campaign.memberships.create(user=owner, role="owner")
        today = crowds.add_tasks(campaign, rng, SITES * scale, CITY_KM)
        crew = crowds.add_workers(campaign, rng, WORKERS * scale, CITY_KM)
        for days in range(PAST_DAYS, 0, -1):
            _add_day(campaign, rng, today, list(crew.values()), timedelta(days=days))
            _add_rounds(campaign, ROUNDS_A_DAY * scale, timedelta(days=days))
    connection.cursor().execute("ANALYZE")
    first_day = campaign.readings.filter(task__key__endswith=f"/{PAST_DAYS}")
    review.approve_readings(campaign=campaign, readings=first_day)
    ledger.make_payout(campaign=campaign)
    campaign.sites.filter(key__endswith="00").update(impossible=True)
    joining.replace_public_code(campaign=campaign)
    joining.invite_workers(campaign=campaign, count=20 * scale, skills=["tall"])

    campaign.workers.update(last_seen_at=campaign.now())
    run_round(campaign.pk)
    campaign.offers.filter(ended_at=None).update(
        opens_at=campaign.now(), expires_at=F("expires_at") + timedelta(hours=1)
    )
    offer = campaign.offers.filter(ended_at=None).earliest("pk")
    reading = campaign.readings.filter(offer__worker=offer.worker).latest("pk")
    _add_photos(campaign, rng, reading)
    connection.cursor().execute("ANALYZE")
    token = next(token for token, worker in crew.items() if worker == offer.worker)
    return Running(campaign, scale, token, offer, reading)


def _add_day(
    campaign: Campaign,
    rng: np.random.Generator,
    today: list[Task],
    crew: list[Worker],
    ago: timedelta,
) -> None:
    form, then = campaign.current_form(), campaign.now() - ago
    shifts = list(CheckIn.objects.filter(pk__in=campaign.workers.values("check_in")))
    for shift in shifts:
        shift.pk, shift.starts_at, shift.ends_at = None, then, then + timedelta(hours=8)
    CheckIn.objects.bulk_create(shifts)
    tasks = Task.objects.bulk_create(
        Task(
            campaign=campaign,
            site_id=task.site_id,
            key=f"{task.key}/{ago.days}",
            published_at=task.published_at - ago,
            opens_at=task.opens_at - ago,
            closes_at=task.closes_at - ago,
            reward=task.reward,
            filled=1,
        )
        for task in today
    )
    readings = Reading.objects.bulk_create(
        Reading(
            campaign=campaign,
            task=task,
            form=form,
            answers={"level": level},
            taken_at=task.opens_at,
            received_at=task.opens_at,
            reward=task.reward,
            reserved=True,
            form_seconds=90,
            worker_class="bike",
        )
        for task, level in zip(tasks, rng.normal(60, 5, len(tasks)).round(1).tolist(), strict=True)
    )
    times = ("offered_at", "set_off_at", "starts_at", "opens_at", "start_by", "expires_at")
    Offer.objects.bulk_create(
        Offer(
            campaign=campaign,
            worker=worker,
            task=reading.task,
            reading=reading,
            state=Offer.State.SUBMITTED,
            reward=reading.reward,
            **dict.fromkeys((*times, "accepted_at", "ended_at"), reading.taken_at),
        )
        for reading, worker in zip(readings, cycle(crew))
    )
    holdings.move_money(campaign, reserved=sum(task.reward for task in tasks))


def _add_rounds(campaign: Campaign, count: int, ago: timedelta) -> None:
    then, apart = campaign.now() - ago, timedelta(hours=8) / count
    Round.objects.bulk_create(
        Round(campaign=campaign, at=then + number * apart, policy="planner", tasks=9, workers=9)
        for number in range(count)
    )


def _add_photos(campaign: Campaign, rng: np.random.Generator, own: Reading) -> None:
    """With an edge node that has labelled them all but `own`."""
    node = nodes.set_node(campaign=campaign, capacity=300, solver="nash", model=MODEL.read_bytes())
    inference.run_model(node)
    others = list(campaign.readings.exclude(pk=own.pk).values_list("pk", flat=True))
    others = others[::READINGS_A_PHOTO]
    jpeg, photos = draw_scene("trees", rng), []
    (settings.MEDIA_ROOT / "photos").mkdir(parents=True, exist_ok=True)
    for reading in (*others, own.pk):
        (settings.MEDIA_ROOT / (name := f"photos/{reading}.jpg")).write_bytes(jpeg)
        photos.append(Photo(reading_id=reading, field="view", file=name))
    Photo.objects.bulk_create(photos)
    done: dict[str, Any] = {"state": EdgeJob.State.DONE, "size": 3200, "seconds": 0.4}
    EdgeJob.objects.bulk_create(
        EdgeJob(node=node, reading_id=reading, field="view", **done) for reading in others
    )
