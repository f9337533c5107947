"""The app says what happened, and why no offers come."""

from datetime import timedelta
from decimal import Decimal

import pytest

from crowdveil.campaigns import lifecycle
from crowdveil.campaigns.models import Campaign, CheckIn, Reading, Task, Worker
from crowdveil.campaigns.readings.review import approve_readings
from crowdveil.campaigns.sweep import sweep
from crowdveil.campaigns.tasks.changes import cancel_tasks, reprice_tasks
from crowdveil.campaigns.workers import enrolment
from crowdveil.core.tokens import new_token
from tests.support.factories import (
    advance,
    fresh,
    make_campaign,
    make_offer,
    make_reading,
    make_task,
    set_clock,
)
from tests.workers_app.survey import CANARY, offer_to

pytestmark = pytest.mark.slow


def test_every_end_of_an_offer_is_told(volunteer, campaign, code):
    worker = volunteer.start_shift(code)
    offer_to(worker, name="Quay")
    volunteer.poll()
    volunteer.page.close()
    advance(campaign, minutes=30)
    sweep(campaign)
    volunteer.open()
    volunteer.sees("The offer of Quay ran out")

    offer = offer_to(worker, name="Mill", minutes=10, appointed=True)
    volunteer.poll()
    reprice_tasks(campaign=campaign, tasks=Task.objects.all(), reward=Decimal(3))
    volunteer.poll()
    volunteer.sees("The offer of Mill was taken back")
    make_offer(fresh(offer.task), worker, starts_in=timedelta(minutes=10))
    offer_to(worker, name="Park", minutes=50)
    volunteer.poll()
    volunteer.sees("The offer of Mill was made again")
    volunteer.control("Decline").first.tap()
    volunteer.sees("You declined Mill")
    volunteer.sees("Your route changed, so the offer of Park")

    offer_to(worker, name="Dock", minutes=10)
    volunteer.poll()
    lifecycle.set_state(campaign=campaign, state="paused")
    volunteer.poll()
    volunteer.sees("The campaign has stopped, so the offer of Dock")

    advance(campaign, hours=2)
    volunteer.pass_time(hours=2)
    volunteer.poll()
    volunteer.sees("The time that you checked in for is over")
    volunteer.misses("Quay")


def test_a_double_tap_accepts_and_does_not_give_back(volunteer, code):
    worker = volunteer.start_shift(code)
    offer = offer_to(worker)
    volunteer.poll()
    volunteer.double_tap("Accept")
    volunteer.control("Give back").dispatch_event("click", {"detail": 2})
    volunteer.poll()
    volunteer.sees("Fill in the form")
    assert fresh(offer).state == "accepted"


def test_a_task_that_is_no_longer_held_hides_no_status_and_goes_in_time(volunteer, campaign, code):
    offer_to(volunteer.start_shift(code), accepted=True)
    volunteer.poll()
    cancel_tasks(campaign=campaign, tasks=Task.objects.all())
    volunteer.poll()
    volunteer.sees("No longer held")
    volunteer.sees("Waiting for offers")
    advance(campaign, days=1)
    volunteer.poll()
    volunteer.misses("No longer held")


def test_a_task_that_is_cancelled_in_another_campaign_is_announced(volunteer, campaign, code):
    offer_to(volunteer.start_shift(code), accepted=True)
    volunteer.poll()
    other = set_clock(make_campaign(name="Air survey"))
    volunteer.join(other.join_codes.create().code)
    volunteer.go("tasks")
    cancel_tasks(campaign=campaign, tasks=Task.objects.all())
    volunteer.poll()
    volunteer.sees("A task in Noise survey is no longer held")
    volunteer.tap("Show me")
    volunteer.sees("do not set off")


def test_what_one_tab_does_shows_in_the_other(volunteer, code):
    offer_to(volunteer.start_shift(code), minutes=20, appointed=True)
    volunteer.poll()
    first = volunteer.page
    volunteer.open()
    volunteer.tap("Accept")
    volunteer.page = first
    volunteer.sees("The form opens at 12:20")


def test_a_limit_that_the_blur_uses_up_cannot_be_chosen_or_is_explained(volunteer, code):
    Campaign.objects.update(paid=False, max_leg_km=1)
    volunteer.join(code)
    one_km = volunteer.page.get_by_role("radio", name="1 km", exact=True)
    one_km.check()
    volunteer.choose("Strong")
    volunteer.sees("the blur alone counts as 1.3")
    assert one_km.is_disabled()
    volunteer.tap("Find my position", "Blur and check in", "See my offers")
    volunteer.sees("No task can be offered from here")
    assert CheckIn.objects.get().max_leg_km == 2


def test_a_blocked_worker_is_told_and_not_invited_to_check_in(volunteer, code):
    volunteer.join(code)
    Worker.objects.update(blocked=True)
    volunteer.go("tasks")
    volunteer.poll()
    volunteer.sees("have blocked this account")
    assert volunteer.control("Check in").count() == 0


def test_earnings_keep_up_to_date_and_notice_that_the_account_has_moved(volunteer, campaign, code):
    worker = volunteer.start_shift(code)
    shared = make_task(campaign, readings_wanted=3)
    make_reading(shared, answers={"level": 1})
    for task in (shared, make_task(campaign)):
        make_reading(task, worker, {"level": 60})
    volunteer.tap("Earnings")
    volunteer.sees("You have sent 2 readings")
    volunteer.sees("lately2Sites that nobody else has read1Your recent share of all readings67%")
    volunteer.sees("everyone has taken 3 of the 4 readings")
    approve_readings(campaign=campaign, readings=Reading.objects.all())
    volunteer.pass_time(minutes=1)
    volunteer.wake()
    volunteer.sees("Earned so far€10.00")
    volunteer.sees("Approved")

    recovery_code = volunteer.account()["recoveryCode"]
    enrolment.recover(recovery_code=recovery_code, token=new_token())
    volunteer.tap("Tasks", "Earnings")
    volunteer.sees("This phone is signed out")


def test_an_erasure_whose_answer_was_lost_is_finished(volunteer, code):
    volunteer.start_shift(code)

    def lose_the_answer(route):
        if route.request.method != "DELETE":
            return route.continue_()
        route.fetch()
        return route.abort()

    volunteer.context.route("**/phone/account", lose_the_answer)
    with volunteer.context.expect_event("requestfailed", lambda sent: sent.method == "DELETE"):
        volunteer.tap("Account", "Leave and erase my data", "Erase my account")
    volunteer.sees("has not confirmed it yet")
    assert not Worker.objects.exists()
    volunteer.context.unroute_all(behavior="ignoreErrors")  # A retry may be on its way.
    volunteer.reopen()
    volunteer.sees("Your account has been erased")
    assert volunteer.control("Recover").count() == 0


def test_with_location_denied_no_link_leads_nowhere_and_an_offer_shows_its_place(
    new_volunteer, code
):
    volunteer = new_volunteer(permissions=[])
    volunteer.join(code)
    volunteer.tap("Find my position")
    volunteer.sees("How to allow location")
    assert volunteer.control("Choose another start").count() == 0

    volunteer = new_volunteer(permissions=[])
    offer_to(volunteer.start_shift(code))
    volunteer.poll()
    volunteer.sees("30.2636, -97.7482")
    assert volunteer.control("Open map app").get_attribute("href").startswith("geo:30.2636")


def test_a_coarse_fix_is_never_saved_as_a_place(volunteer, code):
    volunteer.join(code)
    fix = {"latitude": CANARY[0], "longitude": CANARY[1]}
    volunteer.context.set_geolocation(fix | {"accuracy": 3000})
    volunteer.tap("Find my position")
    volunteer.sees("only to within 3")
    assert volunteer.control("Blur").count() == 0
    volunteer.context.set_geolocation(fix | {"accuracy": 65})
    volunteer.tap("Try again", "Blur and check in")
    volunteer.sees("You are checked in")


AN_IPHONE = """
    delete AbortSignal.timeout;
    Object.assign(window, {locks: [], sessions: []});
    (navigator.wakeLock ?? {}).request = async () => {
        if (!window.event?.isTrusted || window.event.type !== "click") throw new Error("No tap.");
        return locks[locks.push({release() {}}) - 1];
    };
    navigator.audioSession = {get type() { return sessions.at(-1) ?? "auto"; },
                              set type(type) { sessions.push(type); }};
"""


def test_an_old_iphone_stays_awake_from_the_next_tap_and_chimes_on_silent(volunteer, code):
    volunteer.context.add_init_script(AN_IPHONE)
    worker = volunteer.start_shift(code)
    page = volunteer.page
    assert page.evaluate("locks.length") == 0
    page.locator("h1").tap()
    page.wait_for_function("() => locks.length === 1")
    page.evaluate("locks[0].onrelease()")
    page.locator("h1").tap()
    offer_to(worker)
    volunteer.poll()
    page.wait_for_function("() => sessions.join() === 'playback,auto'")
    assert page.evaluate("locks.length") == 2


def test_money_has_the_currencys_digits_and_is_never_rounded(volunteer, code):
    Campaign.objects.update(currency="JPY")
    worker = volunteer.start_shift(code)
    for reward in ("200", "150.50"):
        offer_to(worker, minutes=10, reward=Decimal(reward))
    volunteer.poll()
    volunteer.sees("150.50")
    assert volunteer.page.locator(".reward").all_inner_texts() == ["JP¥200", "JP¥150.50"]
