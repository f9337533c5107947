import pytest
from django.core.cache import cache
from django.db import connection
from django.test.utils import CaptureQueriesContext

from crowdveil.accounts.keys import create_key
from crowdveil.campaigns.models import Reading, Site, Task
from tests.dashboard.addresses import routes
from tests.dashboard.people import Publisher
from tests.dashboard.scenes import add_one_of_everything
from tests.support.factories import NOON, bare_reading, make_campaign, make_task


@pytest.mark.slow
def test_no_address_makes_more_queries_for_more_rows(campaign):
    owner = Publisher(campaign, "owner", is_superuser=True)
    ids = add_one_of_everything(campaign) | {"campaign_id": campaign.pk}
    owner.api("get")  # a key's first use is written down

    def queries():
        counts = {}
        for route in routes():
            cache.clear()
            with CaptureQueriesContext(connection) as made:
                (owner.client if route.is_api else owner.web).get(route.address(**ids)).getvalue()
            counts[route.name] = sum(query["sql"].startswith("SELECT") for query in made)
        return counts

    few = queries()
    for _ in range(3):
        add_one_of_everything(campaign)
        make_task(campaign, campaign.sites.get(pk=ids["site_id"]))
        make_task(make_campaign(owner.user))
        create_key(user=owner.user, name="Another")
    assert queries() == few
    assert few["dashboard:review"] > 5


def test_the_largest_page_of_the_api_can_be_had(owner, campaign):
    """SQLite refuses the query by which Django would prefetch a thousand different sites."""
    form, window = campaign.current_form(), {"opens_at": NOON, "closes_at": NOON}
    sites = Site.objects.bulk_create(
        Site(campaign=campaign, key=str(number), lat=0, lon=0) for number in range(1001)
    )
    tasks = Task.objects.bulk_create(
        Task(campaign=campaign, site=site, key=site.key, **window) for site in sites
    )
    Reading.objects.bulk_create(bare_reading(task, form=form) for task in tasks)
    for path in ("sites", "tasks", "readings"):
        assert len(owner.api("get", path, {"limit": 5000}).json()["results"]) == 1000
