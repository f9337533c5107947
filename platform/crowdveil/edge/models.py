"""A campaign's edge node and its recent work. All times are real, even in the demo."""

from django.db import models
from django.utils import timezone

from crowdveil.campaigns.models import Campaign, Photo, Reading
from crowdveil.campaigns.models.base import between, check

DEFAULT_SOLVER = "greedy"


class Node(models.Model):
    """One for each campaign, so which node a phone uses says nothing of where it is."""

    campaign = models.OneToOneField(Campaign, models.CASCADE, related_name="edge_node")
    capacity = models.FloatField(  # kilobytes of jobs a second; none to have it measured
        null=True, validators=between(0.001, 1e9)
    )
    solver = models.CharField(max_length=100, default=DEFAULT_SOLVER)
    on_phones = models.BooleanField(default=False)  # they may have a model that was trained here
    slot_ends_at = models.DateTimeField(default=timezone.now)  # of the last slot that was opened

    # Photos are swept up by their keys, one sweep after they were first seen.
    photos_swept = models.BigIntegerField(default=0)
    photos_seen = models.BigIntegerField(default=0)
    swept_for = models.CharField(max_length=255, blank=True)  # the model's `photo` at the time

    class Meta:
        constraints = [check("edge_capacity_above_zero", capacity__gt=0)]

    def __str__(self) -> str:
        return f"Edge node of {self.campaign}"


def is_photo_of(key: str, path: str) -> bool:
    """Tells whether a photo's path, such as shelves/2/view, belongs to the question `key`."""
    return key in path.split("/")


class Classifier(models.Model):
    """A node's early-exit model. Phones get it only once a Celery worker has run it."""

    node = models.OneToOneField(Node, models.CASCADE, related_name="classifier")
    version = models.CharField(max_length=64)
    card = models.JSONField()  # offloading.split.card.Card
    stage_seconds = models.JSONField(null=True)  # on the node; none until it has been run
    handling_seconds = models.FloatField(default=0)  # a phone's job takes besides, as a recent mean
    error = models.CharField(max_length=500, blank=True)  # why it cannot be run

    # Empty unless it was trained here: the keys of its two questions, and how well it did.
    photo = models.CharField(max_length=255, blank=True)
    question = models.CharField(max_length=255, blank=True)
    report = models.JSONField(default=dict)

    def __str__(self) -> str:
        return self.version

    def covers(self, path: str) -> bool:
        return not self.photo or is_photo_of(self.photo, path)

    def outlives_a_photo(self) -> bool:
        return bool(self.report) and self.examples.count() < self.report["photos"]


class ModelFile(models.Model):
    """Kept apart, since SQLite reads through all of a large value to reach the columns after it."""

    classifier = models.OneToOneField(Classifier, models.CASCADE, primary_key=True)
    data = models.BinaryField()

    def __str__(self) -> str:
        return f"File of model {self.pk}"


class Example(models.Model):
    """A photo that a model learned from. The row goes when the photo does."""

    classifier = models.ForeignKey(Classifier, models.CASCADE, related_name="examples")
    photo = models.ForeignKey(Photo, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"Example {self.pk}"


class Slot(models.Model):
    node = models.ForeignKey(Node, models.CASCADE, related_name="slots", db_index=False)
    solved_at = models.DateTimeField(default=timezone.now)
    solver = models.CharField(max_length=100)
    error = models.CharField(max_length=500, blank=True)  # its phones then computed locally

    class Meta:
        indexes = [models.Index(fields=["node", "solved_at"], name="slot_by_time")]

    def __str__(self) -> str:
        return f"Slot {self.pk}"


class EdgeJob(models.Model):
    """The computing for one field of one reading. It names no worker."""

    class State(models.TextChoices):
        WAITING = "waiting"  # for its slot
        DECIDED = "decided"
        QUEUED = "queued"  # for the node to finish, from activations or from the photo
        DONE = "done"
        DROPPED = "dropped"  # ended with no label

    node = models.ForeignKey(Node, models.CASCADE, related_name="jobs", db_index=False)
    reading = models.ForeignKey(Reading, models.CASCADE, related_name="+", db_index=False)
    field = models.CharField(max_length=255)  # as its photo's
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    posted_at = models.DateTimeField(default=timezone.now)
    size = models.PositiveIntegerField(default=0)  # bytes, if all of it were uploaded
    work = models.FloatField(default=0)  # the node's seconds for that
    asked_at = models.PositiveSmallIntegerField(default=0)  # the cut at which the phone last asked

    # What the phone said of itself, in coarse steps. Kept only while it waits for a slot.
    bandwidth_kbps = models.PositiveIntegerField(null=True)
    local_ms = models.PositiveIntegerField(null=True)

    allowance = models.PositiveIntegerField(null=True)  # bytes
    offload = models.BooleanField(null=True)  # a binary solver's answer

    version = models.CharField(max_length=64, blank=True)  # of the model
    activations = models.BinaryField(null=True)  # erased once they have been used
    sent_bytes = models.PositiveIntegerField(default=0)
    cut = models.PositiveSmallIntegerField(null=True)  # none: the phone sent no activations
    on_phone = models.BooleanField(default=False)  # it gave the label
    early = models.BooleanField(default=False)  # a head before the last one gave it
    seconds = models.FloatField(null=True)  # from posting to the label, if a phone waited for it

    class Meta:
        constraints = [models.UniqueConstraint("reading", "field", name="one_edge_job_per_field")]
        indexes = [
            models.Index(fields=["node", "state"], name="edge_job_by_state"),
            models.Index(fields=["node", "posted_at"], name="edge_job_by_time"),
        ]

    def __str__(self) -> str:
        return f"Edge job {self.pk}"
