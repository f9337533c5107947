"""The node's side of the network. It imports torch, so only a Celery worker may import it."""

import logging
import time
from functools import lru_cache

import torch
from numpy.typing import NDArray

from crowdveil.campaigns.models import Photo
from crowdveil.edge.capacity import AWAITED
from crowdveil.edge.labelling import ERASED, store_label
from crowdveil.edge.models import Classifier, EdgeJob, ModelFile, Node
from crowdveil.edge.nodes import wake
from offloading.split import wire
from offloading.split.card import Card
from offloading.split.latency import calibrate
from offloading.split.model import load_model
from offloading.split.network import ExitNetwork
from offloading.split.photos import read_photo

log = logging.getLogger(__name__)

TURN_SECONDS = 0.25  # then the worker is free to solve a slot, or to serve another node
# During a backlog, every sweep and every phone starts another chain of runs. A chain ends when its
# next run waits this long, or the chains would pile up ahead of the slots that phones wait for.
CARRY_ON_SECONDS = 0.5
SMOOTHING = 0.05  # the weight of each job in the mean time of handling one
MOST_HANDLING_SECONDS = 0.05  # so that one stall does not turn phones away for good


def run_model(node: Node) -> None:
    """Tries out a new model, and finishes some queued jobs: first those that a phone waits for."""
    classifier = Classifier.objects.filter(node=node, error="").first()
    if classifier is None:
        return
    stored = Classifier.objects.filter(pk=classifier.pk)
    try:
        network, card = _loaded(classifier.pk, classifier.version)
    except ModelFile.DoesNotExist:  # replaced a moment ago, which queued another run
        return
    except ValueError as error:
        stored.update(error=str(error)[:500], stage_seconds=None)
        return
    if classifier.stage_seconds is None:
        stored.update(stage_seconds=calibrate(network))

    handling, turn_ends = classifier.handling_seconds, time.monotonic() + TURN_SECONDS
    while (started := time.monotonic()) < turn_ends and (job := _next_job(node)):
        if job.version != classifier.version:
            job.activations = None
        computing = _finish(job, classifier, network, card)
        if job.activations is not None:
            spent = min(time.monotonic() - started - computing, MOST_HANDLING_SECONDS)
            handling += SMOOTHING * (spent - handling)
    if handling != classifier.handling_seconds:
        stored.update(handling_seconds=handling)
    if started >= turn_ends:
        wake("run_model", node, expires=CARRY_ON_SECONDS)


@lru_cache(maxsize=4)
def _loaded(key: int, version: str) -> tuple[ExitNetwork, Card]:
    torch.set_num_threads(1)  # the other cores belong to the rounds and the web server
    return load_model(bytes(ModelFile.objects.get(pk=key).data))


def _next_job(node: Node) -> EdgeJob | None:
    return (
        node.jobs.filter(AWAITED).order_by("posted_at").first()
        or node.jobs.filter(state=EdgeJob.State.QUEUED).first()
    )


def _finish(job: EdgeJob, classifier: Classifier, network: ExitNetwork, card: Card) -> float:
    """Labels the job's photo or drops the job, and returns the seconds spent in the network."""
    if (values := _input(job, classifier, card)) is None:
        queued = EdgeJob.objects.filter(pk=job.pk, state=EdgeJob.State.QUEUED)
        queued.update(state=EdgeJob.State.DROPPED, **ERASED)
        return 0
    from_phone, started = job.activations is not None, time.monotonic()
    answer = network.finish(values, job.cut if from_phone and job.cut else 0)
    computing = time.monotonic() - started
    label = card.labels[answer.label]
    store_label(job, classifier, label, answer.exit, timed=from_phone, from_photo=not from_phone)
    return computing


def _input(job: EdgeJob, classifier: Classifier, card: Card) -> NDArray | None:
    if job.activations is not None and job.cut is not None:
        return wire.unpack(bytes(job.activations), card.shapes[job.cut])
    photo = Photo.objects.filter(reading_id=job.reading_id, field=job.field).first()
    if photo is None or not classifier.covers(job.field):
        return None
    try:
        with photo.file.open("rb") as file:
            return read_photo(file, card.side)
    except (OSError, ValueError) as error:
        log.warning("Photo %s was not labelled: %s", photo.pk, error)
        return None
