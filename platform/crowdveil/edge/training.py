"""Asks for a model to be trained from a campaign's own photos. `learning.py` does the work."""

from django.contrib.auth.models import User

from crowdveil.accounts import audit
from crowdveil.campaigns.jobs import queue
from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import Campaign, Job
from crowdveil.core.problems import Code, Problem
from crowdveil.edge.models import Classifier, Node
from crowdveil.edge.nodes import TRAINING, UNDER_WAY, remove_model, trainings_of
from crowdveil.edge.subjects import examples_for, find_subject


def ask_to_train(*, campaign: Campaign, user: User, photo: str = "", question: str = "") -> Job:
    """Queues a training, and adds a node if there is none. The same again is the same training."""
    subject = find_subject(campaign, photo, question)
    total = len(examples_for(campaign, subject))
    keys = {"photo": subject.photo.key, "question": subject.question.key}
    with locked(campaign):
        if busy := trainings_of(campaign).filter(state__in=UNDER_WAY).first():
            if keys.items() <= busy.options.items():
                return busy
            raise Problem(Code.CONFLICT, "Another model is being trained. Wait, or cancel that.")
        Node.objects.get_or_create(campaign=campaign)
        audit.record(f"Started training a model of {subject}.")
        return _begin(campaign, keys, total, user)


def forget_deleted_photos(node: Node) -> None:
    """Trains again if a photo that the model learned from is gone, since weights keep its trace."""
    with locked(node.campaign):
        classifier = Classifier.objects.filter(node=node).first()
        if classifier is None or not classifier.outlives_a_photo():
            return
        remove_model(node.campaign, stop_training=False)
        if not trainings_of(node.campaign).filter(state__in=UNDER_WAY).exists():
            options = {"photo": classifier.photo, "question": classifier.question, "again": True}
            _begin(node.campaign, options, classifier.report["photos"], None)


def _begin(campaign: Campaign, options: dict, total: int, user: User | None) -> Job:
    trainings_of(campaign).delete()
    job = campaign.jobs.create(kind=TRAINING, options=options, total=total, created_by=user)
    queue(job.pk)
    return job
