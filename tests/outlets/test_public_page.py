"""The public page shows late averages, and no two versions of it give a reading away."""

import csv
import io
import json
import uuid
from datetime import timedelta

import pytest
from django.test import Client
from rest_framework.test import APIClient

from crowdveil.campaigns.models import PublicPage, Reading
from crowdveil.results.public.jobs import publish_page
from tests.dashboard.people import faults
from tests.dashboard.tabs import tab
from tests.support.factories import advance, make_offer, make_site, make_task, make_worker

COUNT = {"key": "cars", "label": "Cars", "type": "number"}
FORM = [
    COUNT,
    {"key": "level", "label": "Level", "type": "number", "unit": "dB", "aggregate": "energy_mean"},
    {"key": "wet", "label": "Wet", "type": "yes_no"},
    {"key": "note", "label": "Note", "type": "text"},
    {"key": "lanes", "label": "Lanes", "type": "repeat", "fields": [COUNT | {"key": "vans"}]},
]
ON = {"enabled": True, "licence": "CC-BY-4.0", "questions": ["cars"]}


@pytest.fixture
def site(owner, campaign):
    assert owner.api("put", "form", {"fields": FORM}).status_code == 200
    assert owner.api("patch", "public-page", ON).status_code == 200
    return make_site(campaign, name="=Market <b>")


def add(site, *answers, **fields):
    """Stores an approved reading for each answer, which is the number of cars if it is no dict."""
    campaign = site.campaign
    alike = {"taken_at": campaign.now(), "received_at": campaign.now(), "state": "approved"}
    alike |= {"publishable": True, "task": make_task(campaign, site, readings_wanted=9)} | fields
    campaign.tasks.filter(pk=alike["task"].pk).update(filled=len(answers))
    return [
        campaign.readings.create(
            form=campaign.current_form(),
            answers=one if isinstance(one, dict) else {"cars": one, "note": "Private"},
            **alike,
        )
        for one in answers
    ]


def visit(campaign, ending=""):
    publish_page(campaign.pk)
    return Client().get(f"/public/{campaign.public_page.slug}/{ending}")


def values(campaign, *columns):
    text = visit(campaign, "values.csv").getvalue().decode("utf-8-sig")
    rows = csv.DictReader(io.StringIO(text))
    return [tuple(row[name] for name in columns or ("value", "readings")) for row in rows]


def test_a_value_appears_48_hours_after_its_day_has_ended(campaign, site):
    add(site, 1, 2, 9)
    day = str(campaign.now().date())
    advance(campaign, hours=59, minutes=59)
    assert values(campaign) == []
    assert "No values yet" in visit(campaign).text
    advance(campaign, minutes=1)
    columns = ("site", "first_day", "last_day", "value", "licence", "credit")
    assert values(campaign, *columns) == [
        ("'=Market <b>", day, day, "4.0", ON["licence"], campaign.name)
    ]
    shown, feature = visit(campaign), visit(campaign, "values.geojson").getvalue()
    assert shown.context["rows"] == [("=Market <b>", "4.00", 3)]
    assert json.loads(feature)["features"][0]["properties"]["value"] == 4
    for text in ("<b>", "Private", "12:00"):
        assert text not in shown.text
    assert not shown.cookies


def test_it_takes_three_approved_readings_whose_authors_were_told(campaign, site):
    add(site, 1, 2)
    add(site, 100, publishable=False)
    add(site, 100, received_at=campaign.now() + timedelta(days=9))
    for state in ("submitted", "rejected", "surplus"):
        add(site, 100, state=state)
    add(make_site(campaign), 100)
    advance(campaign, days=3)
    assert values(campaign) == []


def test_what_changes_from_one_day_to_the_next_is_a_new_value_of_three(campaign, site):
    first_day = campaign.now().date()
    add(site, 1, 2, 3)
    seen = []
    for cars in (10, 20, 30, 40):
        advance(campaign, days=3)
        seen.append((values(campaign), visit(campaign).context["rows"][0][1:]))
        add(site, cars)
    assert seen[0] == seen[1] == seen[2] == ([("2.0", "3")], ("2.00", 3))
    assert seen[3] == ([("2.0", "3"), ("20.0", "3")], ("11.0", 6))
    days = tuple(str(first_day + timedelta(days=days)) for days in (3, 9))
    assert values(campaign, "first_day", "last_day")[1] == days


@pytest.mark.parametrize("how", ["reject", "delete"])
def test_a_value_that_loses_a_reading_goes_at_once_and_for_good(owner, campaign, site, how):
    reading = add(site, 1, 2, 3, 10)[-1]
    advance(campaign, days=3)
    assert visit(campaign).context["rows"]
    if how == "reject":
        owner.api("post", "readings/review", {"verdict": "reject", "ids": [reading.pk]})
    else:
        owner.api("delete", f"readings/{reading.pk}")
    assert "No values yet" in Client().get(owner.api("get", "public-page").json()["url"]).text
    for enabled in (False, True):
        owner.api("patch", "public-page", {"enabled": enabled})
    assert values(campaign) == []


def test_each_chosen_question_needs_three_readings_of_its_own(owner, campaign, site):
    vans = {"lanes": [{"vans": 1}, {"vans": 2}, {"vans": 3}]}
    add(site, {"level": 50, "wet": True, "cars": 1} | vans, {"level": 50, "wet": False, "cars": 2})
    add(site, {"level": 80, "wet": False})
    advance(campaign, days=3)
    assert values(campaign) == []
    owner.api("patch", "public-page", {"questions": ["cars", "level", "wet", "vans"]})
    assert values(campaign, "measure", "value") == [("level", "75.2375"), ("wet", "33.3333")]


def test_it_is_off_until_an_owner_chooses_a_licence_and_questions(owner, campaign):
    assert owner.api("get", "public-page").json()["url"] is None
    refused = owner.api("patch", "public-page", {"enabled": True, "questions": ["note"]})
    assert faults(refused) == ["licence", "questions"]
    older, newer = tab(owner, "publishing"), tab(owner, "publishing")
    newer.press("Turn it on", licence="ODbL-1.0", questions="level")
    assert "Look again" in older.press("Turn it on", licence="CC0-1.0", questions="level").text
    assert "Open Database Licence" in visit(campaign).text
    tab(owner, "publishing").press("Turn it off")
    assert {visit(campaign, ending).status_code for ending in ("", "values.csv")} == {404}
    owner.api("patch", "public-page", {"enabled": True})
    address = owner.api("get", "public-page").json()["url"]
    owner.api("patch", "", {"state": "closed"})
    owner.api("delete")
    assert (Client().get(address).status_code, PublicPage.objects.count()) == (404, 0)


@pytest.mark.parametrize("said", [{}, {"publishable": True}])
def test_a_reading_is_publishable_only_if_its_phone_says_so(campaign, said):
    worker = make_worker(campaign)
    offer = make_offer(make_task(campaign), worker, accepted=True)
    APIClient(headers={"Authorization": f"Bearer {worker.token}"}).put(
        f"/api/v1/phone/readings/{uuid.uuid4()}",
        {"offer": offer.pk, "form_version": 1, "answers": {"level": 60}} | said,
    )
    assert Reading.objects.get().publishable == bool(said)


@pytest.mark.parametrize("change", ["correct", "undo"])
def test_a_correction_or_an_undone_approval_takes_its_value_down(owner, campaign, site, change):
    reading, *_ = add(site, 1, 2, 9)
    advance(campaign, days=3)
    assert values(campaign) == [("4.0", "3")]
    if change == "correct":
        owner.api("patch", f"readings/{reading.pk}/answers", {"answers": {"cars": 4}})
    else:
        for verdict in ("undo", "approve"):
            owner.api("post", "readings/review", {"verdict": verdict, "ids": [reading.pk]})
    assert values(campaign) == []


def test_a_renamed_site_shows_at_once(owner, campaign, site):
    add(site, 1, 2, 9)
    advance(campaign, days=3)
    assert "Market" in visit(campaign).text
    owner.api("patch", f"sites/{site.pk}", {"name": "Harbour"})
    assert "Harbour" in visit(campaign).text


def test_the_public_is_told_how_rough_a_sound_level_is(owner, campaign, site):
    noise = {"key": "noise", "label": "Noise", "type": "sound_level", "seconds": 5}
    owner.api("put", "form", {"fields": [COUNT, noise]})
    owner.api("patch", "public-page", {"questions": ["cars", "noise"]})
    levels = dict.fromkeys(("laeq", "lamax", "l10", "l90"), 60) | {"calibrated": False}
    add(site, *[{"cars": 1, "noise": levels}] * 3)
    advance(campaign, days=3)
    cars = visit(campaign)
    sound = visit(campaign, f"?measure={cars.context['measures'][1].name}")
    assert ["10 dB or more out" in page.text for page in (cars, sound)] == [False, True]


def test_the_results_lead_only_an_owner_to_publishing(owner, reviewer, site):
    add(site, 1)
    pages = (person.see("results").text for person in (owner, reviewer))
    assert ["/public-page/" in page for page in pages] == [True, False]
