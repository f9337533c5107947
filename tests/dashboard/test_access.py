"""Nobody sees or changes another's campaign, or goes beyond their role, at any address."""

import pytest
from django.apps import apps
from django.test import Client

from tests.dashboard.addresses import campaign_routes, routes, text_of
from tests.dashboard.people import Publisher
from tests.dashboard.scenes import FORM, add_one_of_everything
from tests.support.factories import fresh, make_campaign

SECRET = "Xanadu"
WRITES = ("post", "put", "patch", "delete")
OPEN_TO_ALL = {
    "login",
    "logout",
    "forgot",
    "reset",
    "invitation",
    "public-results",
    "public-download",
}
OWNERS_ONLY = {
    *("dashboard:" + name for name in ("workers", "poster", "invitation-cards", "settings")),
    *("dashboard:" + name for name in ("money", "payout-file", "team", "member")),
    *("publisher:" + name for name in ("join-link", "invitations", "members", "colleagues")),
    *("publisher:" + name for name in ("ledger", "payouts", "payout-file", "audit-log")),
    *("dashboard:delete-" + name for name in ("photo", "reading", "campaign", "money-records")),
    *("dashboard:" + name for name in ("webhooks", "webhook", "keys", "publishing")),
    *("publisher:" + name for name in ("webhooks", "webhook", "deliveries", "keys")),
    *("dashboard:site-codes", "dashboard:site-signs", "publisher:site-codes"),
    "dashboard:audit-log",
    "dashboard:site",
}
REVIEWERS_WRITE = {
    *("dashboard:" + name for name in ("review", "reported", "abandoned", "correct")),
    *("publisher:" + name for name in ("review", "block-author", "answers", "restore-answers")),
    *("publisher:" + name for name in ("block-reporter", "block-abandoner")),
}


@pytest.fixture
def theirs(db):
    campaign = make_campaign(name=SECRET, form=FORM)
    return {"campaign_id": campaign.pk, **add_one_of_everything(campaign, SECRET)}


def ask(publisher, route, method, ids, data=None):
    client = publisher.client if route.is_api else publisher.web
    return getattr(client, method)(route.address(**ids), data)


def everything_stored():
    models = [*apps.get_app_config("campaigns").get_models()]
    return {model: list(model.objects.order_by("pk").values()) for model in models}


def test_anonymous_visitors_are_sent_to_sign_in(theirs):
    client, before = Client(), everything_stored()
    for route in routes():
        if not route.is_api and route.name.split(":")[1] in OPEN_TO_ALL:
            continue
        for method in ("get", *WRITES):
            response = getattr(client, method)(route.address(**theirs))
            if route.is_api:
                assert response.status_code == 401, (route.name, method)
            else:
                assert response.url.startswith("/account/login/"), (route.name, method)
    assert everything_stored() == before


@pytest.mark.slow
def test_to_another_publisher_or_an_administrator_the_campaign_does_not_exist(campaign, theirs):
    outsider, before = Publisher(campaign, "owner", is_superuser=True), everything_stored()
    for route in campaign_routes():
        for method in ("get", *WRITES):
            response = ask(outsider, route, method, theirs)
            assert response.status_code == 404, (route.name, method)
            assert SECRET not in text_of(response)
    assert SECRET not in text_of(outsider.web.get("/"))
    assert [one["id"] for one in outsider.client.get("/api/v1/campaigns").json()["results"]] == [
        campaign.pk
    ]
    assert everything_stored() == before


def test_their_rows_cannot_be_reached_through_ones_own_campaign(owner, theirs):
    ids, before = theirs | {"campaign_id": owner.campaign.pk}, everything_stored()
    with_rows = [r for r in campaign_routes() if len(r.converters.keys() & theirs.keys()) > 1]
    assert len(with_rows) >= 12
    for route in with_rows:
        answers = {ask(owner, route, method, ids).status_code for method in ("get", *WRITES)}
        assert answers - {405} == {404}, route.name
    assert everything_stored() == before


@pytest.mark.slow
def test_filters_and_searches_find_nothing_of_theirs(owner, theirs):
    ids = add_one_of_everything(owner.campaign) | {"campaign_id": owner.campaign.pk}
    filters = [{}, {"site": theirs["site_id"]}, {"task": theirs["task_id"]}, {"search": SECRET[:4]}]
    for route in campaign_routes():
        for query in filters:
            response = ask(owner, route, "get", ids, query)
            assert response.status_code < 500
            assert SECRET not in text_of(response), (route.name, query)


def test_ids_in_a_body_change_nothing_of_theirs(owner, theirs):
    before = everything_stored()
    task, reading = theirs["task_id"], theirs["reading_id"]
    owner.press("tasks", action="cancel", ids=task)
    owner.press("tasks", action="cancel", all_up_to=10**9)
    owner.press("reported", reopen=theirs["site_id"] + 1, give_up=theirs["site_id"] + 1)
    owner.press("review", approve=reading)
    owner.press("review", reject="ticked", ids=reading)
    owner.press("review", block=reading)
    owner.press("review", undo="last", last=reading - 1)
    owner.press("announcements", withdraw=theirs["announcement_id"])
    owner.press("workers", revoke=theirs["invitation_id"])
    owner.press("team", withdraw=theirs["colleague_id"])
    version = apps.get_model("campaigns.PolicyVersion").objects.get().version
    owner.press("policy", use=f"ppo {version}")
    assert owner.api("put", "policy", {"name": "ppo", "version": version}).status_code == 400
    for path, body in [
        ("tasks/changes", {"action": "cancel", "ids": [task]}),
        ("tasks/changes", {"action": "cancel", "where": {"site": theirs["site_id"]}}),
        ("readings/review", {"verdict": "reject", "ids": [reading]}),
        ("readings/review", {"verdict": "reject", "where": {}}),
    ]:
        assert owner.api("post", path, body).json() == {"changed": 0}
    assert everything_stored() == before


@pytest.mark.parametrize("role", ["viewer", "reviewer"])
@pytest.mark.slow
def test_a_lesser_role_stops_where_it_should(campaign, role):
    ids = add_one_of_everything(campaign) | {"campaign_id": campaign.pk}
    member, before = Publisher(campaign, role), everything_stored()
    assert {route.name for route in campaign_routes()} >= OWNERS_ONLY | REVIEWERS_WRITE
    code = campaign.join_codes.get(single_use=False).code
    for route in campaign_routes():
        response = ask(member, route, "get", ids)
        assert code not in text_of(response)
        assert response.status_code < 500
        if route.name in OWNERS_ONLY:
            assert response.status_code == 403, route.name
        if not (role == "reviewer" and route.name in REVIEWERS_WRITE):
            for method in WRITES:
                assert ask(member, route, method, ids).status_code == 403, (route.name, method)
    assert everything_stored() == before


def test_a_viewer_can_open_every_page_in_their_menu(campaign):
    add_one_of_everything(campaign)
    viewer = Publisher(campaign, "viewer")
    sections = viewer.see("overview").context["sections"]
    links = [link.href for _, links in sections for link in links]
    assert len(links) >= 8
    assert {viewer.web.get(href).status_code for href in links} == {200}


def test_no_address_tells_who_made_a_reading(owner):
    campaign = owner.campaign
    ids = add_one_of_everything(campaign) | {"campaign_id": campaign.pk}
    workers = campaign.workers.select_related("account")
    telltales = [word for one in workers for word in (one.pseudonym, one.account.claim_code)]
    assert len(telltales) == 6
    for route in campaign_routes():
        if not route.name.endswith("payout-file"):
            text = text_of(ask(owner, route, "get", ids))
            assert not any(word in text for word in telltales), route.name
            assert "worker_class" not in text, route.name


@pytest.mark.slow
def test_users_text_is_never_markup(owner):
    campaign, script = owner.campaign, "<script>alert(1)</script>"
    owner.api("patch", "", {"name": script, "description": script, "contact": script})
    owner.api("put", "form", {"fields": [field | {"label": script} for field in FORM]})
    ids = add_one_of_everything(campaign, script) | {"campaign_id": campaign.pk}
    shown = 0
    for route in campaign_routes():
        response = ask(owner, route, "get", ids, {"search": script})
        if response.get("Content-Type", "").startswith("text/html"):
            assert script not in text_of(response), route.name
            shown += "&lt;script&gt;" in text_of(response)
    assert shown >= 15


def test_a_form_posted_from_another_site_is_refused(owner, campaign):
    browser = Client(enforce_csrf_checks=True)
    browser.cookies = owner.web.cookies
    response = browser.post(owner.address("overview"), {"state": "closed"})
    assert (response.status_code, fresh(campaign).state) == (403, "live")
    assert "Nothing was changed" in response.text
