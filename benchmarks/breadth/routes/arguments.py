"""The ids and names that go into addresses."""

from datetime import timedelta
from typing import Any
from uuid import uuid4

from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.utils.http import urlsafe_base64_encode

from benchmarks.breadth.campaign import RunningCampaign
from benchmarks.breadth.routes.uploads import camera_photo, sites_file
from crowdveil.accounts.keys import create_key
from crowdveil.campaigns.lifecycle import create_campaign
from crowdveil.campaigns.models import PublicPage
from crowdveil.campaigns.workers import join_codes
from crowdveil.campaigns.workers.announcements import announce
from crowdveil.core.tokens import digest, new_token
from crowdveil.demo.scenes import MODEL
from crowdveil.imports import services
from offloading.split.card import version_of


def ids_in(running: RunningCampaign, owner: User) -> dict[str, Any]:
    """Returns a value for each argument of an address, making rows that a campaign has few of."""
    campaign, token = running.campaign, new_token()
    colleague = campaign.colleague_invitations.create(
        email="a@example.org",
        role="viewer",
        digest=digest(token),
        expires_at=campaign.now() + timedelta(days=1),
    )
    member = User.objects.create(username=f"viewer-{campaign.pk}")
    deleted = {"name": "Deleted", "state": "closed", "deleted_at": campaign.now()}
    refusal = {"refusal": {"why": "Too few logs.", "remedy": "Wait."}}
    public = PublicPage.objects.create(
        campaign=campaign, enabled=True, licence="CC0-1.0", questions=["level"]
    )
    return {
        "announcement_id": announce(campaign=campaign, text="The bridge is shut.").pk,
        "webhook_id": campaign.webhooks.get().pk,
        "key_id": create_key(user=owner, name="Reader", campaign_id=campaign.pk)[0].pk,
        "slug": public.slug,
        "api": f"/api/v1/campaigns/{campaign.pk}",
        "page": f"/campaigns/{campaign.pk}",
        "phone": "/api/v1/phone",
        "edge_job": f"/api/v1/phone/edge/jobs/{running.reading.uuid}/view",
        "campaign_id": campaign.pk,
        "draft_id": create_campaign(owner=owner, settings={"name": "Draft"}).pk,
        "deleted_id": create_campaign(owner=owner, settings=deleted).pk,
        "task_id": running.offer.task_id,
        "site_id": campaign.sites.filter(impossible=True).earliest("pk").pk,
        "offer_id": running.offer.pk,
        "booking_id": running.offer.worker.bookings.get().pk,
        "reading_id": running.reading.pk,
        "new_uuid": uuid4(),
        "photo_id": running.reading.photos.get().pk,
        "picture_id": campaign.pictures.create(name="gate.jpg", data=camera_photo(1)).pk,
        "payout_id": campaign.payouts.get().pk,
        "invitation_id": join_codes.unused_invitations(campaign)[0].pk,
        "member_id": campaign.memberships.create(user=member, role="viewer").pk,
        "colleague_id": colleague.pk,
        "study_id": campaign.jobs.create(kind="what-if", state="done", result=refusal).pk,
        "job_id": services.upload(campaign=campaign, user=owner, file=sites_file(running)).pk,
        "token": token,
        "reset": f"{urlsafe_base64_encode(b'%d' % member.pk)}/"
        + default_token_generator.make_token(member),
        "version": 1,
        "model": version_of(MODEL.read_bytes()),
        "name": "main.js",
    }
