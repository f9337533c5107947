"""What workers sent. A reading names no worker: only its offer does, and that is purged."""

import uuid
from typing import Any

from django.db import models

from crowdveil.campaigns.models.base import ZERO, check, money
from crowdveil.campaigns.models.campaign import Campaign, FormVersion
from crowdveil.campaigns.models.tasks import Task


class ReadingQuerySet(models.QuerySet["Reading"]):
    def update(self, **changes: Any) -> int:
        """Clears the stamp too, so that no change can slip past the feed."""
        return super().update(**changes, stamp=None)

    def touch(self) -> None:
        """Puts readings in the feed again, for a change that is stored outside their rows."""
        self.exclude(stamp=None).update()


class Reading(models.Model):
    class State(models.TextChoices):
        SUBMITTED = "submitted"
        APPROVED = "approved"
        REJECTED = "rejected"
        SURPLUS = "surplus"  # has no slot and no reward, until a publisher gives it them

    class Before(models.TextChoices):
        """What a reading was before its first verdict, and is again if that is undone."""

        SUBMITTED = ""
        SURPLUS = "surplus"
        PROMISED = "promised"  # surplus, with its reward reserved
        PAID = "paid"  # surplus, and paid for

    uuid = models.UUIDField(unique=True, default=uuid.uuid4)  # chosen by the phone
    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="readings")
    task = models.ForeignKey(Task, models.RESTRICT, related_name="readings")
    form = models.ForeignKey(FormVersion, models.RESTRICT, related_name="readings")
    answers = models.JSONField(default=dict)
    original_answers = models.JSONField(null=True, editable=False)  # if they have been corrected
    corrections = models.PositiveIntegerField(default=0, db_default=0)  # how often, for caches
    taken_at = models.DateTimeField()
    received_at = models.DateTimeField()
    late = models.BooleanField(default=False)
    unasked = models.BooleanField(default=False, db_default=False)  # its offer was not accepted
    # It was made for a place or a time that its task no longer had when it arrived.
    outdated = models.BooleanField(default=False, db_default=False)

    state = models.CharField(max_length=10, choices=State, default=State.SUBMITTED)
    reviewed_at = models.DateTimeField(null=True, blank=True)
    review_note = models.CharField(max_length=500, blank=True)
    sent_back = models.BooleanField(default=False, db_default=False)  # rejected, to be redone
    before_review = models.CharField(max_length=10, choices=Before, blank=True, db_default="")
    reward = money(default=ZERO)
    reserved = models.BooleanField(default=False)  # the budget holds its reward until review
    credited = models.BooleanField(default=False)  # its reward is owed, unless it was forfeited
    # The id of the campaign's last payout when it was credited, or 0. Any later one settles it.
    credited_after = models.BigIntegerField(null=True, editable=False)

    form_seconds = models.FloatField(null=True, blank=True)  # how long the form was open
    worker_class = models.CharField(max_length=20, blank=True)  # the travel mode
    labels = models.JSONField(default=dict, blank=True)  # from edge inference, by photo field
    # Whether its author was told that results may be published.
    publishable = models.BooleanField(default=False, db_default=False)
    flags = models.JSONField(null=True, editable=False)  # see evidence/flags.py. Null with none
    stamp = models.BigIntegerField(null=True, editable=False)  # see results/feed.py

    objects = ReadingQuerySet.as_manager()

    class Meta:
        constraints = [
            check("reading_paid_once", ~models.Q(reserved=True, credited=True)),
            check("reading_reward_not_negative", reward__gte=0),
        ]
        indexes = [
            models.Index(fields=["campaign", "state", "id"], name="reading_by_state"),
            models.Index(fields=["campaign", "stamp", "id"], name="reading_by_stamp"),
            models.Index(
                fields=["campaign", "state", "id"],
                condition=models.Q(flags__isnull=False),
                name="reading_flagged",
            ),
        ]

    def __str__(self) -> str:
        return str(self.uuid)

    def save(self, *args: Any, **options: Any) -> None:
        self.stamp = None
        if fields := options.get("update_fields"):
            options["update_fields"] = [*fields, "stamp"]
        super().save(*args, **options)


# The readings that go into the results. Anyone could send unasked ones without going anywhere.
COUNTED = (
    ~models.Q(state="rejected")
    & ~models.Q(state="surplus", unasked=True)
    & ~models.Q(state="surplus", outdated=True)
)


def photo_path(photo: "Photo", filename: str) -> str:
    return f"photos/{photo.reading.campaign_id}/{uuid.uuid4().hex}.jpg"


class Photo(models.Model):
    """Always a JPEG that the server encoded itself, with no metadata."""

    reading = models.ForeignKey(Reading, models.CASCADE, related_name="photos")
    field = models.CharField(max_length=255)  # its question's key, or a path: shelves/2/view
    file = models.FileField(upload_to=photo_path)
    # See evidence/seen_photos.py. The hash is null until it is taken, and empty for a blank photo.
    picture_hash = models.BinaryField(null=True)
    band_0 = models.BigIntegerField(null=True, db_index=True)
    band_1 = models.BigIntegerField(null=True, db_index=True)
    band_2 = models.BigIntegerField(null=True, db_index=True)
    band_3 = models.BigIntegerField(null=True, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint("reading", "field", name="one_photo_per_field")]
        indexes = [
            models.Index(
                fields=["reading"], condition=models.Q(picture_hash=None), name="photo_unhashed"
            )
        ]

    def __str__(self) -> str:
        return self.field
