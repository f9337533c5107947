"""What the first release stored without limits opens, and counts."""

import json

import pytest

from tests.upgrade.installations import HERE, TODAY, empty_installation, unpack_release

OVERFLOW = (HERE / "v0_1_0/overflow.py").read_text()
SURVEY = """
import json
from django.conf import settings
from django.contrib.auth.models import User
from django.test import Client
from crowdveil.campaigns.money.ledger import owed
from crowdveil.campaigns.models import Campaign, Photo
from crowdveil.campaigns.quota import usage_of
from crowdveil.campaigns.retention import purge
from tests.support.factories import advance, fresh

settings.METRICS_TOKEN = "token"
web = Client(headers={"Host": "localhost", "Authorization": "Bearer token"})
web.force_login(User.objects.get(), "django.contrib.auth.backends.ModelBackend")
seen = {}
for campaign in Campaign.objects.all():
    pages = [f"/campaigns/{campaign.pk}/{page}" for page in ("", "money/", "tasks/", "settings/")]
    statuses = {web.get(page, secure=True).status_code for page in ["/", "/metrics", *pages]}
    uploaded = usage_of(campaign).used - Photo.objects.get(reading__campaign=campaign).file.size
    for _ in range(2):  # the first purge ends the open offer
        advance(campaign, days=40)
        purge(campaign)
    campaign = fresh(campaign)
    money = [str(campaign.reserved), str(campaign.spent), str(owed(campaign))]
    seen[campaign.name] = [*statuses, uploaded, campaign.offers.count(), campaign.state, *money]
print(json.dumps(seen))
"""


@pytest.mark.slow
def test_overflowed_campaigns_work_again_and_old_files_count(tmp_path_factory):
    release, shell = unpack_release(tmp_path_factory.mktemp("release")), ("shell", "-v0", "-c")
    with empty_installation(tmp_path_factory.mktemp("data")) as settings:
        release.crowdveil("migrate", **settings)
        release.crowdveil(*shell, OVERFLOW, **settings)
        TODAY.crowdveil("migrate", **settings)
        seen = json.loads(TODAY.crowdveil(*shell, SURVEY, **settings))

    # PostgreSQL refused the offer that broke the first campaign, which therefore stays live.
    broken = "live" if "DATABASE_URL" in settings else "paused"
    assert seen == {
        "reserved": [200, 1000, 0, broken, "0.00", "5.00", "5.00"],
        "spent": [200, 1000, 0, "paused", "0.00", "1000000000004.99", "1000000000004.99"],
        "sound": [200, 1000, 0, "live", "0.00", "5.00", "5.00"],
    }
