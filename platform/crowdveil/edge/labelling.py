"""What phones send for a job, and how a label comes to be stored with its reading."""

from typing import Any

from django.utils import timezone

from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import Photo, Reading
from crowdveil.campaigns.readings.evidence.flags import Kind, drop_flags
from crowdveil.core.db.bulk import among
from crowdveil.core.problems import Code, Problem
from crowdveil.edge.flagging import AWAITING_REVIEW, flag_disagreement
from crowdveil.edge.models import Classifier, EdgeJob, Node
from crowdveil.edge.nodes import classifier_for_phones, wake
from crowdveil.edge.slots import require_field
from offloading.split import wire
from offloading.split.card import Card

State = EdgeJob.State
ERASED = {"activations": None, "bandwidth_kbps": None, "local_ms": None}
MOST_AFRESH = 2000  # photos, since the campaign is locked meanwhile


def take_activations(*, job: EdgeJob, version: str, cut: int, data: bytes) -> None:
    """Checks the tensor, and queues the rest of the network. A repeat changes nothing."""
    card = Card(**_classifier(job.node, version, job.field).card)
    if not 0 <= cut < len(card.shapes):
        raise Problem(Code.INVALID, f"Give a cut from 0 to {len(card.shapes) - 1}.", field="cut")
    try:
        wire.unpack(data, card.shapes[cut])
    except ValueError as error:
        raise Problem(Code.INVALID, f"At cut {cut}, {error}.", field="activations") from None
    if job.state == State.WAITING:
        raise Problem(Code.CONFLICT, "The job has no share yet.")
    if job.state == State.DECIDED and len(data) > (job.allowance or 0):
        cause = f"The job's allowance is {job.allowance} bytes, and this is {len(data)}."
        raise Problem(Code.TOO_LARGE, cause, field="activations")
    sent = {"version": version, "cut": cut, "activations": data, "sent_bytes": len(data)}
    if EdgeJob.objects.filter(pk=job.pk, state=State.DECIDED).update(state=State.QUEUED, **sent):
        wake("run_model", job.node)


def take_label(
    *, node: Node, reading: Reading, field: str, version: str, label: str, exit: int
) -> EdgeJob:
    """Stores a label that the phone worked out itself, whether or not it had posted a job."""
    require_field(reading, field)
    classifier = _classifier(node, version, field)
    card = Card(**classifier.card)
    if label not in card.labels:
        raise Problem(Code.INVALID, "The model has no such label.", field="label")
    if not 0 <= exit < len(card.shapes):
        raise Problem(Code.INVALID, f"Give an exit from 0 to {len(card.shapes) - 1}.", field="exit")
    with locked(node.campaign):
        job, unposted = EdgeJob.objects.get_or_create(
            reading=reading, field=field, defaults={"node": node}
        )
        job.node = node
        store_label(job, classifier, label, exit, timed=not unposted, on_phone=True)
    return job


def store_label(
    job: EdgeJob,
    classifier: Classifier,
    label: str,
    exit: int,
    *,
    timed: bool,
    on_phone: bool = False,
    from_photo: bool = False,
) -> None:
    """Stores a label with its reading, and flags it if the answer disagrees.

    The first label for a field stands, whichever side gave it.
    """
    facts: dict[str, Any] = {"on_phone": on_phone, "version": classifier.version}
    facts["early"] = exit < len(classifier.card["shapes"]) - 1
    if timed:
        facts["seconds"] = (timezone.now() - job.posted_at).total_seconds()
    unlabelled = EdgeJob.objects.filter(pk=job.pk).exclude(state=State.DONE)
    photo = Photo.objects.filter(reading=job.reading_id, field=job.field)
    with locked(job.node.campaign) as campaign:
        if from_photo and not photo.exists():  # it was deleted while the network ran
            unlabelled.update(state=State.DROPPED, **ERASED)
        elif unlabelled.update(state=State.DONE, **facts, **ERASED):
            reading = Reading.objects.get(pk=job.reading_id)
            if job.field not in reading.labels:
                reading.labels[job.field] = label
                flag_disagreement(campaign, classifier, reading, job.field)
                reading.save(update_fields=["labels", "flags"])


def label_afresh(node: Node, classifier: Classifier) -> None:
    """Queues the oldest photos that await review for a model just trained, ahead of all others.

    They lose the labels and flags that an earlier model gave them.
    """
    awaiting = Photo.objects.filter(
        reading__campaign=node.campaign_id,
        reading__state__in=AWAITING_REVIEW,
        field__contains=classifier.photo,
    )
    rows = awaiting.order_by("pk").values_list("reading", "field")[:MOST_AFRESH]
    paths: dict[int, list[str]] = {}
    for reading_id, path in rows:
        if classifier.covers(path):
            paths.setdefault(reading_id, []).append(path)
    for readings in among(Reading.objects.only("labels", "flags"), list(paths)):
        for reading in readings.exclude(labels={}):
            own = paths[reading.pk]
            reading.labels = {path: x for path, x in reading.labels.items() if path not in own}
            drop_flags(reading, own, only=Kind.LABEL_DIFFERS)
            reading.save(update_fields=["labels", "flags"])
            node.jobs.filter(reading=reading, field__in=own).delete()
    jobs = (
        EdgeJob(node=node, reading_id=reading_id, field=path, state=State.QUEUED)
        for reading_id, own in paths.items()
        for path in own
    )
    EdgeJob.objects.bulk_create(jobs, ignore_conflicts=True)


def _classifier(node: Node, version: str, field: str) -> Classifier:
    classifier = classifier_for_phones(node)
    if classifier is None or classifier.version != version or not classifier.covers(field):
        raise Problem(Code.CONFLICT, "The node does not run this model now.", field="version")
    return classifier
