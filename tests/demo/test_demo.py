import json

import numpy as np
import pytest

from tests.support.servers import crowdveil


def write_checkins(path):
    """In SNAP's raw form: user, time, latitude, longitude and place, with no header."""
    rng = np.random.default_rng(0)
    rows = zip(rng.integers(7, 23, 900), *rng.normal((48.2, 16.37), 0.01, (900, 2)).T, strict=True)
    lines = (f"1\t2010-06-01T{hour:02}:15:00Z\t{lat}\t{lon}\t7\n" for hour, lat, lon in rows)
    path.write_text("".join(lines))
    return path


@pytest.mark.slow
def test_a_day_on_check_ins_ends_with_readings_and_leaves_nothing_behind(tmp_path, monkeypatch):
    checkins = write_checkins(tmp_path / "checkins.txt")
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setenv("STORAGE_OPTIONS", json.dumps({"location": str(tmp_path / "real photos")}))

    day = "--day-seconds=2", "--exit", "--tasks=80", "--workers=8"
    result = crowdveil(tmp_path / "real data", "demo", "--checkins", checkins, *day)

    assert result.returncode == 0, result.stderr
    totals = json.loads(result.stdout.splitlines()[-1])
    assert totals["policy"] == "ppo"
    assert totals["rounds"] > 10
    assert totals["rounds_on_streets"] == 0
    assert totals["offers"] >= totals["readings"] > 15
    assert totals["readings"] > totals["booked"] + totals["started_at_sites"]
    assert min(totals["booked"], totals["started_at_sites"], totals["labelled"]) > 0
    assert totals["spent"] > 0
    assert sorted(tmp_path.iterdir()) == [checkins, temporary]
    assert not list(temporary.glob("crowdveil*"))


@pytest.mark.slow
def test_the_demos_own_city_has_streets_on_which_every_round_is_planned(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    result = crowdveil(tmp_path, "demo", "--day-seconds=2", "--exit", "--tasks=40", "--workers=4")
    assert result.returncode == 0, result.stderr
    totals = json.loads(result.stdout.splitlines()[-1])
    assert totals["rounds_on_streets"] == totals["rounds"] > 5
    assert totals["readings"] > 5


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--day-seconds=0", "above zero"),
        ("--checkins=missing.csv", "missing.csv"),
        (f"--streets={__file__}", "not an OpenStreetMap file"),
    ],
)
@pytest.mark.slow
def test_a_mistake_is_one_clear_message_and_starts_nothing(tmp_path, option, cause):
    result = crowdveil(tmp_path, "demo", option)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert cause in result.stderr
    assert not list(tmp_path.iterdir())
