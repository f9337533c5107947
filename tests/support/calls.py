"""A good request for everything that takes values, and each way to put another value in it."""

import json
import re
import uuid
from copy import deepcopy
from functools import partial

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from crowdveil.api.endpoints.campaigns import CampaignSerializer
from crowdveil.campaigns.lifecycle import SETTING_NAMES
from crowdveil.campaigns.workers import join_codes
from crowdveil.core.rates.limits import COUNTERS
from crowdveil.core.tokens import new_code, new_token
from crowdveil.imports.services import upload
from tests.dashboard.scenes import FORM
from tests.support.factories import LAT, LON, make_offer, make_task, make_worker
from tests.support.push_service import Device

DAY, OPENS, CLOSES = "2030-06-03", "2030-06-03T12:00Z", "2030-06-03T18:00Z"
AREA = [{"lat": LAT + north, "lon": LON + east} for north, east in ((0, 0), (0.01, 0), (0, 0.01))]
WORK = {"duration_min": 5, "reward": "3", "readings": 1, "priority": 1, "instructions": "Look"}
DAYS = {"starts_on": DAY, "ends_on": DAY, "weekdays": ["mon"], "repeat": True}
DEFAULTS = WORK | DAYS | {"skills": ["meter"], "windows": [{"opens": "08:00", "closes": "20:00"}]}
TERMS = (
    WORK
    | DAYS
    | {"repeat": "True", "skills": "meter", "opens_0": "08:00", "closes_0": "20:00", "confirm": ""}
)
ROW = WORK | {
    "lat": LAT,
    "lon": LON,
    "name": "Gate",
    "value": 9,
    "opens_at": OPENS,
    "closes_at": CLOSES,
}
PLACE = {"name": "Gate", "lat": LAT + 0.01, "lon": LON}
QUESTION = {"key": "level", "label": "Level", "type": "number", "unit": "dB", "min": 0, "max": 140}


def places(body, path=()):
    """Each value with its path, and each list or object around one."""
    inner = (
        body.items()
        if isinstance(body, dict)
        else enumerate(body[:1])
        if isinstance(body, list)
        else ()
    )
    for key, value in inner:
        yield (*path, key), value
        yield from places(value, (*path, key))


def kind_of(value):
    patterns = {
        "moment": r"\d{4}-\d\d-\d\dT.*",
        "day": r"\d{4}-\d\d-\d\d|None",  # the settings' days are empty
        "clock": r"\d\d:\d\d.*",
        "number": r"-?[\d.]+",
        "other": r"[\[{].*|True|False",
    }
    return next((kind for kind, its in patterns.items() if re.fullmatch(its, str(value))), "text")


def replaced(body, path, value):
    body = inner = deepcopy(body)
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = value
    return body


def as_json(body):
    """`1e999` is good JSON, which Python reads as infinity but does not write."""
    return json.dumps(body).replace("Infinity", "1e999")


def as_text(value):
    """A form has only text, and UTF-8 has no half of a surrogate pair."""
    return (value if isinstance(value, str) else as_json(value)).encode(errors="replace").decode()


class Calls:
    """Each call is a function that sends a body, and a good body for it."""

    def __init__(self, owner):
        self.owner, self.campaign = owner, owner.campaign
        self.phone, self.worker = Client(raise_request_exception=False), make_worker(self.campaign)
        owner.web.raise_request_exception = owner.client.raise_request_exception = False

    def api(self, method, path, body):
        return self.owner.api(method, path, as_json(body), content_type="application/json")

    def page(self, name, body, *ids):
        typed = {
            key: value if key == "weekdays" and value == ["mon"] else as_text(value)
            for key, value in body.items()
        }
        return self.owner.web.post(self.owner.address(name, *ids), typed)

    def device(self, method, path, body, worker=None):
        COUNTERS.reset()
        headers = {"Authorization": f"Bearer {(worker or self.worker).token}"}
        send = getattr(self.phone, method)
        return send(f"/api/v1/phone/{path}", as_json(body), "application/json", headers=headers)

    def with_offer(self, method, path, body):
        worker = make_worker(self.campaign)
        offer = make_offer(make_task(self.campaign), worker, accepted=True)
        body = body | {"offer": offer.pk} if body.get("offer") == "own" else body
        if body.get("task") == "free":
            # The new accounts that these requests make soon hold all that such accounts may.
            self.campaign.workers.filter(pk=worker.pk).update(proven=True)
            body = body | {"task": make_task(self.campaign).pk}
        return self.device(method, path.format(offer=offer.pk, new=uuid.uuid4()), body, worker)

    def draft(self, content=b"lat,lon\n30.26,-97.74\n", name="sites.json"):
        file = SimpleUploadedFile(name, content)
        return upload(campaign=self.campaign, user=self.owner.user, file=file).pk

    def imported(self, row):
        job = self.draft(as_json([{"id": uuid.uuid4().hex} | row]).encode())
        return max(
            self.owner.web.get(self.owner.address("import", job)),
            self.api("post", f"imports/{job}/confirm", {}),
            key=lambda answer: answer.status_code,
        )

    def bulk(self, body):
        if isinstance(tasks := body["tasks"], list) and tasks and isinstance(tasks[0], dict):
            tasks[0].setdefault("id", uuid.uuid4().hex)  # or it would be there already
        return self.api("post", "tasks/bulk", body)

    def with_no_webhooks(self, body):
        self.campaign.webhooks.all().delete()  # a campaign has only so many
        return self.api("post", "webhooks", body)

    def drawn(self, name, body):
        return self.page(name, TERMS | {"spacing_m": 500, "skip_problems": ""} | body)

    def of_phones(self):
        code = join_codes.replace_public_code(campaign=self.campaign).code
        secrets = {"token": new_token(), "recovery_code": new_code(20)}
        point = {"lat_e3": 30267, "lon_e3": -97743, "privacy": "strong"}
        shift = {"point": point, "mode": "bike", "starts_at": OPENS, "until": CLOSES}
        limits = {"speed_kmh": 12, "cost_per_km": 0.1, "max_leg_km": 5, "max_tasks": 5}
        reading = {"offer": "own", "form_version": 1, "answers": {"level": 1, "note": "Quiet"}}
        timing = {"photos": {}, "taken_at": OPENS, "form_seconds": 9, "site_code": "7KQ2"}
        yield partial(self.device, "post", "invitation"), {"code": code}
        yield partial(self.device, "post", "join"), {"code": code} | secrets
        yield partial(self.device, "post", "recover"), secrets | {"token": new_token()}
        yield partial(self.device, "put", "push"), Device("https://push.invalid", "").subscription
        yield partial(self.device, "put", "shift"), shift | limits
        yield partial(self.with_offer, "put", "readings/{new}"), reading | timing
        times = [{"starts_at": OPENS, "until": CLOSES}]
        booked = {"point": point, "mode": "bike", "times": times, "weekly": True}
        yield partial(self.with_offer, "post", "bookings"), booked
        chosen = {"task": "free", "mode": "walk", "site_moves": 0}
        yield partial(self.with_offer, "post", "starts"), chosen | {"until": CLOSES}
        yield (
            partial(self.with_offer, "put", "readings/{new}"),
            chosen | {"form_version": 1, "answers": {"level": 1}, "taken_at": OPENS},
        )
        yield partial(self.with_offer, "post", "offers/{offer}/impossible"), {"note": "Locked"}

    def of_the_api(self):
        post, put = (partial(partial, self.api, method) for method in ("post", "put"))
        task = {"action": "reprice", "reward": 4, "value": 9}
        yield self.bulk, {"tasks": [ROW | {"skills": ["meter"]}]}
        yield self.bulk, {"tasks": [{"lat": LAT, "lon": LON}], "defaults": DEFAULTS}
        yield self.imported, ROW | {"id": "a", "skills": "meter"}
        yield (
            post("tasks/grid"),
            {"area": AREA, "spacing_m": 500, "defaults": DAYS | {"windows": DEFAULTS["windows"]}},
        )
        yield (
            partial(self.api, "patch", f"imports/{self.draft()}"),
            {"answers": {"name": "none", "sheet": ""}, "defaults": DEFAULTS},
        )
        yield post("tasks/changes"), task | {"ids": [1], "priority": 1, "readings_wanted": 1}
        yield (
            post("tasks/changes"),
            task | {"where": {"search": "G", "day": DAY, "site": 1, "up_to": 9}},
        )
        yield post("site-codes/changes"), {"action": "make", "where": {"search": "a"}}
        yield post("tasks/changes"), {"action": "prioritise", "priority": 2, "where": {}}
        yield (
            post("readings/review"),
            {"verdict": "reject", "note": "No", "where": {"task": 1, "state": "submitted"}},
        )
        yield post("readings/review"), {"verdict": "redo", "note": "Again", "where": {}}
        yield post("announcements"), {"text": "The bridge is shut"}
        window = {"action": "reschedule", "opens_at": OPENS, "closes_at": CLOSES}
        yield post("tasks/changes"), window | {"where": {}}
        yield post("tasks/changes"), {"action": "postpone", "days": 1, "where": {}}
        site, reading = self.campaign.sites.earliest("pk"), self.campaign.readings.earliest("pk")
        yield partial(self.api, "patch", f"sites/{site.pk}"), PLACE
        yield (
            partial(self.api, "patch", f"readings/{reading.pk}/answers"),
            {"answers": {"level": 61, "note": "Loud"}},
        )
        yield post("invitations"), {"count": 1, "skills": ["meter"], "label": "Hall"}
        yield post("colleagues"), {"email": "c@example.org", "role": "viewer"}
        yield post("studies/what-if"), {"policy": "greedy", "crew": 2, "privacy": "off"}
        hook = {"url": "https://receiver.invalid/a", "events": ["reading.approved"]}
        yield self.with_no_webhooks, hook
        yield post("keys"), {"name": "GIS"}
        yield (
            partial(self.api, "patch", "public-page"),
            {"licence": "CC0-1.0", "credit": "Us", "questions": ["level"]},
        )
        yield put("edge"), {"capacity": 300, "solver": "perddqn"}
        yield put("trial"), {"policies": ["ppo", "greedy"], "exploration": 0.1}
        yield put("policy"), {"name": "greedy", "version": ""}
        choice = {"label": "Sky", "type": "choice", "choices": ["Blue"], "help": "Look up"}
        yield put("form"), {"fields": [choice, *FORM]}
        yield put("form"), {"fields": [QUESTION | {"aggregate": "energy_mean"}, *FORM[1:]]}
        settings = CampaignSerializer(self.campaign).data
        for name in SETTING_NAMES:
            yield partial(self.api, "patch", ""), {name: settings[name]}

    def of_the_pages(self):
        page = partial(partial, self.page)
        yield (
            partial(self.drawn, "add-points"),
            {"points": [{"lat": LAT, "lon": LON, "name": "Pin"}, *AREA]},
        )
        yield partial(self.drawn, "add-grid"), {"points": AREA, "spacing_m": 500}
        yield lambda body: self.page("import", body, self.draft()), TERMS
        yield lambda body: self.page("import", body, self.draft()), {"key": "name", "answer": "1"}
        yield page("workers"), {"count": 1, "skills": "meter", "label": "Hall"}
        yield page("edge"), {"capacity": 300, "solver": "perddqn"}
        yield page("policy"), {"use": "greedy"}
        yield page("site-codes"), {"action": "replace", "ids": 1}
        yield page("tasks"), {"action": "reprice", "reward": 4, "priority": 1, "all_up_to": 1}
        yield page("announcements"), {"text": "The bridge is open"}
        window = {"action": "reschedule", "opens_at": OPENS, "closes_at": CLOSES, "days": 1}
        yield page("tasks"), window | {"all_up_to": 1}
        site, reading = self.campaign.sites.earliest("pk"), self.campaign.readings.earliest("pk")
        yield lambda body: self.page("site", body, site.pk), PLACE
        answers = {"answers.level": 62, "answers.note": "Calm"}
        yield lambda body: self.page("correct", body, reading.pk), answers
        written = {"form": json.dumps({"fields": [QUESTION]}), "based_on": 1}
        yield page("form"), written
        yield page("form-preview"), written

    def __iter__(self):
        for calls in (self.of_phones, self.of_the_pages, self.of_the_api):
            yield from calls()
