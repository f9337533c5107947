"""Plays a scenario against the running server.

The campaign's clock moves in steps. At each, tasks appear, phones do their work, the Celery worker
runs a round, and phones answer its offers. A slow machine takes longer steps, so no offer ever
expires because the machine was busy.
"""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
from django.db.models import Count
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from assignment.scenario import Scenario
from crowdveil.campaigns import schedule
from crowdveil.campaigns.models import Campaign, Lease
from crowdveil.demo import publisher
from crowdveil.demo.cameras import Cameras
from crowdveil.demo.volunteer import Volunteer
from crowdveil.demo.ways import WAYS
from workers_app.client import RefusedError
from workers_app.client.connection import BRIEFLY_IDLE

STEP, LONGEST_STEP = 300, 1800  # seconds of the campaign's day


class DemoDay:
    def __init__(self, scenario: Scenario, url: str) -> None:
        self.scenario, self.url = scenario, url
        tasks, workers = self.scenario.tasks, self.scenario.workers
        self.dawn = STEP * (min(tasks.published.min(), workers.start.min()) // STEP)
        self.dusk = STEP * (workers.end.max() // STEP + 1)
        self.campaign = publisher.open_campaign(self.dawn)
        self.code = self.campaign.join_codes.create().code
        self.sites = publisher.add_sites(self.campaign, tasks)

    def use_map(self, map_file: Path, generated: bool) -> None:
        from crowdveil.demo.streets import put_on_streets

        with Console(stderr=True).status("Measuring the trips between sites"):
            self.scenario = put_on_streets(self.campaign, self.scenario, map_file, generated)

    def play(self, seconds: float, check: Callable[[], None]) -> None:
        """Plays the day in so many seconds.

        `check` is called whenever we wait, and raises if the server has stopped.
        """
        cameras = Cameras(self.campaign)
        console = Console(stderr=True)
        notice = (
            "Warming up the worker. The first time, it compiles the planner, which takes longer."
        )
        if not console.is_terminal:
            console.print(notice, soft_wrap=True)
        with console.status(notice):
            self._round(check)
        bar = TextColumn("{task.description}"), BarColumn(), TimeRemainingColumn()
        with (
            httpx.Client(timeout=60, trust_env=False, limits=BRIEFLY_IDLE) as http,
            cameras,
            Progress(*bar, console=console) as shown,
        ):
            rows = range(len(self.scenario.workers))
            crew = [
                WAYS[row % len(WAYS)](self.scenario, row, self.url, http, cameras) for row in rows
            ]
            for volunteer in crew:
                volunteer.phone.join(self.code)
            progress = shown.add_task("", total=self.dusk - self.dawn)
            pace, began = (self.dusk - self.dawn) / seconds, time.monotonic()
            before, now = -math.inf, self.dawn
            while before < self.dusk:
                time.sleep(max(0, began + (now - self.dawn) / pace - time.monotonic()))
                self._step(crew, before, now, check)
                readings = self.campaign.readings.count()
                state = f"{publisher.moment(now):%H:%M}, {readings} readings"
                shown.update(progress, completed=now - self.dawn, description=state)
                behind = self.dawn + (time.monotonic() - began) * pace - now
                step = min(max(STEP, STEP * (behind // STEP)), LONGEST_STEP)
                before, now = now, min(now + step, self.dusk)

    def totals(self) -> dict[str, Any]:
        campaign = Campaign.objects.get(pk=self.campaign.pk)
        by_policy = campaign.rounds.values_list("policy").annotate(Count("pk")).order_by("policy")
        done = campaign.offers.exclude(reading=None)
        return {
            "policy": "+".join(policy for policy, _ in by_policy),
            "rounds": campaign.rounds.count(),
            "rounds_on_streets": campaign.rounds.filter(on_streets=True).count(),
            "tasks": campaign.tasks.count(),
            "workers": campaign.workers.count(),
            "offers": campaign.offers.count(),
            "declined": campaign.offers.filter(state="declined").count(),
            "expired": campaign.offers.filter(state="expired").count(),
            "readings": campaign.readings.count(),
            "booked": done.exclude(booking=None).count(),
            "started_at_sites": done.filter(self_started=True).count(),
            "labelled": campaign.readings.exclude(labels={}).count(),
            "spent": float(campaign.spent),
        }

    def move_clock(self, before: float, now: float) -> None:
        moment = publisher.moment(now)
        # Real phones would have polled all through the step, so none must show as silent.
        self.campaign.workers.on_shift(moment).update(last_seen_at=moment)
        self.campaign.clock = moment
        # Offers must reach past the next step, or people would stand idle on a slow machine.
        self.campaign.lead_minutes = round(min(now - before, LONGEST_STEP) + STEP) // 60
        self.campaign.save(update_fields=["clock", "lead_minutes"])

    def _step(
        self, crew: list[Volunteer], before: float, now: float, check: Callable[[], None]
    ) -> None:
        self.move_clock(before, now)
        # Whoever is at the dashboard may close the campaign or block a worker.
        for volunteer in crew:
            with suppress(RefusedError):
                volunteer.work(now)
        publisher.publish(self.campaign, self.scenario.tasks, self.sites, before, now)
        self._round(check)
        for volunteer in crew:
            with suppress(RefusedError):
                volunteer.answer()

    def _round(self, check: Callable[[], None]) -> None:
        """Asks the Celery worker for a round, and waits until one has begun and ended."""
        lease = Lease.objects.filter(pk=self.campaign.pk)
        lease.update(nudged=True)
        schedule.queue_round(self.campaign.pk)
        unfinished = lease.exclude(nudged=False, holder=None).exclude(campaign__state="closed")
        while unfinished.exists():
            check()
            time.sleep(0.02)
        if error := lease.get().error:
            raise ValueError(f"a round failed: {error}")
