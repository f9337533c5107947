"""Web Push: who has asked for it, what waits to be sent, and the key that signs it."""

from django.db import models

from crowdveil.campaigns.models.workers import Worker


class Subscription(models.Model):
    """Where a push service takes messages for a worker's phone, and the keys that only it opens."""

    worker = models.OneToOneField(
        Worker, models.CASCADE, primary_key=True, related_name="subscription"
    )
    endpoint = models.TextField()
    service = models.CharField(max_length=200)  # the entry of PUSH_SERVICES that admitted it
    p256dh = models.CharField(max_length=100)
    auth = models.CharField(max_length=30)
    made_on = models.DateField(null=True, blank=True)  # until it is purged

    def __str__(self) -> str:
        return f"Subscription at {self.service}"


class Notice(models.Model):
    """News for a worker. Its row stays a moment after it is sent, to space out any repeat."""

    class Kind(models.TextChoices):
        OFFER = "offer"
        MISSED = "missed"  # an offer lapsed unseen, so no more come until the app is opened
        OUTING = "outing"
        REMINDER = "reminder"
        CHANGED = "changed"
        CANCELLED = "cancelled"
        SITE = "site"  # one that the worker is going to has a new name or position
        REJECTED = "rejected"
        REDO = "redo"
        ANNOUNCED = "announced"

    worker = models.ForeignKey(Worker, models.CASCADE, related_name="notices", db_index=False)
    kind = models.CharField(max_length=10, choices=Kind)
    waiting = models.BooleanField(default=True)
    failures = models.PositiveSmallIntegerField(default=0)
    # Both are real times, whatever the campaign's clock says.
    due_at = models.DateTimeField(db_index=True)
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["worker", "kind"], name="notice_once")]

    def __str__(self) -> str:
        return f"Notice {self.pk}"


class PushKey(models.Model):
    """The installation's one VAPID key. It is a row, so that every process and backup has it."""

    pem = models.TextField()

    def __str__(self) -> str:
        return "Push key"
