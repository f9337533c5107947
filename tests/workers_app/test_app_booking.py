"""Booking ahead in the web app, with signal and without."""

from datetime import timedelta

import pytest

from crowdveil.campaigns.models import Booking, CheckIn, Offer, Reading, Task
from crowdveil.campaigns.sweep import sweep
from crowdveil.campaigns.tasks.changes import cancel_tasks, reprice_tasks
from crowdveil.dispatch.rounds import run_round
from tests.support.factories import LAT, LON, NOON, advance, make_site, make_task, set_clock
from tests.workers_app.survey import CANARY_DIGITS, everything_stored

TUESDAY = NOON + timedelta(hours=22)  # at 10:00
NAMES = ["Quay", "Mill", "Park"]
HOME = {"name": "Home", "lat_e3": 30269, "lon_e3": -97742, "preset": "standard"}


@pytest.fixture
def tasks(campaign):
    window = {"opens_at": TUESDAY - timedelta(hours=2), "closes_at": TUESDAY + timedelta(hours=8)}
    sites = [
        make_site(campaign, name=name, lat=LAT - 0.002 * step, lon=LON)
        for step, name in enumerate(NAMES)
    ]
    return [make_task(campaign, site=site, **window) for site in sites]


def ask_for(volunteer, *days):
    volunteer.go("tasks")
    volunteer.tap("Book ahead")
    for day in days:
        volunteer.page.get_by_role("checkbox", name=day).check()
    volunteer.choose("2 hrs")


def get_an_outing(volunteer, campaign, code):
    volunteer.join(code)
    volunteer.save_place(HOME)
    ask_for(volunteer, "Tue 4 Jun")
    volunteer.double_tap("Book 1 day")  # and "Cancel this booking" takes its place
    volunteer.sees("Planning your outing")
    run_round(campaign.pk)
    volunteer.sees("Accept the outing")


@pytest.mark.slow
def test_a_new_volunteer_books_accepts_and_does_an_outing_with_no_signal(
    new_volunteer, campaign, code, tasks
):
    volunteer = new_volunteer(installs=True)
    volunteer.open(f"#join={code}")
    volunteer.tap("I agree, join", "I have kept it")
    volunteer.sees("Book ahead")
    ask_for(volunteer, "Tue 4 Jun")
    volunteer.choose("Light")
    volunteer.sees("Which days?")
    volunteer.tap("Find my position", "Blur and book")
    volunteer.sees("Planning your outing")
    run_round(campaign.pk)
    volunteer.sees("€15.00")
    volunteer.misses("leave at")
    volunteer.tap("Drop Park")
    volunteer.sees("Accept 2 stops")
    volunteer.wait_until_installed()
    volunteer.tap("Accept 2 stops")
    volunteer.sees("leave at")
    volunteer.sees("works with no signal")
    stops = list(Offer.objects.filter(state="accepted").order_by("starts_at"))
    assert {stop.task.site.name for stop in stops} == {"Quay", "Mill"}

    volunteer.context.set_offline(True)
    with volunteer.page.expect_download() as download:
        volunteer.tap("Add to my calendar")
    assert "BEGIN:VALARM" in download.value.path().read_text()
    volunteer.reopen()
    volunteer.sees("Your outings")
    volunteer.misses("The form opens")
    volunteer.pass_time(hours=21, minutes=30)
    volunteer.reopen()
    volunteer.sees("The form opens at")
    volunteer.pass_time(seconds=(stops[0].starts_at - TUESDAY).total_seconds() + 1800)
    for level in ("60", "70"):
        volunteer.reopen()
        volunteer.control("Fill in the form").first.tap()
        volunteer.type("Level, in dB", level)
        volunteer.tap("Send the reading")
        volunteer.sees("Saved on this phone")
        volunteer.pass_time(minutes=10)

    set_clock(campaign, TUESDAY + timedelta(hours=9))
    sweep(campaign)
    volunteer.context.set_offline(False)
    volunteer.sees("have arrived")
    assert list(Reading.objects.values_list("state", "reward")) == [("submitted", 5)] * 2
    for trace in (volunteer.everything_sent(), volunteer.everything_kept(), everything_stored()):
        assert not CANARY_DIGITS.search(trace)


@pytest.mark.slow
def test_changes_to_an_outing_are_told(volunteer, campaign, code, tasks):
    get_an_outing(volunteer, campaign, code)
    reprice_tasks(campaign=campaign, tasks=Task.objects.all(), reward=4)
    run_round(campaign.pk)
    volunteer.tap("Accept the outing")
    volunteer.sees("The outing has changed")
    volunteer.sees("€12.00")
    volunteer.tap("Accept the outing")
    volunteer.sees("Add to my calendar")

    cancel_tasks(campaign=campaign, tasks=Task.objects.filter(site__name="Mill"))
    volunteer.reopen()
    volunteer.sees("Mill is no longer part of your outing")
    volunteer.tap("Got it", "Tue 4 Jun", "Drop Quay")
    volunteer.sees("Be at Park")
    volunteer.tap("Cancel this booking")
    volunteer.sees("You cancelled your booking for Tue 4 Jun")
    assert not Offer.objects.filter(ended_at=None).exists()


@pytest.mark.slow
def test_an_outing_that_was_not_answered_can_be_planned_again(volunteer, campaign, code, tasks):
    get_an_outing(volunteer, campaign, code)
    advance(campaign, hours=20)
    sweep(campaign)
    volunteer.poll()
    volunteer.sees("was not accepted in time")
    volunteer.tap("Plan it again")
    volunteer.sees("Planning your outing")
    run_round(campaign.pk)
    volunteer.sees("Accept the outing")


@pytest.mark.slow
def test_several_days_every_week_with_mistakes_and_a_lost_answer(volunteer, campaign, code):
    volunteer.join(code)
    volunteer.save_place(HOME)
    ask_for(volunteer)
    volunteer.tap("Book")
    volunteer.sees("Choose at least one day")
    today = volunteer.page.get_by_role("checkbox", name="Mon 3 Jun")
    today.check()
    volunteer.tap("Book 1 day")
    volunteer.sees("That time has passed today")
    today.uncheck()
    for name in ("Tue 4 Jun", "Thu 6 Jun", "Tue 11 Jun", "Every week"):
        volunteer.page.get_by_role("checkbox", name=name).check()
    volunteer.page.route("**/bookings", lambda route: (route.fetch(), route.abort()), times=1)
    volunteer.tap("Book 3 days")
    volunteer.sees("cannot be reached")
    volunteer.tap("Book 3 days")
    volunteer.sees("Being planned")
    run_round(campaign.pk)
    volunteer.poll()
    days = CheckIn.objects.order_by("starts_at").values_list("starts_at__day", flat=True)
    assert list(days) == [4, 6, 11, 13]
    volunteer.tap("Tue 4 Jun")
    volunteer.sees("No open task fits")
    volunteer.tap("Cancel it for every week")
    volunteer.sees("You cancelled")
    assert Booking.objects.exclude(state="cancelled").count() == 2


@pytest.mark.slow
def test_the_hour_before_an_outing_is_quiet(volunteer, campaign, code, tasks):
    get_an_outing(volunteer, campaign, code)
    volunteer.tap("Accept the outing")
    volunteer.sees("Add to my calendar")
    volunteer.poll()
    volunteer.pass_time(hours=21, minutes=15)
    volunteer.go("tasks")
    volunteer.sees("Check for changes")
    volunteer.requests.clear()
    volunteer.wake()
    volunteer.pass_time(minutes=45)
    volunteer.wake()
    volunteer.misses("Check for changes")
    volunteer.sees("The form opens at")
    assert volunteer.requests == []
