"""Carries out a study. The learners are imported inside the worker, never by the web process."""

import logging
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from celery import shared_task
from django.utils import timezone

from assignment.logs.log import Log, UnsupportedError
from assignment.logs.question import Question
from assignment.weights import version_of
from crowdveil.campaigns.models import Job
from crowdveil.dispatch.logs.export import read_log

WHAT_IF, IMPROVE = "what-if", "improve"
MOST_TASKS = 5000  # in a day: more would keep imports waiting for hours

logger = logging.getLogger(__name__)
Progress = Callable[[float], None]


class CancelledError(Exception):
    """The study's row was deleted."""


@shared_task(name="crowdveil.studies.run_study")  # its own name would queue it with the rounds
def run_study(job_id: int) -> None:
    this = Job.objects.filter(pk=job_id)
    if not this.filter(state=Job.State.QUEUED).update(state=Job.State.RUNNING):
        return

    def on_progress(share: float) -> None:
        if not this.update(done=round(100 * share)):
            raise CancelledError

    try:
        job = this.select_related("campaign").get()
        log = _log_for(job)
        result = (_what_if if job.kind == WHAT_IF else _improve)(job, log, on_progress)
    except (CancelledError, Job.DoesNotExist):
        return
    except UnsupportedError as refusal:
        result = {"refusal": {"why": refusal.why, "remedy": refusal.remedy}}
    except Exception:
        logger.exception("Study %s failed", job_id)
        message = "The server failed. Its log has the cause."
        this.update(state=Job.State.FAILED, message=message, finished_at=timezone.now())
        return
    this.update(state=Job.State.DONE, done=100, result=result, finished_at=timezone.now())


def _log_for(job: Job) -> Log:
    log = read_log(job.campaign, also=job.options.get("policy", ""))
    if (most := max((len(day.scenario.tasks) for day in log.days), default=0)) > MOST_TASKS:
        raise UnsupportedError(
            f"A day of {most:,} tasks is too large to study on the server: the limit is "
            f"{MOST_TASKS:,}.",
            f"The operator can run the commands export-logs and {job.kind}, which have no limit.",
        )
    return log


def _what_if(job: Job, log: Log, on_progress: Progress) -> dict[str, Any]:
    from assignment.logs.what_if import what_if

    return {"answer": asdict(what_if(log, Question(**job.options), on_progress=on_progress))}


def _improve(job: Job, log: Log, on_progress: Progress) -> dict[str, Any]:
    """Stores the candidate, and leaves it to a person to use it."""
    from assignment.logs.improve import improve

    weights, verdict = improve(log, on_progress=on_progress)
    stored, _ = job.campaign.policy_versions.get_or_create(
        name="ppo",
        version=version_of(weights),
        defaults={
            "weights": weights,
            "note": f"From the logs. {verdict}"[:200],
            "evidence": asdict(verdict),
            "created_by": job.created_by,
        },
    )
    return {"candidate": asdict(verdict) | {"name": stored.name, "version": stored.version}}
