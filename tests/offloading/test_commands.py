import csv
import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from crowdveil import cli
from crowdveil.demo.scenes import LABELS, draw_scene
from offloading.solvers import GAME
from offloading.split.model import load_model
from offloading.split.photos import read_photo

HEADER = "id,data,bandwidth,transmit_cost,local_cost,weight,local_speed\n"
THREE = "a,10,1,1.5,0.5,1,1\nb,10,1,2,0.5,1,1\nc,10,1,2.5,0.5,1,1\n"


@pytest.fixture
def crowdveil(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["crowdveil", *map(str, arguments)])
        return cli.main(), *capsys.readouterr()

    return run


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
