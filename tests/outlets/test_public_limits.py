"""The public page needs no login, so each address may ask only so often."""

import pytest
from django.test import Client

from crowdveil.core.rates import counters, limits


@pytest.fixture
def address(owner, monkeypatch):
    for module in (limits, counters):
        monkeypatch.setattr(module, "time", lambda: 1_800_000_000.0)
    limits.COUNTERS.reset()
    settings = {"enabled": True, "licence": "CC0-1.0", "questions": ["level"]}
    yield owner.api("patch", "public-page", settings).json()["url"]
    limits.COUNTERS.reset()


def test_one_address_cannot_download_without_end(address):
    greedy, other = Client(), Client(REMOTE_ADDR="127.0.0.2")
    for _ in range(limits.PUBLIC_DOWNLOADS.count):
        assert greedy.get(f"{address}values.csv").status_code == 200
    refused = greedy.get(f"{address}values.geojson")
    assert (refused.status_code, refused["Retry-After"]) == (429, "600")
    assert "Try again in 10 minutes" in refused.text
    assert [other.get(f"{address}values.csv").status_code, greedy.get(address).status_code] == [
        200
    ] * 2


def test_the_page_has_a_limit_of_its_own(address, monkeypatch):
    monkeypatch.setattr(limits.PUBLIC_PAGES._rate, "amount", 2)
    assert [Client().get(address).status_code for _ in range(3)] == [200, 200, 429]


def test_the_page_names_who_answers_for_the_data(owner, address):
    owner.api("patch", "", {"controller": "A & B", "privacy_notice": "https://example.org/p"})
    text = Client().get(address).text
    assert ("Data controller: A &amp; B" in text, 'href="https://example.org/p"' in text) == (
        True,
    ) * 2
