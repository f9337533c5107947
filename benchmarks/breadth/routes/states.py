"""What is done to the campaign before a request, so that the request has work to do."""

from datetime import timedelta

from crowdveil.campaigns.models import Campaign
from crowdveil.campaigns.readings.evidence.site_codes import change_codes
from crowdveil.results.public.batches import publish


def publish_all(campaign: Campaign) -> None:
    long_ago = campaign.now() - timedelta(days=4)
    campaign.readings.update(
        state="approved", publishable=True, taken_at=long_ago, received_at=long_ago
    )
    publish(campaign.public_page)


def make_codes(campaign: Campaign) -> None:
    change_codes(campaign=campaign, sites=campaign.sites.all(), action="make")
