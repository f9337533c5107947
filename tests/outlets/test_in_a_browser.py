"""The Data out pages in Chromium, used in a hurry."""

import pytest
from playwright.sync_api import expect

from crowdveil.campaigns.models import Webhook
from crowdveil.results.public.jobs import publish_page
from crowdveil.results.webhooks import sending
from tests.outlets.test_public_page import FORM, add
from tests.support.browser import sign_in
from tests.support.factories import LAT, LON, advance, make_site
from tests.support.stand_ins import stand_in


@pytest.mark.slow
def test_an_owner_sets_up_each_way_out(page, live_server, owner, campaign, settings):
    def press(name):
        return page.get_by_role("button", name=name)

    settings.OUTBOUND_ALLOW = ["127.0.0.1"]
    owner.api("put", "form", {"fields": FORM})
    for number in range(12):
        where = {"lat": LAT + number % 4 / 300, "lon": LON + number / 900}
        site = make_site(campaign, name=f"Corner {number}", **where)
        add(site, *({"level": 50 + 2 * number + more, "wet": more > 1} for more in range(3)))
    advance(campaign, days=3)
    sign_in(page, owner.web, live_server)

    page.goto(owner.address("webhooks"))
    with stand_in(lambda call: call.reply()) as receiver:
        page.get_by_label("Address").fill(receiver.url)
        press("Add").dblclick()
        expect(page.get_by_label("Secret")).to_be_visible(timeout=60_000)
        page.reload()
        assert page.get_by_label("Secret").input_value() == Webhook.objects.get().secret
        page.get_by_role("link", name="Log and test").click()
        press("Send a test").dblclick()
        page.get_by_text("Pending (1)").wait_for()
        sending.send_due()
        page.get_by_text("Answered 200.").wait_for()
        assert len(receiver.calls) == 1

    page.goto(owner.address("keys"))
    page.get_by_label("What is the key for?").fill("GIS")
    press("Make the key").dblclick()
    assert page.get_by_label("Key", exact=True).input_value().startswith("cvk_")

    page.get_by_role("link", name="Public page").click()
    page.get_by_label("Licence").select_option("CC-BY-4.0")
    press("Turn it on").click()
    page.get_by_text("Tick at least one.").wait_for()
    page.get_by_label("Level").check()
    page.get_by_label("Wet").check()
    press("Turn it on").click()
    link = page.get_by_label("Address of the public page").input_value()
    publish_page(campaign.pk)
    page.context.clear_cookies()
    page.goto(link)
    page.locator(".legend").get_by_text("dB or more").wait_for()
    page.set_viewport_size({"width": 390, "height": 800})
    page.get_by_label("What to show").select_option("wet")
    page.get_by_role("heading", name="Wet: yes").wait_for()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert download.value.path().read_text().count("CC-BY-4.0") == 24
