"""Finds the work that no phone will finish, and forgets what is old."""

from datetime import timedelta

from django.db.models import Max, Min, QuerySet
from django.utils import timezone

from crowdveil.campaigns.models import Photo
from crowdveil.edge.labelling import ERASED
from crowdveil.edge.models import Classifier, EdgeJob, Node
from crowdveil.edge.nodes import wake
from crowdveil.edge.training import forget_deleted_photos

State = EdgeJob.State
SILENCE = timedelta(minutes=1)  # then the node takes a job over from its phone
KEPT = timedelta(hours=24)  # less than the shortest retention that a campaign can have
PHOTOS_AT_ONCE = 500


def sweep(node: Node) -> None:
    now = timezone.now()
    node.jobs.filter(posted_at__lt=now - KEPT).exclude(state=State.QUEUED).delete()
    node.slots.filter(solved_at__lt=now - KEPT).delete()

    silent = node.jobs.filter(state__in=[State.WAITING, State.DECIDED], posted_at__lt=now - SILENCE)
    queued = node.jobs.filter(state=State.QUEUED)
    classifier = Classifier.objects.filter(node=node, error="").first()
    if classifier and classifier.outlives_a_photo():
        forget_deleted_photos(node)
        return
    if silent.exists():
        silent.update(state=State.QUEUED, **ERASED)
    if classifier is None:
        _put_aside(node, queued)
        return
    _queue_photos(node, classifier)
    if classifier.stage_seconds is None or queued.exists():
        wake("run_model", node)


def _put_aside(node: Node, jobs: QuerySet[EdgeJob]) -> None:
    """Drops jobs that have no model to run them.

    Their photos are swept up again once there is one.
    """
    photos = Photo.objects.filter(reading__in=jobs.values("reading"))
    if first := photos.aggregate(first=Min("pk"))["first"]:
        Node.objects.filter(pk=node.pk, photos_swept__gte=first).update(photos_swept=first - 1)
    jobs.update(state=State.DROPPED, **ERASED)


def _queue_photos(node: Node, classifier: Classifier) -> None:
    """Queues the stored photos that have no label.

    Photos wait from one sweep to the next, so that a phone can claim its own first.
    """
    if node.swept_for != classifier.photo:  # the last model passed over photos that this one covers
        node.photos_swept, node.swept_for = 0, classifier.photo
        node.save(update_fields=["photos_swept", "swept_for"])
    photos = Photo.objects.filter(pk__gt=node.photos_swept, reading__campaign=node.campaign_id)
    due = photos.filter(pk__lte=node.photos_seen).order_by("pk")
    rows = list(due.values_list("pk", "reading_id", "field", "reading__labels")[:PHOTOS_AT_ONCE])
    jobs = [
        EdgeJob(node=node, reading_id=reading, field=field, state=State.QUEUED)
        for _, reading, field, labels in rows
        if field not in labels and classifier.covers(field)
    ]
    EdgeJob.objects.bulk_create(jobs, ignore_conflicts=True)
    swept = rows[-1][0] if len(rows) == PHOTOS_AT_ONCE else node.photos_seen
    seen = Photo.objects.aggregate(last=Max("pk", default=0))["last"]
    if (swept, seen) != (node.photos_swept, node.photos_seen):
        Node.objects.filter(pk=node.pk).update(photos_swept=swept, photos_seen=seen)
