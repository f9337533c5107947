"""Codes that are put up at sites: who may see them, and what a reading without one gets."""

import uuid

import pytest
from django.test import Client

from crowdveil.campaigns.models import Reading, Site
from crowdveil.campaigns.workers.join_codes import qr_code
from tests.dashboard.addresses import campaign_routes, text_of
from tests.dashboard.scenes import FORM, add_one_of_everything
from tests.evidence.sending import kinds, send
from tests.support.factories import (
    fresh,
    make_campaign,
    make_offer,
    make_site,
    make_task,
    make_worker,
    set_clock,
)


@pytest.fixture
def campaign(db):
    return set_clock(make_campaign(form=FORM, auto_approve=True))


def change(owner, action, **chosen):
    body = {"action": action} | (chosen or {"where": {}})
    return owner.api("post", "site-codes/changes", body, format="json").json()["changed"]


@pytest.fixture
def site(campaign, owner):
    site = make_site(campaign, name="Pier")
    change(owner, "make")
    owner.api("patch", "", {"ask_site_codes": True})
    campaign.refresh_from_db()
    return fresh(site)


def phone_of(worker):
    return Client(headers={"Authorization": f"Bearer {worker.token}"})


def test_a_reading_needs_its_own_sites_code_however_that_is_typed(campaign, owner, site):
    other = make_site(campaign)
    change(owner, "make")
    sloppy = f" {site.code.lower().replace('-', ' ').replace('0', 'o')}\n"
    for typed, found in [
        (site.code, []),
        (sloppy, []),
        (" ", ["code_missing"]),
        ("–", ["code_wrong"]),
        (fresh(other).code, ["code_wrong"]),
    ]:
        reading = send(campaign, make_task(campaign, site), site_code=typed)
        assert (kinds(reading), reading.state) == (found, "submitted" if found else "approved")
    assert fresh(other).code not in str(list(Reading.objects.values()))


def test_nobody_is_flagged_at_a_site_with_no_code_or_before_the_publisher_asks(
    campaign, owner, site
):
    assert kinds(send(campaign)) == []
    owner.press("site-codes", ask="no")
    assert kinds(send(campaign, make_task(fresh(campaign), site))) == []


def test_making_codes_again_keeps_the_signs_that_are_up(campaign, owner, site):
    new = make_site(campaign)
    assert "Made 1 code." in owner.press("site-codes", make_all="").text
    assert fresh(site).code == site.code != fresh(new).code != ""

    assert change(owner, "replace", ids=[site.pk]) == 1
    assert kinds(send(campaign, make_task(campaign, site), site_code=site.code)) == ["code_wrong"]
    owner.press("site-codes", action="remove", ids=new.pk)
    codes = owner.api("get", "site-codes", {"coded": "true"}).json()["results"]
    assert [(one["name"], one["code"]) for one in codes] == [("Pier", fresh(site).code)]


def test_a_sign_holds_the_code_alone(campaign, owner, site):
    make_site(campaign, name="Uncoded")
    response = owner.see("site-signs", language="de")
    assert response.context["signs"] == [(site, qr_code(site.code))]
    assert "Formular der App" in response.text


def test_a_phone_is_told_to_ask_and_never_the_code(campaign, site):
    worker = make_worker(campaign)
    offer, phone = (
        make_offer(make_task(campaign, site, readings_wanted=2), worker),
        phone_of(worker),
    )
    polled, listed = (phone.get(f"/api/v1/phone/{path}") for path in ("offers", "sites"))
    accepted = phone.post(f"/api/v1/phone/offers/{offer.pk}/accept")
    assert polled.json()["offers"][0]["asks_code"] is listed.json()["sites"][0]["asks_code"] is True

    address = f"/api/v1/phone/readings/{uuid.uuid4()}"

    def put(code):
        body = {"offer": offer.pk, "form_version": 1, "site_code": code}
        return phone.put(address, body, "application/json")

    receipts = [put(site.code), put(site.code), put("ABCD-EFGH")]
    assert [one.status_code for one in receipts] == [201, 200, 409]
    own = [phone.get(f"/api/v1/phone/{path}") for path in ("account", "account/data")]
    for response in (polled, listed, accepted, *receipts, *own):
        assert site.code not in response.text


def test_no_page_or_endpoint_shows_a_reviewer_a_code(campaign, owner, reviewer):
    ids = add_one_of_everything(campaign) | {"campaign_id": campaign.pk}
    Site.objects.update(code="7KQ2-M9XD")
    for route in campaign_routes():
        for table in ("readings", "sites", "tasks") if "table" in route.converters else [""]:
            client = reviewer.client if route.is_api else reviewer.web
            assert "7KQ2" not in text_of(client.get(route.address(**ids, table=table))), route
