"""The Celery jobs that carry out publishers' long work: imports, maps, studies and models."""

from crowdveil.campaigns.jobs import RUN_JOB, attempt, free_jobs
from crowdveil.celery import app
from crowdveil.edge.jobs import LEARNING
from crowdveil.edge.nodes import TRAINING
from crowdveil.imports.jobs import IMPORT, IMPORTING
from crowdveil.maps.jobs import PREPARING
from crowdveil.maps.stored import NEW_MAP, NEW_SITES
from crowdveil.studies.jobs import IMPROVE, STUDYING, WHAT_IF

KINDS = {
    IMPORT: IMPORTING,
    NEW_MAP: PREPARING,
    NEW_SITES: PREPARING,
    WHAT_IF: STUDYING,
    IMPROVE: STUDYING,
    TRAINING: LEARNING,
}
RESUME_SECONDS = 30


@app.task(name=RUN_JOB)
def run_job(job_id: int) -> None:
    for kind in free_jobs().filter(pk=job_id).values_list("kind", flat=True):
        attempt(job_id, KINDS[kind])


@app.task(name="crowdveil.campaigns.jobs.resume_jobs")
def resume_jobs() -> None:
    for job_id in free_jobs().order_by("pk").values_list("pk", flat=True):
        run_job.delay(job_id)


app.add_periodic_task(
    RESUME_SECONDS, resume_jobs.s(), name=resume_jobs.name, expires=RESUME_SECONDS
)
