"""Requests about a campaign's street map."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile

from benchmarks import crowds
from benchmarks.breadth.campaign import RunningCampaign
from benchmarks.breadth.routes.timed_request import TimedRequest
from crowdveil.campaigns.models import Campaign
from crowdveil.maps.requests import upload_map
from crowdveil.maps.stored import NEW_MAP
from crowdveil.operations.jobs import run_job
from streets import write_city

MAP_KM, MAP_SECONDS = 10, 60


def on_the_map(running: RunningCampaign, owner: User) -> Iterator[TimedRequest]:
    campaign = running.campaign
    with TemporaryDirectory() as folder:
        write_city(path := Path(folder, "city"), *crowds.CENTRE, width_km=MAP_KM)
        city = path.read_bytes()

    def file() -> SimpleUploadedFile:
        return SimpleUploadedFile("city.osm.pbf", city)

    def upload() -> None:
        upload_map(campaign=campaign, user=owner, file=file())

    def prepare() -> None:
        run_job(campaign.jobs.get(kind=NEW_MAP).pk)

    def give_map() -> None:
        upload()
        prepare()

    def add_a_site() -> None:
        for draft in Campaign.objects.filter(state=Campaign.State.DRAFT):
            draft.sites.create(key="one", lat=45, lon=7)

    yield TimedRequest(
        "POST {api}/map",
        {"file": file()},
        "until it is prepared",
        then=prepare,
        most_seconds=MAP_SECONDS,
        options={"format": "multipart"},
    )
    # Its job is rolled back with it, so nothing is fetched.
    yield TimedRequest("POST /api/v1/campaigns/{draft_id}/map/fetch", before=add_a_site)
    yield TimedRequest("DELETE {api}/map/job", before=upload)
    for request in ("GET {api}/map", "GET {api}/map/unreached", "DELETE {api}/map"):
        yield TimedRequest(request, before=give_map)
    for request in ("GET {page}/streets/", "GET {page}/streets/lines/"):
        yield TimedRequest(request, before=give_map)
