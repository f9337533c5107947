"""The web app in Chromium, from joining to leaving."""

import base64
import json
import logging
from datetime import timedelta

import pytest

from crowdveil.campaigns.forms import publish_form
from crowdveil.campaigns.models import Campaign, CheckIn, Lease, Offer, Photo, Reading, Worker
from crowdveil.campaigns.money.payouts import make_payout
from crowdveil.campaigns.offers import responding
from crowdveil.campaigns.offers.probation import OUTING
from crowdveil.campaigns.readings.review import approve_readings
from crowdveil.campaigns.sweep import sweep
from crowdveil.dispatch.rounds import run_round
from tests.support.factories import (
    advance,
    fresh,
    jpeg,
    make_offer,
    make_reading,
    make_site,
    make_task,
    make_worker,
    set_clock,
)
from tests.workers_app.survey import (
    CANARY,
    CANARY_DIGITS,
    GEOTAGGED_PHOTO,
    assert_clean_and_upright,
    everything_stored,
    offer_to,
)

SPY_ON_WAKE_LOCKS = """
    window.locksHeld = 0;
    (navigator.wakeLock ?? {}).request = async () => (locksHeld++, {release: () => locksHeld--});
    navigator.vibrate = () => (window.vibrated = true);
"""


def add_photo(volunteer, content):
    file = {"name": "camera.jpg", "mimeType": "image/jpeg", "buffer": content}
    volunteer.page.locator("input[type=file]").set_input_files(file)


def open_the_form(volunteer, worker):
    offer = offer_to(worker)
    volunteer.poll()
    volunteer.tap("Accept", "Fill in the form")
    return offer


def test_from_joining_to_a_stored_reading(new_volunteer, campaign, code, caplog):
    caplog.set_level(logging.DEBUG)
    volunteer = new_volunteer(installs=True)
    volunteer.context.add_init_script(SPY_ON_WAKE_LOCKS)
    page = volunteer.open(f"#join={code}")
    volunteer.sees("hides your building, not your neighbourhood")
    assert not Worker.objects.exists()
    volunteer.tap("I agree, join")
    volunteer.sees("Keep your recovery code")
    volunteer.tap("I have kept it")
    volunteer.sees("I have time now")
    volunteer.tap("Check in")
    volunteer.choose("Strong", "Bike", "4 hrs")
    volunteer.sees("How are you travelling?")
    volunteer.poll()
    volunteer.tap("Find my position")
    volunteer.type("Name this place", "Home")
    volunteer.sees("A new place")
    volunteer.tap("Blur and check in")
    volunteer.sees("The point that was sent is")
    shift = CheckIn.objects.get()
    assert (shift.privacy, shift.mode) == ("strong", "bike")
    assert abs(shift.ends_at - campaign.now() - timedelta(hours=4)) <= timedelta(minutes=1)
    volunteer.tap("See my offers")
    volunteer.sees("Waiting for offers")
    assert page.evaluate("locksHeld") == 1

    site = make_site(campaign, name="Congress Avenue bridge", lat=30.2636, lon=-97.7482)
    make_task(campaign, site=site, reward=8)
    Campaign.objects.update(policy="greedy")
    run_round(campaign.pk)
    volunteer.poll()
    volunteer.sees("1.2 km south-west")
    assert page.evaluate("vibrated")
    volunteer.tap("Accept")
    volunteer.sees("The form opens at")
    assert volunteer.control("Open map app").get_attribute("href").startswith("geo:30.2636")
    assert page.evaluate("locksHeld") == 0

    set_clock(campaign, Offer.objects.get().opens_at)
    volunteer.poll()
    volunteer.tap("Fill in the form")
    volunteer.sees("From 0 to 140")
    volunteer.type("Level, in dB", "61,5")
    volunteer.choose("Traffic", "Yes")
    volunteer.type("Note", "<b>Sirens</b>")
    add_photo(volunteer, GEOTAGGED_PHOTO)
    volunteer.control("Remove the photo").scroll_into_view_if_needed()
    volunteer.sees("Take another")
    volunteer.tap("Send the reading")
    volunteer.sees("has arrived")

    reading = Reading.objects.get()
    answers = {"level": 61.5, "source": "Traffic", "raining": True, "note": "<b>Sirens</b>"}
    assert (reading.answers, reading.photos.get().field) == (answers, "view")
    assert_clean_and_upright(volunteer.bodies("PUT", "readings")[0]["photos"]["view"])
    sent, kept = volunteer.everything_sent(), volunteer.everything_kept()
    for trace in (sent, kept, caplog.text.encode(), everything_stored()):
        assert not CANARY_DIGITS.search(trace)
    assert b"Home" not in sent


@pytest.mark.slow
def test_through_an_offline_spell_with_the_app_closed(new_volunteer, campaign, code):
    volunteer = new_volunteer(installs=True)
    offer_to(volunteer.start_shift(code))
    volunteer.poll()
    volunteer.tap("Accept")
    volunteer.sees("Fill in the form")
    volunteer.wait_until_installed()

    volunteer.context.set_offline(True)
    volunteer.reopen()
    volunteer.sees("No connection")
    volunteer.tap("Fill in the form")
    volunteer.type("Level, in dB", "70")
    add_photo(volunteer, GEOTAGGED_PHOTO)
    volunteer.sees("Take another")
    volunteer.tap("Send the reading")
    volunteer.sees("Saved on this phone")
    volunteer.reopen()
    volunteer.sees("It will be sent when you have signal")
    volunteer.page.close()
    assert not Reading.objects.exists()

    publish_form(campaign=campaign, fields=[{"label": "Lux", "type": "number", "required": True}])
    advance(campaign, hours=1)
    sweep(campaign)
    volunteer.context.set_offline(False)
    volunteer.open()
    volunteer.open()
    volunteer.sees("has arrived")

    reading = Reading.objects.get()
    assert (reading.answers, reading.late, reading.photos.count()) == ({"level": 70}, True, 1)
    assert not CANARY_DIGITS.search(volunteer.everything_sent())


@pytest.mark.slow
def test_background_sync_sends_the_outbox_with_the_app_closed(new_volunteer, code):
    volunteer = new_volunteer(installs=True)
    open_the_form(volunteer, volunteer.start_shift(code))
    volunteer.wait_until_installed()
    volunteer.context.set_offline(True)
    volunteer.type("Level, in dB", "70")
    volunteer.tap("Send the reading")
    volunteer.sees("It will be sent when you have signal")
    volunteer.page.close()
    assert not Reading.objects.exists()

    volunteer.context.set_offline(False)
    (service_worker,) = volunteer.context.service_workers
    service_worker.evaluate("""() => new Promise((resolve) =>
        dispatchEvent(Object.assign(new Event("sync"), {waitUntil: resolve})))""")
    assert Reading.objects.get().answers == {"level": 70}


@pytest.mark.slow
def test_a_reading_whose_answer_was_lost_is_stored_once(volunteer, code):
    open_the_form(volunteer, volunteer.start_shift(code))
    volunteer.page.route("**/readings/*", lambda route: (route.fetch(), route.abort()), times=1)
    volunteer.type("Level, in dB", "70")
    with volunteer.page.expect_event("requestfailed"):
        volunteer.tap("Send the reading")
    volunteer.reopen()
    volunteer.sees("has arrived")
    first, second, *_ = volunteer.bodies("PUT", "readings")
    assert (first, Reading.objects.count()) == (second, 1)


@pytest.mark.slow
def test_the_form_explains_mistakes_and_keeps_its_draft(volunteer, campaign, code):
    open_the_form(volunteer, volunteer.start_shift(code))
    for typed, complaint in [
        ("", "This is needed"),
        ("loud", "Enter a number"),
        ("1,250", "thousands or decimals"),
        ("141", "out of range"),
    ]:
        volunteer.type("Level, in dB", typed)
        volunteer.tap("Send the reading")
        volunteer.sees(complaint)
    add_photo(volunteer, b"not a picture")
    volunteer.sees("not a picture")
    volunteer.type("Level, in dB", " 0 ")
    volunteer.page.get_by_role("radio", name="No", exact=True).check()
    volunteer.everything_kept()  # waits for the draft to be written

    publish_form(campaign=campaign, fields=[{"label": "Lux", "type": "number", "required": True}])
    advance(campaign, hours=1)
    volunteer.reopen()
    volunteer.sees("No longer held")
    volunteer.tap("Fill in the form", "Send the reading")
    volunteer.sees("has arrived")
    assert Reading.objects.get().answers == {"level": 0, "raining": False}


@pytest.mark.slow
def test_declining_giving_back_reporting_and_stopping(volunteer, campaign, code):
    worker = volunteer.start_shift(code)
    declined = offer_to(worker, name="<img src=x onerror=alert(1)>")
    volunteer.poll()
    volunteer.sees("<img src=x onerror=alert(1)>")
    volunteer.tap("Decline")
    volunteer.sees("Waiting for offers")

    given_back = offer_to(worker)
    volunteer.poll()
    volunteer.tap("Accept", "Give back")
    volunteer.sees("Waiting for offers")

    impossible = open_the_form(volunteer, worker)
    volunteer.tap("This task cannot be done here")
    volunteer.type("What is in the way?", "Locked gate")
    volunteer.sees("Never put yourself at risk")
    volunteer.tap("Send the report")
    volunteer.sees("will look into")
    assert [fresh(offer).state for offer in (declined, given_back)] == ["declined"] * 2
    assert fresh(impossible.task.site).impossible_note == "Locked gate"

    volunteer.tap("Stop")
    volunteer.sees("You have stopped")
    volunteer.poll()
    volunteer.tap("Check in")
    volunteer.choose("At my last task")
    volunteer.sees("Where are you starting?")
    volunteer.tap("Check in")
    volunteer.sees("Checked in until")
    assert fresh(worker).check_in.site == impossible.task.site


@pytest.mark.slow
def test_a_refused_reading_stays_on_the_phone_with_the_reason(volunteer, code):
    worker = volunteer.start_shift(code)
    open_the_form(volunteer, worker)
    Worker.objects.update(blocked=True)
    volunteer.type("Level, in dB", "70")
    volunteer.tap("Send the reading")
    volunteer.sees("Not accepted")
    Worker.objects.update(blocked=False)
    volunteer.tap("Open the form", "Send the reading")
    volunteer.sees("has arrived")
    assert Reading.objects.get().answers == {"level": 70}


@pytest.mark.slow
def test_earnings_recovery_download_and_erasure(new_volunteer, campaign, code):
    old = new_volunteer()
    worker = old.start_shift(code)
    for _ in range(2):
        make_reading(make_task(campaign), worker, {"level": 60}, {"view": jpeg()})
    approve_readings(
        campaign=campaign, readings=Reading.objects.filter(pk=Reading.objects.first().pk)
    )
    old.tap("Earnings")
    old.sees("Earned so far€5.00")
    old.sees(worker.account.claim_code)
    old.tap("Account")
    old.sees("Join another campaign")
    old.tap("Recovery code")
    recovery_code = old.page.locator(".code").inner_text()

    new = new_volunteer(color_scheme="dark")
    new.open()
    new.sees("Join a campaign")
    new.tap("I have a recovery code")
    new.type("Recovery code", "WRONG")
    new.tap("Recover")
    new.sees("This code is not known")
    new.type("Recovery code", recovery_code.lower())
    new.tap("Recover", "Account", "Saved places")
    new.sees(f"Earlier place{worker.check_in.lat_e3 / 1000:.3f}")
    old.reopen()
    old.sees("This phone is signed out")

    new.tap("Back")
    with new.page.expect_download() as download:
        new.tap("Download my data")
    readings = json.loads(download.value.path().read_text())["on_the_server"]["readings"]
    photos = [base64.b64decode(reading["photos"]["view"]) for reading in readings]
    assert photos == [photo.file.read() for photo in Photo.objects.order_by("pk")]
    assert len(photos) == 2
    new.tap("Leave and erase my data")
    new.sees("You are still owed €5.00")
    make_payout(campaign=campaign, everything=True)
    new.tap("Stay", "Earnings")
    new.sees("Earned so far€5.00Released for payment€5.00")
    new.tap("Account", "Leave and erase my data")
    new.sees("Have you collected your €5.00?")
    new.sees(worker.account.claim_code)
    new.tap("Erase my account")
    new.sees("Your account has been erased")
    assert (Worker.objects.count(), CheckIn.objects.count(), Reading.objects.count()) == (0, 0, 2)
    new.tap("Done")
    new.sees("Join a campaign")
    new.poll()
    keepsake, *rest = json.loads(new.everything_kept())
    assert (keepsake["content"], rest) == ("", [{"places": [], "draws": []}])
    assert new.context.cookies() == []


@pytest.mark.slow
def test_a_recovered_account_leaves_the_phones_own_and_its_unsent_reading(
    volunteer, campaign, code
):
    own = volunteer.start_shift(code)
    offer, other = offer_to(own, accepted=True), make_worker(campaign)
    volunteer.poll()
    volunteer.context.route("**/phone/readings/*", lambda route: route.abort())
    volunteer.tap("Fill in the form")
    volunteer.type("Level", "61")
    volunteer.tap("Send the reading")
    volunteer.sees("Saved on this phone")

    volunteer.tap("Account", "Join another campaign", "I have a recovery code")
    volunteer.sees("What is on this phone now stays")
    volunteer.type("Recovery code", other.recovery_code)
    volunteer.tap("Recover", "Earnings")
    volunteer.sees(other.account.claim_code)
    volunteer.context.unroute("**/phone/readings/*")
    volunteer.poll()
    volunteer.tap("Account")
    volunteer.sees("Switch to your other account")
    volunteer.tap("Switch to your other account")
    volunteer.sees("has arrived")
    volunteer.tap("Earnings")
    volunteer.sees(own.account.claim_code)
    assert Reading.objects.get().offer == offer


@pytest.mark.slow
def test_an_unpaid_campaign_shows_no_money_and_may_ask_for_more_noise(volunteer, campaign, code):
    Campaign.objects.update(paid=False, least_privacy="strong")
    volunteer.open()
    volunteer.type("Or enter the campaign's code", code.lower().replace("-", " "))
    volunteer.page.keyboard.press("Enter")
    volunteer.tap("I agree, join", "I have kept it", "Check in")
    volunteer.sees("Not allowed in this campaign")
    volunteer.poll()
    volunteer.choose("5 km")
    volunteer.tap("Find my position", "Blur and check in", "See my offers")
    offer_to(Worker.objects.get())
    volunteer.poll()
    volunteer.sees("Answer by")
    assert "€" not in volunteer.page.inner_text("body")
    assert volunteer.control("Earnings").count() == 0
    assert CheckIn.objects.values_list("privacy", "max_leg_km").get() == ("strong", 5)


@pytest.mark.slow
def test_a_volunteer_who_denied_location_is_told_what_to_do(new_volunteer, code):
    volunteer = new_volunteer(permissions=[])
    volunteer.join(code)
    volunteer.tap("Find my position")
    volunteer.sees("How to allow location")
    assert not CheckIn.objects.exists()
    volunteer.context.grant_permissions(["geolocation"])
    volunteer.move_to(*CANARY)
    volunteer.tap("Try again", "Blur and check in")
    volunteer.sees("You are checked in")


@pytest.mark.slow
def test_a_later_invitation_adds_skills_and_a_spent_allowance_is_explained(
    volunteer, campaign, code
):
    worker = volunteer.start_shift(code)
    invitation = campaign.join_codes.create(single_use=True, skills=["meter"])
    volunteer.page.goto(f"{volunteer.url}{invitation.path}")
    volunteer.sees("tasks that need: meter")
    volunteer.tap("Add it")
    volunteer.sees("Waiting for offers")
    assert Worker.objects.get().skills == ["meter"]

    for _ in range(5):
        offer = make_offer(make_task(campaign), worker, appointed=True)
        responding.decline(worker=worker, offer_id=offer.pk)
    make_offer(make_task(campaign), worker, appointed=True)
    volunteer.poll()
    volunteer.tap("Decline")
    volunteer.sees("No more offers from here today")

    Campaign.objects.update(state="closed")
    volunteer.poll()
    volunteer.sees("This campaign has ended")
    assert volunteer.control("Stop").count() == 0


@pytest.mark.slow
def test_a_new_worker_is_told_why_no_more_offers_come(volunteer, campaign, code):
    worker = volunteer.start_shift(code)
    Lease.objects.update(newcomers_full=True)
    volunteer.page.reload()
    volunteer.sees("New volunteers have their share for now")

    for _ in range(OUTING):
        make_reading(make_task(campaign), worker, answers={"level": 60})
    volunteer.page.reload()
    volunteer.sees("That was a whole outing")


def test_an_app_that_fails_to_load_says_what_to_do(volunteer):
    volunteer.context.route("**/view.js", lambda route: route.abort())
    volunteer.open()
    volunteer.sees("check your signal and reload")
