"""Filling in a real form on the phone, through to what the server stores."""

import pytest
from playwright.sync_api import expect

from crowdveil.campaigns.forms import publish_form
from crowdveil.campaigns.models import Reading
from crowdveil.campaigns.pictures import add_pictures
from tests.forms.store_audit import STORE_AUDIT
from tests.support.factories import jpeg
from tests.workers_app.survey import offer_to

pytestmark = pytest.mark.django_db(transaction=True)

INSTRUCTIONS = "Go in by the side door. ![The door](door.jpg)\n[lang:ar] ادخل من الباب الجانبي."
PHOTO = {"name": "shelf.jpg", "mimeType": "image/jpeg", "buffer": jpeg()}


def open_form(volunteer, campaign, code, fields=STORE_AUDIT, **site):
    publish_form(campaign=campaign, fields=fields, language="en")
    add_pictures(campaign=campaign, files={"Sign.PNG": jpeg((300, 100)), "door.jpg": jpeg()})
    offer = offer_to(volunteer.start_shift(code), accepted=True)
    campaign.sites.update(instructions=INSTRUCTIONS, **site)
    volunteer.poll()
    volunteer.page.evaluate(f"location.hash = 'reading={offer.pk}'")
    volunteer.page.wait_for_selector(".form")
    return offer


def press_main_button(volunteer):
    volunteer.page.wait_for_timeout(450)  # or it would count as the second tap of a double tap
    volunteer.page.locator("#actions .primary").tap()


def stored_reading(volunteer):
    with volunteer.page.expect_response("**/readings/*") as answer:
        press_main_button(volunteer)
    assert answer.value.status == 201, answer.value.text()
    return Reading.objects.get()


def add_shelf(volunteer, aisle, price):
    volunteer.page.get_by_role("button", name="entry").tap()
    entry = volunteer.page.locator(".entry").last
    entry.get_by_role("radio", name=aisle).check()
    entry.get_by_label("Price").fill(price)
    return entry


@pytest.mark.slow
def test_a_store_audit_survives_a_restart_and_is_stored_as_shown(volunteer, campaign, code):
    offer = open_form(volunteer, campaign, code)
    page = volunteer.page
    expect(page.locator("img.picture")).to_have_count(2)
    press_main_button(volunteer)
    volunteer.sees("This is needed.")
    page.get_by_role("radio", name="No", exact=True).check()
    volunteer.type("Why not?", "Holiday")
    page.get_by_role("radio", name="Yes").check()
    volunteer.type("Staff", "70")
    press_main_button(volunteer)
    volunteer.sees("No shop here has 70 staff.")
    volunteer.type("Staff", "7")
    volunteer.choose("4")
    page.get_by_label("Opens at").fill("08:30")
    page.wait_for_timeout(450)
    page.get_by_role("button", name="Next").dblclick()

    add_shelf(volunteer, "Food", "99")
    entry = add_shelf(volunteer, "Food", "1,5")
    entry.get_by_role("checkbox", name="Rice").check()
    entry.get_by_role("radio", name="Drinks").check()  # which takes the rice back
    entry.get_by_role("checkbox", name="Milk").check()
    entry.get_by_label("Barcode").fill("4006381333931")
    for count in (1, 2):
        entry.locator("[type=file]").set_input_files(PHOTO)
        expect(entry.locator(".photo")).to_have_count(count)
    page.locator(".entry > header").first.get_by_role("button", name="Remove").tap()
    add_shelf(volunteer, "Food", "2")
    volunteer.sees("Entry 2")

    page.evaluate("import('./store.js').then(({store}) => store.get('written by now'))")
    page.close()
    volunteer.open(f"#reading={offer.pk}")
    expect(volunteer.page.locator(".photo")).to_have_count(2)
    press_main_button(volunteer)
    volunteer.sees("3.5 from Drinks")
    reading = stored_reading(volunteer)

    assert reading.answers == {
        **{"open": True, "staff": 7, "tidy": 4, "opens": "08:30", "total": 3.5, "first": "Drinks"},
        "day": campaign.now().date().isoformat(),
        "shelves": [
            {"aisle": "drinks", "goods": ["milk"], "price": 1.5, "code": "4006381333931"},
            {"aisle": "food", "price": 2},
        ],
    }
    assert {photo.field for photo in reading.photos.all()} == {
        "shelves/1/front/1",
        "shelves/1/front/2",
    }
    assert b"Holiday" not in volunteer.everything_sent()
    volunteer.page.wait_for_function(
        "import('./store.js').then(({store}) => store.keys('draft/')).then((keys) => !keys.length)"
    )


@pytest.mark.slow
def test_the_workers_language_is_shown_and_never_sent(new_volunteer, campaign, code):
    volunteer = new_volunteer()
    open_form(volunteer, campaign, code)
    page, before = volunteer.page, len(volunteer.requests)
    page.locator("select.language").select_option("ar")
    volunteer.sees("ادخل من الباب الجانبي")
    page.get_by_role("radio", name="Yes").check()
    press_main_button(volunteer)
    page.get_by_role("button", name="entry").tap()
    volunteer.choose("طعام")
    volunteer.type("السعر", "١٢٫٥")
    press_main_button(volunteer)
    volunteer.sees("\u206812.5\u2069 من \u2068طعام\u2069")

    assert stored_reading(volunteer).answers["first"] == "Food"
    asked = {sent.url.split("/phone/")[-1].split("/")[0] for sent in volunteer.requests[before:]}
    assert asked.isdisjoint({"forms", "pictures"})
    assert "طعام" not in str(volunteer.bodies("PUT", "readings"))


@pytest.mark.slow
def test_a_long_section_is_paged_and_a_fault_in_a_closed_entry_is_opened(volunteer, campaign, code):
    many = [{"key": f"q{number}", "type": "text", "label": f"Q{number}"} for number in range(40)]
    price = {"key": "price", "type": "number", "label": "Price", "required": True}
    rows = {
        "key": "rows",
        "type": "repeat",
        "label": "Rows",
        "repeat_count": "4",
        "fields": [price],
    }
    open_form(
        volunteer, campaign, code, [{"type": "section", "label": "Long", "fields": many}, rows]
    )
    page = volunteer.page
    page.locator("select.pages").select_option(label="Part 2 of 3: Long")
    volunteer.type("Q39", "Last")
    press_main_button(volunteer)
    for position in (4, 2, 1):
        volunteer.tap(f"Entry {position}")
        volunteer.type("Price", str(position))
    press_main_button(volunteer)
    expect(page.locator(".entry h3")).to_have_text("Entry 3")
    volunteer.sees("This is needed.")
    volunteer.type("Price", "3")
    prices = [{"price": price} for price in (1, 2, 3, 4)]
    assert stored_reading(volunteer).answers == {"q39": "Last", "rows": prices}


@pytest.mark.slow
def test_logic_reads_the_sites_attributes_as_the_server_does(volunteer, campaign, code):
    campaign.shown_attributes = ["kind"]
    campaign.save()
    drive = STORE_AUDIT[0]["fields"][5]
    secret = {"key": "owner", "type": "calculation", "calculation": "site('owner')"}
    attributes = {"kind": "drive-in", "owner": "Ana"}
    open_form(volunteer, campaign, code, [drive, secret], attributes=attributes)
    volunteer.choose("Yes")
    assert stored_reading(volunteer).answers == {"drive": True}


@pytest.mark.slow
def test_the_entry_in_hand_stays_open_when_its_answer_adds_another(volunteer, campaign, code):
    more = {"key": "more", "type": "yes_no", "label": "More?"}
    count = "1 + count(${rows}[${more} = 'yes'])"
    rows = {"key": "rows", "type": "repeat", "label": "Rows", "repeat_count": count}
    open_form(volunteer, campaign, code, [rows | {"fields": [more]}])
    for entry in range(3):
        volunteer.page.locator(".entry").nth(entry).get_by_role("radio", name="Yes").click()
    volunteer.sees("Entry 4")
    expect(volunteer.page.locator(".entry h3")).to_have_text("Entry 3")


@pytest.mark.slow
def test_a_change_starts_the_fields_that_it_resets_afresh(volunteer, campaign, code):
    age = {"key": "age", "type": "integer", "label": "Age"}
    onset = {"type": "integer", "label": "Onset", "default_from": "${age}", "reset_by": "${age}"}
    people = {"type": "repeat", "label": "People", "repeat_count": "2", "fields": [age, onset]}
    open_form(volunteer, campaign, code, [people])
    ages, onsets = (volunteer.page.get_by_role("textbox", name=name) for name in ("Age", "Onset"))
    for entry in (0, 1):
        ages.nth(entry).fill("9")
        onsets.nth(entry).fill("4")
    ages.last.fill("12")
    expect(onsets.last).to_have_value("12")
    entries = [{"age": 9, "onset": 4}, {"age": 12, "onset": 12}]
    assert stored_reading(volunteer).answers == {"people": entries}


@pytest.mark.slow
def test_a_reading_outlives_changes_to_its_site_clock_and_form(volunteer, campaign, code):
    campaign.shown_attributes = ["kind"]
    campaign.save()
    today = campaign.now().astimezone(campaign.zone).date().isoformat()
    fields = [
        STORE_AUDIT[0]["fields"][5],
        {"label": "Tills", "type": "integer", "required_if": "site('kind') = 'shop'"},
        {"label": "Day", "type": "date", "constraint": ". = today()"},
    ]
    open_form(volunteer, campaign, code, fields, attributes={"kind": "drive-in"})
    volunteer.choose("Yes")
    volunteer.page.get_by_label("Day").fill(today)

    campaign.sites.update(attributes={"kind": "shop"})
    campaign.time_zone = "Etc/GMT+12" if campaign.now().hour < 12 else "Etc/GMT-14"
    campaign.save()
    publish_form(campaign=campaign, fields=[{"label": "New", "type": "text", "required": True}])

    assert stored_reading(volunteer).answers == {"drive": True, "day": today}


@pytest.mark.slow
def test_a_draft_can_move_to_a_form_that_was_mended_meanwhile(volunteer, campaign, code):
    staff = {"key": "staff", "type": "integer", "label": "Staff"}
    goods = {"key": "goods", "type": "multiple_choice", "label": "Goods", "choices": ["Tea", "Gin"]}
    offer = open_form(volunteer, campaign, code, [staff | {"constraint": ". < 0"}, goods])
    volunteer.type("Staff", "7")
    for name in goods["choices"]:
        volunteer.page.get_by_role("checkbox", name=name).check()
    mended = publish_form(campaign=campaign, fields=[staff, goods | {"choices": ["Tea"]}])
    volunteer.poll()
    volunteer.page.close()
    volunteer.open(f"#reading={offer.pk}")
    volunteer.sees("The organisers have changed the form")
    volunteer.tap("Use the new form")
    volunteer.misses("Gin")

    reading = stored_reading(volunteer)
    assert (reading.form, reading.answers) == (mended, {"staff": 7, "goods": ["Tea"]})


@pytest.mark.slow
def test_a_draft_of_the_first_release_opens_whole(volunteer, campaign, code):
    offer = offer_to(volunteer.start_shift(code), accepted=True)
    volunteer.poll()
    volunteer.page.evaluate(
        """async (id) => {
            const {store} = await import("./store.js");
            const {currentAccount} = await import("./accounts.js");
            const {id: account, form: {version, fields}} = await currentAccount();
            const canvas = document.createElement("canvas");
            const view = canvas.toDataURL("image/jpeg").split(",")[1];
            const entered = {level: "61,5", source: "People", raining: "", view};
            const draft = {form: {version, fields}, entered, openedAt: 0};
            await store.set(`draft/${account}/${id}`, draft);
            location.hash = `reading=${id}`;
        }""",
        offer.pk,
    )
    volunteer.sees("Remove the photo")
    reading = stored_reading(volunteer)
    assert (reading.answers, reading.photos.count()) == ({"level": 61.5, "source": "People"}, 1)


@pytest.mark.slow
def test_a_barcode_is_scanned_where_the_browser_can(volunteer, campaign, code):
    """Chromium on Linux has no detector, so one stands in, and reads a canvas for a camera."""
    volunteer.context.add_init_script("""
        window.BarcodeDetector = class { detect = async () => [{rawValue: "4006381333931"}] };
        (navigator.mediaDevices ?? {}).getUserMedia = async () => {
            const canvas = document.createElement("canvas");
            setInterval(() => canvas.getContext("2d").fillRect(0, 0, 9, 9), 50);
            return (window.camera = canvas.captureStream());
        };
    """)
    open_form(volunteer, campaign, code, [{"key": "code", "type": "barcode", "label": "Code"}])
    volunteer.tap("Scan the code")
    expect(volunteer.page.get_by_role("textbox")).to_have_value("4006381333931")
    assert not volunteer.page.evaluate("camera.active")
    assert stored_reading(volunteer).answers == {"code": "4006381333931"}


@pytest.mark.slow
def test_a_long_list_is_searched_and_labels_stay_text(volunteer, campaign, code):
    towns = [f"Town {number}" for number in range(3000)] + ["Zürich"]
    label = '<img src=x onerror="throw 1"> <span style="color:red">Town</span>'
    field = {"key": "constructor", "type": "choice", "label": label, "choices": towns}
    open_form(volunteer, campaign, code, [field])
    volunteer.sees('<img src=x onerror="throw 1"> Town')
    volunteer.page.get_by_role("searchbox").fill("zur")
    volunteer.choose("Zürich")
    assert stored_reading(volunteer).answers == {"constructor": "Zürich"}
