"""An account and its places outlast Safari's wipe, another browser, and a new release."""

import json
import mimetypes
import subprocess
from urllib.parse import urlsplit

import pytest
from rest_framework.test import APIClient

from crowdveil.campaigns.models import CheckIn, Reading, Worker
from crowdveil.campaigns.workers import enrolment
from crowdveil.core.tokens import new_code, new_token
from tests.workers_app.survey import CANARY_DIGITS, GEOTAGGED_PHOTO, everything_stored, offer_to
from tests.workers_app.volunteer import JOIN

FIRST_RELEASE = "739c7b9"
POINT = {"lat_e3": -89_999, "lon_e3": -179_999, "privacy": "standard"}


def wiped(volunteer, new_volunteer):
    """The same browser after a week away: it has its cookies, and nothing that scripts stored."""
    volunteer.poll()
    volunteer.page.close()
    again = new_volunteer()
    again.context.add_cookies(volunteer.context.cookies())
    again.open()
    return again


@pytest.mark.slow
def test_an_account_and_its_places_survive_a_wipe(volunteer, new_volunteer, code):
    volunteer.start_shift(code)
    before = volunteer.account()
    volunteer.page.evaluate("""async () => {
        await (await import("./accounts.js")).places.vantage("Near here", 10.5, 10.5);
    }""")
    again = wiped(volunteer, new_volunteer)
    again.sees("Your account and saved places are back")
    assert again.account()["recoveryCode"] == before["recoveryCode"]
    again.go("check-in")
    again.sees("Earlier place")
    assert again.page.get_by_role("radio", name="Saved place").count() == 1
    again.choose("4 hrs")
    again.tap("Check in")
    again.sees("You are checked in")
    assert Worker.objects.count() == CheckIn.objects.values("lat_e3", "lon_e3").distinct().count()

    (cookie,) = again.context.cookies()
    assert (cookie["path"], cookie["httpOnly"], cookie["sameSite"]) == (
        "/app/keepsake",
        True,
        "Strict",
    )
    carried = {urlsplit(sent.url).path for sent in again.requests if "cookie" in sent.all_headers()}
    assert carried == {"/app/keepsake"}
    sent = volunteer.everything_sent()
    assert b"Home" not in sent
    assert not CANARY_DIGITS.search(sent)
    assert before["recoveryCode"].encode() not in everything_stored()


@pytest.mark.slow
def test_a_wiped_phone_takes_back_no_account_that_has_moved_but_keeps_the_places(
    volunteer, new_volunteer, code
):
    volunteer.start_shift(code)
    volunteer.poll()
    recovery_code, token = volunteer.account()["recoveryCode"], new_token()
    cookies = volunteer.context.cookies()
    volunteer.page.close()
    enrolment.recover(recovery_code=recovery_code, token=token)
    again = new_volunteer()
    again.context.add_cookies(cookies)
    again.open(f"#join={code}")
    again.tap("I agree, join", "I have kept it", "Check in")
    again.sees("Earlier place")
    assert enrolment.authenticate(token)


@pytest.mark.slow
def test_nobody_joins_or_draws_until_the_cookie_has_been_read(volunteer, code):
    volunteer.context.route("**/keepsake", lambda route: route.abort())
    volunteer.open(f"#join={code}")
    volunteer.sees("cannot be reached")
    volunteer.context.unroute("**/keepsake")
    volunteer.tap("Try again", "I agree, join")


def test_the_cookie_holds_all_that_the_app_puts_in_it_and_refuses_more():
    client = APIClient()
    accounts = [{"token": "T" * 52, "recovery_code": new_code(24)}] * 10
    kept = {"accounts": accounts, "points": [POINT] * 60}
    assert client.put("/app/keepsake", kept, format="json", secure=True).cookies["keepsake"][
        "secure"
    ]
    too_much = kept | {"points": [POINT] * 90}
    assert client.put("/app/keepsake", too_much, format="json").status_code == 400
    named = kept | {"points": [POINT | {"name": "Home"}]}
    assert client.put("/app/keepsake", named, format="json").status_code == 400
    answer = client.get("/app/keepsake")
    assert (answer.json(), answer["Cache-Control"]) == (kept, "no-store")


@pytest.mark.parametrize("value", ["", "%", "bnVsbA", "W1tbMSwyXV0sW11d", "W1tb" * 1500])
def test_a_damaged_cookie_holds_nothing(client, value):
    client.cookies["keepsake"] = value
    assert client.get("/app/keepsake").json() == {"accounts": [], "points": []}


@pytest.mark.slow
def test_an_invitation_opened_in_another_browser_makes_no_second_account(
    volunteer, new_volunteer, campaign, code
):
    volunteer.start_shift(code)
    invitation = campaign.join_codes.create(single_use=True, skills=["meter"])
    mail = new_volunteer()
    mail.open(f"#join={invitation.code}")
    mail.sees("Have you joined this campaign before?")
    mail.tap("No, I am new")
    mail.sees("I agree, join")
    mail.page.go_back()
    mail.tap("Yes, move my account here")
    mail.type("Recovery code", volunteer.account()["recoveryCode"])
    mail.tap("Recover", "Add it", "Account", "Saved places")
    mail.sees("Earlier place")
    assert Worker.objects.get().skills == ["meter"]


def first_release(path):
    name = path.removeprefix("/app/") or "index.html"
    folder = "" if name.startswith("privacy/") else "workers_app/webapp/files/"
    shown = subprocess.run(["git", "show", f"{FIRST_RELEASE}:{folder}{name}"], capture_output=True)
    return shown.returncode == 0 and {
        "body": shown.stdout,
        "content_type": mimetypes.guess_type(name)[0],
    }


@pytest.mark.slow
def test_all_that_the_first_release_left_on_a_phone_opens(volunteer, code):
    if not first_release("/app/"):
        pytest.skip("the first release is not in this clone")

    def as_released(route):
        file = first_release(urlsplit(route.request.url).path)
        return route.fulfill(**file) if file else route.continue_()

    volunteer.context.route("**/app/**", as_released)
    volunteer.open().evaluate(JOIN.replace("./sync.js", "./shift.js"), [code, [30.27, -97.74]])
    worker = Worker.objects.get()
    unsent, drafted = (offer_to(worker, name=name, accepted=True) for name in ("Quay", "Mill"))
    volunteer.reopen()
    volunteer.sees("Mill")
    volunteer.context.route("**/readings/*", lambda route: route.abort())
    for offer, level in [(unsent, "60"), (drafted, "70")]:
        volunteer.go(f"reading={offer.pk}")
        volunteer.type("Level, in dB", level)
        file = {"name": "camera.jpg", "mimeType": "image/jpeg", "buffer": GEOTAGGED_PHOTO}
        volunteer.page.locator("input[type=file]").set_input_files(file)
        volunteer.sees("Take another")
        if offer is unsent:
            volunteer.tap("Send the reading")
            volunteer.sees("Saved on this phone")
    (places,) = (value for value in json.loads(volunteer.everything_kept()) if "draws" in value)
    volunteer.page.close()

    volunteer.context.unroute_all()
    volunteer.open()
    volunteer.sees("Your reading for Quay has arrived")
    volunteer.tap("Fill in the form", "Send the reading")
    volunteer.sees("Quay and Mill have arrived")
    stored = [(each.answers, each.photos.count()) for each in Reading.objects.order_by("pk")]
    assert stored == [({"level": 60}, 1), ({"level": 70}, 1)]
    assert places in json.loads(volunteer.everything_kept())
    volunteer.poll()
    assert volunteer.context.cookies()
