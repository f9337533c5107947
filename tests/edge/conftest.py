import pytest

from crowdveil.core.rates.limits import COUNTERS
from crowdveil.demo.scenes import MODEL
from crowdveil.edge import nodes
from tests.edge.site import FORM
from tests.support.factories import make_campaign
from tests.support.fixtures import eager_jobs  # noqa: F401


@pytest.fixture
def campaign(transactional_db):
    COUNTERS.reset()
    return make_campaign(form=FORM)


@pytest.fixture
def node(campaign, eager_jobs, monkeypatch):  # noqa: F811
    """With the demo's model. Each job is solved as it is posted, in a slot of its own."""
    monkeypatch.setattr("crowdveil.edge.slots.SLOT_SECONDS", 0)
    return nodes.set_node(campaign=campaign, capacity=300, solver="nash", model=MODEL.read_bytes())


@pytest.fixture
def stalled(node, monkeypatch):
    """No slot is solved unless the test does it."""
    monkeypatch.setattr("crowdveil.edge.slots.wake", lambda *message, **options: None)
