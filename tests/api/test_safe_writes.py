"""A repeated write acts once, a stale one is refused, and nothing that is sent is ignored."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from crowdveil.accounts import receipts
from crowdveil.accounts.models import Receipt
from tests.dashboard.addresses import routes
from tests.dashboard.people import Publisher, faults
from tests.dashboard.scenes import FORM, add_one_of_everything
from tests.support.factories import fresh, make_campaign, make_offer, make_task
from tests.support.racing import at_once

KEY = {"headers": {"Idempotency-Key": "first"}}


def test_a_repeat_gets_the_first_answer(owner, campaign):
    first, second = (owner.api("post", "invitations", {"count": 2}, **KEY) for _ in range(2))
    assert (second.status_code, second.json()) == (201, first.json())
    assert second["Idempotent-Replayed"] == "true"
    assert campaign.join_codes.count() == 2


def test_a_key_is_one_callers_and_for_one_request(owner, campaign):
    owner.api("post", "invitations", {"count": 2}, **KEY)
    for path, body in (("invitations", {"count": 3}), ("join-link", None)):
        assert faults(owner.api("post", path, body, **KEY)) == ["Idempotency-Key"]
    Publisher(campaign, "owner").api("post", "invitations", {"count": 2}, **KEY)
    assert campaign.join_codes.count() == 4


def test_a_refusal_does_not_use_up_its_key(owner):
    assert owner.api("post", "policy/back", **KEY).status_code == 409
    owner.api("put", "policy", {"name": "greedy"})
    assert {owner.api("post", "policy/back", **KEY).json()["name"] for _ in range(2)} == {"planner"}


def test_an_upload_is_the_same_request_if_its_bytes_are(owner, campaign):
    def upload(rows):
        body = {"file": SimpleUploadedFile("sites.csv", b"lat,lon\n" + rows)}
        return owner.api("post", "imports", body, format="multipart", **KEY)

    first = upload(b"51.5,-0.1\n")
    assert first.json()["preview"]["summary"]["sites"] == 1
    assert upload(b"51.5,-0.1\n").json() == first.json()
    assert upload(b"52.5,-0.1\n").status_code == 409
    assert campaign.jobs.count() == 1


@pytest.mark.django_db(transaction=True)
def test_repeats_that_arrive_together_act_once():
    owner = Publisher(make_campaign(), "owner")
    answers = at_once(*[lambda: owner.client.post("/api/v1/campaigns", {"name": "A"}, **KEY)] * 5)
    assert len({answer.json()["id"] for answer in answers}) == 1
    assert owner.user.memberships.count() == 2


def test_a_request_that_was_cut_short_is_not_done_again_blindly(owner, campaign, monkeypatch):
    owner.api("post", "invitations", {}, **KEY)
    Receipt.objects.update(answer=b"")
    monkeypatch.setattr(receipts, "WAIT_SECONDS", 0)
    assert owner.api("post", "invitations", {}, **KEY).json()["code"] == "in_progress"
    Receipt.objects.update(made_at=timezone.now() - timedelta(hours=25))
    receipts.forget_old_receipts()
    assert owner.api("post", "invitations", {}, **KEY).status_code == 201


@pytest.mark.parametrize(
    ("method", "path", "older", "newer"),
    [
        ("patch", "", {"budget": "20.00"}, {"budget": "30.00"}),
        ("put", "form", {"fields": FORM[:1]}, {"fields": FORM[:2]}),
        ("put", "policy", {"name": "aco"}, {"name": "greedy"}),
    ],
)
def test_if_match_refuses_a_write_over_a_newer_one(owner, campaign, method, path, older, newer):
    seen = {"headers": {"If-Match": owner.api("get", path)["ETag"]}}
    make_offer(make_task(campaign))  # which reserves money, and is no edit
    assert owner.api(method, path, newer, **seen).status_code == 200
    stored = owner.api("get", path).json()
    assert owner.api(method, path, older, **seen).status_code == 412
    assert owner.api("get", path).json() == stored


def test_a_bulk_change_can_say_how_many_rows_it_expects(owner, campaign):
    tasks = [make_task(campaign) for _ in range(2)]
    body = {"action": "cancel", "where": {}}
    assert faults(owner.api("post", "tasks/changes", body | {"expected": 1})) == ["expected"]
    assert not fresh(tasks[0]).cancelled
    assert owner.api("post", "tasks/changes", body | {"expected": 2}).json() == {"changed": 2}


@pytest.mark.slow
def test_no_endpoint_ignores_a_parameter_or_a_key(owner):
    ids = add_one_of_everything(owner.campaign) | {"campaign_id": owner.campaign.pk}
    refused = 0
    for route in (route for route in routes() if route.is_api):
        address = route.address(**ids)
        for method in ("get", "post", "put", "patch", "delete"):
            call = getattr(owner.client, method)
            if (answer := call(f"{address}?since=2020-01-01")).status_code != 405:
                assert faults(answer) == ["since"], (route.name, method)
                refused += 1
                if method != "get":
                    assert 400 <= call(address, {"since": 1}).status_code < 500, route.name
    assert refused > 60


@pytest.mark.parametrize("query", ["limit=many", "limit=0", "state=open&state=done"])
def test_a_parameter_that_could_not_be_honoured_is_refused(owner, query):
    assert faults(owner.api("get", f"tasks?{query}")) == [query.partition("=")[0]]


def test_every_list_takes_a_limit_and_its_own_next_link(owner):
    ids = add_one_of_everything(owner.campaign) | {"campaign_id": owner.campaign.pk}
    lists = 0
    for route in (route for route in routes() if route.is_api):
        whole = owner.client.get(route.address(**ids))
        if isinstance(getattr(whole, "data", None), dict) and "next" in whole.data:
            page = owner.client.get(route.address(**ids), {"limit": 1, "format": "json"})
            assert page.status_code == 200, route.name
            assert not page.data["next"] or owner.client.get(page.data["next"]).status_code == 200
            lists += 1
    assert lists >= 12
