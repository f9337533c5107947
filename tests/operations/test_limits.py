"""Limits on size, nesting and rate."""

import json
import subprocess
import sys

import pytest
from django.test import Client

from crowdveil.core.http.parsers import MAX_DEPTH
from crowdveil.core.rates.counters import Counters
from tests.operations.addresses import every_route

MULTIPART = "multipart/form-data; boundary=x"


class Unread:
    def read(self, *size):
        raise AssertionError("the body was read")

    readline = read


def announce(client, address, length):
    headers = {"CONTENT_LENGTH": str(length), "CONTENT_TYPE": MULTIPART, "wsgi.input": Unread()}
    return client.generic("POST", address, **headers)


def test_every_address_refuses_a_huge_body_unread(owner):
    for route in every_route():
        address = route.address(campaign_id=owner.campaign.pk)
        takes_a_map = route.pattern.rstrip("/").endswith(("/map", "/streets"))
        length = 201_000_000 if takes_a_map else 101_000_000
        assert announce(owner.web, address, length).status_code == 413, route.pattern


def test_weights_are_refused_at_their_own_limit(owner):
    page = announce(owner.web, owner.address("policy"), 2_000_000)
    assert (page.status_code, "over the limit of 1 MB" in page.text) == (413, True)
    (upload,) = (r for r in every_route() if r.pattern.endswith("policy/versions"))
    refusal = announce(owner.client, upload.address(campaign_id=owner.campaign.pk), 2_000_000)
    assert refusal.json()["detail"] == "This is over the limit of 1 MB."


def test_a_strangers_import_is_not_read(owner):
    browser = Client(enforce_csrf_checks=True)
    browser.cookies["csrftoken"] = "x" * 32
    assert announce(browser, owner.address("add-tasks"), 90_000_000).status_code == 302


def test_a_body_in_chunks_is_not_taken_for_an_empty_one(owner):
    response = owner.api("patch", HTTP_TRANSFER_ENCODING="chunked", CONTENT_LENGTH="")
    assert response.json()["code"] == "length_required"


@pytest.mark.parametrize(
    ("depth", "code"),
    [
        (MAX_DEPTH, "invalid"),
        (MAX_DEPTH + 1, "malformed"),
        (900, "malformed"),
        (10**5, "malformed"),
    ],
)
def test_nesting_has_one_limit(owner, depth, code):
    body = '{"name": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"
    assert owner.api("patch", "", body, content_type="application/json").json()["code"] == code


def test_millions_of_tiny_values_are_refused(owner):
    body = json.dumps([[]] * 600_000)
    assert owner.api("patch", "", body, content_type="application/json").status_code == 413


def test_forked_processes_count_together():
    program = """
import os
from crowdveil.core.rates.counters import Counters
counters = Counters()
for _ in range(3):
    if not os.fork():
        os._exit(counters.incr("key", 10**9))
    os.wait()
print(counters.get("key"), counters.get("other"))
"""
    printed = subprocess.check_output(
        [sys.executable, "-c", program], env={"PYTHONPATH": ":".join(sys.path)}
    )
    assert printed == b"3 0\n"


def test_keys_that_share_a_slot_never_add_to_each_other():
    counters = Counters(slots=1)
    assert [counters.incr(key, 10**9) for key in "aaabb"] == [1, 2, 3, 1, 2]
