import csv
import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from crowdveil.demo.scenes import LABELS, draw_scene
from offloading.binary.problem import Jobs, play
from offloading.solvers import BINARY, GAME, SolverError
from offloading.split.model import load_model
from offloading.split.photos import read_photo

HEADER = "id,data,bandwidth,transmit_cost,local_cost,weight,local_speed\n"
THREE = "a,10,1,1.5,0.5,1,1\nb,10,1,2,0.5,1,1\nc,10,1,2.5,0.5,1,1\n"


@pytest.fixture
def offload(crowdveil, tmp_path):
    """The uploads by id, or None if it failed; and standard error."""

    def run(rows, solver="nash"):
        (tmp_path / "users.csv").write_text(HEADER + rows)
        status, out, err = crowdveil(
            "offload", tmp_path / "users.csv", "--capacity", 12, "--solver", solver
        )
        uploads = {row["id"]: float(row["upload"]) for row in csv.DictReader(io.StringIO(out))}
        return None if status else uploads, err

    return run


def test_offload_prints_unrounded_uploads(offload):
    assert offload(THREE) == (
        pytest.approx({"a": 80 / 27, "b": 16 / 9, "c": 16 / 27}, rel=1e-13),
        "",
    )


def test_offload_with_no_users_or_one(offload):
    assert offload("") == ({}, "")
    uploads, note = offload("a,10,1,1.5,0.5,1,1\nb,10,0,1,1,1,1\n")
    assert uploads == pytest.approx({"a": 1e-5, "b": 0})
    assert "degenerate" in note


@pytest.mark.parametrize(
    ("rows", "solver", "cause"),
    [
        (THREE + "d,-1,1,1,1,1,1\n", "nash", "data"),
        (THREE + "d,1,1,1,1,0,1\n", "nash", "user d: weight must be more than zero"),
        (THREE, "magic", "no solver named 'magic'; choose from nash, "),
    ],
)
def test_offload_names_the_mistake(offload, rows, solver, cause):
    uploads, message = offload(rows, solver)
    assert uploads is None
    assert cause in message


def table_of(output):
    rows = list(csv.DictReader(io.StringIO(output)))
    return {name: [float(row[name]) for row in rows] for name in rows[0] if name != "id"}


def test_offload_gives_each_jobs_decision_cost_and_latency(crowdveil):
    Path("jobs.csv").write_text(
        "id,data,bandwidth,local_time,edge_time (ms),deadline\n"
        "a,2,2,9,2000,\nb,1,1,9,3000,5\nc,1,1,1,1000,\n"
    )
    assert table_of(crowdveil("offload", "jobs.csv", "--solver=greedy")[1]) == {
        "offload": [1, 1, 0],
        "upload": [2, 1, 0],
        "cost": pytest.approx([2.4, 5.8, 0.8]),
        "latency": [3, 6, 1],
    }
    two = table_of(crowdveil("offload", "jobs.csv", "--solver=greedy", "--servers=2")[1])
    assert two["latency"] == [3, 4, 1]


def test_a_misspelt_optional_column_is_pointed_out(crowdveil, caplog):
    Path("jobs.csv").write_text("id,data,bandwidth,local_time,edge_time,dedline\na,2,2,9,2,1\n")
    assert crowdveil("offload", "jobs.csv", "--solver=greedy")[0] == 0
    assert "not used include 'dedline'" in caplog.text


@pytest.mark.parametrize("solver", BINARY.built_in)
def test_every_binary_solver_takes_the_games_table(crowdveil, solver):
    Path("users.csv").write_text(HEADER + "a,10,9,1,1,1,1\nb,10,0,1,1,1,2\nc,6,2,1,1,1,4\n")
    found = table_of(crowdveil("offload", "users.csv", "--capacity=2", "--solver", solver)[1])
    jobs = Jobs.of(
        data=[10, 10, 6], bandwidth=[9, 0, 2], local_time=[10, 5, 1.5], edge_time=[5, 5, 3]
    )
    assert found["offload"] == BINARY.solve(solver, jobs).tolist()
    assert sum(found["cost"]) == pytest.approx(play(jobs, np.array(found["offload"])).cost[0])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--solver=nash", "the game needs --capacity"),
        ("--solver=greedy", "user a: the job needs its edge_time, or --capacity"),
        ("--solver=greedy --capacity=0", "capacity must be more than zero"),
        ("--solver=greedy --capacity=1 --servers=0", "--servers must be from 1"),
        ("--capacity=1 --servers=2", "--servers is for a binary solver"),
    ],
)
def test_offload_names_a_wrong_option(crowdveil, options, cause):
    Path("users.csv").write_text(HEADER + THREE)
    status, _, errors = crowdveil("offload", "users.csv", *options.split())
    assert status == 1
    assert cause in errors


def test_a_plain_function_solves_and_is_checked(crowdveil, offload):
    Path("own.py").write_text("def half(problem, seed):\n    return problem.data / 2\n")
    assert offload(THREE, "own:half")[0] == {"a": 5, "b": 5, "c": 5}
    binary = crowdveil("offload", "users.csv", "--capacity=1", "--solver=own:half", "--binary")
    assert "the solver half failed: a decision is neither true nor false" in binary[2]
    jobs = Jobs.of(data=[1, 3], bandwidth=1, local_time=1, edge_time=1)
    assert BINARY.solve(lambda jobs, seed: jobs.data > seed, jobs, 2).tolist() == [False, True]
    with pytest.raises(SolverError, match="no solver named"):  # as a node's field would name it
        BINARY.solve("own:half", jobs)


@pytest.mark.slow
def test_the_plug_in_in_the_docs_installs_and_solves(offload, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/edge.md").read_text()
    (source := tmp_path / "source").mkdir()
    for name, text in re.findall(
        r"```\w+\n# (fair_share.py|pyproject.toml)\n(.*?)```", manual, re.S
    ):
        (source / name).write_text(text)
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", *offline]
    subprocess.run([*pip, "--target", tmp_path / "site", source], check=True)
    monkeypatch.syspath_prepend(tmp_path / "site")

    assert offload(THREE, "fair-share") == ({"a": 4, "b": 4, "c": 4}, "")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("exit(3)", "SystemExit"),
        ("return [1]", "shape"),
        ("return game.data * 2", "not between"),
        ("return game.data * float('nan')", "not between"),
        ("return return", "SyntaxError"),
    ],
)
def test_a_faulty_plug_in_gets_a_clear_error(offload, tmp_path, monkeypatch, body, cause):
    (tmp_path / "faulty.py").write_text(f"from sys import exit\ndef solve(game, seed): {body}\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(GAME.built_in, "faulty", "faulty:solve")
    sys.modules.pop("faulty", None)

    uploads, message = offload(THREE, "faulty")

    assert uploads is None
    assert "the solver faulty failed" in message
    assert cause in message


@pytest.fixture
def folder(tmp_path):
    """As a camera and a file manager leave it."""
    rng = np.random.default_rng(0)
    for label in LABELS:
        (inner := tmp_path / "photos" / label / "June").mkdir(parents=True)
        for number in range(60):
            (inner / f"IMG_{number}.JPG").write_bytes(draw_scene(label, rng))
        for litter in ("._IMG_0.JPG", "Thumbs.db"):
            (inner / litter).write_bytes(b"litter")
    return tmp_path / "photos"


@pytest.mark.slow
def test_train_exits_learns_a_folder_of_photos(crowdveil, folder, tmp_path):
    status, out, err = crowdveil(
        "train-exits", folder, "--out", tmp_path / "m", "--width", 2, "--epochs", 25
    )

    network, card = load_model((tmp_path / "m").read_bytes())
    rng, wanted = np.random.default_rng(1), LABELS * 20
    unseen = [read_photo(io.BytesIO(draw_scene(label, rng)), 32) for label in wanted]
    given = [card.labels[network.finish(photo).label] for photo in unseen]
    assert status == 0
    assert np.mean(np.equal(given, wanted)) > 0.7
    assert "3 labels, from 180 photos" in out
    assert "Left out 3 files" in err


def test_train_exits_names_what_is_wrong_with_a_folder(crowdveil, folder, tmp_path):
    def complaint(source):
        return crowdveil("train-exits", source, "--out", tmp_path / "m")[2]

    assert "a folder of photos for each label" in complaint(folder / "road" / "June")
    (folder / "road" / "cut.jpg").write_bytes(b"\xff\xd8\xff")
    assert "cut.jpg cannot be read" in complaint(folder)
    (folder / "empty").mkdir()
    assert "empty holds 0 photos" in complaint(folder)
    assert not (tmp_path / "m").exists()
