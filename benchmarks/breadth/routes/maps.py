"""Requests about a campaign's street map."""

from collections.abc import Iterator
from functools import partial

from django.contrib.auth.models import User

from benchmarks.breadth.campaign import RunningCampaign
from benchmarks.breadth.routes.states import give_map, prepare_map, send_map
from benchmarks.breadth.routes.timed_request import TimedRequest
from benchmarks.breadth.routes.uploads import map_file
from crowdveil.campaigns.models import Campaign

MAP_SECONDS = 60


def on_the_map(running: RunningCampaign, owner: User) -> Iterator[TimedRequest]:
    def add_a_site() -> None:
        for draft in Campaign.objects.filter(state=Campaign.State.DRAFT):
            draft.sites.create(key="one", lat=45, lon=7)

    yield TimedRequest(
        "POST {api}/map",
        {"file": map_file(running)},
        "until it is prepared",
        then=partial(prepare_map, running.campaign),
        most_seconds=MAP_SECONDS,
        options={"format": "multipart"},
    )
    yield TimedRequest("POST {page}/streets/", {"file": map_file(running)})
    # Its job is rolled back with it, so nothing is fetched.
    yield TimedRequest("POST /api/v1/campaigns/{draft_id}/map/fetch", before=add_a_site)
    yield TimedRequest("DELETE {api}/map/job", before=partial(send_map, running))
    for request in (
        "GET {api}/map",
        "GET {api}/map/unreached",
        "DELETE {api}/map",
        "GET {page}/streets/",
        "GET {page}/streets/lines/",
        "GET {phone}/maps/{version}",
    ):
        yield TimedRequest(request, before=partial(give_map, running))
