import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from crowdveil.campaigns.forms import publish_form
from tests.dashboard.people import Publisher, faults
from tests.forms.store_audit import STORE_AUDIT
from tests.forms.workbooks import AUDIT
from tests.support.browser import sign_in
from tests.support.factories import jpeg, make_campaign, make_reading, make_task

LOUD = {"label": "Is it loud?", "type": "yes_no"}
in_a_browser = pytest.mark.django_db(transaction=True)


def save(owner, *fields, **more):
    return owner.press("form", form=json.dumps({"fields": fields}), **more).json()


def upload(owner, path, name, data, **more):
    return owner.api(
        "post", path, {"file": SimpleUploadedFile(name, data), **more}, format="multipart"
    )


def test_a_fault_names_its_own_question(owner, campaign):
    backwards = {"label": "Level", "type": "number", "min": 9, "max": 1}
    errors = save(owner, LOUD, backwards)["errors"]
    assert errors == {"fields.1.max": "The highest value is below the lowest."}
    assert campaign.current_form().version == 1
    body = {"fields": [{"label": "Source", "type": "choice", "choices": ["A"], "multiple": True}]}
    assert faults(owner.api("put", "form", body)) == ["fields.0.multiple"]


def test_an_older_tab_does_not_undo_a_newer_form(owner, campaign):
    upload(owner, "pictures", "gate.jpg", jpeg())  # which is no change to the questions
    assert ["next" in save(owner, LOUD, based_on=1) for _ in range(2)] == [True, True]
    assert save(owner, LOUD | {"label": "Quiet?"}, based_on=1)["refusal"] == "conflict"
    assert campaign.current_form().fields[0]["label"] == "Is it loud?"


def test_a_reading_is_shown_in_the_words_of_its_own_version(owner, campaign):
    make_reading(make_task(campaign), answers={"level": 61.5})
    save(owner, LOUD)

    page = owner.see("review").text

    assert "61.5 dB" in page
    assert "Is it loud?" not in page
    assert [one["version"] for one in owner.api("get", "form/versions").json()["results"]] == [1, 2]


def test_the_placeholder_question_once_rewritten_is_keyed_by_its_new_words(db):
    owner = Publisher(make_campaign(state="draft"), "owner")
    (shown,) = owner.see("form").context["start"]["form"]["fields"]
    save(owner, shown | {"label": "Shop's name"})
    assert [field["key"] for field in owner.campaign.current_form().fields] == ["shops_name"]


def test_the_api_imports_an_xlsform_only_with_consent_to_what_is_left_out(owner, campaign):
    assert faults(upload(owner, "form/import", "audit.xlsx", AUDIT)) == ["row 13"]
    assert campaign.current_form().version == 1

    answer = upload(owner, "form/import", "audit.xlsx", AUDIT, skip_unsupported=True).json()

    assert [one["key"] for one in answer["left_out"]] == ["phone", "where", "lat", "noise"]
    assert [answer["form"][name] for name in ("version", "format", "language")] == [2, 2, "en"]
    again = {name: answer["form"][name] for name in ("fields", "language")}
    assert owner.api("put", "form", again).json()["version"] == 2


def test_pictures_are_made_small_and_each_change_reaches_phones(owner, campaign):
    added = upload(owner, "pictures", "Gate.PNG", jpeg((3000, 2000))).json()
    assert (added["name"], len(campaign.pictures.get().data) < 20_000) == ("gate.png", True)
    assert faults(upload(owner, "pictures", "notes.jpg", b"not a picture")) == ["file"]
    assert owner.api("delete", f"pictures/{added['id']}").status_code == 204
    digests = campaign.forms.order_by("version").values_list("pictures", flat=True)
    assert list(map(bool, digests)) == [False, True, False]


def open_editor(page, owner, live_server):
    sign_in(page, owner.web, live_server)
    page.goto(owner.address("form"))
    return page.frame_locator("#phone")


def add(page, label, kind):
    page.get_by_role("button", name="Add a question").click()
    page.get_by_label("Question", exact=True).fill(label)
    page.get_by_label("Kind of answer").select_option(label=kind)


def condition(page, title, *choices):
    group = page.get_by_role("group", name=title)
    group.get_by_role("button", name="Add a condition").click()
    for name, chosen in choices:
        group.get_by_label(name, exact=True).select_option(label=chosen)
    return group


def save_in_browser(page):
    page.get_by_role("button", name="Save the form").dblclick()
    expect(page.get_by_text("The form is saved.").first).to_be_visible()


@pytest.mark.slow
@in_a_browser
def test_logic_is_written_with_no_syntax_and_tried_in_the_preview(
    page, live_server, owner, campaign
):
    publish_form(campaign=campaign, fields=[])
    phone = open_editor(page, owner, live_server)
    add(page, "Litter", "Several of a list")
    page.get_by_label("Choice 1").fill("Glass bottles")
    page.keyboard.press("Enter")
    page.keyboard.type("Cans")
    add(page, "How many bottles?", "Whole number")
    page.get_by_text("Logic", exact=True).click()
    condition(page, "Show only if", ("Question to look at", "Litter"), ("Value", "Glass bottles"))
    condition(page, "Accept only if", ("Test", "is at most")).get_by_label("Value").fill("99")
    page.get_by_label("Otherwise say").fill("Count again.")
    add(page, "Deposit", "Calculation")
    page.get_by_label("Operation").select_option(label="Multiply")
    page.get_by_label("First value", exact=True).select_option(label="How many bottles?")
    with page.expect_response(lambda answer: "0.25" in (answer.request.post_data or "")):
        page.get_by_label("Second value, as a number").fill("0.25")

    expect(phone.get_by_label("How many bottles?")).to_be_hidden()
    phone.get_by_label("Glass bottles").check()
    phone.get_by_label("How many bottles?").fill("100")
    phone.get_by_role("button", name="Check the answers").click()
    expect(phone.get_by_text("Count again.")).to_be_visible()
    phone.get_by_label("How many bottles?").fill("8")
    phone.get_by_role("button", name="Check the answers").click()
    expect(phone.get_by_text('"deposit": 2')).to_be_visible()
    save_in_browser(page)

    litter, bottles, deposit = campaign.current_form().fields
    assert litter["choices"] == [{"name": "glass_bottles", "label": "Glass bottles"}, "Cans"]
    assert bottles["relevant"] == "selected(${litter}, 'glass_bottles')"
    assert (bottles["constraint"], deposit["numeric"]) == (". <= 99", True)


@pytest.mark.slow
@in_a_browser
def test_opening_every_question_and_saving_changes_nothing(page, live_server, owner, campaign):
    before = publish_form(campaign=campaign, fields=STORE_AUDIT, language="en")
    open_editor(page, owner, live_server)
    for head in page.locator(".head").all():
        head.click()
    save_in_browser(page)
    assert campaign.current_form() == before


@pytest.mark.slow
@in_a_browser
def test_a_refused_form_keeps_its_edits_and_a_renamed_choice_its_name(
    page, live_server, owner, campaign
):
    source = {"key": "source", "label": "Source", "type": "choice", "choices": ["Cars"]}
    publish_form(campaign=campaign, fields=[source])
    open_editor(page, owner, live_server)
    page.get_by_label("Choice 1").fill("Traffic")
    add(page, "", "Text")
    page.get_by_role("button", name="Save the form").click()
    expect(page.locator(".card-body").get_by_text("Give the field a label.")).to_be_visible()
    page.get_by_role("button", name="Remove").click()
    save_in_browser(page)
    (saved,) = campaign.current_form().fields
    assert saved["choices"] == [{"name": "Cars", "label": "Traffic"}]


@in_a_browser
@pytest.mark.slow
def test_an_xlsform_is_imported_on_the_page(page, live_server, owner, campaign):
    phone = open_editor(page, owner, live_server)
    page.get_by_text("Import an XLSForm").click()
    page.set_input_files("#form-file", {"name": "audit.xlsx", "mimeType": "", "buffer": AUDIT})
    expect(page.get_by_text("row 13: noise: Audio cannot be recorded.")).to_be_visible()
    page.get_by_label("Leave out what cannot be done").check()
    expect(page.get_by_text("Row 11, where: A worker's position")).to_be_visible()
    expect(phone.get_by_text("Is it open?")).to_be_visible()
    assert campaign.current_form().version == 1
    save_in_browser(page)
    assert [field["key"] for field in campaign.current_form().fields][:2] == ["start", "State"]


@pytest.mark.slow
@in_a_browser
def test_a_new_key_reaches_the_paths_that_name_it(page, live_server, owner, campaign):
    other = {"label": "Which?", "type": "text", "relevant": "../loud = 'yes' or ../loud2 = 1"}
    publish_form(campaign=campaign, fields=[LOUD | {"key": "loud"}, other])
    open_editor(page, owner, live_server)
    page.locator(".head").first.click()
    page.get_by_text("More", exact=True).click()
    page.get_by_label("Key").fill("noisy")
    page.get_by_label("Key").blur()
    save_in_browser(page)
    assert campaign.current_form().fields[1]["relevant"] == "../noisy = 'yes' or ../loud2 = 1"
