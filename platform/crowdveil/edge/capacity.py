"""How much work a node can do, and how much it has in hand. Work is in seconds of the node."""

from datetime import timedelta

from django.db.models import Q, Sum
from django.utils import timezone

from crowdveil.edge.models import Classifier, EdgeJob, Node
from offloading.split.cuts import reach_from
from offloading.split.wire import usual_size

State = EdgeJob.State
UNMEASURED_KILOBYTES = 300  # a second, for a node with no model to time
UPLOAD_DUE = timedelta(seconds=1)  # after which a share that was not used is no longer counted
RECENT = timedelta(seconds=2)  # over which demand is taken
MOST_DEMAND = 0.8
AWAITED = Q(state=State.QUEUED, sent_bytes__gt=0)  # by a phone, and so ahead of stored photos


def seconds_from(classifier: Classifier, cut: int) -> float:
    """Returns the network's mean time on the node, for an input that has reached a stage."""
    assert classifier.stage_seconds  # It has been timed, as it is working.
    shares = reach_from(classifier.card["reach"], cut)
    return sum(a * b for a, b in zip(shares, classifier.stage_seconds[cut:], strict=True))


def photos_per_second(classifier: Classifier) -> float:
    return 1 / (seconds_from(classifier, 0) + classifier.handling_seconds)


def bytes_per_second(node: Node, classifier: Classifier | None) -> float:
    """Returns the capacity that was set, or else the measured one. `classifier` must be working."""
    if node.capacity is None and classifier:
        card = classifier.card
        return usual_size(card["shapes"][0], "backbone" in card) * photos_per_second(classifier)
    return 1000 * (node.capacity or UNMEASURED_KILOBYTES)


def work_for(node: Node, classifier: Classifier | None, size: int, cut: int | None) -> float:
    """A job that names a cut is for the model, and is timed by that. Any other goes by its size."""
    measured = node.capacity is None
    if measured and classifier and cut is not None and 0 <= cut < len(classifier.card["shapes"]):
        return seconds_from(classifier, cut) + classifier.handling_seconds
    return size / bytes_per_second(node, classifier)


def backlog(node: Node) -> float:
    """Returns the work that phones have sent, or have just been allowed to send."""
    due = Q(state=State.DECIDED, allowance__gt=0, posted_at__gte=timezone.now() - UPLOAD_DUE)
    unfinished = node.jobs.filter(AWAITED | due, state__in=[State.QUEUED, State.DECIDED])
    return unfinished.aggregate(work=Sum("work", default=0))["work"]


def crowding(node: Node) -> float:
    """Returns what a second in the queue costs all phones together, in seconds.

    A job that joins a queue also holds up those that come after it. With demand ρ, as a share of
    capacity, that makes each second cost 1 / (1 − ρ).
    """
    recent = node.jobs.filter(posted_at__gte=timezone.now() - RECENT)
    demand = recent.aggregate(work=Sum("work", default=0))["work"] / RECENT.total_seconds()
    return 1 / (1 - min(demand, MOST_DEMAND))


def seconds_to_label(job: EdgeJob) -> float | None:
    """Estimates how long a phone that has sent its activations has yet to wait."""
    if job.state != State.QUEUED or not job.sent_bytes:
        return None
    ahead = EdgeJob.objects.filter(AWAITED, node=job.node_id, posted_at__lte=job.posted_at)
    return ahead.aggregate(work=Sum("work", default=0))["work"]
