import inspect
import json
import math
import subprocess
import sys
from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import privacy
from privacy.sampler import distance_m, noisy_point, travel

VECTORS = json.loads(files("privacy").joinpath("vectors.json").read_text())
IN_JAVASCRIPT = """(json) => JSON.stringify(JSON.parse(json).map(({lat, lon, scale_m, entropy}) =>
    noisyPoint(lat, lon, scale_m, entropy.match(/../g).map((byte) => parseInt(byte, 16)))))"""
latitudes, longitudes = st.floats(-90, 90), st.floats(-180, 180)


def in_python(cases):
    return [
        list(noisy_point(case["lat"], case["lon"], case["scale_m"], bytes.fromhex(case["entropy"])))
        for case in cases
    ]


def in_javascript(tab, cases):
    return json.loads(tab.evaluate(IN_JAVASCRIPT, json.dumps(cases)))


def test_python_gives_the_vectors():
    assert in_python(VECTORS) == [vector["point"] for vector in VECTORS]


def test_javascript_gives_the_vectors(open_tab):
    assert in_javascript(open_tab(), VECTORS) == [vector["point"] for vector in VECTORS]


def test_both_languages_agree_all_over_the_earth(open_tab):
    rng = np.random.default_rng(0)
    cases = [
        {"lat": lat, "lon": lon, "scale_m": scale, "entropy": rng.bytes(24).hex()}
        for scale in privacy.PRESETS.values()
        for lat, lon in rng.uniform((-90, -180), (90, 180), (5000, 2)).tolist()
    ]
    tab = open_tab()
    assert in_javascript(tab, cases) == in_python(cases)
    assert tab.evaluate("PRESETS") == privacy.PRESETS


@given(latitudes, longitudes, st.binary(min_size=24, max_size=24))
def test_any_position_gives_integers_on_the_globe(lat, lon, entropy):
    lat_e3, lon_e3 = noisy_point(lat, lon, 500, entropy)
    assert type(lat_e3) is type(lon_e3) is int
    assert -90_000 <= lat_e3 <= 90_000
    assert -180_000 <= lon_e3 < 180_000


@given(latitudes, longitudes, st.floats(0, 50_000), st.floats(0, 2 * math.pi))
def test_travel_covers_the_distance_asked_for(lat, lon, metres, bearing):
    assert distance_m(lat, lon, *travel(lat, lon, metres, bearing)) == pytest.approx(
        metres, abs=1e-3
    )


@pytest.mark.parametrize("preset", privacy.PRESETS)
def test_perturb_draws_fresh_noise_at_the_scale_of_its_preset(preset):
    points = [privacy.perturb(48.2, 16.37, preset) for _ in range(4000)]
    mean = np.mean([distance_m(48.2, 16.37, lat / 1000, lon / 1000) for lat, lon in points])
    assert mean == pytest.approx(2 * privacy.PRESETS[preset], rel=0.1)  # nine standard errors


def test_perturb_takes_no_seed():
    assert list(inspect.signature(privacy.perturb).parameters) == ["lat", "lon", "preset"]


@pytest.mark.parametrize(
    ("lat", "lon", "preset", "cause"),
    [
        (91.2345, 0, "standard", "latitude"),
        (math.nan, 0, "standard", "latitude"),
        (0, -181.2345, "standard", "longitude"),
        (0, math.inf, "standard", "longitude"),
        (0, 0, "off", "preset"),
    ],
)
def test_bad_input_is_named_but_not_quoted(lat, lon, preset, cause):
    with pytest.raises(ValueError, match=cause) as refusal:
        privacy.perturb(lat, lon, preset)
    assert "2345" not in str(refusal.value)


def test_javascript_refuses_bad_input(open_tab):
    refusals = open_tab().evaluate("""() =>
        [[91, 0], [NaN, 0], [null, 0], ["1", 0], [0, Infinity], [0, 0, "toString"]].map((input) => {
            try { return perturb(...input); } catch (error) { return error.name; }
        })""")
    assert refusals == ["RangeError"] * 6


def test_the_package_imports_without_numpy():
    script = "import sys, privacy.places; sys.exit('numpy' in sys.modules)"
    root = files("privacy").parent
    assert subprocess.run([sys.executable, "-c", script], cwd=root).returncode == 0
