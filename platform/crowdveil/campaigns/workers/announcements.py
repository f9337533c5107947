"""Announcements. Every worker of a campaign gets the same ones, and nobody can answer."""

import secrets
from datetime import datetime, timedelta

from django.db.models import QuerySet

from crowdveil.accounts import audit
from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import Announcement, Campaign, Notice
from crowdveil.campaigns.models.announcements import LONGEST_ANNOUNCEMENT
from crowdveil.campaigns.notices import tell
from crowdveil.core.problems import Code, Problem
from crowdveil.forms.wording import first_version

MOST_ANNOUNCEMENTS = 50  # at a time, since every phone fetches them all


def standing(campaign: Campaign) -> QuerySet[Announcement]:
    """Lists those that phones show, the latest first."""
    return campaign.announcements.filter(posted_at__gte=campaign.retention_cutoff()).order_by("-pk")


def shown_until(campaign: Campaign, announcement: Announcement) -> datetime:
    return announcement.posted_at + timedelta(days=campaign.retention_days)


def announce(*, campaign: Campaign, text: str) -> Announcement:
    """Posts an announcement. The same words as the latest one's are that one, and tell nobody."""
    text = text.replace("\r\n", "\n").strip()
    if not first_version(text):
        raise Problem(Code.INVALID, "Write what workers should know.", field="text")
    if len(text) > LONGEST_ANNOUNCEMENT:
        cause = f"Use at most {LONGEST_ANNOUNCEMENT:,} characters, in all languages together."
        raise Problem(Code.INVALID, cause, field="text")
    with locked(campaign) as current:
        if (latest := standing(current).first()) and latest.text == text:
            return latest
        if standing(current).count() >= MOST_ANNOUNCEMENTS:
            cause = f"A campaign shows at most {MOST_ANNOUNCEMENTS} announcements. Withdraw one."
            raise Problem(Code.LIMIT_REACHED, cause)
        posted = current.announcements.create(text=text, posted_at=current.now())
        _note_change(current)
        tell(current.workers.values_list("pk", flat=True), Notice.Kind.ANNOUNCED)
        audit.record(f"Posted announcement {posted.pk}.")
        return posted


def withdraw(*, campaign: Campaign, announcement_id: int) -> None:
    with locked(campaign) as current:
        if not current.announcements.filter(pk=announcement_id).delete()[0]:
            raise Problem(Code.NOT_FOUND, "There is no such announcement, or it is withdrawn.")
        if not standing(current).exists():  # a phone would be woken for nothing
            Notice.objects.filter(worker__campaign=current, kind=Notice.Kind.ANNOUNCED).delete()
        _note_change(current)
        audit.record(f"Withdrew announcement {announcement_id}.")


def forget_old(campaign: Campaign) -> None:
    if (old := campaign.announcements.filter(posted_at__lt=campaign.retention_cutoff())).exists():
        with locked(campaign):
            old.delete()
            _note_change(campaign)


def _note_change(campaign: Campaign) -> None:
    """The version is random, as a restored backup would count through the same numbers again."""
    Campaign.objects.filter(pk=campaign.pk).update(announcements_version=secrets.token_hex(8))
