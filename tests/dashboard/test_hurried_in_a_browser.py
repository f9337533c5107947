"""A hurried publisher in Chromium: double clicks, stray keys, reloads and a narrow screen."""

import re
from base64 import b32decode

import pytest
from django_otp.oath import totp
from playwright.sync_api import expect

from crowdveil.campaigns.models import Campaign, Reading
from tests.dashboard.people import Publisher
from tests.support.browser import sign_in
from tests.support.factories import PASSWORD, fresh, jpeg, make_reading, make_task

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def asked(page, owner, live_server):
    """Signs the owner in, and collects the questions that pages ask."""
    sign_in(page, owner.web, live_server)
    questions = []
    page.on("dialog", lambda dialog: questions.append(dialog.message or dialog.type))
    return questions


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


@pytest.mark.slow
def test_a_double_click_and_a_reload_act_once(page, asked, owner):
    page.goto("/campaigns/new/")
    page.get_by_label("Name", exact=True).fill("Trees")
    button(page, "Create the campaign").dblclick()
    expect(page.get_by_role("heading", level=1)).to_have_text("Trees")
    assert Campaign.objects.filter(name="Trees").count() == 1

    page.goto("/account/")
    page.get_by_label("What is the key for?").fill("Sync")
    button(page, "Make a key").click()
    key = page.get_by_label("New key").input_value()
    page.reload()
    expect(page.get_by_label("New key")).to_have_value(key)
    assert owner.user.api_keys.filter(name="Sync").count() == 1


@pytest.mark.slow
def test_a_bulk_change_says_what_and_how_many_whatever_a_hidden_field_holds(page, asked, owner):
    tasks = [make_task(owner.campaign) for _ in range(3)]
    page.goto(owner.address("tasks"))
    page.get_by_label("This page").check()
    page.get_by_label("Reward", exact=True).fill("-1")
    page.get_by_label("Change").select_option("Set the priority to")
    page.get_by_label("Priority", exact=True).fill("2")
    button(page, "Apply").click()
    expect(page.get_by_role("status")).to_contain_text("3 tasks given the new priority")
    page.locator(f"[name=ids][value='{tasks[0].pk}']").check()
    page.get_by_label("Change").select_option("Cancel")
    button(page, "Apply").click()
    expect(page.get_by_role("status")).to_contain_text("1 task cancelled")
    assert asked == [
        "Set the priority of 3 tasks to 2?",
        "Cancel 1 task, and take back any offers?",
    ]


@pytest.mark.slow
def test_an_arrow_key_demotes_nobody_and_refused_edits_are_not_dropped(page, asked, owner):
    Publisher(owner.campaign, "owner")
    page.goto(owner.address("team"))
    page.get_by_label(f"Role of {owner.user}").press("ArrowDown")
    page.goto(owner.address("settings"))
    assert (fresh(owner.membership).role, asked) == ("owner", [])

    page.get_by_label("Budget").fill("-5")
    button(page, "Save the settings").click()
    expect(page.get_by_text("Nothing was saved")).to_be_visible()
    page.wait_for_load_state()
    assert asked == []
    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_text("At a glance")).to_be_visible()
    assert asked == ["beforeunload"]


@pytest.mark.slow
def test_erasing_on_a_narrow_screen(page, asked, owner):
    campaign = owner.campaign
    for _ in range(3):
        reading = make_reading(make_task(campaign), answers={"level": 60}, photos={"view": jpeg()})
    Reading.objects.filter(pk=reading.pk).update(state="surplus")
    page.goto(owner.address("review"))
    page.set_viewport_size({"width": 360, "height": 740})
    box = page.get_by_role("link", name="Surplus").bounding_box()
    assert box["x"] + box["width"] <= 360
    button(page, "Delete photo").first.click()
    expect(page.get_by_role("status")).to_contain_text("The photo is deleted")
    button(page, "Delete").first.click()
    expect(page.get_by_role("status")).to_contain_text("The reading is deleted")
    assert "Its reward becomes owed" in asked[-1]

    owner.api("patch", "", {"state": "closed"})
    page.goto(owner.address("delete-campaign"))
    page.get_by_label("Type the campaign's name").fill(campaign.name)
    button(page, "Delete the campaign").dblclick()
    expect(page.get_by_text("This campaign was deleted")).to_be_visible()
    page.set_viewport_size({"width": 1280, "height": 720})
    page.get_by_role("link", name="Audit log").click()
    expect(page.get_by_text("Deleted the campaign.")).to_be_visible()


@pytest.mark.slow
def test_a_second_factor_from_setting_up_to_a_recovery_code(page, asked, owner):
    page.goto("/account/second-factor/")
    key = b32decode(page.get_by_label("Key").input_value())
    page.get_by_label("Your password").fill(PASSWORD)
    page.get_by_label("Code from the app").fill(f"{totp(key):06d}")
    button(page, "Turn it on").dblclick()
    code = page.locator("li code").first.inner_text()
    button(page, "Sign out").click()
    page.get_by_label("User name").fill(owner.user.username)
    page.get_by_label("Password").fill(PASSWORD)
    button(page, "Sign in").click()
    page.get_by_label("Code from the app").fill(code)
    button(page, "Sign in").dblclick()
    expect(page).to_have_title(re.compile("^Campaigns"))
