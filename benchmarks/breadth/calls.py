"""What is asked of the server, beyond a plain GET of each address."""

import base64
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import numpy as np
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils.http import urlsafe_base64_encode
from PIL import Image

from assignment.pricing.weights import shipped_weights
from benchmarks import crowds
from benchmarks.breadth.campaign import RunningCampaign
from benchmarks.files.reading import as_csv, places
from benchmarks.forms.long_form import long_xlsform
from crowdveil.accounts.keys import create_key
from crowdveil.campaigns.lifecycle import create_campaign
from crowdveil.campaigns.models import Booking, Campaign, CampaignMap, PublicPage
from crowdveil.campaigns.offers import responding
from crowdveil.campaigns.readings import review
from crowdveil.campaigns.readings.evidence.site_codes import change_codes
from crowdveil.campaigns.tasks import reports
from crowdveil.campaigns.workers import join_codes
from crowdveil.campaigns.workers.announcements import announce
from crowdveil.core.tokens import digest, new_code, new_token
from crowdveil.demo.scenes import LABELS, MODEL
from crowdveil.dispatch.trials import start_trial
from crowdveil.edge import slots
from crowdveil.edge.models import EdgeJob
from crowdveil.imports import services
from crowdveil.maps.requests import upload_map
from crowdveil.maps.stored import NEW_MAP
from crowdveil.operations.jobs import run_job
from crowdveil.push.messages import public_key
from crowdveil.results.public.batches import publish
from offloading.split import wire
from offloading.split.card import version_of
from streets import write_city

PASSWORD = "a benchmark's password"
IMPORTED_ROWS = 5000  # at a scale of one
BULK_SECONDS = 10  # for what reads or changes everything; all else gets one second
EXPORT_MEGABYTES = 20
MAP_KM, MAP_SECONDS = 10, 60
PHONE_MAP_BYTES = 2_000_000


@dataclass
class TimedRequest:
    """A request to time: a method and an address, in which `{name}` is one of `ids_in`."""

    request: str
    body: Any = None
    note: str = ""
    before: Callable[[], object] = lambda: None  # not timed
    then: Callable[[], object] = lambda: None  # timed too: what a Celery worker does about it
    most_seconds: float = 1
    most_megabytes: float = math.inf
    options: dict[str, Any] = field(default_factory=dict)  # for the test client


def bulk(request: str, body: Any = None, note: str = "", **more: Any) -> TimedRequest:
    return TimedRequest(request, body, note, most_seconds=BULK_SECONDS, **more)


def sites_file(running: RunningCampaign) -> SimpleUploadedFile:
    return SimpleUploadedFile("sites.csv", as_csv(places(1, IMPORTED_ROWS * running.scale)))


def ids_in(running: RunningCampaign, owner: User) -> dict[str, Any]:
    """Returns a value for each argument of an address, making rows that a campaign has few of."""
    campaign, token = running.campaign, new_token()
    colleague = campaign.colleague_invitations.create(
        email="a@example.org",
        role="viewer",
        digest=digest(token),
        expires_at=campaign.now() + timedelta(days=1),
    )
    member = User.objects.create(username=f"viewer-{campaign.pk}")
    deleted = {"name": "Deleted", "state": "closed", "deleted_at": campaign.now()}
    refusal = {"refusal": {"why": "Too few logs.", "remedy": "Wait."}}
    # Nothing calls it, as no sender runs here.
    webhook = campaign.webhooks.create(url="https://receiver.invalid", events=["reading.deleted"])
    public = PublicPage.objects.create(
        campaign=campaign, enabled=True, licence="CC0-1.0", questions=["level"]
    )
    return {
        "announcement_id": announce(campaign=campaign, text="The bridge is shut.").pk,
        "webhook_id": webhook.pk,
        "key_id": create_key(user=owner, name="Reader", campaign_id=campaign.pk)[0].pk,
        "slug": public.slug,
        "api": f"/api/v1/campaigns/{campaign.pk}",
        "page": f"/campaigns/{campaign.pk}",
        "phone": "/api/v1/phone",
        "edge_job": f"/api/v1/phone/edge/jobs/{running.reading.uuid}/view",
        "campaign_id": campaign.pk,
        "draft_id": create_campaign(owner=owner, settings={"name": "Draft"}).pk,
        "deleted_id": create_campaign(owner=owner, settings=deleted).pk,
        "task_id": running.offer.task_id,
        "site_id": campaign.sites.filter(impossible=True).earliest("pk").pk,
        "offer_id": running.offer.pk,
        "booking_id": running.offer.worker.bookings.get().pk,
        "reading_id": running.reading.pk,
        "new_uuid": uuid4(),
        "photo_id": running.reading.photos.get().pk,
        "picture_id": campaign.pictures.create(name="gate.jpg", data=camera_photo(1)).pk,
        "payout_id": campaign.payouts.get().pk,
        "invitation_id": join_codes.unused_invitations(campaign)[0].pk,
        "member_id": campaign.memberships.create(user=member, role="viewer").pk,
        "colleague_id": colleague.pk,
        "study_id": campaign.jobs.create(kind="what-if", state="done", result=refusal).pk,
        "job_id": services.upload(campaign=campaign, user=owner, file=sites_file(running)).pk,
        "token": token,
        "reset": f"{urlsafe_base64_encode(b'%d' % member.pk)}/"
        + default_token_generator.make_token(member),
        "version": 1,
        "model": version_of(MODEL.read_bytes()),
        "name": "main.js",
    }


def publish_all(campaign: Campaign) -> None:
    long_ago = campaign.now() - timedelta(days=4)
    campaign.readings.update(
        state="approved", publishable=True, taken_at=long_ago, received_at=long_ago
    )
    publish(campaign.public_page)


def make_codes(campaign: Campaign) -> None:
    change_codes(campaign=campaign, sites=campaign.sites.all(), action="make")


def on_pages(running: RunningCampaign, owner: User) -> Iterator[TimedRequest]:
    everything = {"all_up_to": 2**31}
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
    yield bulk("GET {page}/site-codes/signs/", before=lambda: make_codes(running.campaign))
    yield TimedRequest("GET {page}/results/?site={site_id}")
    yield bulk("GET {page}/add-tasks/{job_id}/", note="a preview")
    yield bulk("GET {page}/results/readings.csv", most_megabytes=EXPORT_MEGABYTES)
    yield bulk("POST {page}/form/import/", {"file": form_file()}, "500 questions")
    yield TimedRequest("POST {page}/form/pictures/", {"file": picture_file()})
    yield TimedRequest("POST {page}/review/{reading_id}/delete/")
    yield TimedRequest("POST {page}/photos/{photo_id}/delete/")
    yield TimedRequest("POST /campaigns/{deleted_id}/money/delete/")
    yield TimedRequest("GET /account/login/code/", options={"follow": True})
    yield bulk("GET {page}/results/photos.zip", most_megabytes=EXPORT_MEGABYTES)
    yield TimedRequest("GET /public/{slug}/", before=lambda: publish_all(running.campaign))
    yield bulk("GET /public/{slug}/values.csv", before=lambda: publish_all(running.campaign))
    yield TimedRequest("POST {page}/team/{member_id}/", {"role": "reviewer"})
    yield TimedRequest("POST {page}/add-tasks/", {"file": sites_file(running)})
    yield bulk("POST {page}/review/", everything | {"reject": ""}, "reject all")
    yield bulk("POST {page}/tasks/", everything | {"action": "cancel"}, "cancel all")


def by_publishers(running: RunningCampaign, owner: User) -> Iterator[TimedRequest]:
    campaign, scale, offer = running.campaign, running.scale, running.offer
    files, binary = {"format": "multipart"}, {"content_type": "application/octet-stream"}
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
    yield TimedRequest("PUT {api}/form", {"fields": crowds.FORM[:1]})
    yield bulk("POST {api}/form/import", {"file": form_file()}, "500 questions", options=files)
    yield TimedRequest("POST {api}/pictures", {"file": picture_file()}, options=files)
    yield TimedRequest("DELETE {api}/pictures/{picture_id}")
    for rows in ("tasks", "sites", "readings", "rounds"):
        yield TimedRequest(f"GET {{api}}/{rows}?limit=1000")
    reprice = {"action": "reprice", "reward": "7.00", "where": {}}
    yield bulk("POST {api}/tasks/changes", reprice, "reprice all")
    yield bulk("POST {api}/site-codes/changes", {"action": "make", "where": {}}, "make all")
    yield TimedRequest("POST {api}/sites/{site_id}/reopen")
    yield TimedRequest(f"POST {{api}}/sites/{offer.task.site_id}/block", before=report)
    yield TimedRequest("POST {api}/tasks/{task_id}/block", before=abandon)
    yield bulk("POST {api}/tasks/bulk", {"tasks": points})
    yield bulk("POST {api}/tasks/grid", {"area": area, "spacing_m": 50})
    yield bulk("POST {api}/imports", {"file": sites_file(running)}, options=files)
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
    yield TimedRequest("POST {api}/announcements", {"text": "The bridge is open."})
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
    hook = {"url": "https://receiver.invalid", "events": ["reading.approved"]}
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
    yield TimedRequest("PUT {api}/edge", {"capacity": 500, "solver": "greedy"})
    yield TimedRequest("DELETE {api}/edge")
    yield TimedRequest("PUT {api}/edge/model", MODEL.read_bytes(), options=binary)
    yield TimedRequest("DELETE {api}/edge/model")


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


def form_file() -> SimpleUploadedFile:
    return SimpleUploadedFile("form.xlsx", long_xlsform(seed=0, sections=25))


def picture_file() -> SimpleUploadedFile:
    return SimpleUploadedFile("sign.jpg", camera_photo(1))


def camera_photo(scale: int) -> bytes:
    """Makes a JPEG that, at the large scale, is as large as a camera's own."""
    side, file = round(800 * math.sqrt(scale)), BytesIO()
    grain = np.random.default_rng(0).integers(256, size=(side // 8, side // 8, 3), dtype=np.uint8)
    Image.fromarray(grain).resize((side, side * 3 // 4)).save(file, "JPEG")
    return file.getvalue()


def by_phones(running: RunningCampaign, owner: User) -> Iterator[TimedRequest]:
    campaign, offer, recovery = running.campaign, running.offer, new_code(20)
    code = {"code": join_codes.unused_invitations(campaign)[0].code}
    point = {"lat_e3": 45_000, "lon_e3": 7000, "privacy": "standard"}
    shift = {"point": point, "mode": "bike", "until": campaign.now() + timedelta(hours=2)}
    reading = {"offer": offer.pk, "form_version": 1, "answers": {"level": 61.5}}
    photo = {"photos": {"view": base64.b64encode(camera_photo(running.scale)).decode()}}
    job: dict[str, Any] = {"size": 4000, "bandwidth_kbps": 4096, "local_ms": 1024}
    label = {"version": version_of(MODEL.read_bytes()), "label": LABELS[0], "exit": 0}

    def accept() -> None:
        responding.accept(worker=offer.worker, offer_id=offer.pk)

    def plan() -> None:
        offer.worker.bookings.update(state=Booking.State.OFFERED)
        campaign.offers.filter(pk=offer.pk).update(booking=offer.worker.bookings.get())

    def know_the_code() -> None:
        campaign.workers.filter(pk=offer.worker_id).update(recovery_digest=digest(recovery))

    def get_a_share() -> None:
        slots.post_job(node=campaign.edge_node, reading=running.reading, field="view", **job)
        EdgeJob.objects.filter(reading=running.reading).update(state="decided", allowance=4000)

    def make_a_map() -> None:
        stored, _ = CampaignMap.objects.update_or_create(
            campaign=campaign, defaults={"phone_version": "1"}
        )
        stored.phone_file.save("map", ContentFile(bytes(PHONE_MAP_BYTES)))

    keys = {"p256dh": public_key(), "auth": urlsafe_base64_encode(bytes(16))}
    subscription = {"endpoint": "https://push.invalid/phone", "keys": keys}
    secrets = {"token": new_token(), "recovery_code": recovery}
    yield TimedRequest("POST {phone}/invitation", code)
    yield TimedRequest("POST {phone}/join", code | secrets)
    yield TimedRequest("POST {phone}/recover", secrets, before=know_the_code)
    yield TimedRequest("POST {phone}/account/skills", code)
    yield TimedRequest("DELETE {phone}/account")
    yield TimedRequest("PUT /app/keepsake", {"accounts": [secrets], "points": [point]})
    yield TimedRequest("DELETE /app/keepsake")
    yield TimedRequest("PUT {phone}/shift", shift)
    yield TimedRequest("DELETE {phone}/shift")
    yield TimedRequest("PUT {phone}/push", subscription)
    yield TimedRequest("DELETE {phone}/push")
    yield TimedRequest("GET {phone}/maps/{version}", before=make_a_map)
    yield bulk("GET {phone}/sites")
    later = campaign.now() + timedelta(days=2)
    times = [{"starts_at": later, "until": later + timedelta(hours=2)}]
    yield TimedRequest("POST {phone}/bookings", {"point": point, "mode": "bike", "times": times})
    yield TimedRequest(
        "POST {phone}/bookings/{booking_id}/accept", {"stops": [offer.pk]}, before=plan
    )
    yield TimedRequest("POST {phone}/bookings/{booking_id}/plan")
    yield TimedRequest("DELETE {phone}/bookings/{booking_id}", before=plan)
    yield TimedRequest("DELETE {phone}/bookings/{booking_id}/series", before=plan)
    yield TimedRequest(
        "POST {phone}/starts", {"task": offer.task_id, "mode": "walk"}, before=accept
    )
    yield TimedRequest("POST {phone}/offers/{offer_id}/accept")
    yield TimedRequest("POST {phone}/offers/{offer_id}/decline")
    yield TimedRequest(
        "POST {phone}/offers/{offer_id}/impossible", {"note": "Locked"}, before=accept
    )
    yield TimedRequest("PUT {phone}/readings/{new_uuid}", reading, before=accept)
    yield TimedRequest("PUT {phone}/readings/{new_uuid}", reading | photo, "with a photo", accept)
    yield TimedRequest("PUT {edge_job}", job)
    yield TimedRequest("GET {edge_job}", before=get_a_share)
    yield TimedRequest("PUT {edge_job}/label", label)
    yield TimedRequest(
        "PUT {edge_job}/activations?version={model}&cut=0",
        wire.pack(np.zeros((3, 32, 32), np.uint8)),
        before=get_a_share,
        options={"content_type": "application/octet-stream"},
    )
