"""Reviewing by keyboard, correcting, announcing and moving a site, in a browser."""

import pytest
from playwright.sync_api import expect

from crowdveil.campaigns.forms import publish_form
from tests.dashboard.people import Publisher
from tests.dashboard.scenes import FORM
from tests.forms.store_audit import STORE_AUDIT
from tests.support.books import assert_books_balance
from tests.support.browser import keep_picture, sign_in
from tests.support.factories import (
    LAT,
    fresh,
    jpeg,
    make_campaign,
    make_offer,
    make_reading,
    make_site,
    make_task,
    set_clock,
)

pytestmark = pytest.mark.django_db(transaction=True)
PRESS_A_TWICE = """[1, 2].forEach(() =>
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "a", bubbles: true })))"""


@pytest.fixture
def owner(page, live_server, settings):
    settings.TILE_URL = ""
    owner = Publisher(set_clock(make_campaign(form=FORM)), "owner")
    sign_in(page, owner.web, live_server)
    return owner


@pytest.mark.slow
def test_every_verdict_by_keyboard(page, owner):
    campaign = owner.campaign
    first, second, third, fourth = (
        make_reading(
            make_task(campaign, make_site(campaign, name=name)),
            answers={"level": 16},
            photos={"view": jpeg((1600, 1200))},
        )
        for name in ("Quay", "Mill", "Dock", "Park")
    )
    page.add_init_script("window.prompt = () => sessionStorage.answer ?? null")
    page.goto(owner.address("review"))
    current = page.locator("tr[aria-current]")

    def key(pressed, then_at):
        with page.expect_navigation():
            page.keyboard.press(pressed)
        expect(current).to_contain_text(then_at)
        expect(current).to_be_focused()

    expect(current).to_contain_text("Quay")
    assert current.locator("img").bounding_box()["height"] > 400
    page.keyboard.press("j")
    key("a", then_at="Dock")
    keep_picture(page, "review-large")
    assert fresh(second).state == "approved"
    key("u", then_at="Mill")
    page.keyboard.press("r")  # and the question is dismissed
    page.evaluate("sessionStorage.answer = 'Too dark'")
    key("s", then_at="Dock")
    key("r", then_at="Park")

    with page.expect_navigation():
        page.keyboard.press("c")
    expect(page.get_by_label("Level")).to_be_focused()
    page.get_by_label("Level").fill("61")
    keep_picture(page, "correct")
    key("Enter", then_at="61 dB")
    page.keyboard.press("l")
    assert current.locator("img").bounding_box()["height"] < 100
    page.keyboard.press("x")
    keep_picture(page, "review-small")
    page.get_by_label("Why rejected or sent back").press_sequentially("a rash")
    expect(current.get_by_role("checkbox")).to_be_checked()

    stored = map(fresh, (first, second, third, fourth))
    assert [(one.state, one.sent_back, one.review_note) for one in stored] == [
        ("submitted", False, ""),
        ("rejected", True, "Too dark"),
        ("rejected", False, "Too dark"),
        ("submitted", False, ""),
    ]
    assert_books_balance(campaign)


@pytest.mark.slow
def test_a_hurried_reviewer_with_two_tabs(page, owner):
    campaign = owner.campaign
    first, second, third = (
        make_reading(make_task(campaign, make_site(campaign, name=name)), answers={"level": 16})
        for name in ("Quay", "<b>Mill", "Dock")
    )
    other = page.context.new_page()
    for tab in (other, page):
        tab.add_init_script("window.prompt = (_, long) => (long ? 'Short' : 'x'.repeat(501))")
        tab.goto(owner.address("review"))
    current = page.locator("tr[aria-current]")

    expect(current).to_contain_text("Quay")
    with page.expect_navigation():
        page.evaluate(PRESS_A_TWICE)
    expect(current).to_contain_text("<b>Mill")
    other.keyboard.press("r")
    expect(other.get_by_text("Quay changed after that page was opened")).to_be_visible()
    keep_picture(other, "review-stale")
    assert [fresh(one).state for one in (first, second)] == ["approved", "submitted"]

    page.keyboard.press("u")
    expect(page.get_by_text("1 reading put back for review")).to_be_visible()
    page.go_back()
    page.go_back()
    expect(current).to_contain_text("Quay")
    keep_picture(page, "review-back")
    with page.expect_navigation():
        page.keyboard.press("a")
    expect(current).to_contain_text("<b>Mill")
    with page.expect_navigation():
        page.keyboard.press("r")
    assert [(one.state, one.review_note) for one in map(fresh, (first, second, third))] == [
        ("approved", ""),
        ("rejected", "Short"),
        ("submitted", ""),
    ]
    assert_books_balance(campaign)


@pytest.mark.slow
def test_a_correction_changes_only_what_was_touched_in_any_type_of_answer(page, owner):
    publish_form(campaign=owner.campaign, fields=STORE_AUDIT)
    tea = {"aisle": "drinks", "goods": ["milk", "tea"], "price": 1.5, "code": "two\nlines"}
    moments = {"day": "2030-06-03", "opens": "08:30:00", "left": "2030-06-03T09:15:00"}
    answers = {"open": True, "staff": 3, "tidy": 2, "shelves": [tea], **moments}
    reading = make_reading(make_task(owner.campaign), answers=answers)
    page.set_viewport_size({"width": 360, "height": 1700})
    page.goto(owner.address("correct", reading.pk))
    page.get_by_label("Shelves 1: Price").fill("15")
    page.get_by_label("Shelves 1: Aisle").select_option("Food")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("not offered")
    keep_picture(page, "correct-narrow")
    page.get_by_label("Shelves 1: Aisle").select_option("Drinks")
    page.get_by_role("button", name="Save").dblclick()
    expect(page.get_by_text("As the worker sent it")).to_be_visible()
    keep_picture(page, "review-narrow")
    assert fresh(reading).answers == reading.answers | {
        "shelves": [tea | {"price": 15}],
        "total": 15,
    }
    page.goto(owner.address("announcements"))
    page.get_by_label("Announcement", exact=True).fill("The bridge is shut.")
    page.get_by_label("The same in “ar”").fill("الجسر مغلق.")
    page.get_by_role("button", name="Send to everyone").dblclick()
    expect(page.get_by_role("button", name="Withdraw")).to_have_count(1)
    keep_picture(page, "announcements-narrow")


@pytest.mark.slow
def test_a_site_is_moved_by_a_click_after_a_question_that_says_how_far(page, owner):
    offer = make_offer(task := make_task(owner.campaign), accepted=True)
    questions = []
    page.on("dialog", lambda dialog: questions.append(dialog.message))
    page.goto(owner.address("task", task.pk))
    keep_picture(page, "task")
    page.get_by_role("link", name="Rename or move the site").click()
    page.locator("#map.leaflet-container").click(position={"x": 300, "y": 30})
    expect(page.locator("#distance")).to_contain_text("from where it is now")
    keep_picture(page, "site")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The site is saved")).to_be_visible()
    assert (fresh(task.site).lat > LAT, fresh(offer).cause) == (True, "site_moved")
    assert [text.startswith("Move this site by") and "take back" in text for text in questions] == [
        True
    ]
