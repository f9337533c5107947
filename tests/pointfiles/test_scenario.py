"""The files of `plan`, `simulate`, `offload` and the demo."""

import gzip
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from assignment.pools import UNLIMITED
from assignment.scenario import Visits
from crowdveil.pointfiles import checkins
from crowdveil.pointfiles.columns import read_columns
from crowdveil.pointfiles.errors import FileError
from crowdveil.pointfiles.fields import Field
from crowdveil.pointfiles.scenario import read_scenario, write_scenario, write_visits
from crowdveil.pointfiles.writing import write_files
from tests.pointfiles.reading import seconds

DAY = "2027-03-01T08:00:00Z,2027-03-01T10:00:00Z"
TASKS = f"""id,lat,lon,opens,closes,duration_min,reward,skills,readings
a,30.1,-97.1,{DAY},10,4,Meter; night,3
"b,2",30,-97,{DAY},0.5,2,,
"""
WORKERS = f"""id,lat,lon,start,end,speed_kmh,cost_per_km,max_tasks,end_lat,end_lon,skills,max_leg_km
v,30.2,-97.2,{DAY},15,1,2,30.3,-97.3,"night,METER,juggling",2.5
w,30.2,-97.2,{DAY},5,0,,,,night,
"""
SNAP = "".join(f"{n % 7}\t2010-10-19T23:{n:02}:27Z\t30.{n + 100}\t-9.795\t{n}\n" for n in range(60))


@pytest.fixture
def read(tmp_path):
    def read(tasks=TASKS, workers=WORKERS):
        (tmp_path / "t.csv").write_text(tasks)
        (tmp_path / "w.csv").write_text(workers)
        return read_scenario(tmp_path / "t.csv", tmp_path / "w.csv")

    return read


def test_optional_columns_and_their_defaults(read):
    scenario = read()
    tasks, workers = scenario.tasks, scenario.workers
    assert scenario.task_ids == ["a", "b,2"]
    assert (tasks.value.tolist(), tasks.slots.tolist()) == ([6, 3], [3, 1])
    assert tasks.duration.tolist() == [600, 30]
    assert (tasks.published < tasks.opens).all()
    assert (tasks.skills[0] & ~workers.skills == 0).tolist() == [True, False]
    assert workers.max_tasks.tolist() == [2, UNLIMITED]
    assert workers.max_leg_km.tolist() == [2.5, math.inf]
    np.testing.assert_equal(workers.end_lon, [-97.3, math.nan])


def test_a_written_scenario_reads_back_the_same(read, tmp_path):
    scenario = read()
    write_scenario(scenario, out := tmp_path / "day")
    again = read_scenario(out / "tasks.csv", out / "workers.csv")
    np.testing.assert_equal(vars(again.tasks), vars(scenario.tasks))
    np.testing.assert_equal(vars(again.workers), vars(scenario.workers))
    assert again.task_ids == scenario.task_ids


def test_a_booked_time_is_optional_and_comes_before_the_shift(read, tmp_path):
    def booked_at(time):
        header, first, second = WORKERS.splitlines()
        return read(workers=f"{header},booked\n{first},{time}\n{second},\n")

    write_scenario(booked_at("2027-02-27T09:00:00Z"), out := tmp_path / "week")
    booked = read_scenario(out / "tasks.csv", out / "workers.csv").workers.booked
    np.testing.assert_equal(booked, [read().workers.start[0] - 47 * 3600, math.nan])
    with pytest.raises(FileError, match="booked after it starts"):
        booked_at("2027-03-01T08:00:01Z")


def test_a_header_alone_is_refused_except_in_a_log(read, tmp_path):
    with pytest.raises(FileError, match=r"t.csv: The file has no rows"):
        read(TASKS.splitlines()[0])
    with pytest.raises(FileError, match=r"w.csv: The file has no rows"):
        read(TASKS.splitlines()[0], WORKERS.splitlines()[0])
    scenario = read_scenario(tmp_path / "t.csv", tmp_path / "w.csv", may_be_empty=True)
    assert (len(scenario.tasks), len(scenario.workers)) == (0, 0)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("30.1", "91", "t.csv: Row 2: lat '91' is more than 90"),
        (",10,4,", ",10,NaN,", "Row 2: reward 'NaN' is not a number"),
        ('"b,2"', "a", "Row 3: the id 'a' is also that of row 2"),
        ("reward", "prize", "There is no column reward"),
        (",15,", ",0,", "w.csv: Row 2: speed_kmh '0' is less than 0.01"),
        ("-97.3", "", "Row 2: end_lat and end_lon go together"),
        ("T10:00:00Z,5", "T07:00:00Z,5", "Row 3: the shift ends before it starts"),
        ("08:00:00Z,2027-03-01T10:00:00Z,5", "08:00+01:00,2027-03-01 10:00,5", "others have none"),
    ],
)
def test_a_fault_names_the_file_the_row_and_the_cause(read, old, new, message):
    with pytest.raises(FileError, match=message):
        read(TASKS.replace(old, new), WORKERS.replace(old, new))


def test_visits_keep_their_order_in_whole_seconds(read, tmp_path):
    start = seconds("2027-03-01T08:00Z")
    started, offered = np.array([start + 0.6, start + 1.2]), np.array([math.nan, start])
    write_visits(
        out := tmp_path / "v.csv", read(), Visits(*np.array([[0, 0], [1, 0]]), started, offered)
    )
    assert out.read_text().splitlines() == [
        "worker,task,offered,started",
        'v,"b,2",,2027-03-01T08:00:01Z',
        "v,a,2027-03-01T08:00:00Z,2027-03-01T08:00:01Z",
    ]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (old := tmp_path / "old.csv").write_text("as it was")
    with pytest.raises(FileNotFoundError, match=r"missing/new.csv"):
        write_files({old: {"a": ["1"]}, tmp_path / "missing/new.csv": {"a": ["1"]}})
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "as it was")


def test_named_columns_leave_out_a_row_of_sums(tmp_path):
    (path := tmp_path / "users.csv").write_text("ID;Data\nu;1e-6\nv;2,5\nTotal;2,500001\n")
    ids, columns = read_columns(path, [Field("data", required=True), Field("weight")])
    assert (ids, columns["data"].tolist()) == (["u", "v"], [1e-6, 2.5])
    assert np.isnan(columns["weight"]).all()


@pytest.mark.parametrize(
    "data",
    [
        SNAP.encode(),
        gzip.compress(SNAP.encode()),
        SNAP.replace("\n", "\t\r\n").encode(),
        b"Gowalla\nuser,check-in time,latitude,longitude,id\n" + SNAP.replace("\t", ",").encode(),
    ],
    ids=["raw", "gzipped", "trailing tabs", "header"],
)
def test_checkins_are_the_same_in_every_form_block_by_block(data, tmp_path, monkeypatch):
    monkeypatch.setattr(checkins, "BLOCK_BYTES", 500)
    (path := tmp_path / "checkins").write_bytes(data)
    found = checkins.read_checkins(path)
    assert found.lat.tolist() == [float(f"30.{n + 100}") for n in range(60)]
    assert found.time[-1] == seconds("2010-10-19T23:59:27Z")


def test_a_few_impossible_checkins_are_left_out_and_many_are_refused(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(checkins, "BLOCK_BYTES", 500)
    (path := tmp_path / "checkins").write_text(SNAP.replace("30.150", "405.6"))
    assert len(checkins.read_checkins(path).lat) == 59
    assert "Row 51: lat '405.6' is more than 90" in caplog.text
    path.write_text(SNAP.replace("T23:1", "T93:1"))
    with pytest.raises(FileError, match="10 of 60 check-ins cannot be read"):
        checkins.read_checkins(path)


def test_the_reader_loads_nothing_heavy():
    code = (
        "import sys, crowdveil.commands.preview, crowdveil.pointfiles.scenario;"
        "heavy = {'django', 'numba', 'torch', 'scipy', 'shapely', 'pyproj', 'pyogrio', 'babel'};"
        "print(sorted(heavy & set(sys.modules)))"
    )
    root = Path(__file__).parents[2]
    environment = {"PYTHONPATH": f"{root}:{root / 'platform'}"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert done.stdout.strip() == b"[]"


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ("30,-97,", r"t\.csv: Row 3: is at 0, 0"),
        ("30.2,-97.2", r"w\.csv: Row 2: is at 0, 0"),
        ("30.3,-97.3", r"w\.csv: Row 2: ends at 0, 0"),
    ],
)
def test_a_place_at_0_0_is_refused_in_a_day_that_lies_elsewhere(read, place, message):
    nowhere = "0,0," if place.endswith(",") else "0,0"
    with pytest.raises(FileError, match=message):
        read(TASKS.replace(place, nowhere), WORKERS.replace(place, nowhere, 1))


def test_a_made_up_day_may_lie_around_0_0(read):
    tasks = TASKS.replace("30.1,-97.1", "0,0").replace("30,-97", "0,2")
    assert read(tasks, WORKERS.replace("30.2,-97.2", "0,0")).tasks.lon.tolist() == [0, 2]


def test_ids_that_look_like_unix_times_do_not_stop_a_plan(read, caplog):
    assert len(read("id,lat,lon,duration_min,reward,osm\na,30,-97,1,2,1804932000").tasks) == 1
    assert "may hold dates or times" in caplog.text
