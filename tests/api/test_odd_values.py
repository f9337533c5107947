"""Whatever a publisher or phone sends is refused, or else stored and harmless."""

import base64
import json
from datetime import date

import pytest
from django.core.cache import cache
from django.db import transaction
from django.test import Client

from crowdveil.campaigns.retention import purge
from crowdveil.dispatch.rounds import run_round
from crowdveil.operations.metrics import exposition
from crowdveil.studies.export import read_log
from crowdveil.studies.folder import write_folder
from tests.dashboard.addresses import routes
from tests.dashboard.people import faults
from tests.dashboard.scenes import add_one_of_everything
from tests.support.calls import Calls, kind_of, places, replaced
from tests.support.factories import advance, fresh, make_task, make_worker

# Each set has one value for each kind of field, and is tried in every field, one at a time.
ODD = {
    "unstorable": {
        "text": "a\0",
        "number": float("inf"),
        "moment": "0001-01-01T00:00+14:00",
        "day": "0001-01-01",
        "clock": "08:00\0",
        "other": [None],
    },
    "past the end": {
        "text": "a\ud800",
        "number": 10**400,
        "moment": "9999-12-31T23:59Z",
        "day": "9999-12-31",
        "clock": "08:00\ud800",
    },
    "just within": {
        "text": "ß\r\n\x0b/ﷺ",
        "number": 10**9,
        "moment": "2199-12-31T23:59Z",
        "day": "2196-12-31",
        "clock": "23:59:59.999999",
    },
}


@pytest.fixture
def ids(campaign):
    cache.clear()
    return add_one_of_everything(campaign) | {"campaign_id": campaign.pk}


def test_each_good_request_is_taken(owner, ids):
    """Or the next test would only ever meet the first refusal."""
    for send, good in Calls(owner):
        answer = send(good)
        is_page = not answer.wsgi_request.path.startswith("/api/")
        if is_page and answer.get("Content-Type") == "application/json":  # for the form's editor
            assert "refusal" not in answer.json(), good
            continue
        taken = (302,) if is_page and answer.wsgi_request.method == "POST" else range(200, 300)
        assert answer.status_code in taken, good


@pytest.mark.slow
@pytest.mark.parametrize("odd", ODD.values(), ids=ODD)
def test_no_value_breaks_its_request_or_anything_later(owner, ids, odd, tmp_path):
    failures = []
    for send, good in Calls(owner):
        for path, value in places(good):
            if (kind := kind_of(value)) in odd:
                with transaction.atomic():
                    answer = send(replaced(good, path, odd[kind]))
                    if answer.status_code >= 500:
                        failures.append((answer.wsgi_request.path, *path))
                        transaction.set_rollback(True)
    assert failures == []

    campaign = fresh(owner.campaign)
    make_worker(campaign), make_task(campaign)
    assert run_round(campaign.pk)
    for route in routes():
        client = owner.client if route.is_api else owner.web
        for table in ("readings", "sites", "tasks") if "table" in route.converters else [""]:
            answer = client.get(route.address(**ids, table=table))
            answer.getvalue()
            assert answer.status_code < 500, route
    assert b"crowdveil_database_up 1" in exposition()
    advance(campaign, days=2)
    write_folder(read_log(campaign), tmp_path / "log", date.max)
    for _ in range(2):  # the first ends the offers that were open
        advance(campaign, days=400)
        purge(campaign)
    assert not campaign.offers.exists()


@pytest.mark.parametrize(
    "cursor", ["p=a", "p=", "p=%00", "r=1&p=1.5", "p=%C2%B2", "p=" + "9" * 5000]
)
def test_a_cursor_that_no_page_gave_is_not_found(owner, cursor):
    for path in ("readings", "tasks", "rounds"):
        answer = owner.api("get", path, {"cursor": base64.b64encode(cursor.encode()).decode()})
        assert (answer.status_code, answer.json()["detail"]) == (404, "Invalid cursor")


def test_half_a_surrogate_pair_in_a_filter_is_named(owner):
    body = json.dumps({"action": "cancel", "where": {"search": "\ud800"}})
    answer = owner.api("post", "tasks/changes", body, content_type="application/json")
    assert faults(answer) == ["where.search"]


def test_half_a_surrogate_pair_in_a_file_is_replaced_and_a_whole_one_kept(owner):
    name = "\ud83d \U0001f333 \\ud83d \udf33"
    calls = Calls(owner)
    job = calls.draft(
        json.dumps([{"lat": 30.26, "lon": -97.74, "name": name, "\ud800": 1}]).encode()
    )
    owner.see("import", job)
    calls.api("post", f"imports/{job}/confirm", {})
    assert owner.campaign.sites.get().name == "\ufffd \U0001f333 \\ud83d \ufffd"


@pytest.mark.parametrize("charset", ["=utf-7", "=unicode_escape", "=zlib", "=\0", "*=no''%41"])
def test_a_request_in_a_codec_that_is_no_charset_is_read_as_utf_8(db, charset):
    body = (
        b'--x\r\nContent-Disposition: form-data; name="username"\r\n\r\n+2AA-\\ud800\r\n--x--\r\n'
    )
    kind = f"multipart/form-data; charset{charset}; boundary=x"
    page = Client().generic("POST", "/account/login/", body, CONTENT_TYPE=kind)
    assert 'value="+2AA-\\ud800"' in page.text


def test_a_body_in_an_ordinary_charset_is_still_read(owner):
    body = '{"name": "Lärm"}'.encode("latin-1")
    answer = owner.api("patch", "", body, content_type="application/json; charset=ISO-8859-1")
    assert answer.json()["name"] == "Lärm"
