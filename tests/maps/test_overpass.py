import gzip
import re
from urllib.parse import parse_qs

import numpy as np
import pytest

from crowdveil.core.problems import Problem
from crowdveil.maps import overpass
from crowdveil.maps.requests import fetch_map
from crowdveil.maps.stored import map_of
from tests.support import towns
from tests.support.factories import LAT, LON, make_site, make_user
from tests.support.stand_ins import stand_in
from tests.support.towns import finish, give_map, town

GAVE_UP = b'<remark> runtime error: Query timed out in "query" after 181 seconds. </remark></osm>'


@pytest.fixture
def server(settings):
    with stand_in(lambda call: call.reply(town())) as server:
        settings.OVERPASS_URL = f"{server.url}/api/interpreter"
        yield server


def boxes(query):
    found = dict.fromkeys(re.findall(r"\(([-\d.,]+)\)", query))
    return [[float(number) for number in box.split(",")] for box in found]


def test_one_request_fetches_the_area_around_the_sites(campaign, server):
    make_site(campaign)
    job = fetch_map(campaign=campaign, user=make_user())
    assert fetch_map(campaign=campaign, user=make_user()) == job
    assert finish(job).state == "done"
    (call,) = server.calls
    (box,) = boxes(parse_qs(call.body.decode())["data"][0])
    assert box == pytest.approx([LAT - 0.018, LON - 0.0208, LAT + 0.018, LON + 0.0208], abs=1e-4)
    stored = map_of(campaign)
    assert (stored.name, stored.source) == ("4 × 4 km around the sites", "overpass")
    assert gzip.decompress(stored.file.read()) == town()


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda call: call.reply(b"<html>", 429), "127.0.0.1 is busy (status 429). Try again"),
        (lambda call: call.reply(b"<html>", 400), "refused the request (status 400)"),
        (lambda call: call.reply(b"<html>"), "not an OpenStreetMap file"),
        (lambda call: call.hang(), "did not answer within 1 seconds. Try again"),
        (lambda call: call.reply(town(), Content_Length=99_999), "cut short"),
        (lambda call: call.reply(town().replace(b"</osm>", GAVE_UP)), "gave up part of the way"),
        (lambda call: call.reply(town() * 30), "The area holds more than"),
    ],
    ids=["busy", "refusal", "web page", "hang", "cut short", "remark", "too large"],
)
@pytest.mark.slow
def test_a_failed_download_says_why_and_the_old_map_stays(
    campaign, server, monkeypatch, answer, cause
):
    monkeypatch.setattr(overpass, "SECONDS", 1 if "within" in cause else 20)
    monkeypatch.setattr(overpass, "MAX_BYTES", 100_000)
    make_site(campaign)
    old, server.answer = give_map(campaign, town(bridge_at=4)), answer
    job = finish(fetch_map(campaign=campaign, user=make_user()))
    assert job.state == "failed"
    assert cause in job.message
    assert map_of(campaign).digest == old.digest


def test_nothing_is_asked_without_sites_for_a_huge_area_or_when_turned_off(
    campaign, server, settings
):
    def refusal():
        with pytest.raises(Problem) as caught:
            fetch_map(campaign=campaign, user=make_user())
        return caught.value.detail

    assert "Add tasks first" in refusal()
    make_site(campaign), make_site(campaign, **towns.at(40, 40))
    assert "44 × 44 km, and at most 1,000 km²" in refusal()
    settings.OVERPASS_URL = ""
    assert "turned fetching off" in refusal()
    assert (server.calls, campaign.jobs.count()) == ([], 0)


@pytest.mark.parametrize("order", [1, -1])
def test_an_area_across_the_180th_meridian_is_two_small_boxes(server, order):
    area = overpass.area_around(np.array([[0, 179.99], [0, -179.99]])[::order])
    assert boxes(area.query()) == [[-0.018, 179.972, 0.018, 180], [-0.018, -180, 0.018, -179.972]]
