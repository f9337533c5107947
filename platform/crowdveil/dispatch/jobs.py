"""The scheduled jobs. They import the planner inside the worker's child, never before a fork."""

from typing import Any

from celery import shared_task
from celery.signals import beat_init
from django.conf import settings
from django.core.management import call_command

from crowdveil.campaigns.models import Campaign
from crowdveil.celery import app
from crowdveil.dispatch import retention, schedule

PURGE_SECONDS = 3600


@shared_task
def tick() -> None:
    """One message for each campaign, so that they spread over workers and fail apart."""
    for campaign_id in schedule.due().order_by("due_at").values_list("pk", flat=True):
        schedule.queue_round(campaign_id)


@shared_task(time_limit=180)  # time enough to compile the planner
def run_round_if_due(campaign_id: int) -> None:
    from crowdveil.dispatch.policies import warm_up
    from crowdveil.dispatch.rounds import run_round

    warm_up()
    run_round(campaign_id, only_if_due=True)


@shared_task
def purge_all() -> None:
    for campaign_id in Campaign.objects.values_list("pk", flat=True):
        purge.delay(campaign_id)
    call_command("clearsessions")


@shared_task
def purge(campaign_id: int) -> None:
    if campaign := Campaign.objects.filter(pk=campaign_id).first():
        retention.purge(campaign)


@beat_init.connect
def purge_on_starting(**signal: Any) -> None:
    """Or a server that never stays up for an hour would never purge."""
    purge_all.delay()


for job, seconds in ((tick, settings.TICK_SECONDS), (purge_all, PURGE_SECONDS)):
    app.add_periodic_task(seconds, job.s(), name=job.name, expires=seconds)
