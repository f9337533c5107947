"""Rounds on the tables of an OSRM server, with no map file."""

import json
from datetime import timedelta
from urllib.parse import urlsplit

import osmium
import pytest
from django.utils import timezone

from crowdveil.dispatch import on_streets, tables
from crowdveil.dispatch.rounds import run_round
from crowdveil.maps import osrm
from crowdveil.maps.requests import prepare_for_new_sites
from tests.dashboard.people import Publisher
from tests.dispatch.test_streets import patient_process  # noqa: F401
from tests.support.factories import make_task, make_worker
from tests.support.osrm import osrm_serving
from tests.support.stand_ins import stand_in
from tests.support.towns import NORTH_BANK, at, finish_jobs, town


def two_km_everywhere(call):
    rows, columns = (part.count(";") + 1 for part in urlsplit(call.path).query.split("&")[:2])
    table = {"distances": [[2000] * columns] * rows, "durations": [[0] * columns] * rows}
    answer = {"code": "Ok", "sources": [{"distance": 0}] * rows, **table}
    call.reply(json.dumps(answer).encode())


@pytest.fixture
def server(settings):
    with stand_in(two_km_everywhere) as server:
        settings.OSRM_URL = {"walk": server.url}
        yield server


def prepare(campaign):
    prepare_for_new_sites(campaign)
    finish_jobs(campaign)


def test_a_real_server_sends_a_walker_by_the_bridge(campaign, settings, tmp_path):
    with osmium.SimpleWriter(path := tmp_path / "town.osm.pbf") as writer:
        osmium.apply(osmium.io.Reader(osmium.io.FileBuffer(town(), "osm")), writer)
    with osrm_serving(path, "walk") as url:
        settings.OSRM_URL = {"walk": url}
        task = make_task(campaign, **NORTH_BANK)
        prepare(campaign)
        make_worker(campaign, mode="walk", privacy="light", **at(-0.5, 0))
        assert run_round(campaign.pk).on_streets
    assert task.offers.get().km == pytest.approx(4.8, abs=0.3)


def test_a_round_asks_for_the_table_by_itself_and_the_pages_say_so(campaign, server, settings):
    make_worker(campaign, mode="walk")
    make_task(campaign, reward=0)
    assert not run_round(campaign.pk).on_streets
    assert server.calls == []
    finish_jobs(campaign)
    assert run_round(campaign.pk).on_streets
    owner = Publisher(campaign, "owner")
    shown = owner.api("get", "map").json()
    assert (shown["map"], shown["osrm_modes"]) == (None, ["walk"])
    assert shown["straight_lines"].startswith("Trips by bike and by car are straight lines")
    assert "Trips on foot come from the operator's OSRM server" in owner.see("streets").text

    settings.OSRM_URL = {}
    tables._holders.clear()  # as a restart does
    assert not run_round(campaign.pk).on_streets
    finish_jobs(campaign)
    assert owner.api("get", "map").json()["osrm_modes"] == []


def test_a_failure_to_prepare_is_shown_and_tried_again_later(campaign, server):
    make_task(campaign)
    server.answer = lambda call: call.reply(b"<html>", 502)
    prepare(campaign)
    assert (
        "The OSRM server for walk gave no table"
        in Publisher(campaign, "viewer").see("streets").text
    )
    server.answer = two_km_everywhere
    prepare(campaign)
    assert campaign.jobs.get().state == "failed"
    campaign.jobs.update(finished_at=timezone.now() - timedelta(minutes=11))
    prepare(campaign)
    assert campaign.jobs.get().state == "done"


@pytest.mark.parametrize("limit", [(osrm, "SECONDS"), (on_streets, "MOST_SECONDS")])
@pytest.mark.slow
def test_a_server_that_hangs_holds_up_one_round_only(campaign, server, monkeypatch, limit):
    make_task(campaign, reward=0)
    prepare(campaign)
    run_round(campaign.pk)  # which loads the table
    make_worker(campaign, mode="walk")
    with monkeypatch.context() as patch:
        patch.setattr(*limit, 0.5)
        server.answer = lambda call: call.hang()
        assert not run_round(campaign.pk).on_streets
    server.answer, asked = two_km_everywhere, len(server.calls)
    assert not run_round(campaign.pk).on_streets
    assert len(server.calls) == asked
    tables._holders[campaign.pk].table.resting_until = 0
    assert run_round(campaign.pk).on_streets
