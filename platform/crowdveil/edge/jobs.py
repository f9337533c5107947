"""The Celery jobs. They have a queue of their own, so none can delay a round.

Training is long work, and waits with imports and studies instead.
"""

from datetime import timedelta
from typing import Any

from crowdveil.campaigns.jobs import JobKind, Progress
from crowdveil.campaigns.models import Job
from crowdveil.celery import app
from crowdveil.edge import slots
from crowdveil.edge.models import Node
from crowdveil.edge.nodes import wake
from crowdveil.edge.sweep import sweep

SWEEP_SECONDS = 5


def train(job: Job, progress: Progress) -> dict[str, Any]:
    from crowdveil.edge import learning  # torch must not be imported before the worker forks

    return learning.train(job, progress)


LEARNING = JobKind(train, hold=timedelta(minutes=10))


@app.task(soft_time_limit=15, time_limit=20)  # a plug-in may hang
def solve_slot(node_id: int) -> None:
    if node := Node.objects.filter(pk=node_id).first():
        slots.solve_slot(node)


@app.task(time_limit=300)
def run_model(node_id: int) -> None:
    from crowdveil.edge import inference  # torch must not be imported before the worker forks

    if node := Node.objects.filter(pk=node_id).first():
        inference.run_model(node)


@app.task
def sweep_node(node_id: int) -> None:
    if node := Node.objects.filter(pk=node_id).first():
        sweep(node)


@app.task
def sweep_all() -> None:
    """Queues a sweep for each node by itself, so that they fail apart."""
    for node in Node.objects.only("pk"):
        wake("sweep_node", node)


app.add_periodic_task(SWEEP_SECONDS, sweep_all.s(), name=sweep_all.name, expires=SWEEP_SECONDS)
