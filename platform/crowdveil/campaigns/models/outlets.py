"""The ways in which data leaves: webhooks, the feed of changes, and the public page."""

import base64
import secrets

from django.db import models
from django.utils import timezone

from crowdveil.campaigns.models.campaign import Campaign
from crowdveil.campaigns.models.readings import Reading
from crowdveil.campaigns.models.tasks import Site


def new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


def new_slug() -> str:
    return secrets.token_hex(8)


class Webhook(models.Model):
    """An address that hears of a campaign's events. Its times are real, whatever the clock says."""

    class Event(models.TextChoices):
        SUBMITTED = "reading.submitted", "A reading is submitted"
        APPROVED = "reading.approved", "A reading is approved"
        REJECTED = "reading.rejected", "A reading is rejected"
        UNDONE = "reading.verdict_undone", "A verdict on a reading is undone"
        CORRECTED = "reading.corrected", "A reading's answers are corrected"
        PHOTO_DELETED = "reading.photo_deleted", "A reading's photo is deleted"
        DELETED = "reading.deleted", "A reading is deleted"
        STATE = "campaign.state_changed", "The campaign goes live, pauses or closes"

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="webhooks")
    url = models.CharField(max_length=2000)
    events = models.JSONField()
    secret = models.CharField(max_length=60, default=new_secret)
    created_at = models.DateTimeField(default=timezone.now)
    enabled = models.BooleanField(default=True)  # until the receiver says that it is gone
    failures = models.PositiveIntegerField(default=0)  # since the last success
    resting_until = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Webhook {self.pk}"


class Delivery(models.Model):
    """One event for one webhook: the outbox while it is pending, and the log afterwards."""

    class Status(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries", db_index=False)
    event = models.CharField(max_length=30)
    reading_id = models.BigIntegerField(null=True, db_index=True)  # which may have been deleted
    state = models.CharField(max_length=10, blank=True)  # of the reading, or else the campaign
    occurred_at = models.DateTimeField()
    status = models.CharField(max_length=10, choices=Status, db_default=Status.PENDING)
    due_at = models.DateTimeField(null=True)  # while it is pending
    expires_at = models.DateTimeField(db_index=True)
    attempts = models.PositiveIntegerField(db_default=0)
    tried_at = models.DateTimeField(null=True)
    outcome = models.CharField(max_length=300, db_default="")  # never the receiver's own words

    class Meta:
        indexes = [
            models.Index(fields=["webhook", "due_at"], name="delivery_by_due_time"),
            models.Index(fields=["webhook", "id"], name="delivery_in_order"),
        ]

    def __str__(self) -> str:
        return f"Delivery {self.pk}"


class Feed(models.Model):
    """The last stamp that a campaign's feed of changes gave out: see results/feed.py."""

    campaign = models.OneToOneField(Campaign, models.CASCADE, primary_key=True, related_name="+")
    stamp = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"Feed of campaign {self.pk}"


class PublicPage(models.Model):
    class Licence(models.TextChoices):
        """The values are SPDX identifiers."""

        CC_BY = "CC-BY-4.0", "Creative Commons Attribution 4.0"
        CC_BY_SA = "CC-BY-SA-4.0", "Creative Commons Attribution-ShareAlike 4.0"
        CC_BY_NC = "CC-BY-NC-4.0", "Creative Commons Attribution-NonCommercial 4.0"
        CC0 = "CC0-1.0", "Creative Commons Zero 1.0 (public domain)"
        ODBL = "ODbL-1.0", "Open Database Licence 1.0"

    campaign = models.OneToOneField(
        Campaign, models.CASCADE, primary_key=True, related_name="public_page"
    )
    slug = models.CharField(max_length=16, unique=True, default=new_slug)
    enabled = models.BooleanField(default=False)
    licence = models.CharField(max_length=20, choices=Licence, blank=True)
    credit = models.CharField(max_length=200, blank=True)  # whom those who reuse the data name
    questions = models.JSONField(default=list, blank=True)  # the names of those that it shows

    def __str__(self) -> str:
        return f"Public page of campaign {self.pk}"


class PublicBatch(models.Model):
    """Readings of one site that are published together, and never in any other company."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="public_batches")
    site = models.ForeignKey(Site, models.CASCADE, related_name="+")
    first_day = models.DateField()
    last_day = models.DateField()
    recipe = models.CharField(max_length=64, blank=True)  # marks the measures that `figures` has
    figures = models.JSONField(default=dict)  # a value and its number of readings, by measure

    def __str__(self) -> str:
        return f"Batch {self.pk}"


class BatchedReading(models.Model):
    """It stays when its batch is withdrawn, so that the reading joins no second one."""

    reading = models.OneToOneField(
        Reading, models.CASCADE, primary_key=True, related_name="batched"
    )
    batch = models.ForeignKey(PublicBatch, models.SET_NULL, null=True, related_name="members")

    def __str__(self) -> str:
        return f"Batched reading {self.pk}"
