"""Adding tasks and seeing results, in Chromium."""

import pytest
from playwright.sync_api import expect

from crowdveil.campaigns.models import Reading
from tests.support.browser import (
    browser,  # noqa: F401
    sign_in,
)
from tests.support.factories import LEVEL, bare_reading

pytestmark = pytest.mark.slow

SCRIPT = "<script>alert(1)</script><img src=x>"
PATIENCE_MS = 30_000


@pytest.fixture
def page(browser, live_server, client, campaign):  # noqa: F811
    context = browser.new_context(base_url=f"{live_server.url}/campaigns/{campaign.pk}/")
    page, errors = context.new_page(), []
    sign_in(page, client, live_server)
    page.on("pageerror", lambda error: errors.append(error.message))
    yield page
    context.close()
    assert errors == []


def shows(page, selector, text):
    expect(page.locator(selector)).to_contain_text(text, timeout=PATIENCE_MS)


def test_a_file_goes_from_a_question_to_results_and_its_names_stay_text(page, campaign):
    campaign.forms.update(fields=[LEVEL])
    page.goto("add-tasks/")
    content = f"{SCRIPT};9,3824;48,7203;3\n".encode()
    page.set_input_files(
        "[name=file]", {"name": "a.csv", "mimeType": "text/csv", "buffer": content}
    )
    page.get_by_role("button", name="column 3").click()
    with page.expect_navigation():
        page.get_by_label("Readings", exact=True).select_option("4")
    page.get_by_label("Last day").fill("2027-03-28")
    page.get_by_role("button", name="Add a window").click()
    page.get_by_label("Window 2 opens").fill("22:00")
    page.get_by_label("Window 2 closes").fill("02:00")
    shows(page, "#summary", "6 tasks at 1 site: 18 readings")
    page.click("#adding-map")
    shows(page, ".leaflet-popup", SCRIPT)
    page.get_by_role("button", name="Add the tasks").click()
    shows(page, "#progress", "Added 6 tasks")

    Reading.objects.bulk_create([bare_reading(campaign.tasks.first(), answers={"level": 61})])
    page.goto("results/")
    page.click("#results-map")
    shows(page, ".leaflet-popup", SCRIPT)
    assert page.locator("main img[src=x]").count() == 0


def test_what_is_typed_before_the_script_arrives_is_in_the_summary(page):
    page.goto("add-tasks/")
    held = []
    page.route("**/terms*.js", lambda route: held.append(route))
    file = {"name": "a.csv", "mimeType": "text/csv", "buffer": b"name,lat,lon\nMill,48.72,9.38\n"}
    page.set_input_files("[name=file]", file)
    page.get_by_label("Last day").fill("2027-03-28")
    page.get_by_label("Readings per task").fill("7")
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    shows(page, "#summary", "3 tasks at 1 site: 21 readings")


def test_places_and_areas_are_clicked_on_the_map(page, campaign):
    page.goto("add-tasks/map/")
    page.get_by_label("Latitude and longitude").fill("-16.8, 179.999")
    page.get_by_role("button", name="Mark", exact=True).click()
    page.get_by_label("Name of place 1").fill("Date line")
    page.click("#adding-map", position={"x": 450, "y": 100})
    shows(page, "#summary", "2 tasks at 2 sites")
    page.locator("#summary").evaluate("summary => summary.replaceChildren()")  # as with no signal
    page.get_by_role("button", name="Add the tasks").click()
    shows(page, ".notice.error", "Nothing was added")
    page.get_by_role("button", name="Add the tasks").click()
    shows(page, "#progress", "Added 2 tasks")
    named, clicked = campaign.sites.order_by("pk")
    assert (named.name, named.lat) == ("Date line", -16.8)
    assert -180 < clicked.lon < -179.9

    page.goto("add-tasks/grid/")
    for x, y in ((80, 100), (450, 100), (250, 300)):
        page.click("#adding-map", position={"x": x, "y": y})
    shows(page, "#summary", "tasks at")
    # The spacing changes, and the button is pressed before the summary has caught up.
    page.get_by_label("Metres between sites").evaluate("box => box.value = 100")
    page.get_by_role("button", name="Add the tasks").click()
    shows(page, ".notice.error", "The summary has changed")
    assert campaign.sites.count() == 2
    shown = int(page.inner_text("#summary strong").split()[0].replace(",", ""))
    page.get_by_role("button", name="Add the tasks").dblclick()
    shows(page, "#progress", f"Added {shown:,} tasks")
    assert campaign.sites.count() == 2 + shown > 10
