import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from tests.server.servers import crowdveil


def write_checkins(path):
    """In SNAP's raw form: user, time, latitude, longitude and place, with no header."""
    rng = np.random.default_rng(0)
    rows = zip(rng.integers(7, 23, 900), *rng.normal((48.2, 16.37), 0.01, (900, 2)).T, strict=True)
    lines = (f"1\t2010-06-01T{hour:02}:15:00Z\t{lat}\t{lon}\t7\n" for hour, lat, lon in rows)
    path.write_text("".join(lines))
    return path


def test_a_day_on_check_ins_ends_with_readings_from_ppos_rounds(tmp_path):
    checkins = write_checkins(tmp_path / "checkins.txt")

    result = crowdveil(
        tmp_path / "data",
        "demo",
        "--checkins",
        checkins,
        "--day-seconds=2",
        "--exit",
        "--tasks=80",
        "--workers=8",
    )

    assert result.returncode == 0, result.stderr
    totals = json.loads(result.stdout.splitlines()[-1])
    assert totals["policy"] == "ppo"
    assert totals["rounds"] > 10
    assert totals["offers"] >= totals["readings"] > 15
    assert totals["labelled"] > 0
    with closing(sqlite3.connect(f"{totals['data']}/crowdveil.sqlite3")) as database:
        stored = database.execute("SELECT COUNT(*), SUM(reward) FROM campaigns_reading").fetchone()
    assert stored == (totals["readings"], pytest.approx(totals["spent"]))
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["demo"]


@pytest.mark.parametrize(
    ("option", "cause"),
    [("--day-seconds=0", "above zero"), ("--checkins=missing.csv", "missing.csv")],
)
def test_a_mistake_is_one_clear_message_and_starts_nothing(tmp_path, option, cause):
    result = crowdveil(tmp_path, "demo", option)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert cause in result.stderr
    assert not list(tmp_path.iterdir())
