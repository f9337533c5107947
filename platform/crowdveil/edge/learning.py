"""Trains a campaign's model. It imports torch, so only a Celery worker may import it."""

import logging
import time
from typing import Any

import numpy as np
import torch
from django.conf import settings
from django.core.files.storage import default_storage

from crowdveil.campaigns.jobs import Progress
from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import Job, Photo
from crowdveil.core.db.bulk import among
from crowdveil.core.problems import Code, Problem
from crowdveil.edge.labelling import label_afresh
from crowdveil.edge.models import Example, Node
from crowdveil.edge.nodes import node_of, store_model
from crowdveil.edge.subjects import AnsweredPhoto, Subject, examples_for, find_subject
from offloading.columns import Bools
from offloading.split.card import PRETRAINED, PRETRAINED_SIDE
from offloading.split.photos import read_photo
from offloading.split.pretrained import Backbone, Features
from offloading.split.probes import FOLDS

log = logging.getLogger(__name__)

REPORT_SECONDS = 1
MARGIN = 1.645  # standard errors by which a model must beat guessing, to raise flags


def train(job: Job, progress: Progress) -> dict[str, Any]:
    campaign = job.campaign
    subject = find_subject(campaign, job.options["photo"], job.options["question"])
    examples = examples_for(campaign, subject)
    Job.objects.filter(pk=job.pk).update(total=len(examples))
    backbone = _backbone()
    features = _features(backbone, examples, progress)
    examples = [one for one in examples if one.photo in features]
    names, labels = np.unique([one.answer for one in examples], return_inverse=True)
    try:
        trained = backbone.train(
            [features[one.photo] for one in examples],
            labels,
            names.tolist(),
            groups=_groups(examples),
        )
    except ValueError as error:
        raise Problem(Code.CONFLICT, f"The photos cannot be trained on: {error}.") from None

    report = _report(subject, names.tolist(), labels, trained.correct)
    with locked(campaign):
        progress(len(examples))  # raises if the training was cancelled
        node = node_of(campaign)
        keys = {"photo": subject.photo.key, "question": subject.question.key}
        classifier = store_model(node, trained.file, report=report, **keys)
        # A photo that was deleted meanwhile gets no row, so the next sweep trains again.
        for photos in among(Photo.objects.all(), [one.photo for one in examples]):
            Example.objects.bulk_create(
                Example(classifier=classifier, photo_id=photo)
                for photo in photos.values_list("pk", flat=True)
            )
        if not job.options.get("again"):
            Node.objects.filter(pk=node.pk).update(capacity=None)  # any was for another network
            label_afresh(node, classifier)
    return {"version": classifier.version}


def _backbone() -> Backbone:
    torch.set_num_threads(1)  # the other cores belong to the rounds and the web server
    try:
        return Backbone(settings.EDGE_BACKBONE or PRETRAINED, settings.DATA_DIR / "models")
    except ValueError as error:
        log.error("EDGE_BACKBONE cannot be used: %s", error)
        raise Problem(
            Code.UNAVAILABLE,
            "The server could not get the pre-trained network. Try again, or ask its operator: "
            "the log has the cause, and EDGE_BACKBONE can name a folder with the weights.",
        ) from None


def _features(
    backbone: Backbone, examples: list[AnsweredPhoto], progress: Progress
) -> dict[int, Features]:
    """Returns each photo's features by its id, leaving out any whose file is lost or damaged."""
    found, report_at = {}, 0.0
    for done, example in enumerate(examples):
        if time.monotonic() > report_at:
            progress(done)
            report_at = time.monotonic() + REPORT_SECONDS
        try:
            with default_storage.open(example.file) as file:
                found[example.photo] = backbone.features(read_photo(file, PRETRAINED_SIDE))
        except (OSError, ValueError) as error:
            log.warning("Photo %s was not trained on: %s", example.photo, error)
    return found


def _groups(examples: list[AnsweredPhoto]) -> np.ndarray:
    """Holds out whole sites, or a model that only knew the places would pass for accurate.

    If an answer was given at too few sites for that, it holds out whole readings.
    """
    sites: dict[str, set[int]] = {}
    for one in examples:
        sites.setdefault(one.answer, set()).add(one.site)
    by_site = all(len(at) >= FOLDS for at in sites.values())
    return np.array([one.site if by_site else one.reading for one in examples])


def _report(
    subject: Subject, names: list[str], labels: np.ndarray, correct: Bools
) -> dict[str, Any]:
    counts, right = np.bincount(labels), np.bincount(labels, correct)
    accuracy, guessing = float(correct.mean()), float(counts.max() / len(labels))
    error = (accuracy * (1 - accuracy) / len(labels)) ** 0.5
    return {
        "subject": str(subject),
        "photos": len(labels),
        "accuracy": accuracy,
        "guessing": guessing,
        "flags": accuracy - MARGIN * error > guessing,
        "answers": [
            {"name": name, "label": subject.worded(name), "photos": count, "accuracy": hits / count}
            for name, count, hits in zip(names, counts.tolist(), right.tolist(), strict=True)
        ],
    }
