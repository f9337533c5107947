import pytest

from crowdveil.core.rates.limits import COUNTERS
from tests.support.browser import browser  # noqa: F401
from tests.support.factories import make_campaign, set_clock
from tests.workers_app.survey import FORM


@pytest.fixture(autouse=True)
def fresh_rate_limits():
    COUNTERS.reset()


@pytest.fixture
def campaign(db):
    """Live and paid, with a field of every type, and its clock stopped at noon."""
    description = "Help us map street noise across the city this summer."
    return set_clock(make_campaign(form=FORM, description=description, contact="noise@example.org"))


@pytest.fixture
def code(campaign):
    return campaign.join_codes.create().code


@pytest.fixture
def new_volunteer(browser, live_server):  # noqa: F811
    """Makes volunteers with a phone each. No page may throw, or ask anything of another origin."""
    from tests.workers_app.volunteer import PHONE, Volunteer

    volunteers = []

    def new_volunteer(installs=False, **phone):
        service_workers = "allow" if installs else "block"
        context = browser.new_context(service_workers=service_workers, **PHONE | phone)
        volunteers.append(Volunteer(context, live_server.url))
        return volunteers[-1]

    yield new_volunteer
    for volunteer in volunteers:
        volunteer.context.close()
    for volunteer in volunteers:
        assert volunteer.errors == []
        own = (f"{live_server.url}/", "data:", "blob:")
        assert [sent.url for sent in volunteer.requests if not sent.url.startswith(own)] == []


@pytest.fixture
def volunteer(new_volunteer):
    return new_volunteer()
