"""What a campaign's owners say to all its workers."""

from django.db import models

from crowdveil.campaigns.models.campaign import Campaign

LONGEST_ANNOUNCEMENT = 10_000  # characters, in all its languages together


class Announcement(models.Model):
    """Nothing records who has fetched or read one."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="announcements")
    text = models.TextField(max_length=LONGEST_ANNOUNCEMENT)  # may have [lang:de] marks
    posted_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Announcement {self.pk}"
