"""Approves readings through the API, and waits for a webhook about each.

This process stands in for the schedule. Waits are real for a message's first attempts. Later ones
are cut short whenever the receiver is idle, or the unluckiest message would take half an hour.
"""

import time

import httpx
import numpy as np
from django.conf import settings
from django.contrib.auth.models import User
from django.utils import timezone

from benchmarks import crowds
from benchmarks.cluster import cluster
from benchmarks.harness import Bench
from benchmarks.installation import Installation
from benchmarks.services import Service
from benchmarks.webhooks.receiver import Receiver, flaky_receiver
from crowdveil.accounts.keys import create_key
from crowdveil.campaigns.models import Campaign, Delivery, Reading
from crowdveil.results.webhooks import jobs
from workers_app.client.connection import BRIEFLY_IDLE

PATIENCE_SECONDS = 900
REAL_ATTEMPTS = 4
IDLE_SECONDS = 1


def deliver(bench: Bench, installation: Installation, count: int, kills: int) -> None:
    campaign, key = _campaign_to_review(np.random.default_rng(bench.seed), count)
    environment = {"OUTBOUND_ALLOW": "127.0.0.1", "WEB_CONCURRENCY": "1"}
    with (
        flaky_receiver(bench.seed) as receiver,
        cluster(installation.folder, environment, web=1, webhooks=1) as up,
        httpx.Client(
            base_url=f"{up.url}/api/v1/campaigns/{campaign.pk}/",
            headers={"Authorization": f"Bearer {key}"},
            timeout=120,
            limits=BRIEFLY_IDLE,
            trust_env=False,
        ) as api,
    ):
        added = api.post("webhooks", json={"url": receiver.url, "events": ["reading.approved"]})
        receiver.trust(added.raise_for_status().json()["secret"])
        began = time.monotonic()
        api.post("readings/review", json={"verdict": "approve", "where": {}}).raise_for_status()
        killed = _see_through(bench, receiver, up.services["webhooks"][0], count, kills)
        seconds = time.monotonic() - began
    arrived = set(receiver.taken) & set(campaign.readings.values_list("pk", flat=True))
    logged = Delivery.objects.filter(webhook__campaign=campaign, status="delivered").count()
    slowest = max(
        (times[1] - times[0] for times in receiver.tries.values() if times[1:]), default=0
    )
    attempts, repeats = sum(map(len, receiver.tries.values())), len(receiver.taken) - len(arrived)
    measured = f"{len(arrived):,} in {seconds:.0f} s, by {attempts:,} attempts, {repeats} twice"
    bench.target(f"All {count:,} webhooks arrive", measured, len(arrived) == count)
    bench.target("The log says so", f"{logged:,} delivered", logged == count)
    bench.target("Every signature is good", f"{receiver.forged} bad", not receiver.forged)
    bench.target(f"The worker is killed {kills} times", str(killed), killed == kills)
    bench.target(
        "A first retry comes within a minute", f"{slowest:.0f} s at most", 0 < slowest < 60
    )


def _campaign_to_review(rng: np.random.Generator, count: int) -> tuple[Campaign, str]:
    campaign = crowds.open_campaign(paid=False)
    owner = User.objects.create(username=f"owner-{campaign.pk}")
    campaign.memberships.create(user=owner, role="owner")
    form, now = campaign.current_form(), campaign.now()
    Reading.objects.bulk_create(
        Reading(campaign=campaign, task=task, form=form, taken_at=now, received_at=now)
        for task in crowds.add_tasks(campaign, rng, count, 3, filled=1)
    )
    return campaign, create_key(user=owner, name="Bench")[1]


def _see_through(bench: Bench, receiver: Receiver, worker: Service, count: int, kills: int) -> int:
    """Waits until the outbox is empty, and returns how often it killed the worker meanwhile."""
    pending = Delivery.objects.filter(status=Delivery.Status.PENDING)
    deadline, next_tick, killed = time.monotonic() + PATIENCE_SECONDS, 0.0, 0
    while (now := time.monotonic()) < deadline:
        if killed < kills and len(receiver.taken) > count * (killed + 1) / (kills + 3):
            worker.kill()
            worker.start()
            killed += 1
        if now - receiver.last_call > IDLE_SECONDS:
            pending.filter(attempts__gte=REAL_ATTEMPTS).update(due_at=timezone.now())
        if now >= next_tick:
            if not (left := pending.count()):
                break
            bench.console.print(f"{left:,} to go")
            jobs.tick()
            next_tick = now + settings.TICK_SECONDS
        time.sleep(0.05)
    return killed
