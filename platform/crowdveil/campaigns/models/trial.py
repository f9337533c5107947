"""A run of days for each of which chance picks the policy."""

import secrets

from django.db import models
from django.db.models import Q

from crowdveil.campaigns.models.campaign import Campaign


def new_seed() -> int:
    return secrets.randbits(62)


class Trial(models.Model):
    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="trials")
    policies = models.JSONField()  # names, each with the version of any stored weights
    exploration = models.FloatField(default=0)
    seed = models.BigIntegerField(default=new_seed)  # every day's draw follows from it
    starts_on = models.DateField()
    running = models.BooleanField(default=True)

    class Meta:
        constraints = [
            models.UniqueConstraint("campaign", condition=Q(running=True), name="one_trial_at_once")
        ]

    def __str__(self) -> str:
        return f"Trial {self.pk}"
