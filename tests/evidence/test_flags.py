"""Flags in review, in the API and in exports, and what they keep from being approved."""

import csv
import io

import pytest

from crowdveil.campaigns.forms import publish_form
from crowdveil.campaigns.lifecycle import change_settings
from crowdveil.campaigns.models import Reading
from crowdveil.campaigns.readings.evidence.pace import least_seconds
from crowdveil.campaigns.retention import purge
from crowdveil.campaigns.workers.own_data import own_data
from tests.dashboard.addresses import text_of
from tests.evidence.sending import causes, kinds, send
from tests.support.books import assert_books_balance
from tests.support.factories import advance, fresh, jpeg, make_site, make_task, make_worker, scene

USUAL = (60, 62, 61, 63, 59, 61)


@pytest.fixture
def waiting(campaign):
    """Six plain readings, then a hurried one with a blank photo, and then an outlier."""
    change_settings(campaign=campaign, settings={"auto_approve": False})
    for level in USUAL:
        send(campaign, answers={"level": level})
    return (
        send(campaign, answers={"level": 60}, photos={"view": jpeg()}, form_seconds=2),
        send(campaign, answers={"level": 610}),
    )


def listed(owner, **query):
    return owner.api("get", "readings", query).json()["results"]


def test_a_form_is_too_fast_by_what_the_worker_had_to_do(campaign):
    content = {"answers": {"level": 1, "open": True, "shelves": [{"note": "a"}, {"note": "b"}]}}
    hurried = send(campaign, form_seconds=7.9, photos={"view": scene(1)}, **content)
    brisk = send(campaign, form_seconds=8, photos={"view": scene(2)}, **content)

    assert causes(hurried) == ["The form was open for 7 s. It takes at least 8 s."]
    assert (hurried.state, brisk.state) == ("submitted", "approved")
    assert send(campaign, **content).state == "approved"  # a client need not say how long it took
    assert_books_balance(campaign)


def test_a_sound_level_takes_as_long_as_it_was_measured():
    assert least_seconds([{"key": "a", "type": "sound_level"}], {"a": {"seconds": 30}}, 0) == 30


@pytest.mark.parametrize(("least", "took", "found"), [(60, 59, ["too_fast"]), (0, 0, [])])
def test_a_publisher_can_set_the_least_time(campaign, owner, least, took, found):
    assert owner.api("patch", "", {"least_form_seconds": least}).status_code == 200
    assert kinds(send(campaign, answers={"level": 1}, form_seconds=took)) == found


def test_an_outlier_is_not_approved_automatically(campaign, owner):
    for level in USUAL:
        assert send(campaign, answers={"level": level}).state == "approved"
    slip = send(campaign, answers={"level": 610})

    assert slip.state == "submitted"
    assert [[flag["cause"] for flag in one["flags"]] for one in listed(owner, flagged="true")] == [
        ["When it arrived, “Level” was far from its campaign's median of 61."]
    ]


def test_a_form_worked_out_for_other_attributes_is_flagged(campaign):
    change_settings(campaign=campaign, settings={"shown_attributes": ["kind", "colour"]})
    price = {
        "key": "price",
        "label": "Price",
        "type": "number",
        "relevant": "site('kind') = 'shop'",
    }
    publish_form(campaign=fresh(campaign), fields=[price])
    site = make_site(campaign, attributes={"kind": "shop", "colour": "red"})

    def seeing(**attributes):
        return send(campaign, make_task(fresh(campaign), site), circumstances={"site": attributes})

    assert kinds(seeing(kind="shop", colour="blue")) == []
    assert causes(seeing(kind="stall")) == [
        "Its form was filled in for a site with a different kind."
    ]


def test_the_purge_pays_for_a_flagged_reading_and_does_not_approve_it(campaign):
    worker = make_worker(campaign)
    reading = send(campaign, worker=worker, photos={"view": jpeg()})
    assert own_data(worker=worker)["readings"][0]["flags"] == reading.flags
    advance(campaign, days=31)
    purge(fresh(campaign))
    assert (fresh(reading).state, fresh(reading).credited) == ("submitted", True)


def test_the_api_gives_flags_and_filters_by_them(owner, waiting):
    hurried, slip = waiting
    assert {one["id"]: one["flags"] for one in listed(owner, flagged="true")} == {
        hurried.pk: [
            {"kind": "photo_blank", "field": "view", "cause": causes(hurried)[0]},
            {"kind": "too_fast", "field": "", "cause": causes(hurried)[1]},
        ],
        slip.pk: [
            {
                "kind": "outlier",
                "field": "level",
                "cause": "The answer to level is far from its campaign's median of 61.",
            }
        ],
    }
    assert [one["flags"] for one in listed(owner, flagged="false")] == [[]] * len(USUAL)
    for kind, found in {"too_fast": [hurried.pk], "outlier": [slip.pk], "code_wrong": []}.items():
        assert [one["id"] for one in listed(owner, flag=kind)] == found
    assert owner.api("get", "readings", {"flag": "fast"}).status_code == 400


def test_an_export_gives_flags_and_their_causes(owner, waiting):
    rows = list(csv.DictReader(io.StringIO(text_of(owner.api("get", "exports/readings.csv")))))
    assert [row["review_flags"] for row in rows[-3:]] == ["", "photo_blank too_fast", "outlier"]
    assert rows[-2]["review_flag_causes"] == " ".join(causes(waiting[0]))


def test_the_review_page_gives_causes_and_counts(reviewer, waiting):
    page = reviewer.see("review").text
    for words in ("2 of these are flagged", "Too fast (1)", "Outlier (1)", *causes(waiting[0])):
        assert words in page
    assert "is blank" not in reviewer.see("review", flag="outlier").text


def test_approving_by_filter_skips_the_flagged_unless_it_asks_for_them(owner, waiting):
    def approve(**chosen):
        body = {"verdict": "approve"} | chosen
        return owner.api("post", "readings/review", body, format="json").json()

    assert approve(where={"state": "submitted"}) == {"changed": 6, "skipped_flagged": 2}
    assert approve(where={"flag": "outlier"}) == {"changed": 1}
    assert approve(ids=[waiting[0].pk]) == {"changed": 1}


@pytest.mark.parametrize("taking", ["whole_page", "all_up_to"])
def test_approving_a_whole_list_skips_the_flagged(reviewer, waiting, taking):
    def approve(query):
        ids = list(Reading.objects.values_list("pk", flat=True))
        return reviewer.press("review", query=query, approve="", ids=ids, **{taking: max(ids)}).text

    assert "2 flagged were left out" in approve("")
    assert set(Reading.objects.filter(state="submitted")) == set(waiting)
    assert "2 readings approved" in approve("flagged=true")
