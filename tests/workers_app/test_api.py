import base64
import gzip
import json
import logging
import re
import uuid
from datetime import timedelta

import jsonschema
import pytest
from django.core.cache import cache
from drf_spectacular.generators import SchemaGenerator
from rest_framework.test import APIClient

from crowdveil.campaigns.models import CheckIn, Offer, Photo, Reading, Worker
from crowdveil.campaigns.sweep import sweep
from crowdveil.campaigns.workers.announcements import announce
from crowdveil.core.rates import counters, limits
from crowdveil.core.tokens import new_code, new_token
from crowdveil.dispatch.rounds import run_round
from tests.support.bookings import period, tasks_on
from tests.support.factories import (
    advance,
    fresh,
    jpeg,
    make_campaign,
    make_reading,
    make_task,
    make_worker,
)
from tests.support.push_service import Device
from tests.workers_app.phone_maps import give_phone_map
from tests.workers_app.survey import everything_stored, offer_to
from workers_app.api import urls

API = "/api/v1/phone/"
POINT = {"lat_e3": 30_270, "lon_e3": -97_740, "privacy": "standard"}
ADDRESS = "203.0.113.77"  # reserved for documentation; only ever put in a request's headers


@pytest.fixture
def worker(campaign):
    return make_worker(campaign)


@pytest.fixture
def api(worker):
    return as_device(worker.token)


@pytest.fixture
def one_window(monkeypatch):
    for module in (limits, counters):
        monkeypatch.setattr(module, "time", lambda: 1_800_000_000.0)


def as_device(token):
    return APIClient(headers={"Authorization": f"Bearer {token}"}, REMOTE_ADDR=ADDRESS)


def shift(campaign, **changes):
    return {"point": POINT, "mode": "walk", "until": campaign.now() + timedelta(hours=2)} | changes


def reading(offer, **changes):
    return {"offer": offer.pk, "form_version": 1, "answers": {"level": 60}} | changes


def fields_at_fault(response):
    assert response["Content-Type"] == "application/problem+json"
    return [error["field"] for error in response.json()["errors"]]


def as_json_schema(node):
    """OpenAPI 3.0's dialect as JSON Schema, closed to fields that it does not list."""
    if isinstance(node, list):
        return [as_json_schema(item) for item in node]
    if not isinstance(node, dict):
        return node
    node = {key: as_json_schema(value) for key, value in node.items()}
    if "properties" in node:
        node["additionalProperties"] = False
    return {"anyOf": [node, {"type": "null"}]} if node.get("nullable") else node


def test_every_endpoint_answers_as_its_schema_says(campaign, code):
    schema = as_json_schema(SchemaGenerator(urlconf="workers_app.urls").get_schema(public=True))
    token, recovery_code, called = new_token(), new_code(20), set()

    def call(method, path, body=None, **arguments):
        response = getattr(as_device(token), method)(API + path.format(**arguments), body)
        assert response.status_code < 300, response.content
        promised = schema["paths"][API + path][method]["responses"][str(response.status_code)]
        if "calendar" in path:
            assert response["Content-Type"].partition(";")[0] in promised["content"]
        elif response.content:
            shape = promised["content"]["application/json"]["schema"]
            jsonschema.validate(response.json(), shape | {"components": schema["components"]})
        called.add((API + path, method))

    call("post", "invitation", {"code": code})
    call("post", "join", {"code": code, "token": token, "recovery_code": recovery_code})
    call("get", "offers")
    call("put", "shift", shift(campaign))
    done, declined, impossible = (offer_to(Worker.objects.get()) for _ in range(3))
    call("get", "offers")
    call("get", "forms/{version}", version=1)
    call("get", "pictures")
    call("post", "offers/{offer_id}/accept", offer_id=done.pk)
    with_photo = reading(done) | {"photos": {"view": base64.b64encode(jpeg()).decode()}}
    call("put", "readings/{reading_id}", with_photo, reading_id=uuid.uuid4())
    call("get", "account/photos/{photo_id}", photo_id=Photo.objects.get().pk)
    call("post", "account/skills", {"code": code})
    call("post", "offers/{offer_id}/impossible", {"note": "Gate"}, offer_id=impossible.pk)
    call("post", "offers/{offer_id}/decline", offer_id=declined.pk)
    listed = make_task(campaign)
    advance(campaign, minutes=20)
    call("get", "sites")
    call("get", "push")
    call("put", "push", Device("https://push.invalid", server_key="").subscription)
    call("delete", "push")
    call("get", "maps/{version}", version=give_phone_map(campaign, gzip.compress(b"{}")))
    call("post", "starts", {"task": listed.pk, "mode": "walk"})
    tasks_on(campaign, 1)
    times = [period(campaign)._asdict()]
    call("post", "bookings", {"point": POINT, "mode": "bike", "times": times, "weekly": True})
    run_round(campaign.pk)
    call("get", "bookings")
    stop = Offer.objects.get(booking__isnull=False)
    booked = {"booking_id": stop.booking_id}
    call("post", "bookings/{booking_id}/accept", {"stops": [stop.pk]}, **booked)
    call("post", "bookings/{booking_id}/plan", **booked)
    call("get", "bookings/{booking_id}/calendar", **booked)
    call("delete", "bookings/{booking_id}", **booked)
    call("delete", "bookings/{booking_id}/series", **booked)
    call("post", "recover", {"token": token, "recovery_code": recovery_code})
    call("get", "account")
    call("get", "account/data")
    call("get", "account/contribution")
    announce(campaign=campaign, text="The bridge is shut.")
    call("get", "announcements")
    call("get", "readings")
    call("get", "offers/{offer_id}", offer_id=declined.pk)
    call("delete", "shift")
    call("delete", "account")
    described = {(path, method) for path, item in schema["paths"].items() for method in item}
    assert {operation for operation in described - called if "/edge" not in operation[0]} == set()


@pytest.mark.parametrize("token", ["", "unknown", "two words", "é"])
def test_only_the_code_endpoints_work_without_a_token(db, token):
    open_to_all = set()
    for route in urls.urlpatterns:
        path = re.sub(r"<.*?>", "1", re.sub(r"<uuid:.*?>", str(uuid.uuid4()), str(route.pattern)))
        if as_device(token).post(API + path).status_code != 401:
            open_to_all.add(path)
    assert open_to_all == {"invitation", "join", "recover"}


def test_another_workers_photo_does_not_exist(api, campaign):
    make_reading(make_task(campaign), answers={"level": 50}, photos={"view": jpeg()})
    assert api.get(f"{API}account/photos/{Photo.objects.get().pk}").status_code == 404


def test_an_invitation_gives_its_skills_once_to_a_worker_of_its_campaign(api, worker, campaign):
    def use(device, invitation):
        return device.post(API + "account/skills", {"code": invitation.code})

    first, second, revoked, foreign = (
        where.join_codes.create(single_use=True, skills=[skill], revoked_at=revoked_at)
        for where, skill, revoked_at in [
            (campaign, "meter", None),
            (campaign, "meter", None),
            (campaign, "ladder", campaign.now()),
            (make_campaign(), "ladder", None),
        ]
    )
    assert [use(api, code).json()["skills"] for code in (first, first, second)] == [["meter"]] * 3
    assert (fresh(first).used, fresh(second).used) == (True, False)
    other = make_worker(campaign)
    for device, code in [(as_device(other.token), first), (api, revoked), (api, foreign)]:
        assert use(device, code).json()["code"] == "unknown_code"
    assert (fresh(worker).skills, fresh(other).skills) == (["meter"], [])


def test_another_workers_offer_does_not_exist(api, campaign):
    offer = offer_to(make_worker(campaign))
    assert api.get(API + "offers").json()["offers"] == []
    for action in ("accept", "decline", "impossible"):
        assert api.post(f"{API}offers/{offer.pk}/{action}").status_code == 404
    assert api.put(f"{API}readings/{uuid.uuid4()}", reading(offer)).status_code == 404
    assert fresh(offer).state == "offered"


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"point": POINT | {"lat_e3": 30.2714}}, "point.lat_e3"),
        ({"point": POINT | {"lat_e3": 91_000}}, "point.lat_e3"),
        ({"point": POINT | {"lon_e3": "NaN"}}, "point.lon_e3"),
        ({"point": POINT | {"lat": 30.2714}}, "point.lat"),
        ({"point": POINT | {"privacy": "off"}}, "point.privacy"),
        ({"lat": 30.2714}, "lat"),
        ({"point": POINT | {"lon_e3": None}}, "point.lon_e3"),
        ({"speed_kmh": "NaN"}, "speed_kmh"),
        ({"cost_per_km": "Infinity"}, "cost_per_km"),
        ({"mode": "jetpack"}, "mode"),
        ({"until": "2001-01-01T00:00Z"}, "until"),
        ({"until": "9999-12-31T23:59-23:00"}, "until"),
    ],
)
def test_a_bad_check_in_names_its_field_and_changes_nothing(api, campaign, changes, field):
    response = api.put(API + "shift", shift(campaign, **changes))
    assert (response.status_code, fields_at_fault(response)) == (400, [field])
    assert b"30.27" not in response.content
    assert CheckIn.objects.count() == 1


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("{", 400),
        ("[]", 400),
        ("null", 400),
        ('{"\\ud800": 1}', 400),
        ('{"offer": 1, "form_version": 1, "answers": {"\\ud800": 1}}', 400),
        ('{"offer": 1, "form_version": 1, "answers": {"level": 1e999}}', 400),
        ('{"offer": 1, "form_version": 1, "photos": {"view": "not base64!"}}', 400),
        ('{"offer": 1, "form_version": 1, "photos": {"view": 7}}', 400),
        ('{"offer": 1, "form_version": 1, "form_seconds": 1%s}' % ("0" * 400), 400),
        ("[" * 100_000, 400),
        (json.dumps([0] * 400_000), 413),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_malformed_reading_gets_a_problem_document(api, body, status):
    response = api.put(f"{API}readings/{uuid.uuid4()}", body, content_type="application/json")
    assert (response.status_code, response["Content-Type"]) == (status, "application/problem+json")


@pytest.mark.parametrize("path", ["forms/%s", "offers/%s/accept"])
def test_a_huge_number_in_a_path_is_not_found(api, path):
    method = api.get if path.startswith("forms") else api.post
    assert method(API + path % 10**30).status_code == 404


def test_a_long_body_is_refused_by_its_header(api, db):
    assert APIClient().post(API + "join", {"code": "x" * 20_000}).status_code == 413
    response = api.put(f"{API}readings/{uuid.uuid4()}", {}, CONTENT_LENGTH=str(2**30))
    assert response.json()["code"] == "too_large"


def test_a_repeat_succeeds_and_other_content_under_its_id_is_a_conflict(api, worker):
    offer, path = offer_to(worker, accepted=True), f"{API}readings/{uuid.uuid4()}"
    assert [api.put(path, reading(offer)).status_code for _ in range(2)] == [201, 200]
    conflict = api.put(path, reading(offer, answers={"level": 61}))
    assert (conflict.status_code, conflict.json()["code"]) == (409, "id_reused")
    assert "content is different" in conflict.json()["detail"]
    assert Reading.objects.get().answers == {"level": 60}


def test_a_late_reading_whose_slot_is_gone_is_kept_as_surplus(api, worker, campaign):
    offer = offer_to(worker, accepted=True)
    advance(campaign, hours=2)
    sweep(campaign)
    make_reading(fresh(offer.task), answers={"level": 70})
    receipt = api.put(f"{API}readings/{uuid.uuid4()}", reading(offer)).json()
    assert (receipt["state"], receipt["late"]) == ("surplus", True)
    assert Reading.objects.count() == 2


def test_a_poll_costs_one_query_and_one_more_for_all_offers(api, worker, django_assert_num_queries):
    with django_assert_num_queries(1):
        assert api.get(API + "offers")["Cache-Control"] == "no-store"
    for _ in range(5):
        offer_to(worker)
    with django_assert_num_queries(2):
        assert len(api.get(API + "offers").json()["offers"]) == 5


def test_an_answer_may_load_nothing_and_a_page_only_its_own(api):
    for path in ("offers", "nowhere"):
        assert "default-src 'none'" in api.get(API + path)["Content-Security-Policy"]
    assert "default-src 'self'" in api.get("/account/login/")["Content-Security-Policy"]


def test_guessing_codes_is_stopped_for_that_address_alone(code, one_window):
    guesser = APIClient(REMOTE_ADDR=ADDRESS)
    for _ in range(limits.WRONG_CODES.count):
        assert guesser.post(API + "invitation", {"code": new_code()}).status_code == 404
    refused = guesser.post(API + "invitation", {"code": code}, HTTP_X_FORWARDED_FOR="192.0.2.1")
    assert refused.status_code == 429
    assert 0 < int(refused["Retry-After"]) <= 600
    assert APIClient().post(API + "invitation", {"code": code}).status_code == 200


def test_a_crowd_behind_one_address_can_join(code, one_window):
    for _ in range(2 * limits.WRONG_CODES.count):
        body = {"code": code, "token": new_token(), "recovery_code": new_code(20)}
        assert APIClient().post(API + "join", body).status_code == 200


def test_a_device_that_floods_is_slowed_and_others_are_not(db, one_window, monkeypatch):
    campaign = make_campaign()
    api = as_device(make_worker(campaign).token)
    monkeypatch.setattr(limits, "DEVICE_REQUESTS", limits.Limit("device", 3, seconds=60))
    assert [api.get(API + "offers").status_code for _ in range(4)] == [200, 200, 200, 429]
    assert as_device(make_worker(campaign).token).get(API + "offers").status_code == 200


def test_no_address_or_secret_reaches_a_row_a_log_or_the_cache(campaign, code, caplog):
    caplog.set_level(logging.DEBUG)
    token, recovery_code = new_token(), new_code(20)
    api = as_device(token)
    api.post(API + "join", {"code": "wrong", "token": token, "recovery_code": recovery_code})
    api.post(API + "join", {"code": code, "token": token, "recovery_code": recovery_code})
    assert api.put(API + "shift", shift(campaign)).status_code == 200
    traces = everything_stored().decode() + caplog.text + repr(cache._cache)
    assert [secret for secret in (ADDRESS, token, recovery_code) if secret in traces] == []
