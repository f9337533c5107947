"""Tables from a real `osrm-routed`, against our own searches on the same map."""

import httpx
import numpy as np
import pytest

from assignment.travel.on_streets import StreetTravel
from streets.osrm import Osrm, OsrmError
from tests.support.osrm import LIMIT, osrm_serving


@pytest.fixture(scope="module")
def url(city_file):
    with osrm_serving(city_file, "walk") as address:
        yield address


def router(url, asked=None):
    def fetch(address):
        answer = httpx.get(address, trust_env=False)
        if asked is not None:
            asked.append(answer.status_code)
        return answer.content

    return Osrm("walk", url, fetch)


def scatter(count):
    rng = np.random.default_rng(0)
    return 45 + rng.uniform(-0.008, 0.008, count), 7 + rng.uniform(-0.011, 0.011, count)


@pytest.mark.slow
def test_a_table_comes_in_pieces_within_the_servers_limit(url, city):
    asked, ours = [], city.network("walk")
    osrm = router(url, asked)
    places = osrm.snap(*scatter(3 * LIMIT))
    km, seconds = osrm.table(places, places[::-1])
    assert asked.count(200) > 9
    assert set(asked) == {200, 400}
    assert (np.diag(km[:, ::-1]) == 0).all()
    assert (seconds >= km * 3600 / 5 - 0.01).all()
    own = ours.table(*(ours.snap(*scatter(3 * LIMIT))[::step] for step in (1, -1))).km
    assert np.quantile(np.abs(km - own), 0.9) < 0.15


def test_a_place_far_from_every_way_is_out_of_reach(url):
    osrm = router(url)
    places = osrm.snap([45, 45.2, 45.005], [7, 7, 7])
    assert places.reached.tolist() == [True, False, True]
    assert np.isfinite(osrm.table(places, places).km).sum() == 4
    assert osrm.table(places[[1]], places).km.shape == (1, 3)


def test_each_mode_takes_its_server_then_the_map_then_straight_lines(url, city):
    servers = {"walk": router(url)}

    def kinds(street_map, *sites):
        travel = StreetTravel(street_map, *sites, [0, 1], servers=servers)
        return [type(network).__name__ for network in travel.networks.values()]

    assert kinds(city, *scatter(5)) == ["Osrm", "Network"]
    assert kinds(None, *scatter(5)) == ["Osrm", "StraightLines"]
    assert kinds(None, [-1.29], [36.82]) == ["StraightLines", "StraightLines"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"<h1>Bad Gateway</h1>", "gave no table"),
        (b"[]", "gave no table"),
        (b'{"code": "Ok"}', "gave no table"),
        (
            b'{"code":"Ok","distances":[[0]],"durations":[[0]],"sources":[{"distance":0}]}',
            "no table",
        ),
        (b'{"code": "NoSegment", "message": "No such street"}', "refused: No such street"),
        (b'{"code": "TooBig"}', "refused: TooBig"),
    ],
)
def test_an_answer_that_is_no_table_names_the_cause(body, cause):
    with pytest.raises(OsrmError, match=f"OSRM server for walk .*{cause}"):
        Osrm("walk", "http://osrm", lambda _: body).snap(*scatter(2))
