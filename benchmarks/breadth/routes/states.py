"""What is done to the campaign before a request, so that the request has work to do.

It is rolled back with the request. Its files are not, so slow work is done once and its rows kept.
"""

from datetime import timedelta

from benchmarks.breadth.campaign import RunningCampaign
from benchmarks.breadth.routes.uploads import map_file
from crowdveil.campaigns.lifecycle import set_state
from crowdveil.campaigns.models import Campaign, CampaignMap
from crowdveil.campaigns.readings.evidence.site_codes import change_codes
from crowdveil.maps.requests import upload_map
from crowdveil.maps.stored import NEW_MAP
from crowdveil.operations.jobs import run_job
from crowdveil.results.public.batches import publish

PHONE_MAP = "1"  # its version, which is in an address

_maps: dict[int, CampaignMap] = {}


def ripen(campaign: Campaign) -> None:
    """Makes every reading ready to be published."""
    long_ago = campaign.now() - timedelta(days=4)
    campaign.readings.update(
        state="approved", publishable=True, taken_at=long_ago, received_at=long_ago
    )


def publish_all(campaign: Campaign) -> None:
    ripen(campaign)
    publish(campaign.public_page)


def make_codes(campaign: Campaign) -> None:
    change_codes(campaign=campaign, sites=campaign.sites.all(), action="make")


def close_campaign(campaign: Campaign) -> None:
    set_state(campaign=Campaign.objects.get(pk=campaign.pk), state="closed")


def send_map(running: RunningCampaign) -> None:
    owner = running.campaign.memberships.get(role="owner").user
    upload_map(campaign=running.campaign, user=owner, file=map_file(running))


def prepare_map(campaign: Campaign) -> None:
    run_job(campaign.jobs.get(kind=NEW_MAP).pk)
    _maps[campaign.pk] = CampaignMap.objects.get(campaign=campaign)


def give_map(running: RunningCampaign) -> None:
    if running.campaign.pk not in _maps:
        send_map(running)
        prepare_map(running.campaign)
    _maps[running.campaign.pk].phone_version = PHONE_MAP
    _maps[running.campaign.pk].save()
