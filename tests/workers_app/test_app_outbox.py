"""Nothing that a worker has entered is lost, and the app says why it waits."""

import pytest

from crowdveil.campaigns.models import Offer, Reading, Task
from crowdveil.campaigns.retention import purge
from crowdveil.campaigns.sweep import sweep
from crowdveil.campaigns.tasks.changes import cancel_tasks
from tests.support.factories import advance, fresh, set_clock
from tests.workers_app.survey import offer_to


@pytest.fixture
def offer(volunteer, code):
    offer = offer_to(volunteer.start_shift(code), accepted=True)
    volunteer.poll()
    return offer


def send_reading(volunteer, offer, level):
    volunteer.go(f"reading={offer.pk}")
    volunteer.type("Level, in dB", level)
    volunteer.tap("Send the reading")
    volunteer.sees("Saved on this phone")


def report(volunteer, button="Send the report"):
    volunteer.tap("This task cannot be done here")
    volunteer.type("What is in the way?", "Locked gate")
    volunteer.tap(button)


@pytest.mark.slow
def test_a_reading_takes_the_place_of_an_unsent_report(volunteer, offer):
    volunteer.context.set_offline(True)
    volunteer.tap("Fill in the form")
    report(volunteer)
    volunteer.sees("Report saved on this phone")
    volunteer.page.go_back()
    volunteer.type("Level, in dB", "70")
    volunteer.tap("Send the reading")
    volunteer.sees("Saved on this phone")
    volunteer.context.set_offline(False)
    volunteer.sees("has arrived")
    assert Reading.objects.values_list("answers", "state").get() == ({"level": 70}, "submitted")
    assert not fresh(offer.task.site).impossible


@pytest.mark.slow
def test_a_reading_outlives_the_answer_to_a_report_that_was_on_its_way(volunteer, offer):
    held = []
    volunteer.context.route("**/impossible", lambda route: held.append(route))
    volunteer.tap("Fill in the form")
    with volunteer.page.expect_request("**/impossible"):
        report(volunteer)
    send_reading(volunteer, offer, "70")
    held[0].continue_()
    volunteer.poll()
    volunteer.sees("was kept")
    assert Reading.objects.get().answers == {"level": 70}


@pytest.mark.slow
def test_corrected_answers_replace_unsent_ones_and_a_report_replaces_none(volunteer, offer):
    volunteer.context.set_offline(True)
    send_reading(volunteer, offer, "7")
    send_reading(volunteer, offer, "70")
    volunteer.go(f"reading={offer.pk}")
    report(volunteer)
    volunteer.sees("already waiting to be sent")
    volunteer.context.set_offline(False)
    volunteer.go("tasks")
    volunteer.sees("has arrived")
    assert Reading.objects.get().answers == {"level": 70}


@pytest.mark.slow
def test_a_reading_is_kept_even_if_its_offer_was_purged_first(volunteer, campaign, offer):
    volunteer.context.set_offline(True)
    send_reading(volunteer, offer, "70")
    for days in (1, 1 + campaign.retention_days):
        advance(campaign, days=days)
        purge(fresh(campaign))
    assert not Offer.objects.exists()
    volunteer.context.set_offline(False)
    volunteer.sees("was kept")
    assert Reading.objects.values_list("task", "answers").get() == (offer.task_id, {"level": 70})


@pytest.mark.slow
def test_each_of_two_readings_sent_together_gets_its_notice(volunteer, campaign, offer):
    second = offer_to(offer.worker, name="Town hall", accepted=True)
    volunteer.poll()
    volunteer.context.set_offline(True)
    send_reading(volunteer, offer, "60")
    send_reading(volunteer, second, "70")
    cancel_tasks(campaign=campaign, tasks=Task.objects.filter(pk=offer.task_id))
    volunteer.context.set_offline(False)
    volunteer.sees("Your reading for Town hall has arrived")
    volunteer.sees("Your reading for Congress Avenue bridge was kept")
    volunteer.tap("Got it")
    volunteer.misses("was kept")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("status", "problem", "words"),
    [
        (502, None, "The server is having trouble"),
        (507, "storage_full", "The campaign has no room"),
        (429, "throttled", "asks us to wait"),
        (409, "too_early", "cannot take it yet"),
    ],
)
def test_a_server_that_cannot_take_it_is_named_and_not_pestered(
    volunteer, offer, status, problem, words
):
    answer = {"json": {"status": status, "code": problem}} if problem else {"body": "Bad gateway"}
    volunteer.context.route("**/readings/*", lambda route: route.fulfill(status=status, **answer))
    volunteer.context.clock.set_fixed_time("2030-06-03T12:00:00Z")
    volunteer.poll()
    send_reading(volunteer, offer, "70")
    volunteer.sees(words)
    volunteer.wake()
    volunteer.wake()
    assert len(volunteer.bodies("PUT", "readings")) == 1
    volunteer.context.unroute("**/readings/*")
    volunteer.tap("Try again")
    volunteer.sees("has arrived")


@pytest.mark.slow
def test_a_locked_gate_is_reported_on_arrival_and_sent_when_the_form_opens(
    volunteer, campaign, code
):
    offer = offer_to(volunteer.start_shift(code), minutes=27, appointed=True)
    volunteer.poll()
    volunteer.tap("Accept")
    report(volunteer, "Save the report")
    volunteer.tap("It can be done after all")
    report(volunteer, "Save the report")
    volunteer.sees("It will be sent at 12:27, when the form opens")
    volunteer.tap("Stop")
    volunteer.sees("You have stopped")
    volunteer.poll()
    assert (volunteer.bodies("POST", f"offers/{offer.pk}/imp"), fresh(offer).state) == (
        [],
        "accepted",
    )

    set_clock(campaign, offer.opens_at)
    volunteer.pass_time(minutes=27)
    volunteer.wake()
    volunteer.sees("will look into")
    volunteer.poll()
    assert fresh(offer.task.site).impossible_note == "Locked gate"
    assert fresh(offer.worker).check_in is None


@pytest.mark.slow
def test_stopping_with_no_signal_waits_for_the_reading(volunteer, campaign, offer):
    other = offer_to(offer.worker, name="Town hall", accepted=True)
    volunteer.poll()
    volunteer.context.set_offline(True)
    send_reading(volunteer, offer, "70")
    volunteer.tap("Stop")
    volunteer.sees("You gave back Town hall")
    advance(campaign, minutes=1)
    sweep(campaign)
    volunteer.context.set_offline(False)
    volunteer.sees("has arrived")
    volunteer.poll()
    assert (Reading.objects.get().late, fresh(other).state) == (False, "cancelled")
