import csv
from datetime import UTC, datetime
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from crowdveil.campaigns.models import Campaign
from crowdveil.dispatch.rounds import run_round
from crowdveil.operations.first_run import ADMINISTRATOR, prepare
from tests.dashboard.people import Publisher
from tests.support.books import assert_books_balance
from tests.support.browser import sign_in
from tests.support.factories import (
    advance,
    fresh,
    jpeg,
    make_campaign,
    make_offer,
    make_site,
    make_task,
    set_clock,
)
from workers_app.client import MemoryStore, Phone

expect.set_options(timeout=60_000)

STREET_POINTS = "Name;Latitude;Longitude\nMarket;51,5074;-0,1278\nBridge;51,5090;-0,1250\n"
FIRST_MORNING = datetime(2030, 6, 3, 6, tzinfo=UTC)  # 07:00 in London


def press(page, name):
    link_or_button = page.get_by_role("button", name=name, exact=True).or_(
        page.get_by_role("link", name=name, exact=True)
    )
    link_or_button.last.click()
    page.wait_for_load_state()


def go_to(page, name):
    page.get_by_role("navigation", name="Campaign").get_by_role("link", name=name).first.click()
    page.wait_for_load_state()


def fill(page, answers):
    for label, text in answers.items():
        page.get_by_label(label, exact=True).last.fill(text)


def work_the_morning(campaign, phones):
    """Phones accept what rounds offer, until every reading is in."""
    levels = {"Market": [50, 80, 50], "Bridge": [60, 60, 60]}
    for _ in range(40):
        for phone in phones:
            phone.poll()
        run_round(campaign.pk)
        for phone in phones:
            for offer in phone.poll():
                if offer.state == "offered":
                    phone.accept(offer)
                elif offer.starts_at <= campaign.now().timestamp():
                    phone.submit(
                        offer, {"sound_level": levels[offer.name].pop()}, {"street": jpeg()}
                    )
        if not any(levels.values()):
            return
        advance(campaign, minutes=4)
    raise AssertionError(f"readings that no round asked for: {levels}")


@pytest.mark.slow
def test_a_noise_survey_from_an_empty_install_to_the_payout_file(page, live_server):
    password = prepare()
    page.goto("/")
    fill(page, {"User name": ADMINISTRATOR, "Password": password})
    press(page, "Sign in")

    press(page, "New campaign")
    fill(page, {"Name": "City noise", "Budget": "100", "Reward per reading": "4.50"})
    press(page, "Create the campaign")

    press(page, "Write the form")
    press(page, "Add a question")
    fill(page, {"Question": "Sound level", "Unit": "dB", "Highest allowed": "140"})
    press(page, "Move up")
    press(page, "Add a question")
    fill(page, {"Question": "Street"})
    page.get_by_label("Kind of answer").last.select_option("Photo")
    page.get_by_role("button", name="Note Text").click()  # the question that a form starts with
    press(page, "Remove")
    press(page, "Save the form")
    expect(page.get_by_text("The form is saved.")).to_be_visible()

    press(page, "Add tasks")
    campaign = set_clock(Campaign.objects.get(), FIRST_MORNING)
    assert campaign.time_zone == "Europe/London"
    assert [field["key"] for field in campaign.current_form().fields] == ["sound_level", "street"]
    file = {"name": "points.csv", "mimeType": "text/csv", "buffer": STREET_POINTS.encode()}
    page.set_input_files("[name=file]", file)
    days = {"First day": "2030-06-03", "Last day": "2030-06-04", "Readings per task": "3"}
    fill(page, days | {"Window 1 opens": "07:00", "Window 1 closes": "10:00"})
    page.keyboard.press("Tab")
    expect(page.locator("#summary[aria-busy=false]")).to_contain_text("Tue 4 Jun 2030, 10:00")
    press(page, "Add the tasks")
    expect(page.get_by_role("heading", name="Added 4 tasks")).to_be_visible()

    press(page, "Next step")
    press(page, "Go live")
    press(page, "Invite workers")
    press(page, "Make a join link")
    link = page.get_by_label("Join link", exact=True).input_value()

    with httpx.Client(timeout=60) as http:
        clock = {"clock": lambda: campaign.now().timestamp(), "http": http}
        phones = [Phone(live_server.url, MemoryStore(), **clock) for _ in range(3)]
        for phone in phones:
            phone.join(link)
            phone.places.draw("Home", 51.508, -0.126, "light")
            phone.check_in("Home", until=FIRST_MORNING.timestamp() + 3 * 3600, mode="car")
        go_to(page, "Live")
        expect(page.locator("#stats")).to_contain_text("0 of 12 readings are in")
        work_the_morning(campaign, phones)
        claim_codes = [phone.profile()["earnings"]["claim_code"] for phone in phones]
    expect(page.locator("#stats")).to_contain_text("6 of 12 readings are in")
    assert set(campaign.rounds.values_list("policy", flat=True)) == {"ppo"}

    go_to(page, "Review")
    expect(page.get_by_alt_text("Street").first).to_have_js_property("naturalWidth", 64)
    page.get_by_label("This page").check()
    page.get_by_role("row").filter(has_text="50 dB").first.get_by_role("checkbox").uncheck()
    press(page, "Approve the ticked")
    expect(page.get_by_role("status")).to_have_text("5 readings approved.")
    press(page, "Reject")

    press(page, "See the results")
    expect(page.get_by_role("row").filter(has_text="Market")).to_contain_text("77")  # 50 and 80 dB

    go_to(page, "Overview")
    press(page, "Pay workers")
    press(page, "Make a payout")
    with page.expect_download() as download:
        press(page, "Download the payout file")

    rows = list(csv.DictReader(Path(download.value.path()).read_text("utf-8-sig").splitlines()))
    assert sorted(row["claim_code"] for row in rows) == sorted(claim_codes)
    assert sorted(row["amount"] for row in rows) == ["4.50", "9.00", "9.00"]
    assert_books_balance(fresh(campaign))


@pytest.fixture
def watched(page, live_server):
    """A campaign whose owner is signed in to the browser."""
    campaign = set_clock(make_campaign())
    sign_in(page, Publisher(campaign, "owner").web, live_server)
    return campaign


def open_live_map(page, campaign):
    page.goto(f"/campaigns/{campaign.pk}/live/")
    page.wait_for_selector("#map[data-sites]")
    return page.locator("#map")


def test_a_script_in_a_tasks_name_stays_text_in_the_map_popup(page, watched):
    name = "<script>document.title='run'</script><img src=x onerror=alert(1)>"
    make_offer(make_task(watched, make_site(watched, name=name)))

    open_live_map(page, watched).click()

    popup = page.locator(".leaflet-popup-content")
    expect(popup.locator("strong")).to_have_text(name)
    expect(popup).to_contain_text("Offered, 0 of 1 in")
    assert popup.locator("script, img").count() == 0


@pytest.mark.slow
def test_sites_on_both_sides_of_the_180th_meridian_are_drawn_side_by_side(page, watched, settings):
    settings.TILE_URL = "/static/dashboard/logo.svg?{z}/{x}/{y}"
    for name, lon in [("West", 179.9995), ("East", -179.9995)]:
        make_task(watched, make_site(watched, name=name, lat=-16.8, lon=lon))

    live_map = open_live_map(page, watched)

    box = live_map.bounding_box()
    for name, pixels in [("West", -23), ("East", 23)]:  # 0.0005° at the closest zoom that fits
        live_map.click(position={"x": box["width"] / 2 + pixels, "y": box["height"] / 2})
        expect(page.locator(".leaflet-popup-content strong").last).to_have_text(name)
    expect(page.locator("img.leaflet-tile").first).to_have_attribute("referrerpolicy", "origin")


@pytest.mark.slow
def test_a_live_page_opened_before_the_first_task_comes_alive(page, watched):
    page.goto(f"/campaigns/{watched.pk}/live/")
    expect(page.get_by_text("Nothing to watch yet")).to_be_visible()
    make_task(watched)
    expect(page.locator("#map")).to_have_attribute("data-sites", "1")


@pytest.mark.slow
def test_unticking_a_row_takes_back_the_choice_of_all(page, watched):
    site = make_site(watched)
    spared, *_ = [make_task(watched, site) for _ in range(51)]
    page.goto(f"/campaigns/{watched.pk}/tasks/")

    page.get_by_label("All 51").check()
    page.locator(f"[name=ids][value='{spared.pk}']").uncheck()
    page.get_by_label("Change").select_option("Cancel")
    press(page, "Apply")

    expect(page.get_by_role("status")).to_have_text("49 tasks cancelled.")
    assert not fresh(spared).cancelled
