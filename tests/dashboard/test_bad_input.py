"""Whatever is typed or sent, the answer is a refusal and never a failure of the server."""

import json

import pytest

from crowdveil.campaigns.lifecycle import SETTING_NAMES
from tests.dashboard.addresses import routes
from tests.dashboard.people import Publisher
from tests.dashboard.scenes import add_one_of_everything

pytestmark = pytest.mark.slow

ODD_TEXTS = ["\0", "9" * 40, "-1", "nan", "²", "9999-12-31"]
ODD_VALUES = [None, [], {}, [[]], True, 10**40, 1e308, "\0", "\ud800"]
FILTERS = ["page", "limit", "cursor", "state", "reason", "site", "task", "day", "search", "up_to"]
LISTS = ["tasks", "review", "readings", "sites"]
BUTTONS = {
    "overview": ["state"],
    "form": ["form-TOTAL_FORMS"],
    "tasks": ["action", "ids", "all_up_to", "reward"],
    "reported": ["reopen", "give_up"],
    "workers": ["link", "revoke", "count", "skills"],
    "review": ["approve", "reject", "pay", "block"],
    "policy": ["use", "upload"],
    "team": ["withdraw", "email"],
}
BODIES = [
    ("patch", "", {}, SETTING_NAMES),
    ("put", "form", {}, ["fields"]),
    ("post", "tasks/changes", {"action": "reprice", "where": {}}, ["reward", "where", "action"]),
    (
        "post",
        "tasks/changes",
        {"action": "prioritise", "priority": 2, "ids": []},
        ["priority", "ids"],
    ),
    ("post", "tasks/changes", {"action": "set_readings", "where": {}}, ["readings_wanted"]),
    ("post", "readings/review", {"verdict": "reject", "where": {}}, ["verdict", "note"]),
    ("post", "invitations", {}, ["count", "skills", "label"]),
    ("post", "colleagues", {"email": "c@example.org", "role": "viewer"}, ["email", "role"]),
    ("put", "policy", {"name": "ppo"}, ["name", "version"]),
]


@pytest.fixture
def ids(campaign):
    return add_one_of_everything(campaign) | {"campaign_id": campaign.pk}


def test_ids_too_large_for_the_database_are_not_found(campaign, ids):
    owner = Publisher(campaign, "owner")
    for route in routes():
        client = owner.client if route.is_api else owner.web
        for name in route.converters.keys() & ids.keys():
            address = route.address(**ids | {name: 10**30})
            answers = {ask(address).status_code for ask in (client.get, client.post, client.delete)}
            assert answers <= {404, 405}, address


def test_odd_filters(owner, ids):
    for route in routes():
        if route.name.split(":")[1] in LISTS:
            client = owner.client if route.is_api else owner.web
            for query in ({name: text} for name in FILTERS for text in ODD_TEXTS):
                assert client.get(route.address(**ids), query).status_code < 500


def test_odd_form_fields(owner, ids):
    for page, names in BUTTONS.items():
        for data in ({name: text} for name in names for text in ODD_TEXTS):
            assert owner.web.post(owner.address(page), data).status_code < 500


def test_odd_bodies(owner, ids):
    for method, path, good, names in BODIES:
        bodies = [good | {name: value} for name in names for value in ODD_VALUES]
        for body in [*bodies, *ODD_VALUES, good | {"\ud800": 1}]:
            response = owner.api(method, path, json.dumps(body), content_type="application/json")
            assert response.status_code < 500
