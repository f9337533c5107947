import pytest
from playwright.sync_api import expect

from crowdveil.maps.stored import map_jobs
from tests.dashboard.conftest import browser, page  # noqa: F401
from tests.dashboard.people import Publisher
from tests.support import towns
from tests.support.browser import sign_in
from tests.support.factories import make_task
from tests.support.stand_ins import stand_in
from tests.support.towns import finish_jobs, town

expect.set_options(timeout=60_000)

pytestmark = pytest.mark.django_db(transaction=True)

HAS_RIVER = """() => [...document.querySelectorAll(".leaflet-grid-pane canvas")].some((canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return new Uint32Array(data.buffer).includes(0xffeed3b4);
})"""


@pytest.mark.slow
def test_from_a_wrong_file_to_streets_on_the_live_map(page, live_server, campaign, settings):  # noqa: F811
    owner = Publisher(campaign, "owner")
    for place in (towns.SOUTH_BANK, towns.NORTH_BANK, towns.FAR_AWAY):
        make_task(campaign, **place)
    sign_in(page, owner.web, live_server)
    with stand_in(lambda call: call.reply(town())) as server:
        settings.OVERPASS_URL = server.url
        page.goto(owner.address("overview"))
        page.get_by_role("link", name="Add a street map").click()
        expect(page.get_by_text("since the campaign has no street map")).to_be_visible()
        wrong = {"name": "sites.csv", "mimeType": "text/csv", "buffer": b"lat,lon"}
        page.get_by_label("Map file").set_input_files(wrong)
        page.get_by_role("button", name="Upload").click()
        expect(page.get_by_text("Waiting for its turn")).to_be_visible()
        finish_jobs(campaign)
        expect(page.get_by_role("alert")).to_contain_text("not an OpenStreetMap file")

        page.get_by_role("button", name="Fetch the streets").dblclick()
        expect(page.get_by_role("progressbar")).to_be_visible()
        assert map_jobs(campaign).count() == 1
        finish_jobs(campaign)
    expect(page.get_by_role("cell", name="Off the map")).to_be_visible()
    for name in ("streets", "live"):
        page.goto(owner.address(name))
        credit = page.locator(".map").get_by_role("link", name="OpenStreetMap")
        expect(credit).to_have_attribute("href", "https://www.openstreetmap.org/copyright")
        assert page.evaluate(HAS_RIVER)
