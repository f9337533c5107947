"""The web app in the worker's language, of which the server learns nothing."""

import re

import pytest
from playwright.sync_api import expect

from crowdveil.campaigns.forms import publish_form
from crowdveil.core.catalogues import catalogues
from crowdveil.core.problems import Code
from tests.forms.store_audit import STORE_AUDIT
from tests.workers_app import messages
from tests.workers_app.survey import CANARY, offer_to
from tests.workers_app.test_app_booking import get_an_outing, tasks  # noqa: F401
from tests.workers_app.volunteer import JOIN

pytestmark = pytest.mark.django_db(transaction=True)

WORDS = catalogues()
TEXT_NODES = """() => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), texts = [];
    for (let node; (node = walker.nextNode()); ) {
        if (!node.parentElement.closest(".globe, #announcer")) texts.push(node.data);
    }
    for (const element of document.querySelectorAll("*")) {
        texts.push(element.ariaLabel, element.placeholder, element.alt);
    }
    return texts.filter(Boolean);
}"""
SCREENS = """check-in new-place sent book sites earnings account places privacy notifications
    recovery-code leave welcome recover tasks""".split()  # noqa: SIM905


def choose(volunteer, language):
    volunteer.page.locator(".globe select").select_option(language)
    expect(volunteer.page.locator("html")).to_have_attribute("lang", language)


def visit(volunteer, route):
    title = volunteer.page.locator("h1").element_handle()
    volunteer.go(route)
    title.wait_for_element_state("hidden")


def screens_of_a_busy_worker(volunteer, campaign, code):
    """Gives the worker an outing to answer and a task to do, and returns every screen's route."""
    get_an_outing(volunteer, campaign, code)
    outing = volunteer.page.url.split("#")[1]
    publish_form(campaign=campaign, fields=STORE_AUDIT, language="en")
    volunteer.page.evaluate(
        """async (home) => {
            const {currentAccount, places} = await import("./accounts.js");
            const {checkIn} = await import("./shift.js");
            await checkIn(await currentAccount(), await places.draw("Work", ...home));
        }""",
        CANARY,
    )
    offer = offer_to(campaign.workers.get(), accepted=True)
    volunteer.poll()
    return [*SCREENS, outing, f"reading={offer.pk}", f"impossible={offer.pk}", "tasks"]


@pytest.mark.slow
@pytest.mark.usefixtures("tasks")
def test_no_english_bypasses_the_catalogue(volunteer, campaign, code):
    marked = messages.catalogue(lambda message: f"«{message}»") | {"en": "zh-Hans"}
    volunteer.context.route(
        "**/languages.json", lambda route: route.fulfill(json={"zh-Hans": marked})
    )
    routes = screens_of_a_busy_worker(volunteer, campaign, code)
    visit(volunteer, "tasks")
    choose(volunteer, "zh-Hans")  # in which dates and units have no Latin letters
    texts = set()
    for route in routes:
        visit(volunteer, route)
        texts |= set(volunteer.page.evaluate(TEXT_NODES))

    sites = list(campaign.sites.values_list("name", "instructions"))
    not_ours = f"{campaign.name} {sites} {STORE_AUDIT} Home Work Crowdveil English"
    unmarked = " ".join(re.sub("«.*»", "", text) for text in texts)
    assert {word for word in re.findall("[a-z]{3,}", unmarked) if word not in not_ours} == set()
    assert len(texts) > 150


@pytest.mark.slow
@pytest.mark.usefixtures("tasks")
def test_every_screen_fits_in_arabic_and_german(volunteer, campaign, code):
    routes = screens_of_a_busy_worker(volunteer, campaign, code)
    for language in ("ar", "de"):
        visit(volunteer, "tasks")
        choose(volunteer, language)
        for route in routes:
            visit(volunteer, route)
            volunteer.sees(volunteer.page.locator("h1").text_content())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("locale", "language", "number"),
    [
        ("de-CH", "de", "1.5"),
        ("pt-PT", "pt", "1,5"),
        ("zh-CN", "zh-Hans", "1.5"),
        ("ar-EG", "ar", "١٫٥"),
        ("pl-PL", "en", "1,5"),
    ],
)
def test_consent_comes_in_the_browsers_language(new_volunteer, code, locale, language, number):
    volunteer = new_volunteer(locale=locale)
    page = volunteer.open(f"#join={code}")
    volunteer.sees(WORDS.get(language, {}).get("I agree, join", "I agree, join"))
    assert page.evaluate("document.dir") == ("rtl" if language == "ar" else "ltr")
    assert page.evaluate("import('./text.js').then(({number}) => number(1.5))") == number
    # The note that a model translated it names the language to fall back on.
    assert ("English" in page.locator("#screen").inner_text()) == (language != "en")


@pytest.mark.slow
def test_the_choice_lasts_works_offline_and_is_never_sent(new_volunteer, code):
    volunteer = new_volunteer(installs=True, locale="fr-FR")
    volunteer.open()
    volunteer.sees(WORDS["fr"]["Join a campaign"])
    choose(volunteer, "es")
    volunteer.page.evaluate(JOIN, [code, CANARY])
    volunteer.sees(WORDS["es"]["Waiting for offers"])
    volunteer.wait_until_installed()
    signed = [sent.all_headers() for sent in volunteer.requests if "/phone/" in sent.url]
    assert {headers["accept-language"] for headers in signed} == {"*"}
    assert not re.search(r"\b(es|fr)\b", " ".join(sent.url for sent in volunteer.requests))

    volunteer.context.set_offline(True)
    volunteer.reopen()
    volunteer.sees(WORDS["es"]["Tasks"])
    choose(volunteer, "ar")
    volunteer.sees(WORDS["ar"]["Tasks"])
    choose(volunteer, "en")
    volunteer.sees("Checked in until")


@pytest.mark.slow
def test_every_refusal_is_worded_on_the_phone(new_volunteer):
    volunteer = new_volunteer(locale="zh-CN")
    volunteer.open()
    volunteer.sees(WORDS["zh-Hans"]["Join a campaign"])
    said = volunteer.page.evaluate(
        """async (codes) => {
            const [{Refusal}, {explain}] = [await import("./api.js"), await import("./view.js")];
            return codes.map((code) => explain(new Refusal({code, detail: "Why"})));
        }""",
        [code.name.lower() for code in Code],
    )
    assert all(re.fullmatch("[^A-Za-z]+(Why)?", words) for words in said), said


@pytest.mark.slow
def test_plurals_and_names_follow_the_language(new_volunteer):
    volunteer = new_volunteer(locale="ar-MA")
    volunteer.open()
    volunteer.sees(WORDS["ar"]["Join a campaign"])
    said = volunteer.page.evaluate("""import("./text.js").then(({plural}) => [
        ...[2, 3, 11].map((n) => plural("{count} stop", "{count} stops", n)),
        ...[1, 2].map((n) => plural("One day", "Some days", n)),
    ])""")
    assert said == ["محطتان", "\u20683\u2069 محطات", "\u206811\u2069 محطة", "One day", "Some days"]


def test_every_phone_fetches_the_same_catalogues(client):
    german, arabic = (
        client.get("/app/languages.json", headers={"Accept-Language": language})
        for language in ("de", "ar")
    )
    assert german.json() == arabic.json() == WORDS
