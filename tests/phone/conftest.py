import pytest
from django.core.cache import cache

from tests.browser import browser  # noqa: F401
from tests.phone.survey import FORM
from tests.server.factories import make_campaign, set_clock


@pytest.fixture(autouse=True)
def fresh_rate_limits():
    cache.clear()


@pytest.fixture
def campaign(db):
    """Live and paid, with a field of every type, and its clock stopped at noon."""
    description = "Help us map street noise across the city this summer."
    return set_clock(make_campaign(form=FORM, description=description, contact="noise@example.org"))


@pytest.fixture
def code(campaign):
    return campaign.join_codes.create().code
