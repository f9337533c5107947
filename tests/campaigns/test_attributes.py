"""Sites' attributes: who sees them, and what they filter."""

import csv
import io

import pytest

from tests.dashboard.people import Publisher
from tests.support.factories import (
    LEVEL,
    bare_reading,
    make_campaign,
    make_offer,
    make_site,
    make_task,
    make_worker,
)

ODD_NAMES = ["District", "2019", "addr:street", 'the "old" name', "Höhe (m)", "a.b[0]", "100%s"]


@pytest.fixture
def campaign(db):
    campaign = make_campaign(form=[LEVEL])
    for name in [*ODD_NAMES, "state"]:
        campaign.attribute_names.create(name=name)
    for level, side in ((50, "North"), (70, "=South"), (90, None)):
        attributes = dict.fromkeys([*ODD_NAMES, "state"], side) if side else {}
        task = make_task(campaign, make_site(campaign, name=f"At {level}", attributes=attributes))
        bare_reading(task, answers={"level": level}).save()
    return campaign


@pytest.fixture
def owner(campaign):
    return Publisher(campaign, "owner")


@pytest.mark.parametrize("name", ODD_NAMES)
@pytest.mark.slow
def test_an_attribute_filters_every_list(owner, name):
    for path in ("tasks", "sites", "readings", "results/sites", "results/tasks"):
        north = owner.api("get", path, {"attribute": name, "attribute_value": "North"})
        assert len(north.json()["results"]) == 1, path
        assert len(owner.api("get", path, {"attribute": name}).json()["results"]) == 2, path
        assert owner.api("get", path, {"attribute_value": "North"}).status_code == 400
    results = owner.api("get", "results", {"attribute": name, "attribute_value": "=South"})
    assert results.json()["value"] == 70


def test_a_bulk_change_keeps_to_the_sites_with_the_attribute(owner, campaign):
    where = {"attribute": "District", "attribute_value": "North"}
    owner.api("post", "tasks/changes", {"action": "cancel", "where": where})
    assert campaign.tasks.get(cancelled=True).site.name == "At 50"


@pytest.mark.parametrize("table", ["readings", "sites", "tasks"])
def test_exports_end_with_the_attributes(owner, table):
    text = owner.api("get", f"exports/{table}.csv").getvalue().decode("utf-8-sig")
    header, *rows = csv.reader(io.StringIO(text))
    assert header[-8:] == [*ODD_NAMES, "state__site" if table == "readings" else "state"]
    assert [row[-1] for row in rows] == ["North", "'=South", ""]


def test_pages_show_and_filter_by_attributes(owner, campaign):
    task, base = campaign.tasks.earliest("pk"), f"/campaigns/{campaign.pk}"
    for path in (f"tasks/{task.pk}/", f"results/?site={task.site_id}"):
        assert "<dt>Höhe (m)</dt><dd>North" in owner.web.get(f"{base}/{path}").text
    for path in ("tasks", "results"):
        page = owner.web.get(f"{base}/{path}/?attribute=2019&attribute_value=North").text
        assert "At 50" in page
        assert "At 70" not in page
        assert '<option value="=South">' in page


def test_a_worker_sees_only_the_attributes_that_the_publisher_chose(owner, campaign, client):
    worker = make_worker(campaign)
    offer = make_offer(campaign.tasks.earliest("pk"), worker)
    phone = {"Authorization": f"Bearer {worker.token}"}

    def seen():
        (polled,) = client.get("/api/v1/phone/offers", headers=phone).json()["offers"]
        accepted = client.post(f"/api/v1/phone/offers/{offer.pk}/accept", headers=phone).json()
        assert accepted["attributes"] == polled["attributes"]
        return list(polled["attributes"].items())

    assert seen() == []
    owner.api("patch", "", {"shown_attributes": ["state", "absent", "2019"]})
    assert seen() == [("state", "North"), ("2019", "North")]


@pytest.mark.parametrize("names", ["District", {}, "", [["a"]], ["a"] * 31, None])
def test_the_choice_must_be_a_short_list_of_names(owner, names):
    assert owner.api("patch", "", {"shown_attributes": names}).status_code == 400
