import pytest

from crowdveil.core.rates.limits import COUNTERS
from tests.dashboard.people import Publisher
from tests.dashboard.scenes import FORM
from tests.support.factories import make_campaign, set_clock


@pytest.fixture(autouse=True)
def _forget_rates():
    yield
    COUNTERS.reset()


@pytest.fixture
def campaign(db):
    return set_clock(make_campaign(form=FORM))


@pytest.fixture
def owner(campaign):
    return Publisher(campaign, "owner")
