import csv
import json
import os
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import httpx
import pytest
from PIL import Image

from tests.support.osrm import osrm_serving
from tests.support.stand_ins import stand_in

ROOT = Path(__file__).resolve().parents[2]
TASKS = "id,lat,lon,published,opens,closes,duration_min,reward,value\n"
TASK = "t,{lat},11,2030-01-07T08:00:00Z,2030-01-07T08:00:00Z,{closes},10,{reward},15\n"
WORKERS = "id,lat,lon,start,end,speed_kmh,cost_per_km\n"
WORKER = "w,48,11,2030-01-07T07:00:00Z,2030-01-07T12:00:00Z,15,1\n"


def task(lat=48.01, closes="2030-01-07T09:00:00Z", reward=10):
    return TASKS + TASK.format(lat=lat, closes=closes, reward=reward)


@pytest.fixture
def run(crowdveil):
    return crowdveil


def solve(run, command, tasks, workers=WORKERS + WORKER, *options):
    Path("tasks.csv").write_text(tasks)
    Path("workers.csv").write_text(workers)
    limit = ["--steps=100"] if command == "plan" else []
    return run(command, "tasks.csv", "workers.csv", "--out=visits.csv", *limit, *options)


def test_platform_is_not_a_package():
    assert not (ROOT / "platform" / "__init__.py").exists()


def test_plan_writes_visits_reasons_and_a_picture(run):
    assert run("scenario", "day", "--tasks=60", "--workers=3")[0] == 0
    files = ["day/tasks.csv", "day/workers.csv", "--out=v.csv", "--left-out=l.csv", "--image=r.png"]
    status, output, _ = run("plan", *files, "--seconds=0.05")
    visits, left_out = (
        list(csv.DictReader(Path(name).read_text().splitlines())) for name in ("v.csv", "l.csv")
    )
    assert status == 0
    assert json.loads(output)["visits"] == len(visits) > 5
    assert sorted(row["task"] for row in visits + left_out) == sorted(f"t{n}" for n in range(60))
    assert "workers busy with better tasks" in {row["reason"] for row in left_out}
    assert len(Image.open("r.png").getcolors(1 << 24)) > 100


def test_simulate_writes_the_same_file_for_the_same_seed(run):
    run("scenario", "day", "--tasks=60", "--workers=4")
    for out, seed in (("a.csv", 1), ("b.csv", 1), ("c.csv", 2)):
        assert (
            run("simulate", "day/tasks.csv", "day/workers.csv", "--out", out, "--seed", seed)[0]
            == 0
        )
    assert Path("a.csv").read_text() == Path("b.csv").read_text() != Path("c.csv").read_text()


@pytest.mark.parametrize("command", ["plan", "simulate"])
@pytest.mark.parametrize(
    ("tasks", "workers", "visits"),
    [
        (task(), WORKERS + WORKER, 1),
        (task(lat=58), WORKERS + WORKER, 0),
    ],
)
def test_unreachable_tasks_give_an_empty_file(run, command, tasks, workers, visits):
    assert solve(run, command, tasks, workers)[0] == 0
    assert len(Path("visits.csv").read_text().splitlines()) == 1 + visits


@pytest.mark.parametrize("command", ["plan", "simulate"])
@pytest.mark.parametrize(
    ("tasks", "cause"),
    [
        (task(lat=91), "91"),
        (task(lat="NaN"), "lat"),
        (task(reward="nan"), "reward"),
        (task(closes="2030-01-07T07:00:00Z"), "closes before it opens"),
        ("id,colour\nt,red\n", "tasks.csv"),
        ("\x00\x01\x02", "tasks.csv"),
    ],
)
def test_a_bad_file_gets_one_message_and_leaves_the_output_alone(run, command, tasks, cause):
    Path("visits.csv").write_text("as it was")
    status, _, errors = solve(run, command, tasks)
    assert status == 1
    assert cause in errors
    assert Path("visits.csv").read_text() == "as it was"


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--out=tasks.csv", "already an input"),
        ("--out=nowhere/v.csv", "no folder nowhere"),
        ("--seconds=-1", "seconds must be"),
        ("--threads=0", "threads must be"),
    ],
)
def test_a_bad_option_is_refused_before_any_work(run, option, cause):
    status, _, errors = solve(run, "plan", task(), WORKERS + WORKER, option)
    assert (status, cause in errors, Path("tasks.csv").read_text()) == (1, True, task())


@pytest.mark.slow
def test_train_fine_tunes_on_a_publishers_files_and_simulate_takes_the_result(run, monkeypatch):
    monkeypatch.setattr("assignment.training.days.OWN_SHARE", 1)  # synthetic days are large
    run("scenario", "day", "--tasks=20", "--workers=2")
    files = ["day/tasks.csv", "day/workers.csv"]
    training = ["train", "--on", *files, "--iterations=1", "--processes=1", "--out=tuned"]
    assert run(*training)[0] == 0
    assert Path("tuned/curves.png").exists()
    assert "exists already" in run(*training)[2]
    assert run("simulate", *files, "--out=v.csv", "--weights=tuned/ppo.safetensors")[0] == 0
    assert "not a safetensors" in run("simulate", *files, "--out=v.csv", "--weights=v.csv")[2]


@pytest.mark.slow
def test_compiled_code_is_cached_outside_the_package(tmp_path):
    shutil.copytree(
        ROOT / "assignment", tmp_path / "assignment", ignore=shutil.ignore_patterns("__pycache__")
    )
    program = (
        "import numpy; from assignment.pricing.remoteness import *;"
        "remoteness(numpy.ones((2, 3)), numpy.ones((2, 3)), 1.0);"
        "print(len(add_nearness.stats.cache_hits))"
    )
    environment = os.environ | {
        "NUMBA_CACHE_DIR": "",
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "PYTHONPATH": str(ROOT),
    }
    call = [sys.executable, "-B", "-c", program]
    hits = [subprocess.check_output(call, cwd=tmp_path, env=environment).strip() for _ in range(2)]
    assert hits == [b"0", b"1"]
    assert not list((tmp_path / "assignment").rglob("__pycache__"))


@pytest.mark.parametrize("name", ["austin-80x5", "sf_bay-300x50"])
def test_an_outside_referee_finds_no_fault(run, shared, name):
    files = [shared / "scenarios" / name / f"{table}.csv" for table in ("tasks", "workers")]
    for command, options, flags in (("plan", ["--steps=5000"], []), ("simulate", [], ["--live"])):
        summary = json.loads(run(command, *files, "--out=v.csv", *options)[1])
        referee = [sys.executable, shared / "tools" / "referee.py", *files, "v.csv", *flags]
        verdict = json.loads(subprocess.check_output(referee))
        assert verdict["welfare"] == pytest.approx(summary["welfare"], abs=0.02)


@pytest.fixture
def streets(town_file, tmp_path, monkeypatch):
    import_module("assignment.planner.compiler")  # so that kernels stay in their usual cache
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return f"--streets={town_file}"


def rows_of(name):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


def test_a_day_is_made_planned_drawn_and_simulated_on_streets(run, streets):
    assert run("scenario", "day", "--tasks=40", "--workers=3", streets)[0] == 0
    assert {row["mode"] for row in rows_of("day/workers.csv")} == {"bike"}
    files = ["day/tasks.csv", "day/workers.csv", "--out=v.csv", "--steps=500"]
    _, straight, _ = run("plan", *files)
    status, output, _ = run("plan", *files, streets, "--image=r.png")
    assert status == 0
    assert 0 < json.loads(output)["welfare"] < json.loads(straight)["welfare"]
    river = (0xB5, 0xD9, 0xF2, 255)
    assert river in {colour for _, colour in Image.open("r.png").getcolors(1 << 24)}
    assert run("plan", *files, streets)[1] == output  # now from the cached table
    for options, columns in (([], []), ([streets], ["planned"])):
        assert run("simulate", *files, "--policy=planner", *options)[0] == 0
        assert list(rows_of("v.csv")[0]) == ["worker", "task", "offered", "started", *columns]


def test_a_day_on_streets_uses_only_the_checkins_on_the_map(run, streets):
    rows = ["2020-01-01T10:00:00Z,45.002,7"] * 5 + ["2020-01-01T10:00:00Z,48,11"] * 50
    Path("checkins.csv").write_text("\n".join(["time,lat,lon", *rows]))
    assert run("scenario", "day", "--checkins=checkins.csv", streets)[0] == 0
    assert {round(float(row["lat"])) for row in rows_of("day/tasks.csv")} == {45}


IN_TOWN = task(lat=45.005).replace(",11,", ",7,")
WALKER = WORKERS.replace("\n", ",mode\n") + WORKER.replace("48,11", "45,7").replace("\n", ",Foot\n")


def test_sites_and_workers_off_the_map_get_a_note(run, streets, caplog):
    far = TASK.format(lat=46, closes="2030-01-07T09:00:00Z", reward=10).replace("t,", "far,")
    workers = WALKER + WORKER.replace("w,", "away,").replace("\n", ",\n")
    assert solve(run, "plan", IN_TOWN + far, workers, streets, "--left-out=l.csv")[0] == 0
    assert [row["task"] for row in rows_of("visits.csv")] == ["t"]
    assert "no street" in rows_of("l.csv")[0]["reason"]
    assert re.search(r"Tasks left out.*far.*\n.*Workers who go straight.*away", caplog.text)


@pytest.mark.parametrize("command", ["plan", "simulate"])
def test_a_mode_with_an_osrm_server_gets_its_trips_there(
    run, streets, town_file, monkeypatch, command
):
    with (
        osrm_serving(town_file, "walk") as url,
        stand_in(lambda call: call.reply(httpx.get(url + call.path).content)) as relay,
    ):
        monkeypatch.setenv("OSRM_URL", f"Walk = {relay.url}/, car={relay.url}")
        assert solve(run, command, IN_TOWN, WALKER, streets)[0] == 0
    assert [row["task"] for row in rows_of("visits.csv")] == ["t"]
    assert {call.path.split("/")[3] for call in relay.calls} == {"foot"}


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda call: call.reply(b"<h1>Bad Gateway</h1>", 502), "for walk gave no table"),
        (lambda call: call.hang(), "did not answer within 0.3 seconds"),
        (lambda call: call.trickle(b"HTTP/1.0 200 OK\r\n\r\n"), "did not answer within"),
    ],
)
def test_an_osrm_server_that_fails_gets_one_message(run, streets, monkeypatch, answer, cause):
    monkeypatch.setattr("crowdveil.maps.osrm.SECONDS", 0.3)
    with stand_in(answer) as server:
        monkeypatch.setenv("OSRM_URL", f"walk={server.url}")
        status, _, errors = solve(run, "plan", IN_TOWN, WALKER, streets)
    assert (status, cause in errors, len(server.calls)) == (1, True, 1), errors
    assert not Path("visits.csv").exists()


@pytest.mark.parametrize("setting", ["http://osrm:5000", "tram=http://osrm", "walk=osrm:5000"])
def test_a_mistyped_osrm_url_is_explained(run, streets, monkeypatch, setting):
    monkeypatch.setenv("OSRM_URL", setting)
    status, _, errors = solve(run, "plan", IN_TOWN, WALKER, streets)
    assert (status, "as in walk=http://" in errors) == (1, True)


@pytest.mark.parametrize("command", ["plan", "simulate"])
def test_what_streets_cannot_use_gets_one_message(run, streets, command):
    tram = WALKER.replace("Foot", "tram")
    assert solve(run, command, IN_TOWN, tram)[0] == 0  # only streets read the mode
    Path("visits.csv").write_text("as it was")
    for tasks, workers, option, cause in (
        (IN_TOWN, tram, streets, "is not one of walk, bike, car"),
        (task(), WALKER, streets, "no streets within 500 m of any site"),
        (IN_TOWN, WALKER, "--streets=tasks.csv", "OpenStreetMap"),
        (IN_TOWN, WALKER, "--streets=visits.csv", "already an input"),
    ):
        status, _, errors = solve(run, command, tasks, workers, option)
        assert (status, cause in errors) == (1, True), errors
    assert Path("visits.csv").read_text() == "as it was"


@pytest.mark.parametrize("command", ["plan", "simulate"])
@pytest.mark.parametrize(("tasks", "workers"), [(TASKS, WALKER), (IN_TOWN, WORKERS)])
def test_a_file_with_only_a_header_is_refused(run, streets, command, tasks, workers):
    status, _, errors = solve(run, command, tasks, workers, streets)
    assert status == 1
    assert "has no rows" in errors
    assert not Path("visits.csv").exists()
