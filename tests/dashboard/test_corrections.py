"""Corrections, redos, undos and announcements, through the pages and the API."""

import csv
import io
import uuid

import pytest

from crowdveil.accounts.models import AuditEntry
from crowdveil.campaigns.lifecycle import set_state
from crowdveil.campaigns.models import ReadingBytes, Subscription
from crowdveil.campaigns.models.outlets import Webhook
from crowdveil.campaigns.readings.submissions import submit_reading
from crowdveil.campaigns.retention import purge
from crowdveil.campaigns.tasks.moving import correct_site
from crowdveil.campaigns.workers.own_data import own_data
from tests.dashboard.people import faults
from tests.dashboard.tabs import tab
from tests.support.books import assert_books_balance
from tests.support.factories import (
    LAT,
    advance,
    fresh,
    make_offer,
    make_reading,
    make_task,
    make_worker,
)


def logged():
    return list(AuditEntry.objects.order_by("at").values_list("what", flat=True))


def changed(publisher, since="1970-01-01"):
    page = publisher.api("get", "readings", {"changed_since": since}).json()
    return page["results"], page["changed_until"]


@pytest.fixture
def reading(campaign):
    return make_reading(make_task(campaign), answers={"level": 16, "note": "Two\nlines"})


@pytest.mark.parametrize("door", ["page", "api"])
def test_a_correction_reaches_every_way_out_and_keeps_the_original(
    reviewer, campaign, reading, door
):
    webhook = campaign.webhooks.create(url="https://a.invalid", events=Webhook.Event.values)
    _, since = changed(reviewer)
    for level in (60, 61, 61):
        if door == "page":
            page = tab(reviewer, "correct", reading.pk)
            page.press("Save the correction", **{"answers.level": level})
        else:
            reviewer.api("patch", f"readings/{reading.pk}/answers", {"answers": {"level": level}})

    (listed,), _ = changed(reviewer, since)
    assert listed["answers"] == {"level": 61, "note": "Two\nlines"}
    assert listed["original_answers"] == reading.answers
    assert [one.event for one in webhook.deliveries.all()] == ["reading.corrected"] * 2
    assert logged() == [f"Corrected reading {reading.pk} (level)."] * 2
    assert reviewer.api("get", "results/sites").json()["results"][0]["value"] == 61
    assert all(words in reviewer.see("review").text for words in ("61 dB", "16 dB", "Corrected"))
    file = reviewer.api("get", "exports/readings.csv").getvalue().decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(file))
    assert (row["level (dB)"], row["original_answers"]) == ("61", '{"level": 16}')
    assert own_data(worker=reading.offer.worker)["readings"][0]["original_answers"]["level"] == 16

    if door == "page":
        tab(reviewer, "correct", reading.pk).press("Put the original back")
    else:
        reviewer.api("post", f"readings/{reading.pk}/restore")
    assert (fresh(reading).answers, fresh(reading).original_answers) == (reading.answers, None)


def test_a_correction_that_breaks_a_rule_or_comes_from_an_old_page_is_refused(reviewer, reading):
    path, old = f"readings/{reading.pk}/answers", tab(reviewer, "correct", reading.pk)
    tag = {"If-Match": reviewer.api("get", path)["ETag"]}
    refusal = old.press("Save the correction", **{"answers.level": 500})
    assert refusal.context["form"].errors == {"answers.level": ["The highest value is 140."]}
    assert faults(reviewer.api("patch", path, {"answers": {"level": 500}})) == ["answers.level"]
    assert logged() == []

    assert reviewer.api("patch", path, {"answers": {"note": None}}, headers=tag).status_code == 200
    assert reviewer.api("patch", path, {"answers": {"level": 1}}, headers=tag).status_code == 412
    assert "changed after" in old.press("Save the correction", **{"answers.level": 2}).text
    assert fresh(reading).answers == {"level": 16}


def test_a_corrected_outlier_is_no_longer_one(reviewer, campaign):
    task = make_task(campaign, readings_wanted=20)
    *_, odd = (make_reading(task, answers={"level": x}) for x in (60, 61, 59, 62, 60.5, 58, 6))
    assert reviewer.api("get", f"readings/{odd.pk}").json()["outliers"] == ["level"]
    reviewer.api("patch", f"readings/{odd.pk}/answers", {"answers": {"level": 60}})
    assert reviewer.api("get", f"readings/{odd.pk}").json()["outliers"] == []


def test_the_original_counts_towards_storage_until_its_reading_is_deleted(owner, campaign):
    reading = make_reading(make_task(campaign), answers={"note": "a" * 4500})
    alone = ReadingBytes.objects.get().total
    owner.api("patch", f"readings/{reading.pk}/answers", {"answers": {"note": "b" * 4500}})
    assert ReadingBytes.objects.get().total == 2 * alone > 0
    owner.api("delete", f"readings/{reading.pk}")
    assert ReadingBytes.objects.get().total == 0


@pytest.mark.parametrize("door", ["page", "api"])
def test_sending_back_and_undoing_are_logged_and_passed_on(reviewer, campaign, reading, door):
    webhook = campaign.webhooks.create(url="https://a.invalid", events=Webhook.Event.values)
    since, states = changed(reviewer)[1], []
    page = tab(reviewer, "review")
    for verdict, label in (("redo", "Send back"), ("undo", "Undo that")):
        if door == "page":
            page.show(page.press(label, note="Dark"))
        else:
            body = {"verdict": verdict, "ids": [reading.pk], "note": "Dark"}
            assert reviewer.api("post", "readings/review", body).json() == {"changed": 1}
        (listed,), since = changed(reviewer, since)
        states.append((listed["state"], listed["sent_back"], listed["review_note"]))

    assert states == [("rejected", True, "Dark"), ("submitted", False, "")]
    assert list(webhook.deliveries.order_by("pk").values_list("event", "state")) == [
        ("reading.rejected", "rejected"),
        ("reading.verdict_undone", "submitted"),
    ]
    some = f"1 reading ({reading.pk})."
    assert logged() == [f"Sent back {some}", f"Undid the verdict on {some}"]
    assert_books_balance(campaign)


def test_a_verdict_from_an_old_page_is_refused(owner, reviewer, reading):
    slow, quick = (
        tab(one, "review", query=f"?task={reading.task_id}") for one in (owner, reviewer)
    )
    quick.show(quick.press("Approve"))
    assert "changed after that page was opened" in slow.press("Reject").text
    assert fresh(reading).state == "approved"
    owner.api("post", "readings/review", {"verdict": "reject", "ids": [reading.pk]})
    assert "changed after that page was opened" in quick.press("Undo that").text
    assert fresh(reading).state == "rejected"


def test_a_settled_approval_has_no_undo(owner, reading):
    page = tab(owner, "review")
    page.show(page.press("Approve"))
    owner.api("post", "payouts", {"everything": True})
    assert "once a payout has been made" in page.press("Undo that").text
    assert not owner.see("review", state="approved").context["rows"][0].may_undo


@pytest.mark.parametrize("door", ["page", "api"])
def test_a_site_is_renamed_and_moved_with_its_readings(owner, reading, door):
    site, since = reading.task.site, changed(owner)[1]
    for _ in range(2):
        if door == "page":
            tab(owner, "site", site.pk).press("Save", name="Gate", lat=30.3)
        else:
            owner.api("patch", f"sites/{site.pk}", {"name": "Gate", "lat": 30.3})
    (listed,), _ = changed(owner, since)
    assert [listed["site"][name] for name in ("key", "name", "lat")] == [site.key, "Gate", 30.3]
    assert [entry.split()[0] for entry in logged()] == ["Renamed", "Moved"]
    assert faults(owner.api("patch", f"sites/{site.pk}", {"lon": 181})) == ["lon"]


def test_no_accepted_stop_is_taken_back_by_a_page_that_did_not_show_it(owner, campaign):
    task = make_task(campaign)
    moving, retiming = tab(owner, "site", task.site_id), tab(owner, "task", task.pk)
    offer = make_offer(task, accepted=True)
    window = {"opens_at": "2030-06-05T08:00", "closes_at": "2030-06-05T10:00"}
    assert "changed after" in moving.press("Save", lat=LAT + 1).text
    assert "changed after" in retiming.press("Reschedule", **window).text
    assert fresh(offer).state == "accepted"

    assert "1 task rescheduled" in tab(owner, "task", task.pk).press("Reschedule", **window).text
    owner.press("tasks", action="postpone", days=2, ids=task.pk)
    owner.api("post", "tasks/changes", {"action": "postpone", "days": -1, "where": {}})
    assert (str(fresh(task).opens_at), fresh(offer).cause) == (
        "2030-06-06 08:00:00+00:00",
        "task_rescheduled",
    )
    backwards = {"action": "reschedule", "ids": [task.pk], **window, "opens_at": "2030-06-09T08:00"}
    assert faults(owner.api("post", "tasks/changes", backwards)) == ["closes_at"]
    assert len(logged()) == 3


def test_an_announcement_is_posted_once_in_the_campaigns_languages(owner, campaign, eager_jobs):
    owner.api("patch", "", {"description": "Noise\n[lang:de]\nLärm"})
    worker = make_worker(campaign, on_shift=False)
    Subscription.objects.create(worker=worker, endpoint="https://push.invalid", service="")
    for _ in range(2):
        tab(owner, "announcements").press("Send to everyone", text="Shut", text_de="Zu")
    (posted,) = owner.api("get", "announcements").json()["results"]
    assert (posted["text"], worker.notices.get().kind) == ("Shut\n[lang:de]\nZu", "announced")
    assert faults(owner.api("post", "announcements", {"text": "[lang:de]"})) == ["text"]
    assert faults(owner.api("post", "announcements", {"text": "a" * 10_001})) == ["text"]

    tab(owner, "announcements").press("Withdraw")
    assert not worker.notices.exists()
    assert owner.api("delete", f"announcements/{posted['id']}").status_code == 404
    assert logged()[1:] == [
        f"{done} announcement {posted['id']}." for done in ("Posted", "Withdrew")
    ]

    assert owner.api("post", "announcements", {"text": "Open"}).status_code == 201
    advance(campaign, days=31)
    purge(fresh(campaign))
    assert not campaign.announcements.exists()


@pytest.fixture
def outdated(campaign):
    """A reading whose reward is promised, and whose slot has been filled."""
    task = make_task(campaign)
    offer = make_offer(task, accepted=True)
    correct_site(campaign=campaign, site_id=task.site_id, lat=LAT + 0.01)
    content = {"reading_id": uuid.uuid4(), "form_version": 1, "answers": {}, "photos": {}}
    reading, _ = submit_reading(worker=offer.worker, offer_id=offer.pk, **content)
    make_reading(fresh(task))
    return reading


def test_the_api_the_log_and_the_export_tell_paying_from_approving(owner, outdated):
    approval = {"verdict": "approve", "where": {}}
    assert owner.api("post", "readings/review", approval).json() == {"changed": 1, "only_paid": 1}
    entry = owner.api("get", "audit-log").text
    assert "Approved 1 reading (among " in entry
    assert f"Paid for 1 surplus reading ({outdated.pk}) as promised." in entry

    redo = {"verdict": "redo", "where": {"state": "approved"}, "note": "Again"}
    for marks in (["false", "false", "true"], ["true", "false", "false"]):
        export = b"".join(owner.api("get", "exports/readings.csv").streaming_content)
        rows = csv.DictReader(export.decode("utf-8-sig").splitlines())
        found = [
            [row[name].lower() for name in ("sent_back", "outdated", "counted")] for row in rows
        ]
        assert found == [["false", "true", "false"], marks]
        owner.api("post", "readings/review", redo)


def test_a_promised_reading_that_finds_no_slot_is_not_said_to_be_approved(reviewer, outdated):
    page = reviewer.press("review", query="state=surplus", approve=outdated.pk).text
    assert "0 readings approved" in page
    assert "1 was paid for as promised, and left under Surplus" in page
    assert "could not be approved" not in page

    page = reviewer.press("review", query="state=surplus", redo=outdated.pk, note="Again").text
    assert "The task of 1 is done or cancelled, so nobody can redo it" in page
    assert_books_balance(outdated.campaign)


def test_sending_back_in_a_closed_campaign_says_that_nobody_can_redo_it(reviewer, reading):
    set_state(campaign=reading.campaign, state="closed")
    assert "The campaign is closed" in reviewer.press("review", redo=reading.pk, note="Dark").text
