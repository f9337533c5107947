"""The map for phones: its file, and the ways that the web app finds on it."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

from benchmarks.streets.phones import page_with_map
from streets import MODES, phones, read_map
from tests.streets.drawing import DETOUR, MIDDLE, A, B, degrees, trip
from tests.support.browser import browser  # noqa: F401
from workers_app.client.maps import PhoneMap

HEIDELBERG = Path(__file__).parents[3] / "shared" / "streets" / "maps" / "heidelberg.osm.pbf"
WAYS = """async ([mode, pairs]) => {
    const legs = [];
    for (const [from, to] of pairs) legs.push(await wayAlong(account, from, to, mode));
    return legs;
}"""


@pytest.fixture
def on_a_phone(browser):  # noqa: F811
    """Gives a function from a mode, origins and targets to kilometres and seconds, or NaN."""
    pages = []

    def on_a_phone(street_map):
        pages.append(page := page_with_map(browser, street_map.for_phones()))

        def trips(mode, origins, targets):
            places = [
                [{"lat": lat, "lon": lon} for lat, lon in side] for side in (origins, targets)
            ]
            legs = page.evaluate(WAYS, [mode, list(map(list, zip(*places, strict=True)))])
            found = np.array([[leg["metres"] / 1000, leg["seconds"]] for leg in legs])
            return np.where([[leg["onStreets"]] for leg in legs], found, np.nan).T

        return trips

    yield on_a_phone
    for page in pages:
        page.close()


def opened(content):
    return json.loads(gzip.decompress(content))


def positions(file):
    return np.cumsum([file["lat"], file["lon"]], axis=1).T / phones.STEPS_PER_DEGREE


def rows(*points, lon=10.0):
    return np.transpose(degrees(points, lon)).tolist()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["generated", "heidelberg"])
def test_a_phone_finds_the_trips_that_the_server_does(name, city, on_a_phone, tmp_path):
    if name == "heidelberg" and not HEIDELBERG.exists():
        pytest.skip("the map of Heidelberg is not in ../shared")
    street_map = city if name == "generated" else read_map(HEIDELBERG, cache=tmp_path)
    file = opened(street_map.for_phones())
    trips, nodes, in_python = on_a_phone(street_map), positions(file), PhoneMap(file)
    for mode in MODES:
        network = street_map.network(mode)
        drawn = np.random.default_rng(0).permutation(nodes)[:2000]
        origins, targets = drawn[network.snap(*drawn.T).off_km < 0.001][:80].reshape(2, 40, 2)
        expected = network.pairs(network.snap(*origins.T), network.snap(*targets.T))
        km, seconds = trips(mode, origins.tolist(), targets.tolist())
        # The phone's nodes are rounded to a metre.
        assert km == pytest.approx(expected.km, rel=0.005, abs=0.005)
        assert seconds == pytest.approx(expected.seconds, rel=0.005, abs=4)
        ways = [in_python.way(*ends, mode) for ends in zip(origins[:8], targets[:8], strict=True)]
        assert [way.km for way in ways] == pytest.approx(expected.km[:8], rel=0.005, abs=0.005)


@pytest.mark.parametrize(
    ("tags", "barrier"),
    [
        ("highway=residential,oneway=yes", ""),
        ("highway=residential,oneway=-1,oneway:bicycle=no", ""),
        ("highway=footway", ""),
        ("highway=construction", ""),
        ("highway=residential", "barrier=bollard"),
        ("highway=residential", "barrier=gate,locked=yes"),
        ("route=ferry,duration=2,interval=5", ""),
    ],
)
@pytest.mark.slow
def test_a_phone_keeps_to_each_modes_rules(tags, barrier, draw, on_a_phone):
    """The street lies on the 180th meridian, which must change nothing."""
    lon = 179.996
    street_map = draw((tags, A, MIDDLE, B), DETOUR, node_tags={MIDDLE: barrier}, lon=lon)
    trips, in_python = on_a_phone(street_map), PhoneMap(opened(street_map.for_phones()))
    for mode in MODES:
        expected = [trip(street_map.network(mode), *ends, lon) for ends in ((A, B), (B, A))]
        found = trips(mode, rows(A, B, lon=lon), rows(B, A, lon=lon))
        assert found == pytest.approx(np.transpose(expected), rel=0.005)
        way = in_python.way(*rows(A, B, lon=lon), mode)
        assert way[:2] == pytest.approx(expected[0], rel=0.005)


def test_a_phone_joins_a_street_between_its_nodes_and_gives_up_far_from_any(draw, on_a_phone):
    trips = on_a_phone(draw(("highway=residential,oneway=yes", A, B), DETOUR))
    near, far, off_the_map = (0.3, -0.05), (0.6, 0), (0.5, -0.6)
    origins, targets = rows(near, far, off_the_map), rows(far, near, far)
    assert trips("walk", origins, targets)[0] == pytest.approx(
        [0.35, 0.35, np.nan], abs=0.003, nan_ok=True
    )
    assert trips("car", origins, targets)[0][:2] == pytest.approx([0.35, 3.75], abs=0.005)


def test_the_file_has_names_and_the_river_and_nothing_unbuilt(draw):
    street_map = draw(
        ("highway=primary,name=Große Straße", A, B),
        ("waterway=river,name=Lethe", (0, -1), (1, -1)),
        ("highway=proposed,name=One Day", A, (0, 5)),
    )
    file = opened(street_map.for_phones())
    assert [street[:2] for street in PhoneMap(file).streets()] == [
        ("highway", "Große Straße"),
        ("river", "Lethe"),
    ]
    assert positions(file) == pytest.approx(np.array(rows(A, B, (0, -1), (1, -1))), abs=5e-6)
    assert "OpenStreetMap" in file["credit"]


def test_sites_change_nothing_in_a_map_that_fits(city):
    assert city.for_phones(([45.01], [7.01])) == city.for_phones()


def test_of_a_map_too_large_a_phone_gets_the_part_around_the_sites(city, monkeypatch, on_a_phone):
    whole = len(opened(city.for_phones())["nodes"])
    monkeypatch.setattr(phones, "MAX_POINTS", whole // 2)
    site, across_town = np.array([[44.992, 6.988], [45.012, 7.017]])
    file = opened(city.for_phones(([site[0]], [site[1]])))
    assert whole // 3 < len(file["nodes"]) <= whole // 2
    gaps = [np.abs(positions(file) - place).sum(axis=1).min() for place in (site, across_town)]
    assert gaps[0] < 0.002 < 0.006 < gaps[1]
    assert np.isfinite(on_a_phone(city)("walk", [[45, 7]], [[44.998, 7.002]])).all()
