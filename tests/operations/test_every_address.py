"""Walks every address as each kind of outsider. A new address is closed until it is listed here."""

import re

import pytest
from django.apps import apps
from rest_framework.test import APIClient

from crowdveil.edge.models import EdgeJob, Node
from tests.dashboard.addresses import text_of
from tests.dashboard.people import Publisher
from tests.dashboard.scenes import add_one_of_everything
from tests.operations.addresses import every_route
from tests.support.bookings import book
from tests.support.factories import make_campaign, make_worker

SECRET = "Xanadu"
METHODS = ("get", "post", "put", "patch", "delete")
PUBLIC = re.compile(
    r"app/.*|public/.*|api/v1/(schema/|docs/|phone/(invitation|join|recover))"
    r"|account/(login|logout|forgot|reset|invitation)/.*"
)
THEIR_ROW = re.compile(r"<\w+:(campaign_id|offer_id|booking_id|reading_id)>")
# Valid, so that a refusal is for whose row it is.
JOB = {"size": 1, "bandwidth_kbps": 1024, "local_ms": 64}
LABEL = {"version": "v", "label": "bus", "exit": 0}


@pytest.fixture
def theirs(campaign):
    ids = add_one_of_everything(campaign, SECRET) | {"campaign_id": campaign.pk, "field": "view"}
    reading = campaign.readings.get(pk=ids["reading_id"])
    node = Node.objects.create(campaign=campaign)
    EdgeJob.objects.create(node=node, reading=reading, field="view", **JOB)
    book(make_worker(campaign, on_shift=False))
    ids["booking_id"] = campaign.bookings.get().pk
    return ids | {"offer_id": campaign.offers.get(state="accepted").pk, "uuid": reading.uuid}


def anonymous(campaign):
    return APIClient()


def another_publisher(campaign):
    publisher = Publisher(make_campaign(), "owner")
    publisher.client.cookies = publisher.web.cookies
    return publisher.client


def another_worker(campaign):
    return APIClient(headers={"Authorization": f"Bearer {make_worker(campaign).token}"})


def is_told(outsider, route):
    """An announcement is for every worker of the campaign."""
    return outsider is another_worker and route.pattern == "api/v1/phone/announcements"


def body_for(route, ids):
    if "phone/readings/" in route.pattern:
        return {"offer": ids["offer_id"], "form_version": 1, "answers": {"level": 1}}
    if route.pattern.endswith("<int:booking_id>/accept"):
        return {"stops": [ids["offer_id"]]}
    return {"<slug:field>": JOB, "label": LABEL}.get(route.pattern.split("/")[-1], {})


def their_rows():
    names = ["campaigns.Task", "campaigns.Site", "campaigns.Reading", "campaigns.Photo"]
    names += ["campaigns.Campaign", "campaigns.Membership", "campaigns.Offer", "edge.EdgeJob"]
    names += ["campaigns.Booking"]
    return [list(apps.get_model(name).objects.order_by("pk").values()) for name in names]


@pytest.mark.slow
@pytest.mark.parametrize("outsider", [anonymous, another_publisher, another_worker])
def test_an_outsider_sees_and_changes_nothing(campaign, theirs, outsider):
    client, before = outsider(campaign), their_rows()
    private = [route for route in every_route() if not PUBLIC.fullmatch(route.pattern)]
    assert len(private) > 80
    for route in private:
        for_phones = route.pattern.startswith("api/v1/phone/")
        has_a_key = outsider is (another_worker if for_phones else another_publisher)
        ids = theirs | {"reading_id": theirs["uuid"]} if for_phones else theirs
        is_their_own = has_a_key and not THEIR_ROW.search(route.pattern)
        for method in ["get"] if is_their_own else METHODS:
            response = getattr(client, method)(route.address(**ids), body_for(route, ids))
            assert (SECRET in text_of(response)) == is_told(outsider, route), (route, method)
            if response.status_code == 302 and not is_their_own:
                assert response.url.startswith("/account/login/"), (route, method)
            elif not is_their_own:
                refusals = (404, 405, 409, 415) if has_a_key else (401, 404)
                if route.pattern.endswith("/activations") and has_a_key:
                    response = client.put(f"{route.address(**ids)}?version=v&cut=0")
                assert response.status_code in refusals, (route, method)
    assert their_rows() == before


def test_a_worker_of_another_campaign_gets_none_of_its_announcements(theirs):
    response = another_worker(make_campaign()).get("/api/v1/phone/announcements")
    assert response.status_code == 200
    assert SECRET not in text_of(response)
