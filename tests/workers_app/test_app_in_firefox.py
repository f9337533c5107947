"""The three ways to take part in a second engine, each with a spell of no signal."""

import json
from datetime import timedelta

import pytest

from crowdveil.campaigns.models import Campaign, Offer, Reading
from crowdveil.dispatch.rounds import run_round
from tests.support.factories import advance, make_site, make_task, set_clock
from tests.support.firefox import eventually, running_firefox
from tests.workers_app.survey import CANARY, CANARY_DIGITS, GEOTAGGED_PHOTO, everything_stored
from tests.workers_app.volunteer import USABILITY_FAULTS

pytestmark = pytest.mark.slow

CENTRE_OF = """async (words) => {
    const named = (control) => (control.ariaLabel || control.textContent).includes(words);
    const control = [...document.querySelectorAll("button, a, label, input")].find(named);
    control?.scrollIntoView({block: "center"});
    const before = control?.getBoundingClientRect();
    await new Promise((resolve) => setTimeout(resolve, 200));
    const box = control?.getBoundingClientRect();
    if (!control?.isConnected || box.y !== before.y) return null;
    return box && {x: Math.round(box.x + box.width / 2), y: Math.round(box.y + box.height / 2)};
}"""


class FirefoxVolunteer:
    def __init__(self, firefox, url):
        self.firefox, self.url = firefox, url
        user = firefox.send("browser.createUserContext")["userContext"]
        self.phone = {"userContexts": [user]}
        self.tab = firefox.send("browsingContext.create", type="tab", userContext=user)["context"]
        for method, setting in {
            "browsingContext.setViewport": {"viewport": {"width": 360, "height": 700}},
            "emulation.setLocaleOverride": {"locale": "en-GB"},
            "emulation.setTimezoneOverride": {"timezone": "UTC"},
            "emulation.setGeolocationOverride": {
                "coordinates": {"latitude": CANARY[0], "longitude": CANARY[1]}
            },
            "session.subscribe": {"events": ["log.entryAdded", "network.beforeRequestSent"]},
        }.items():
            firefox.send(method, **setting, **self.phone)
        grant = {"descriptor": {"name": "geolocation"}, "state": "granted", "origin": url}
        firefox.send("permissions.setPermission", userContext=user, **grant)

    def evaluate(self, expression):
        return self.firefox.evaluate(self.tab, expression)

    def open(self, fragment=""):
        for url in ("about:blank", f"{self.url}/app/{fragment}"):
            self.firefox.send(
                "browsingContext.navigate", context=self.tab, url=url, wait="complete"
            )

    def act(self, kind, *actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.firefox.send("input.performActions", context=self.tab, actions=[source])

    def tap(self, *names):
        for name in names:
            centre = eventually(
                lambda name=name: self.evaluate(f"({CENTRE_OF})({json.dumps(name)})")
            )
            assert centre, self.evaluate("document.body.innerText")
            press = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
            away = {
                "type": "pointerMove",
                "x": 0,
                "y": 0,
            }  # or two quick taps count as a double one
            self.act("pointer", away, {"type": "pointerMove", **centre}, *press)

    def type(self, label, text):
        self.tap(label)
        self.act(
            "key", *({"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp"))
        )

    def add_photo(self, path):
        picker = {"type": "css", "value": "input[type=file]"}
        found = self.firefox.send("browsingContext.locateNodes", context=self.tab, locator=picker)
        element = {"sharedId": found["nodes"][0]["sharedId"]}
        self.firefox.send("input.setFiles", context=self.tab, element=element, files=[str(path)])

    def sees(self, text):
        shown = "document.body.textContent"
        assert eventually(lambda: text in self.evaluate(shown)), self.evaluate(shown)
        assert self.evaluate(f"({USABILITY_FAULTS})()") == []

    def poll(self):
        self.evaluate("import('./sync.js').then(({sync}) => sync({asked: true}))")

    def set_offline(self, offline):
        conditions = {"type": "offline"} if offline else None
        self.firefox.send(
            "emulation.setNetworkConditions", networkConditions=conditions, **self.phone
        )


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with running_firefox(tmp_path_factory.mktemp("firefox")) as firefox:
        yield firefox


@pytest.fixture
def volunteer(firefox, live_server, campaign, code):
    Campaign.objects.update(site_starts=True, policy="greedy")
    site = make_site(campaign, name="Quay", lat=30.2690, lon=-97.7420)
    make_task(campaign, site=site, closes_at=campaign.now() + timedelta(days=2), reward=9)
    firefox.events.clear()
    volunteer = FirefoxVolunteer(firefox, live_server.url)
    volunteer.open(f"#join={code}")
    volunteer.tap("I agree, join", "I have kept it")
    volunteer.sees("Book ahead")
    assert eventually(lambda: volunteer.evaluate("navigator.serviceWorker.controller !== null"))
    yield volunteer
    firefox.send("browser.removeUserContext", userContext=volunteer.phone["userContexts"][0])
    heard = [event["params"] for event in firefox.events]
    assert [entry["text"] for entry in heard if entry.get("type") == "javascript"] == []
    urls = [entry["request"]["url"] for entry in heard if "request" in entry]
    assert urls
    assert [url for url in urls if url.startswith("http") and live_server.url not in url] == []
    assert not CANARY_DIGITS.search(everything_stored())


def take_the_reading_with_no_signal(volunteer, photo, *taps):
    volunteer.set_offline(True)
    volunteer.open()
    volunteer.sees("No connection")
    volunteer.tap(*taps)
    volunteer.type("Level, in dB", "61,5")
    photo.write_bytes(GEOTAGGED_PHOTO)
    volunteer.add_photo(photo)
    volunteer.sees("Remove")
    assert eventually(lambda: volunteer.evaluate("!document.querySelector('[aria-busy]')"))
    volunteer.tap("Send the reading")
    volunteer.sees("when you have signal")
    assert not Reading.objects.exists()
    volunteer.set_offline(False)
    volunteer.sees("has arrived")
    reading = Reading.objects.get()
    assert (reading.answers, reading.state, reading.photos.count()) == (
        {"level": 61.5},
        "submitted",
        1,
    )


def wait_for_the_form(volunteer, campaign):
    set_clock(campaign, Offer.objects.get().opens_at)
    volunteer.poll()


def test_checking_in(volunteer, campaign, tmp_path):
    volunteer.tap("Check in", "Light", "Find my position", "Blur and check in", "See my offers")
    run_round(campaign.pk)
    volunteer.poll()
    volunteer.tap("Accept")
    volunteer.sees("The form opens at")
    wait_for_the_form(volunteer, campaign)
    take_the_reading_with_no_signal(volunteer, tmp_path / "a.jpg", "Fill in the form")


def test_booking_ahead(volunteer, campaign, tmp_path):
    volunteer.tap("Book ahead", "4 Jun", "Light", "Find my position", "Blur and book")
    volunteer.sees("Planning your outing")
    run_round(campaign.pk)
    volunteer.tap("Accept the outing")
    volunteer.sees("Add to my calendar")
    wait_for_the_form(volunteer, campaign)
    take_the_reading_with_no_signal(volunteer, tmp_path / "a.jpg", "Fill in the form")


def test_starting_at_a_site(volunteer, campaign, tmp_path):
    advance(campaign, minutes=5)
    volunteer.poll()
    take_the_reading_with_no_signal(
        volunteer, tmp_path / "a.jpg", "Start at a site", "Quay", "I am here"
    )
