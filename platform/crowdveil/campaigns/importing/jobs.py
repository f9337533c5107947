"""Carries out a confirmed import, and keeps its progress for the page that waits."""

import logging

from celery import shared_task
from django.utils import timezone

from crowdveil.campaigns.importing.previews import Preview, preview
from crowdveil.campaigns.importing.storing import store
from crowdveil.campaigns.models import Job
from crowdveil.problems import Problem

log = logging.getLogger(__name__)


@shared_task
def run_import(job_id: int) -> None:
    carry_out(job_id)


def carry_out(job_id: int, found: Preview | None = None) -> None:
    this = Job.objects.filter(pk=job_id)
    if not this.filter(state=Job.State.QUEUED).update(state=Job.State.RUNNING):
        return
    job = this.select_related("campaign").get()
    try:
        found = found or preview(job)
        plan = found.ready_plan(skip_problems=True)
        this.update(total=len(plan.new_tasks))
        added = store(job.campaign, plan, lambda done: this.update(done=done))
    except Exception as error:
        expected = isinstance(error, Problem)
        message = str(error) if expected else "The server failed. Its log has the cause."
        this.exclude(state=Job.State.DONE).update(
            state=Job.State.FAILED, message=message, finished_at=timezone.now()
        )
        if not expected:
            log.exception("Import %s failed", job_id)
        return
    result = {
        "created": added,
        "sites": len(plan.new_sites),
        "new_instructions": len(plan.new_instructions),
        "existing": plan.existing + len(plan.new_tasks) - added,
        "skipped": len(found.faults),
        "problems": found.problems,
    }
    this.update(
        state=Job.State.DONE, result=result, file="", options={}, finished_at=timezone.now()
    )
    job.file.delete(save=False)
