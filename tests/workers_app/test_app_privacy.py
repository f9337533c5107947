"""What the web app sends, whatever happens to the phone."""

import re
from datetime import timedelta

import pytest

from crowdveil.campaigns.models import CheckIn, Offer, Reading
from crowdveil.campaigns.workers.shifts import end_shift
from crowdveil.dispatch.rounds import run_round
from tests.support.factories import NOON, make_campaign, make_site, make_task, set_clock
from tests.workers_app.survey import CANARY, offer_to

NEXT_DOOR = (30.2637, -97.7483)  # at the task
FAR_AWAY = (-33.9, 151.2)

BROKEN = {
    "entropy": "crypto.getRandomValues = () => { throw new Error('no entropy'); }",
    "storage": """{
        const put = IDBObjectStore.prototype.put;
        IDBObjectStore.prototype.put = function (value, key) {
            put.call(this, value, key);
            this.transaction.abort();  // as a full disk does, after the write seemed to work
        };
    }""",
}


def points_sent(volunteer):
    return [tuple(body["point"].values()) for body in volunteer.bodies("PUT", "shift")]


def test_the_same_taps_elsewhere_send_the_same_bytes(new_volunteer, campaign, code):
    first = new_volunteer()
    worker = first.start_shift(code)
    end_shift(worker=worker)
    first.poll()
    stored = first.context.storage_state(indexed_db=True)
    first.page.close()

    def requests_along(*positions):
        volunteer = new_volunteer(storage_state=stored)
        volunteer.context.clock.set_fixed_time(campaign.now())
        volunteer.context.add_init_script(
            f"crypto.randomUUID = () => '{'0' * 8}{'-0000' * 4}{'0' * 8}'"
        )
        volunteer.move_to(*positions[0])
        volunteer.open()
        volunteer.poll()
        volunteer.tap("Check in")
        volunteer.choose("Home")
        volunteer.tap("Check in", "Compare with where I am", "See my offers")
        worker.refresh_from_db()
        Offer.objects.filter(pk=offer_to(worker).pk).update(id=1000)
        volunteer.poll()
        volunteer.tap("Accept")
        volunteer.move_to(*positions[1])
        volunteer.tap("Fill in the form")
        volunteer.type("Level, in dB", "60")
        volunteer.tap("Send the reading")
        volunteer.sees("has arrived")
        volunteer.page.close()
        end_shift(worker=worker)
        Offer.objects.all().delete()
        Reading.objects.all().delete()
        sent = [
            (request.method, request.url, str(request.headers), request.post_data)
            for request in volunteer.requests
            if "/api/" in request.url
        ]
        # How many polls fit between the taps depends on the machine, so each kind counts once.
        return [each for each in sent if each[0] != "GET"], {
            each for each in sent if "/offers" in each[1]
        }

    here, there = requests_along(CANARY, NEXT_DOOR), requests_along(FAR_AWAY, CANARY)
    assert here == there
    assert len(here[0]) == 3


@pytest.mark.slow
def test_the_same_booking_and_start_from_elsewhere_send_the_same_requests(new_volunteer, db):
    def requests_from(position):
        campaign = set_clock(make_campaign(site_starts=True))
        site = make_site(campaign, name="Quay", lat=30.2690, lon=-97.7420)
        make_task(campaign, site=site)
        make_task(campaign, opens_at=NOON + timedelta(hours=20), closes_at=NOON + timedelta(days=2))
        volunteer = new_volunteer()
        volunteer.context.clock.set_fixed_time(NOON)
        volunteer.move_to(*position)
        volunteer.join(campaign.join_codes.create().code)
        volunteer.save_place({"name": "Home", "lat_e3": 30269, "lon_e3": -97742, "preset": "light"})
        volunteer.poll()
        volunteer.requests.clear()

        volunteer.go("book")
        volunteer.page.get_by_role("checkbox", name="Tue 4 Jun").check()
        volunteer.tap("Book 1 day")
        volunteer.sees("Planning your outing")
        run_round(campaign.pk)
        volunteer.tap("Accept the outing")
        volunteer.sees("Add to my calendar")
        volunteer.tap("Back", "Start at a site", "Quay", "I am here", "Send the reading")
        volunteer.sees("has arrived")
        volunteer.poll()  # or only some runs would get as far as asking for verdicts
        volunteer.page.close()
        sent = [(each.method, each.url, each.post_data or "") for each in volunteer.requests]
        # Rows have other ids in each run, and how many polls fit between the taps varies.
        ids = re.compile(r'(?<=/)[\da-f-]+(?=/|$)|(?<="task":)\d+|(?<="offer":)\d+|(?<=\[)\d+')
        sent = [(method, ids.sub("ID", url), ids.sub("ID", body)) for method, url, body in sent]
        return [each for each in sent if each[0] != "GET"], set(sent)

    at_the_site, far_away = requests_from((30.2690, -97.7420)), requests_from(FAR_AWAY)
    assert at_the_site == far_away
    assert len(at_the_site[0]) == 4


@pytest.mark.slow
def test_moving_sends_nothing(volunteer, campaign, code):
    offer_to(volunteer.start_shift(code), accepted=True)
    volunteer.context.clock.install(time=0)
    volunteer.context.clock.pause_at(3600)  # no timer fires, so any request would be the move's
    volunteer.reopen()
    volunteer.poll()
    volunteer.sees("1.2 km south-west")
    volunteer.requests.clear()
    volunteer.move_to(*NEXT_DOOR)
    volunteer.sees("You are there")
    volunteer.move_to(*FAR_AWAY)
    volunteer.sees("km east")
    assert volunteer.requests == []


@pytest.mark.slow
def test_nothing_follows_the_screen_between_accepting_a_stop_and_its_opening(
    volunteer, campaign, code
):
    volunteer.start_shift(set_clock(make_campaign(name="Air survey")).join_codes.create().code)
    offer = offer_to(volunteer.start_shift(code), minutes=20, appointed=True)
    volunteer.poll()
    volunteer.tap("Accept")
    volunteer.sees("the app sends nothing by itself")
    volunteer.requests.clear()

    for route in ("tasks", "earnings", "leave", "tasks"):
        volunteer.pass_time(minutes=4)
        volunteer.wake()
        volunteer.page.close()
        volunteer.open(f"#{route}")
        volunteer.sees("opens")
        volunteer.wake()
    assert [sent.url for sent in volunteer.requests if sent.resource_type == "fetch"] == [
        f"{volunteer.url}/app/languages.json"  # the service worker answers this
    ] * 4

    set_clock(campaign, offer.opens_at)
    volunteer.pass_time(minutes=4, seconds=1)
    with volunteer.page.expect_request("**/phone/offers"):
        volunteer.sees("Fill in the form")


@pytest.mark.slow
def test_retries_a_crash_before_sending_and_a_second_tab_give_one_point(volunteer, code):
    volunteer.join(code)
    volunteer.tap("Find my position")
    volunteer.type("Name this place", "My flat")
    other_tab = volunteer.page

    volunteer.open("#new-place").route("**/shift", lambda route: route.abort())
    for _ in range(2):
        with volunteer.page.expect_event("requestfailed"):
            volunteer.tap("Blur and check in")
        volunteer.sees("The server cannot be reached")
    volunteer.reopen()
    volunteer.tap("Check in")
    volunteer.sees("Saved place")
    volunteer.tap("Check in")
    volunteer.sees("Compare with where I am")

    volunteer.page = other_tab
    volunteer.tap("Blur and check in")
    volunteer.sees("You are checked in")
    assert points_sent(volunteer) == points_sent(volunteer)[:1] * 4


@pytest.mark.slow
@pytest.mark.parametrize("part", BROKEN)
def test_nothing_is_sent_if_this_fails(volunteer, code, part):
    volunteer.join(code)
    volunteer.tap("Find my position")
    volunteer.sees("Name this place")
    volunteer.page.evaluate(f"() => {{ {BROKEN[part]} }}")
    volunteer.tap("Blur and check in")
    volunteer.sees("could not save" if part == "storage" else "Something went wrong")
    assert points_sent(volunteer) == []


@pytest.mark.slow
def test_a_near_place_is_offered_before_a_draw_and_a_fifth_is_refused(volunteer, code):
    volunteer.join(code)
    volunteer.page.evaluate("""async () => {
        const {places} = await import("./accounts.js");
        await places.adopt({name: "Home", lat_e3: 30275, lon_e3: -97741, preset: "standard"});
        for (const name of ["Work", "Gym", "Park"]) await places.draw(name, 10, 10);
    }""")
    volunteer.tap("Find my position")
    volunteer.sees("Have you started here before?")
    assert volunteer.control("Use ").all_inner_texts() == ["Use Home"]
    volunteer.tap("Use Home")
    volunteer.sees("You are checked in")
    assert CheckIn.objects.values_list("lat_e3", "lon_e3").get() == (30275, -97741)

    volunteer.open("#new-place")
    volunteer.tap("No, blur this place")
    volunteer.sees("You are checked in")
    volunteer.context.clock.set_fixed_time("2001-01-01")
    volunteer.open("#new-place")
    volunteer.tap("No, blur this place")
    volunteer.sees("which is the limit")
    volunteer.tap("Back")
    volunteer.sees("You have reached the limit")
    assert len(points_sent(volunteer)) == 2
