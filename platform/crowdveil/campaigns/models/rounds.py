"""The record of each round."""

from django.db import models

from crowdveil.campaigns.models.campaign import Campaign
from crowdveil.campaigns.models.trial import Trial


class Round(models.Model):
    """Holds no position and names no worker, so it can be kept and learned from."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="rounds", db_index=False)
    at = models.DateTimeField()
    policy = models.CharField(max_length=40)  # the one that decided
    version = models.CharField(max_length=64, blank=True)
    fallback = models.TextField(blank=True)  # why that was not the campaign's policy
    trial = models.ForeignKey(Trial, models.SET_NULL, null=True, related_name="+")  # that drew it
    observation = models.JSONField(default=list)
    action = models.JSONField(default=list)
    log_prob = models.FloatField(null=True, blank=True)

    tasks = models.PositiveIntegerField(default=0)
    workers = models.PositiveIntegerField(default=0)
    offers = models.PositiveIntegerField(default=0)
    stale = models.PositiveIntegerField(default=0)  # decided, but outdated by the time to commit
    expired = models.PositiveIntegerField(default=0)
    let_go = models.PositiveIntegerField(default=0, db_default=0)  # of its offers, since deleted
    reasons = models.JSONField(default=dict)  # tasks left without an offer, by `Reason` name
    on_streets = models.BooleanField(default=False, db_default=False)  # or in straight lines
    off_map = models.PositiveIntegerField(default=0, db_default=0)  # workers outside the streets

    read_ms = models.FloatField(default=0)
    decide_ms = models.FloatField(default=0)
    commit_ms = models.FloatField(default=0)

    class Meta:
        indexes = [models.Index(fields=["campaign", "at"], name="round_by_time")]

    def __str__(self) -> str:
        return f"Round {self.pk}"
