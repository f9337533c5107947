"""What a campaign stores, against the limit that the operator sets for each one."""

import json
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import F, Sum
from django.db.models.functions import Greatest, Length
from django.template.defaultfilters import filesizeformat

from crowdveil.campaigns.models import Campaign, CampaignMap, ReadingBytes
from crowdveil.core.problems import Code, Problem

MEGABYTE = 2**20
FREE_TEXT_BYTES = 4096  # ordinary answers are neither counted nor ever refused
NEARLY_FULL = 0.8


class Usage(NamedTuple):
    used: int
    limit: int

    @property
    def full(self) -> bool:
        return self.used >= self.limit

    @property
    def nearly_full(self) -> bool:
        return self.used >= NEARLY_FULL * self.limit


def usage_of(campaign: Campaign) -> Usage:
    """Adds up a campaign's photos, long answers, kept uploads, map and stored weights."""
    parts = (
        ReadingBytes.objects.filter(campaign=campaign).aggregate(bytes=Sum("total")),
        campaign.jobs.exclude(file="").aggregate(bytes=Sum("file_bytes")),
        CampaignMap.objects.filter(campaign=campaign).aggregate(bytes=Sum("file_bytes")),
        campaign.policy_versions.aggregate(bytes=Sum(Length("weights"))),
    )
    used = sum(part["bytes"] or 0 for part in parts)
    return Usage(used, settings.CAMPAIGN_STORAGE_MB * MEGABYTE)


def require_room(campaign: Campaign, size: int = 1) -> None:
    """Refuses what would take the campaign past its storage limit.

    A reading's size is known only once it is decoded, so it asks just for any room at all. The
    readings under way when the limit is reached are therefore stored whole.
    """
    used, limit = usage_of(campaign)
    if used + size > limit:
        cause = (
            f"The campaign has used {filesizeformat(used)} of its {filesizeformat(limit)} of "
            "storage, and has no room for this. Keep it, and send it again once the operator has "
            "raised the limit."
        )
        raise Problem(Code.STORAGE_FULL, cause)


def counted_bytes(answers: dict[str, Any]) -> int:
    size = len(json.dumps(answers))
    return size if size > FREE_TEXT_BYTES else 0


def count_reading(campaign: Campaign, size: int) -> None:
    """Adds a reading's size to its campaign's total.

    Call it last in the reading's transaction, since the campaign's other photos wait for it.
    """
    ReadingBytes.objects.filter(campaign=campaign).update(total=Greatest(F("total") + size, 0))
