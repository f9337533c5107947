"""A campaign with one of everything."""

from crowdveil.accounts.keys import create_key
from crowdveil.campaigns.models import ColleagueInvitation
from crowdveil.campaigns.money import payouts
from crowdveil.campaigns.outlets import announce_to
from crowdveil.campaigns.readings import review
from crowdveil.campaigns.workers import join_codes
from crowdveil.campaigns.workers.announcements import announce
from crowdveil.core.tokens import new_token
from tests.support.factories import (
    LEVEL,
    NOON,
    jpeg,
    make_offer,
    make_reading,
    make_site,
    make_task,
    make_user,
)

FORM = [
    LEVEL,
    {"key": "note", "label": "Note", "type": "text"},
    {"key": "view", "label": "View", "type": "photo"},
]


def add_one_of_everything(campaign, word="Corner"):
    """Returns each row's id, by the name that it has in addresses."""
    site = make_site(campaign, name=word)
    task = make_task(campaign, site, readings_wanted=3)
    answers, photos = {"level": 60, "note": word}, {"view": jpeg()}
    paid, reading = (make_reading(task, answers=answers, photos=photos) for _ in range(2))
    review.approve_readings(campaign=campaign, readings=campaign.readings.filter(pk=paid.pk))
    make_offer(task, accepted=True)
    make_task(campaign, make_site(campaign, name=word, impossible=True, impossible_note=word))
    campaign.rounds.create(at=campaign.now(), policy="planner", reasons={"OUT_OF_REACH": 1})
    campaign.policy_versions.create(name="ppo", version=new_token()[:8], weights=b"", note=word)
    join_codes.replace_public_code(campaign=campaign)
    member = campaign.memberships.create(user=make_user(), role="viewer")
    colleague = ColleagueInvitation.objects.create(
        campaign=campaign,
        email=f"{word}@example.org",
        role="viewer",
        digest=new_token(),
        expires_at=NOON.replace(year=2999),
    )
    url, events = f"https://receiver.invalid/{word}", ["reading.rejected"]
    webhook = campaign.webhooks.create(url=url, events=events)
    announce_to(webhook, "campaign.state_changed", campaign.state)
    return {
        "announcement_id": announce(campaign=campaign, text=word).pk,
        "webhook_id": webhook.pk,
        "key_id": create_key(user=member.user, name=word, campaign_id=campaign.pk)[0].pk,
        "site_id": site.pk,
        "task_id": task.pk,
        "reading_id": reading.pk,
        "photo_id": reading.photos.get().pk,
        "payout_id": payouts.make_payout(campaign=campaign, user=member.user, everything=True).pk,
        "invitation_id": join_codes.invite_workers(campaign=campaign, count=1, label=word)[0].pk,
        "picture_id": campaign.pictures.create(name=f"{new_token()}.jpg", data=jpeg()).pk,
        "member_id": member.pk,
        "colleague_id": colleague.pk,
    }
