"""Requests to the dashboard and the public page."""

from collections.abc import Iterator
from functools import partial

from django.contrib.auth.models import User

from benchmarks.breadth.campaign import RunningCampaign
from benchmarks.breadth.routes.states import close_campaign, make_codes, publish_all
from benchmarks.breadth.routes.timed_request import EXPORT_MEGABYTES, TimedRequest, bulk
from benchmarks.breadth.routes.uploads import sites_file

PASSWORD = "a benchmark's password"


def on_pages(running: RunningCampaign, owner: User) -> Iterator[TimedRequest]:
    campaign, everything = running.campaign, {"all_up_to": 2**31}
    close, published = partial(close_campaign, campaign), partial(publish_all, campaign)
    yield TimedRequest("GET /healthz")
    yield TimedRequest("GET /readyz")
    yield TimedRequest("GET /metrics", options={"headers": {"authorization": "Bearer benchmark"}})
    yield TimedRequest("POST /account/login/", {"username": owner.username, "password": PASSWORD})
    yield TimedRequest("POST /account/logout/")
    yield TimedRequest("GET /account/reset/{reset}/", options={"follow": True})
    yield TimedRequest("GET {page}/live/update/", note="the map")
    yield TimedRequest("GET {page}/live/update/?layout={layout}", note="a refresh")
    yield TimedRequest("GET {page}/tasks/?search=Point+77")
    yield TimedRequest("GET {page}/tasks/?page=100")
    yield TimedRequest("GET {page}/review/?flagged=true")
    yield TimedRequest("GET {page}/review/?flag=photo_seen")
    yield bulk("POST {page}/site-codes/", {"make_all": ""}, "make all")
    yield bulk("GET {page}/site-codes/signs/", before=lambda: make_codes(campaign))
    yield TimedRequest("GET {page}/results/?site={site_id}")
    yield bulk("GET {page}/add-tasks/{job_id}/", note="a preview")
    yield bulk("GET {page}/results/readings.csv", most_megabytes=EXPORT_MEGABYTES)
    yield bulk("GET {page}/results/readings.xlsx")
    yield TimedRequest("GET {page}/results/?attribute=district&attribute_value=3")
    yield TimedRequest("GET {page}/tasks/?attribute=district&attribute_value=3")
    yield bulk("POST {page}/announcements/", {"text": "The bridge is open."}, "to every phone")
    yield TimedRequest("POST {page}/review/{reading_id}/", {"answers.level": 61})
    yield TimedRequest("POST {page}/tasks/sites/{site_id}/", {"name": "Gate", "lat": 45, "lon": 7})
    yield TimedRequest(
        "POST {page}/data-out/public-page/", {"questions": "level", "licence": "CC-BY-4.0"}
    )
    yield bulk("POST {page}/settings/delete/", {"name": campaign.name}, before=close)
    yield TimedRequest("POST {page}/review/{reading_id}/delete/")
    yield TimedRequest("POST {page}/photos/{photo_id}/delete/")
    yield TimedRequest("POST /campaigns/{deleted_id}/money/delete/")
    yield TimedRequest("GET /account/login/code/", options={"follow": True})
    yield bulk("GET {page}/results/photos.zip", most_megabytes=EXPORT_MEGABYTES)
    yield TimedRequest("GET /public/{slug}/", before=published)
    yield bulk("GET /public/{slug}/values.csv", before=published)
    yield bulk("GET /public/{slug}/values.geojson", before=published)
    yield TimedRequest("POST {page}/team/{member_id}/", {"role": "reviewer"})
    yield TimedRequest("POST {page}/add-tasks/", {"file": sites_file(running)})
    yield bulk("POST {page}/review/", everything | {"reject": ""}, "reject all")
    yield bulk("POST {page}/tasks/", everything | {"action": "cancel"}, "cancel all")
