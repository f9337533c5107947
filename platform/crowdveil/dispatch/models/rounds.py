"""The record of each round, and the lease that lets one run at a time."""

from django.db import models
from django.utils import timezone

from crowdveil.campaigns.models import Campaign, Trial


class Lease(models.Model):
    """A campaign's place in the schedule. Its times are real, whatever the campaign's clock."""

    campaign = models.OneToOneField(
        Campaign, models.CASCADE, primary_key=True, related_name="lease"
    )
    holder = models.UUIDField(null=True, blank=True)
    held_until = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now)
    nudged = models.BooleanField(default=False)  # the pools changed since a round last began
    finished_at = models.DateTimeField(null=True, blank=True)  # also of a round with empty pools
    error = models.TextField(blank=True)  # why the last round failed, if it did
    plan = models.BinaryField(default=bytes)  # int64 pairs of worker and task id, to start from

    def __str__(self) -> str:
        return f"Lease of campaign {self.pk}"


class Round(models.Model):
    """Holds no position and names no worker, so it can be kept and learned from."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="rounds", db_index=False)
    at = models.DateTimeField()
    policy = models.CharField(max_length=40)  # the one that decided
    version = models.CharField(max_length=64, blank=True)
    fallback = models.TextField(blank=True)  # why that was not the campaign's policy
    trial = models.ForeignKey(Trial, models.SET_NULL, null=True, related_name="+")  # that drew it
    seed = models.BigIntegerField(default=0)
    observation = models.JSONField(default=list)
    action = models.JSONField(default=list)
    log_prob = models.FloatField(null=True, blank=True)

    tasks = models.PositiveIntegerField(default=0)
    workers = models.PositiveIntegerField(default=0)
    offers = models.PositiveIntegerField(default=0)
    stale = models.PositiveIntegerField(default=0)  # decided, but outdated by the time to commit
    expired = models.PositiveIntegerField(default=0)
    reasons = models.JSONField(default=dict)  # tasks left without an offer, by `Reason` name

    read_ms = models.FloatField(default=0)
    decide_ms = models.FloatField(default=0)
    commit_ms = models.FloatField(default=0)

    class Meta:
        indexes = [models.Index(fields=["campaign", "at"], name="round_by_time")]

    def __str__(self) -> str:
        return f"Round {self.pk}"
