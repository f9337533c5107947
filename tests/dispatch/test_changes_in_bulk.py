"""A change to many outings or shifts takes no more queries than one to a few."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from crowdveil.campaigns.forms import publish_form
from crowdveil.campaigns.offers.states import Cause
from crowdveil.campaigns.tasks.changes import cancel_tasks
from crowdveil.campaigns.tasks.rescheduling import postpone_tasks
from crowdveil.core.db import bulk
from tests.forms.store_audit import STORE_AUDIT
from tests.support.bookings import accepted, offered, tasks_on
from tests.support.factories import make_campaign, make_offer, make_task, make_worker


def new_format(campaign):
    publish_form(campaign=campaign, fields=STORE_AUDIT)


def cancel_first_stops(campaign):
    cancel_tasks(campaign=campaign, tasks=campaign.tasks.filter(offers__appointed=True))


def postpone_all(campaign):
    postpone_tasks(campaign=campaign, tasks=campaign.tasks.all(), days=1)


@pytest.mark.parametrize("change", [new_format, cancel_first_stops, postpone_all])
@pytest.mark.slow
def test_queries_do_not_grow_with_the_crew(db, change):
    def queries_for(workers):
        campaign = make_campaign()
        tasks_on(campaign, 4 * workers)
        for _ in range(workers):
            worker = make_worker(campaign, on_shift=False)
            assert len(accepted(worker, max_tasks=2).stops) == 2
        for _ in range(workers):
            make_offer(make_task(campaign))
        with CaptureQueriesContext(connection) as queries:
            change(campaign)
        assert campaign.offers.filter(state="cancelled").count() >= workers
        return len(queries)

    assert queries_for(4) <= queries_for(2)


def test_an_outing_whose_tasks_take_several_queries_ends_as_one(campaign, monkeypatch):
    tasks_on(campaign, 6)
    stops = offered(make_worker(campaign, on_shift=False), max_tasks=3).stops
    monkeypatch.setattr(bulk, "IDS_PER_QUERY", 1)

    cancel_tasks(campaign=campaign, tasks=campaign.tasks.all())

    assert list(campaign.offers.values_list("cause", flat=True)) == [Cause.TASK_CANCELLED] * 3
    assert len(stops) == 3
