"""The map in the web app: when it is fetched, and that using it asks for nothing."""

import pytest
from playwright.sync_api import expect

from streets import read_map
from tests.support.factories import make_offer, make_task
from tests.support.towns import FAR_AWAY, NORTH_BANK, SOUTH_BANK, at, town
from tests.workers_app.phone_maps import give_phone_map

VIEW = "document.querySelector('street-map').view"
SHOW_SITES = """async (sites) => {
    const account = await (await import("./accounts.js")).currentAccount();
    const {streetMap} = await import("./map/index.js");
    const onPick = ({name}) => (window.picked = name);
    const map = await streetMap(account, {key: "sites", sites, onPick});
    document.getElementById("screen").replaceChildren(map);
}"""


@pytest.fixture
def publish(campaign, tmp_path):
    def publish(**options):
        (tmp_path / "town").write_bytes(town(**options))
        return give_phone_map(campaign, read_map(tmp_path / "town", cache=tmp_path).for_phones())

    return publish


def downloads(volunteer):
    return [sent.url.rpartition("/")[2] for sent in volunteer.requests if "/maps/" in sent.url]


def across_the_river(volunteer, code):
    """Stands the volunteer 300 m from an offer, and 4.3 km by the bridge."""
    worker = volunteer.start_shift(code)
    volunteer.move_to(*SOUTH_BANK.values())
    make_offer(make_task(worker.campaign, **NORTH_BANK), worker)
    volunteer.poll()


def settled(volunteer):
    canvas = volunteer.page.locator("street-map canvas[aria-busy=false]")
    expect(canvas).to_be_visible(timeout=30_000)
    canvas.scroll_into_view_if_needed()
    volunteer.page.evaluate("new Promise(requestAnimationFrame)")
    return canvas, volunteer.page.evaluate(f"({{...{VIEW}.camera}})")


@pytest.mark.slow
def test_the_way_is_shown_offline_and_moving_asks_for_nothing(new_volunteer, code, publish):
    version, volunteer = publish(), new_volunteer(installs=True)
    across_the_river(volunteer, code)
    volunteer.sees("4.3 km")
    volunteer.wait_until_installed()
    volunteer.context.set_offline(True)
    volunteer.reopen()
    volunteer.sees("4.3 km")
    expect(volunteer.page.get_by_text("© OpenStreetMap contributors")).to_be_visible()

    volunteer.context.set_offline(False)
    earlier = len(volunteer.requests)
    volunteer.move_to(*at(0.3, 1).values())
    volunteer.sees("1 km")
    volunteer.tap("Zoom in", "Zoom out", "Make the map large", "Make the map small")
    volunteer.move_to(*FAR_AWAY.values())
    volunteer.sees("4 km east")
    asked = {sent.url.rpartition("/")[2] for sent in volunteer.requests[earlier:]}
    assert asked <= {"offers", "account", "bookings"}  # The usual polls.
    assert downloads(volunteer) == [version]


@pytest.mark.slow
def test_a_phone_fetches_a_new_map_and_forgets_one_that_is_removed(
    volunteer, campaign, code, publish
):
    def hear_the_news():
        refresh = "async (a) => a.refreshProfile(await a.currentAccount())"
        volunteer.page.evaluate(f"import('./accounts.js').then({refresh})")
        volunteer.poll()

    across_the_river(volunteer, code)
    volunteer.sees("300 m north")
    assert volunteer.page.locator("street-map").count() == 0
    versions = []
    for bridge_at, length in ((20, "4.3 km"), (10, "2.3 km")):
        versions.append(publish(bridge_at=bridge_at))
        hear_the_news()
        volunteer.sees(length)
    campaign.map.delete()
    hear_the_news()
    volunteer.sees("300 m north")
    assert downloads(volunteer) == versions
    assert b"OpenStreetMap" not in volunteer.everything_kept()


@pytest.mark.slow
def test_fingers_move_the_map_and_news_does_not(volunteer, code, publish):
    publish()
    across_the_river(volunteer, code)
    canvas, framed = settled(volunteer)
    box, tools = canvas.bounding_box(), volunteer.context.new_cdp_session(volunteer.page)

    def gesture(*steps):
        for index, fingers in enumerate([*steps, []]):
            points = [
                {"x": box["x"] + x, "y": box["y"] + 100, "id": n} for n, x in enumerate(fingers)
            ]
            kind = "touchStart" if index == 0 else "touchMove" if fingers else "touchEnd"
            tools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        return settled(volunteer)[1]

    dragged = gesture([100], [150], [200])
    assert (framed["x"] - dragged["x"]) * framed["scale"] == pytest.approx(100, abs=1)
    pinched = gesture([120, 180], [100, 200], [90, 210])
    assert pinched["scale"] == pytest.approx(2 * framed["scale"], rel=0.02)
    volunteer.poll()
    assert settled(volunteer)[1] == pinched
    volunteer.tap("Centre the map")
    assert settled(volunteer)[1] == framed


@pytest.mark.slow
def test_a_tap_opens_a_cluster_of_sites_and_then_picks_one(volunteer, code, publish):
    publish()
    across_the_river(volunteer, code)
    settled(volunteer)
    volunteer.page.evaluate("import('./view.js').then(({go}) => go('privacy'))")
    volunteer.sees("Your privacy")
    sites = [at(0, east) | {"name": str(east)} for east in (0, 1.99, 2)]
    volunteer.page.evaluate(SHOW_SITES, sites)
    taps = 0
    while volunteer.page.evaluate("window.picked") is None and taps < 10:
        canvas, _ = settled(volunteer)
        spot = f"(site) => {VIEW}.camera.toScreen({VIEW}.streets.project(site))"
        canvas.tap(position=volunteer.page.evaluate(spot, sites[2]))
        taps += 1
    assert (volunteer.page.evaluate("window.picked"), taps > 1) == ("2", True)
