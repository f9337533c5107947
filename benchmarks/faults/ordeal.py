"""Plays the campaigns while the faults strike, and reports."""

import random
import threading
import time
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal

import httpx
import numpy as np
from django.contrib.auth.models import User
from django.db import Error, connection
from django.db.models import F
from django.utils import timezone

from assignment.pools import MAX_SKILLS
from benchmarks import crowds
from benchmarks.cluster import cluster
from benchmarks.faults import audit
from benchmarks.faults.callers import Caller, Publisher, Volunteer
from benchmarks.faults.injuries import Injuries
from benchmarks.harness import Bench
from benchmarks.installation import Installation
from benchmarks.services import wait_for
from crowdveil.campaigns.keys import create_key
from crowdveil.campaigns.models import Campaign, PayoutBatch, Reading
from crowdveil.dispatch.models import Lease, Offer, Round

CAMPAIGNS, PHONES_EACH, TASKS_EACH = 12, 3, 60
FAULTS_OF_EACH_KIND = 13
SPEED = 30  # of the campaigns' clocks
PATIENCE_SECONDS = 120  # for rounds to resume


def run_ordeal(bench: Bench, installation: Installation) -> None:
    rng, stop = np.random.default_rng(bench.seed), threading.Event()
    broken, campaigns = _broken_campaign(rng), [_campaign(rng, n) for n in range(CAMPAIGNS)]
    tokens = [t for one in campaigns for t in crowds.add_workers(one, rng, PHONES_EACH, km=0.5)]
    ids = [campaign.pk for campaign in campaigns]
    _, key = create_key(user=User.objects.get(), name="Bench")
    with (
        cluster(installation.folder, {"WEB_CONCURRENCY": "2"}, web=1, rounds=2, schedule=2) as up,
        httpx.Client(base_url=f"{up.url}/api/v1/", timeout=30, trust_env=False) as http,
    ):
        wait_for(Offer.objects.exists, "the first round", seconds=600)
        volunteers = [
            Volunteer(http, token, stop, bench.seed + n) for n, token in enumerate(tokens)
        ]
        callers = [*volunteers, Publisher(ids, http, key, stop, bench.seed)]
        threads = [*callers, threading.Thread(target=_run_clocks, args=(ids, stop), daemon=True)]
        for thread in threads:
            thread.start()
        try:
            struck = _strike(bench, Injuries(up, installation, random.Random(bench.seed)))
            stalled, seconds = _wait_for_rounds(ids)
        finally:
            stop.set()
            for thread in threads:
                thread.join()
    acknowledged = {id_: level for one in volunteers for id_, level in one.acknowledged.items()}
    _report(bench, struck, callers, len(acknowledged))
    _judge(bench, acknowledged, list(Campaign.objects.filter(pk__in=ids)))
    resumed = (
        f"{CAMPAIGNS - stalled} of {CAMPAIGNS} campaigns, {seconds:.0f} s after the last fault"
    )
    bench.target("rounds resume by themselves", resumed, not stalled)
    error = Lease.objects.get(pk=broken.pk).error
    bench.target("a campaign that fails stalls no other", error, bool(error) and not stalled)


def _campaign(rng: np.random.Generator, number: int) -> Campaign:
    """A third have a budget that runs out, and half approve by themselves."""
    campaign = crowds.open_campaign(
        clock=timezone.now(),
        round_seconds=10,
        budget=Decimal(60 if number % 3 == 0 else 1000),
        auto_approve=number % 2 == 0,
    )
    campaign.memberships.create(user=User.objects.get(), role="owner")
    crowds.add_tasks(campaign, rng, TASKS_EACH, km=0.5, duration_s=60, readings_wanted=2)
    return campaign


def _broken_campaign(rng: np.random.Generator) -> Campaign:
    """Every round fails, since it uses more skills than the planner can hold."""
    campaign = crowds.open_campaign(clock=timezone.now(), round_seconds=10)
    skills = [f"skill {number}" for number in range(MAX_SKILLS + 1)]
    crowds.add_tasks(campaign, rng, 5, km=1, skills=skills)
    crowds.add_workers(campaign, rng, 1, km=1, skills=skills)
    return campaign


def _run_clocks(ids: list[int], stop: threading.Event) -> None:
    while not stop.wait(1):
        try:
            for pk in ids:
                Campaign.objects.filter(pk=pk).update(clock=F("clock") + timedelta(seconds=SPEED))
        except Error:
            connection.close()
    connection.close()


def _strike(bench: Bench, injuries: Injuries) -> Counter[str]:
    kinds = injuries.kinds()
    order = list(kinds) * FAULTS_OF_EACH_KIND
    injuries.random.shuffle(order)
    for kind in bench.progress(order, "Faults"):
        time.sleep(injuries.random.uniform(0.3, 1.5))
        kinds[kind]()
    return Counter(order)


def _wait_for_rounds(ids: list[int]) -> tuple[int, float]:
    """How many campaigns have finished no round since now, and how long the others took."""
    since = timezone.now()
    stalled = Lease.objects.filter(pk__in=ids).exclude(finished_at__gt=since)
    with suppress(TimeoutError):
        wait_for(lambda: not stalled.exists(), "rounds", PATIENCE_SECONDS)
    return stalled.count(), (timezone.now() - since).total_seconds()


def _report(bench: Bench, struck: Counter[str], callers: list[Caller], readings: int) -> None:
    statuses = sum((caller.statuses for caller in callers), Counter[int]())
    counts = {
        "Rounds": Round.objects.count(),
        "Offers": Offer.objects.count(),
        "Readings acknowledged": readings,
        "Readings stored": Reading.objects.count(),
        "Payouts": PayoutBatch.objects.count(),
        "Requests": statuses.total(),
        "  with no answer": statuses[0],
        "  told to try again (503)": statuses[503],
        "  that failed (500)": statuses[500],
    }
    bench.table(
        "Faults, and the work done meanwhile", ["", "Count"], [*struck.items(), *counts.items()]
    )


def _judge(bench: Bench, acknowledged: dict[str, float], campaigns: list[Campaign]) -> None:
    lost = audit.lost_readings(acknowledged)
    measured = f"{lost} of {len(acknowledged)}"
    bench.target("no acknowledged reading is lost", measured, bool(acknowledged) and not lost)
    for claim, count in [
        ("no slot is held twice", audit.slots_held_twice),
        ("nobody is paid twice, or left unpaid", audit.wrongly_paid),
        ("every budget holds", audit.budget_broken),
    ]:
        breaches = sum(map(count, campaigns))
        bench.target(claim, f"{breaches} breaches", not breaches)
