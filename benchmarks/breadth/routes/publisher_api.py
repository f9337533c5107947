"""Requests to the publisher API."""

import math
from collections.abc import Iterator

from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile

from assignment.pricing.weights import shipped_weights
from benchmarks.breadth.campaign import RunningCampaign
from benchmarks.breadth.routes.timed_request import EXPORT_MEGABYTES, TimedRequest, bulk
from benchmarks.breadth.routes.uploads import gis_file, sites_file
from benchmarks.breadth.sink import sink_url
from benchmarks.files.reading import places
from crowdveil.campaigns.models import Campaign
from crowdveil.campaigns.offers import responding
from crowdveil.campaigns.readings import review
from crowdveil.campaigns.tasks import reports
from crowdveil.dispatch.trials import start_trial
from crowdveil.imports import services
from crowdveil.operations.jobs import run_job


def by_publishers(running: RunningCampaign, owner: User) -> Iterator[TimedRequest]:
    campaign, scale, offer = running.campaign, running.scale, running.offer
    files = {"format": "multipart"}
    points = [{"lat": lat, "lon": lon} for _, lat, lon in places(2, 500 * scale)]
    side = 0.03 * math.sqrt(scale)
    area = [
        {"lat": 45 + side * y, "lon": 7 + side * x} for y, x in ((0, 0), (0, 1), (1, 1), (1, 0))
    ]
    weights = SimpleUploadedFile("ppo.safetensors", shipped_weights("ppo"))
    confirmed = services.upload(campaign=campaign, user=owner, file=sites_file(running)).pk

    def trial() -> None:
        start_trial(campaign=campaign, policies=["greedy", "ppo"], exploration=0)

    def owe() -> None:
        review.approve_readings(campaign=campaign, readings=campaign.readings.all())

    def report() -> None:
        reports.report_impossible(worker=offer.worker, offer_id=offer.pk)

    def abandon() -> None:
        responding.accept(worker=offer.worker, offer_id=offer.pk)
        responding.decline(worker=offer.worker, offer_id=offer.pk)

    def switched() -> None:
        Campaign.objects.filter(pk=campaign.pk).update(previous_policy="greedy")

    def keep_the_file() -> None:  # which no rollback would bring back
        campaign.jobs.update(file="")

    yield TimedRequest("POST /api/v1/campaigns", {"name": "New"})
    yield TimedRequest("DELETE /api/v1/campaigns/{draft_id}")
    yield TimedRequest("PATCH {api}", {"budget": "9000000"}, "the budget")
    yield bulk("PATCH {api}", {"state": "paused"}, "pause")
    yield bulk("PATCH {api}", {"state": "closed"}, "close")
    for rows in ("tasks", "sites", "readings", "rounds"):
        yield TimedRequest(f"GET {{api}}/{rows}?limit=1000")
    reprice = {"action": "reprice", "reward": "7.00", "where": {}}
    yield bulk("POST {api}/tasks/changes", reprice, "reprice all")
    district = {"action": "cancel", "where": {"attribute": "district", "attribute_value": "3"}}
    yield bulk("POST {api}/tasks/changes", district, "cancel a district")
    yield bulk("POST {api}/site-codes/changes", {"action": "make", "where": {}}, "make all")
    yield TimedRequest("POST {api}/sites/{site_id}/reopen")
    yield TimedRequest(f"POST {{api}}/sites/{offer.task.site_id}/block", before=report)
    yield TimedRequest("POST {api}/tasks/{task_id}/block", before=abandon)
    yield bulk("POST {api}/tasks/bulk", {"tasks": points})
    yield bulk("POST {api}/tasks/grid", {"area": area, "spacing_m": 50})
    yield bulk("POST {api}/imports", {"file": sites_file(running)}, options=files)
    yield bulk("POST {api}/imports", {"file": gis_file(running)}, "a GeoPackage", options=files)
    yield bulk("GET {api}/imports/{job_id}")
    yield bulk("PATCH {api}/imports/{job_id}", {"defaults": {"reward": "3.50"}})
    yield bulk(
        f"POST {{api}}/imports/{confirmed}/confirm",
        note="until it is stored",
        then=lambda: run_job(confirmed),
    )
    yield TimedRequest("DELETE {api}/imports/{job_id}", before=keep_the_file)
    yield bulk("POST {api}/readings/review", {"verdict": "approve", "where": {}}, "approve all")
    redo, undo = {"verdict": "redo", "note": "Again", "where": {}}, {"verdict": "undo", "where": {}}
    yield bulk("POST {api}/readings/review", redo, "send all back")
    yield bulk("POST {api}/readings/review", undo, "undo all", before=owe)
    yield TimedRequest("PATCH {api}/readings/{reading_id}/answers", {"answers": {"level": 61}})
    yield TimedRequest("POST {api}/readings/{reading_id}/restore")
    yield bulk("POST {api}/announcements", {"text": "The bridge is open."}, "to every phone")
    yield TimedRequest("DELETE {api}/announcements/{announcement_id}")
    yield TimedRequest("PATCH {api}/sites/{site_id}", {"name": "Gate", "lat": 45.01})
    postpone = {"action": "postpone", "days": 70, "where": {}}
    yield bulk("POST {api}/tasks/changes", postpone, "postpone all")
    yield TimedRequest("POST {api}/readings/{reading_id}/block")
    yield TimedRequest("DELETE {api}/readings/{reading_id}")
    yield TimedRequest("DELETE {api}/photos/{photo_id}.jpg")
    yield TimedRequest("DELETE /api/v1/campaigns/{deleted_id}/ledger")
    yield bulk("GET {api}/results/sites")  # 10,000 at a time
    yield bulk("GET {api}/results/tasks")
    yield TimedRequest("GET {api}/ledger", note="all owed", before=owe)
    yield bulk("POST {api}/payouts", before=owe)
    yield bulk("GET {api}/exports/readings.geojson", most_megabytes=EXPORT_MEGABYTES)
    yield bulk("GET {api}/exports/sites.csv")
    yield bulk("GET {api}/exports/tasks.csv")
    yield bulk("GET {api}/exports/sites.xlsx")
    yield bulk("GET {api}/photos.zip", most_megabytes=EXPORT_MEGABYTES)
    yield TimedRequest("GET {api}/readings?changed_since=1970-01-01&limit=1000")
    hook = {"url": sink_url(), "events": ["reading.approved"]}
    yield TimedRequest("POST {api}/webhooks", hook)
    yield TimedRequest("POST {api}/webhooks/{webhook_id}/test")
    yield TimedRequest("POST {api}/webhooks/{webhook_id}/resend")
    yield TimedRequest("DELETE {api}/webhooks/{webhook_id}")
    yield TimedRequest("POST {api}/keys", {"name": "Reader"})
    yield TimedRequest("DELETE {api}/keys/{key_id}")
    yield TimedRequest("PATCH {api}/public-page", {"licence": "CC-BY-4.0"})
    yield TimedRequest("POST {api}/join-link")
    yield TimedRequest("DELETE {api}/join-link")
    yield TimedRequest("POST {api}/invitations", {"count": 100})
    yield TimedRequest("DELETE {api}/invitations/{invitation_id}")
    yield TimedRequest("PUT {api}/members/{member_id}", {"role": "reviewer"})
    yield TimedRequest("DELETE {api}/members/{member_id}")
    yield TimedRequest("POST {api}/colleagues", {"email": "b@example.org", "role": "viewer"})
    yield TimedRequest("DELETE {api}/colleagues/{colleague_id}")
    yield TimedRequest("PUT {api}/policy", {"name": "greedy"})
    yield TimedRequest("POST {api}/policy/back", before=switched)
    yield TimedRequest("POST {api}/policy/versions", {"file": weights}, options=files)
    yield TimedRequest("PUT {api}/trial", {"policies": ["greedy", "ppo"]})
    yield TimedRequest("GET {api}/trial", before=trial)
    yield TimedRequest("DELETE {api}/trial", before=trial)
    yield TimedRequest("POST {api}/studies/what-if", {"crew": 1.5})
    yield TimedRequest("POST {api}/studies/improve")
    yield TimedRequest("DELETE {api}/studies/{study_id}")
