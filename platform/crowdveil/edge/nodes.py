"""Setting up a campaign's node, and giving it a model."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import Campaign, Job
from crowdveil.campaigns.scrubbing import scrub_deleted_rows
from crowdveil.celery import app
from crowdveil.core.problems import Code, Problem
from crowdveil.edge.models import DEFAULT_SOLVER, Classifier, EdgeJob, ModelFile, Node
from offloading.solvers import BINARY, GAME
from offloading.split.card import read_model, version_of

TOO_SLOW = {"d-drl"}  # it trains afresh for every game, and a phone waits seconds
TRAINING = "edge-model"  # the kind of its `Job`
UNDER_WAY = (Job.State.QUEUED, Job.State.RUNNING)


def solver_names() -> dict[str, list[str]]:
    game = [name for name in GAME.names() if name not in TOO_SLOW]
    return {"game": game, "binary": [name for name in BINARY.names() if name not in game]}


def node_of(campaign: Campaign) -> Node:
    if (node := Node.objects.filter(campaign=campaign).first()) is None:
        raise Problem(Code.NOT_FOUND, "The campaign has no edge node.")
    return node


def trainings_of(campaign: Campaign) -> QuerySet[Job]:
    """Selects the latest training, if there is one. Deleting it cancels it."""
    return campaign.jobs.filter(kind=TRAINING)


def working_classifier(node: Node) -> Classifier | None:
    return Classifier.objects.filter(node=node, stage_seconds__isnull=False).first()


def classifier_for_phones(node: Node) -> Classifier | None:
    """A model that learned from workers' photos stays here, unless an owner lets it out."""
    classifier = working_classifier(node)
    return classifier if classifier and (node.on_phones or not classifier.question) else None


def set_node(
    *,
    campaign: Campaign,
    capacity: float | None = None,
    solver: str = DEFAULT_SOLVER,
    on_phones: bool = False,
    model: bytes | None = None,
) -> Node:
    """Makes or changes a campaign's node. Without a `model`, the node keeps the one that it has."""
    if solver not in (names := [name for kind in solver_names().values() for name in kind]):
        raise Problem(Code.INVALID, f"Choose one of {', '.join(names)}.", field="solver")
    try:
        Node._meta.get_field("capacity").run_validators(capacity)
    except ValidationError as error:
        raise Problem(Code.INVALID, error.messages[0], field="capacity") from None
    settings = {"capacity": capacity, "solver": solver, "on_phones": on_phones}
    with locked(campaign):
        node, _ = Node.objects.update_or_create(campaign=campaign, defaults=settings)
        if model is not None:
            set_model(node=node, data=model)
    return node


def set_model(*, node: Node, data: bytes) -> Classifier:
    """Takes an uploaded model, in place of any that is being trained. Stored labels stay."""
    with locked(node.campaign):
        trainings_of(node.campaign).delete()
        return store_model(node, data)


def store_model(node: Node, data: bytes, **training: Any) -> Classifier:
    try:
        card, _ = read_model(data)
    except ValueError as error:
        raise Problem(Code.INVALID, f"The file was refused: {error}.", field="model") from None
    remove_model(node.campaign, stop_training=False)
    classifier = Classifier.objects.create(
        node=node, version=version_of(data), card=card.as_json(), **training
    )
    ModelFile.objects.create(classifier=classifier, data=data)
    node.jobs.filter(state=EdgeJob.State.DROPPED).delete()  # or their photos would be passed over
    wake("run_model", node)
    return classifier


def remove_model(campaign: Campaign, stop_training: bool = True) -> None:
    with locked(campaign):
        if stop_training:
            trainings_of(campaign).delete()
        if Classifier.objects.filter(node__campaign=campaign).delete()[0]:
            scrub_deleted_rows()


def remove_node(campaign: Campaign) -> None:
    with locked(campaign):
        remove_model(campaign)
        Node.objects.filter(campaign=campaign).delete()


def wake(job: str, node: Node, delay: float = 0, expires: float = 60) -> None:
    """Nudges one of `jobs`. If the message is lost, the next sweep makes up for it."""
    name = f"crowdveil.edge.jobs.{job}"
    message = app.signature(name, [node.pk], countdown=delay, expires=expires)
    transaction.on_commit(lambda: message.delay(), robust=True)
