"""The node's side of the network. It imports torch, so only a Celery worker may import it."""

import logging
from functools import lru_cache

import torch

from crowdveil.campaigns.models import Photo
from crowdveil.edge.labelling import ERASED, store_label
from crowdveil.edge.models import Classifier, EdgeJob, Node
from crowdveil.edge.nodes import wake
from offloading.split import wire
from offloading.split.card import Card
from offloading.split.latency import calibrate
from offloading.split.model import load_model
from offloading.split.network import Answer, ExitNetwork
from offloading.split.photos import read_photo

log = logging.getLogger(__name__)

JOBS_AT_ONCE = 10  # then the worker is free to solve a slot
# During a backlog, every sweep and every phone starts another chain of runs. A chain ends when its
# next run waits this long, or the chains would pile up ahead of the slots that phones wait for.
CARRY_ON_SECONDS = 0.5


def run_model(node: Node) -> None:
    """Tries out a new model, and finishes some queued jobs: first those that a phone waits for."""
    classifier = Classifier.objects.filter(node=node, error="").first()
    if classifier is None:
        return
    stored = Classifier.objects.filter(pk=classifier.pk, version=classifier.version)
    try:
        network, card = _loaded(classifier.pk, classifier.version)
    except Classifier.DoesNotExist:  # replaced a moment ago, which queued another run
        return
    except ValueError as error:
        stored.update(error=str(error)[:500], stage_seconds=None)
        return
    if classifier.stage_seconds is None:
        stored.update(stage_seconds=calibrate(network))

    queued = node.jobs.filter(state=EdgeJob.State.QUEUED)
    jobs = list(queued.order_by("-sent_bytes", "pk")[:JOBS_AT_ONCE])
    for job in jobs:
        if job.version != classifier.version:
            job.activations = None
        if answer := _answer(job, network, card):
            label, timed = card.labels[answer.label], job.activations is not None
            store_label(job, card, label, answer.exit, timed, version=classifier.version)
        else:
            queued.filter(pk=job.pk).update(state=EdgeJob.State.DROPPED, **ERASED)
    if len(jobs) == JOBS_AT_ONCE:
        wake("run_model", node, expires=CARRY_ON_SECONDS)


@lru_cache(maxsize=8)
def _loaded(key: int, version: str) -> tuple[ExitNetwork, Card]:
    torch.set_num_threads(1)  # the other cores belong to the rounds and the web server
    files = Classifier.objects.values_list("file", flat=True)
    return load_model(bytes(files.get(pk=key, version=version)))


def _answer(job: EdgeJob, network: ExitNetwork, card: Card) -> Answer | None:
    if job.activations is not None and job.cut is not None:
        return network.finish(wire.unpack(bytes(job.activations), card.shapes[job.cut]), job.cut)
    photo = Photo.objects.filter(reading_id=job.reading_id, field=job.field).first()
    if photo is None:
        return None
    try:
        with photo.file.open("rb") as file:
            return network.finish(read_photo(file, card.side))
    except (OSError, ValueError) as error:
        log.warning("Photo %s was not labelled: %s", photo.pk, error)
        return None
