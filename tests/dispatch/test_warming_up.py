"""The worker for rounds compiles the planner as it starts, and the Live page says so."""

import pytest

from benchmarks.cluster import cluster
from benchmarks.services import wait_for
from crowdveil.dispatch.warming import is_warming_up
from tests.dashboard.people import Publisher
from tests.operations.installations import this_installation
from tests.support.factories import make_campaign, make_task

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.mark.slow
def test_the_live_page_names_the_warm_up_until_the_worker_ends(tmp_path):
    owner = Publisher(make_campaign(), "owner")

    def says_so():
        return "The planner is warming up" in owner.see("live").text

    make_task(owner.campaign)
    assert not says_so()
    # With an empty cache, the worker goes on compiling for longer than this test looks.
    settings = this_installation() | {"NUMBA_CACHE_DIR": str(tmp_path / "compiled")}
    with cluster(tmp_path, settings, web=1, rounds=1) as running:  # and no job is ever sent
        wait_for(is_warming_up, "the warm-up")
        assert says_so()
        running.services["rounds"][0].kill()
        wait_for(lambda: not says_so(), "the notice to go")
