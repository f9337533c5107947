from django.core.cache import cache
from django.db import connection
from django.test.utils import CaptureQueriesContext

from crowdveil.campaigns.keys import create_key
from tests.dashboard.addresses import routes
from tests.dashboard.people import Publisher
from tests.dashboard.scenes import add_one_of_everything
from tests.server.factories import make_campaign, make_task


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
