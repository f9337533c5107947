"""Starting at a site in the web app, with signal and without."""

import re

import pytest

from crowdveil.campaigns.models import Campaign, CheckIn, Reading
from crowdveil.dispatch.rounds import run_round
from tests.support.factories import advance, make_offer, make_reading, make_site, make_task
from tests.workers_app.survey import CANARY_DIGITS, everything_stored

pytestmark = pytest.mark.slow

SITES = {"Quay": (30.2725, -97.7405), "Mill": (30.2775, -97.7450), "Park": (30.2800, -97.7480)}
BY_THE_MILL = {"name": "Home", "lat_e3": 30278, "lon_e3": -97746, "preset": "standard"}


@pytest.fixture
def tasks(campaign):
    Campaign.objects.update(site_starts=True)
    return {
        name: make_task(campaign, site=make_site(campaign, name=name, lat=lat, lon=lon))
        for name, (lat, lon) in SITES.items()
    }


def listed(volunteer):
    return volunteer.page.locator("a[href^='#site=']").locator("span > strong").all_inner_texts()


def open_the_list(volunteer, code):
    volunteer.join(code)
    volunteer.save_place(BY_THE_MILL)
    volunteer.go("tasks")
    volunteer.tap("Start at a site")
    volunteer.sees("come first, shuffled")


def send_reading(volunteer):
    volunteer.type("Level, in dB", "70")
    volunteer.tap("Send the reading")


def test_a_volunteer_starts_at_a_site_and_is_offered_the_next(volunteer, campaign, code, tasks):
    make_task(campaign, site=make_site(campaign, name="Lab"), skills=["meter"])
    open_the_list(volunteer, code)
    volunteer.sees("Suggested")
    assert listed(volunteer)[2:] == ["Quay"]  # too far to shuffle, though nearest the volunteer
    volunteer.tap("Mill")
    volunteer.sees("You seem to be 850")
    volunteer.move_to(*SITES["Mill"])
    volunteer.sees("You are there")
    volunteer.double_tap("I am here")
    volunteer.misses("This is needed")
    send_reading(volunteer)
    volunteer.sees("has arrived")
    assert Reading.objects.values_list("task", "state").get() == (tasks["Mill"].pk, "submitted")
    assert set(CheckIn.objects.values_list("site__name", "lat_e3")) == {("Mill", None)}

    volunteer.tap("Start at a site")
    volunteer.sees("In order from Mill, your last task")
    assert listed(volunteer) == ["Park", "Quay"]
    volunteer.page.go_back()
    run_round(campaign.pk)
    volunteer.poll()
    volunteer.sees("New offer")
    for trace in (volunteer.everything_sent(), volunteer.everything_kept(), everything_stored()):
        assert not CANARY_DIGITS.search(trace)


def test_a_slot_that_was_just_taken_gets_a_clear_answer(volunteer, code, tasks):
    open_the_list(volunteer, code)
    volunteer.tap("Mill")
    make_reading(tasks["Mill"], answers={"level": 1})
    volunteer.tap("I am here")
    volunteer.sees("Someone else has just taken")
    volunteer.tap("Choose another site")
    volunteer.sees("Suggested")
    assert sorted(listed(volunteer)) == ["Park", "Quay"]


def test_sites_by_the_blurred_point_come_first_in_a_secret_order(volunteer, campaign, code, tasks):
    for number in range(5):
        site = make_site(campaign, name=f"Lock {number}", lat=30.2776 + number / 1e4, lon=-97.745)
        make_task(campaign, site=site)
    open_the_list(volunteer, code)
    orders = [listed(volunteer)]
    volunteer.tap("Mill")
    volunteer.page.go_back()
    volunteer.sees("Suggested")
    assert listed(volunteer) == orders[0]
    for _ in range(2):
        volunteer.page.reload()
        volunteer.sees("Suggested")
        orders.append(listed(volunteer))
    assert all(order[6:] == ["Park", "Quay"] for order in orders)  # though Quay is the nearest
    assert len(set(map(tuple, orders))) > 1


def test_readings_with_no_signal_take_a_free_slot_or_are_kept(new_volunteer, campaign, code, tasks):
    volunteer = new_volunteer(installs=True)
    volunteer.join(code)
    volunteer.wait_until_installed()
    volunteer.context.set_offline(True)
    for name in ("Quay", "Mill"):
        volunteer.move_to(*SITES[name])
        volunteer.reopen()
        volunteer.tap("Start at a site")
        volunteer.sees(f"You are at this site{name}")
        volunteer.tap(name, "I am here")
        volunteer.sees("Send the reading")
        volunteer.page.reload()
        send_reading(volunteer)
        volunteer.sees(f"Saved on this phone: {name}")
        volunteer.pass_time(minutes=20)
    make_reading(tasks["Mill"], answers={"level": 1})
    advance(campaign, hours=1)
    volunteer.context.set_offline(False)
    volunteer.sees("Your reading for Quay has arrived")
    volunteer.sees("Your reading for Mill was kept")
    own = Reading.objects.filter(answers__level=70).values_list("task__site__name", "state")
    assert set(own) == {("Quay", "submitted"), ("Mill", "surplus")}


def test_a_start_whose_answer_was_lost_gives_one_task_and_one_reading(volunteer, code, tasks):
    open_the_list(volunteer, code)
    volunteer.page.route("**/starts", lambda route: (route.fetch(), route.abort()))
    volunteer.tap("Mill", "I am here")
    volunteer.sees("Send the reading")
    volunteer.tap("Back")
    volunteer.poll()
    volunteer.tap("Fill in the form")
    send_reading(volunteer)
    volunteer.sees("has arrived")
    volunteer.poll()
    assert (Reading.objects.get().state, volunteer.account()["offers"]) == ("submitted", [])


def test_a_place_drawn_to_order_the_list_is_never_sent(volunteer, campaign, code, tasks):
    for number in range(25):
        make_task(campaign, site=make_site(campaign, name=f"Écluse {number}", lat=31))
    volunteer.join(code)
    volunteer.go("sites")
    volunteer.sees("recover that account first")
    volunteer.tap("Show sites near me")
    volunteer.sees("blurred point of Near here")
    volunteer.tap("Show more: 8 sites")
    volunteer.page.get_by_role("searchbox").press_sequentially("ecluse 24")
    volunteer.misses("Quay")
    volunteer.sees("Écluse 24")
    volunteer.poll()
    assert not re.search(rb"lat_e3", volunteer.everything_sent())

    Campaign.objects.update(site_starts=False)
    volunteer.poll()
    volunteer.sees("does not list its sites")
    assert b"cluse" not in volunteer.everything_kept()


def test_with_location_denied_a_site_is_another_start(new_volunteer, code, tasks):
    volunteer = new_volunteer(permissions=[])
    volunteer.join(code)
    volunteer.tap("Find my position", "Start at a site", "Park", "I am here")
    send_reading(volunteer)
    volunteer.sees("has arrived")


def test_an_offer_shows_the_chosen_attributes_as_text_within_its_card(volunteer, campaign, code):
    shown = {
        "Gate": "<b>Side</b> gate, past the bins. Ring twice, and wait for the caretaker.",
        "external_asset_register_reference": "https://example.org/" + "0123456789" * 8,
        "الحي": "وسط المدينة",
    }
    Campaign.objects.update(shown_attributes=list(shown))
    site = make_site(campaign, attributes=shown | {"Owner": "Private"})
    make_offer(make_task(campaign, site), volunteer.start_shift(code))
    volunteer.poll()
    (card := volunteer.page.locator("article.card")).wait_for()
    cells = card.locator("dl").locator("dt, dd")
    assert cells.all_inner_texts() == [text for pair in shown.items() for text in pair]
    edge = card.bounding_box()
    for box in (cell.bounding_box() for cell in cells.all()):
        assert box["x"] + box["width"] <= edge["x"] + edge["width"] <= 420
