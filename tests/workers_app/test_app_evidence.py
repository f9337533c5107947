"""The site's code, and the warning for a worker who is far away."""

import pytest
from playwright.sync_api import expect

from crowdveil.campaigns.forms import publish_form
from crowdveil.campaigns.models import Campaign, Reading
from crowdveil.campaigns.readings.evidence.site_codes import new_site_code
from crowdveil.core.tokens import CODE_ALPHABET
from tests.support.factories import make_site, make_task
from tests.workers_app.survey import CANARY, CANARY_DIGITS, offer_to
from tests.workers_app.test_app_forms import press_main_button, stored_reading

pytestmark = pytest.mark.slow

CODE = new_site_code()


def open_form(volunteer, campaign, code):
    offer = offer_to(volunteer.start_shift(code), accepted=True)
    Campaign.objects.update(ask_site_codes=True, least_form_seconds=0)
    campaign.sites.update(code=CODE)
    volunteer.poll()
    volunteer.go(f"reading={offer.pk}")
    volunteer.sees("It is on the sign")
    return offer.task.site


def test_the_phone_takes_every_code_and_catches_any_one_slip_or_swap(volunteer, db):
    plain = CODE.replace("-", "")
    slips = {plain[:at] + other + plain[at + 1 :] for at in range(8) for other in CODE_ALPHABET}
    slips |= {plain[:at] + plain[at + 1] + plain[at] + plain[at + 2 :] for at in range(7)}
    good = [new_site_code() for _ in range(300)]
    good.append(CODE.lower().translate(str.maketrans("0123456789", "o١٢٣٤٥٦７８９")))
    taken = volunteer.open().evaluate(
        "(all) => import('./screens/site-code.js').then(({isSiteCode}) => all.filter(isSiteCode))",
        [*good, *slips - {plain}, "", "https://example.org"],
    )
    assert taken == good


def test_a_code_is_typed_and_kept_with_no_signal(new_volunteer, campaign, code):
    Campaign.objects.update(ask_site_codes=True, least_form_seconds=0)
    make_task(campaign, make_site(campaign, name="Quay", lat=CANARY[0], lon=CANARY[1], code=CODE))
    volunteer = new_volunteer(installs=True)
    volunteer.join(code)
    volunteer.wait_until_installed()
    assert CODE.encode() not in volunteer.everything_kept()
    volunteer.context.set_offline(True)
    volunteer.reopen()
    volunteer.tap("Start at a site")
    volunteer.sees("You are at this site")
    volunteer.tap("Quay", "I am here")
    volunteer.type("Level, in dB", "70")
    volunteer.type("Site code", CODE[:-1])
    press_main_button(volunteer)
    volunteer.sees("This is not a site's code")
    volunteer.type("Site code", CODE.lower())
    volunteer.everything_kept()  # waits for the draft to be written
    volunteer.page.reload()
    volunteer.tap("Send the reading")
    volunteer.sees("Saved on this phone: Quay")
    volunteer.context.set_offline(False)
    volunteer.sees("Your reading for Quay has arrived")
    assert Reading.objects.get().flags is None


def test_a_code_is_scanned_on_the_first_part_of_a_long_form(volunteer, campaign, code):
    volunteer.context.add_init_script(f"""
        window.BarcodeDetector = class {{ detect = async () => [{{rawValue: "{CODE}"}}] }};
        (navigator.mediaDevices ?? {{}}).getUserMedia = async () => {{
            const canvas = document.createElement("canvas");
            setInterval(() => canvas.getContext("2d").fillRect(0, 0, 9, 9), 50);
            return canvas.captureStream();
        }};
    """)
    notes = [{"key": f"note{n}", "type": "text", "label": f"Note {n}"} for n in range(30)]
    publish_form(campaign=campaign, fields=notes)
    open_form(volunteer, campaign, code)
    volunteer.tap("Scan the code")
    expect(volunteer.page.get_by_label("Site code")).to_have_value(CODE)
    press_main_button(volunteer)
    expect(volunteer.page.get_by_label("Site code")).to_be_hidden()
    assert stored_reading(volunteer).flags is None


def test_a_worker_who_is_far_away_is_warned_and_nothing_else_changes(volunteer, campaign, code):
    site = open_form(volunteer, campaign, code)
    volunteer.type("Level, in dB", "70")
    volunteer.sees("You seem to be 1.2")
    volunteer.move_to(site.lat, site.lon)
    volunteer.misses("You seem to be")
    volunteer.move_to(*CANARY)
    volunteer.sees("Go to the site first")
    unsure = {"latitude": site.lat + 0.003, "longitude": site.lon, "accuracy": 300}
    volunteer.context.set_geolocation(unsure)
    volunteer.misses("You seem to be")
    volunteer.move_to(*CANARY)
    volunteer.sees("You seem to be")

    assert list(stored_reading(volunteer).flags) == ["code_missing"]
    (sent,) = volunteer.bodies("PUT", "readings")
    assert set(sent) == {
        *("offer", "form_version", "answers", "photos"),
        *("publishable", "taken_at", "form_seconds"),
    }
    assert not CANARY_DIGITS.search(volunteer.everything_sent() + volunteer.everything_kept())


@pytest.mark.parametrize("left_with", ["account.offers", "[]"])
def test_the_warning_outlasts_a_late_redraw_of_the_last_screen(
    volunteer, campaign, code, left_with
):
    site = open_form(volunteer, campaign, code)
    volunteer.sees("You seem to be")
    volunteer.page.evaluate(f"""async () => {{
        const account = await (await import("./accounts.js")).currentAccount();
        const {{tasksScreen}} = await import("./screens/tasks.js");
        await tasksScreen({{account: {{...account, offers: {left_with}}}, refresh() {{}}}});
    }}""")
    volunteer.move_to(site.lat, site.lon)
    volunteer.misses("You seem to be")
