import csv
import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from assignment.behaviour import Behaviour
from assignment.cities import synthetic_day
from assignment.comparison import compare
from assignment.comparison_plot import draw_comparison
from assignment.policies import Choice, load_policy
from assignment.pricing.weights import shipped_weights
from assignment.score import score
from assignment.simulator import simulate
from assignment.solution import Plan

DAYS, GREEDY = partial(synthetic_day, tasks=40, workers=3), partial(load_policy, "greedy")
SMALL, FILES = ("--tasks=40", "--workers=3"), ("day/tasks.csv", "day/workers.csv")
OWN = """from assignment.policies import load_policy
class Greedy:
    def __call__(self, pools, context):
        return load_policy("greedy")(pools, context)
def fails(pools, context):
    return {}["missing"]
class Needy:
    def __init__(self, size): ...
class Mute: ...
"""


@pytest.fixture
def run(crowdveil):
    Path("mine.py").write_text(OWN)
    crowdveil("scenario", "day", *SMALL, "--seed=6")
    return crowdveil


def each_seed():
    return list(csv.DictReader(Path("results/compare/seeds.csv").read_text().splitlines()))


def test_seeds_are_paired_and_progress_only_grows():
    options, shares = {"privacy": 2.0, "behaviour": Behaviour(decline_rate=0.3)}, []
    found = compare(DAYS, {"a": GREEDY, "b": GREEDY}, [4, 9], on_progress=shares.append, **options)
    alone = simulate(DAYS(9), GREEDY(), seed=9, **options)
    assert found.results["a"]["welfare"][1] == score(DAYS(9), alone.visits).welfare
    assert found.mean("a").margin > 0
    assert not found.gains("b").any()
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_a_policy_is_made_afresh_and_a_baseline_of_zero_gives_no_ratio(tmp_path):
    made = []

    def make():
        made.append(1)
        return lambda pools, context: Choice(Plan.empty(), poor=True)

    found = compare(DAYS, {"$idle^$": make, "greedy": GREEDY}, range(3))
    assert len(made) == 3
    assert found.ratio("greedy") is None
    assert "| undefined | 3–0 " in found.table()
    draw_comparison(found, tmp_path / "plot.png")


def test_a_seed_of_compare_is_scenario_and_simulate_with_that_seed(run):
    options = "--policy=mine:Greedy", "--privacy=1.5"
    assert run("compare", *SMALL, *options, "--seed=5", "--seeds=2")[0] == 0
    generated = each_seed()
    assert run("compare", *FILES, *options, "--seed=5", "--seeds=2")[0] == 0
    summary = json.loads(run("simulate", *FILES, *options, "--seed=6", "--out=v.csv")[1])
    assert summary["policy"] == "mine:Greedy"
    for rows in (generated, each_seed()):
        assert [row["seed"] for row in rows] == ["5", "6"]
        assert float(rows[1]["welfare"]) == pytest.approx(summary["welfare"], abs=0.01)


def test_other_weights_and_a_file_by_its_path_on_streets(run, town_file, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path.cwd()))
    Path("w").write_bytes(shipped_weights("ppo"))
    Path("mine.py").rename("day/mine.py")
    policies = "ppo", "ppo=w", "greedy", "day/mine.py:Greedy"
    options = "--week", "--unbooked", "--seeds=2", "--streets", town_file
    assert run("compare", *SMALL, *options, "--policy", *policies)[0] == 0
    welfare = np.reshape([float(row["welfare"]) for row in each_seed()], (2, 2, 2))
    assert (welfare > 0).all()
    assert np.array_equal(welfare[:, 0], welfare[:, 1])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--policy magic", "no policy named 'magic'; choose from ppo, "),
        ("--policy absent:Policy", "no module absent is in "),
        ("--policy absent.py:Policy", "there is no file absent.py"),
        ("--policy mine:", "write module:Name"),
        ("--policy mine:Gredy", "no class or function Gredy; it has Greedy, fails, Needy, Mute"),
        ("--policy mine:Needy", "missing 1 required positional argument: 'size'"),
        ("--policy mine:Mute", "needs a method __call__(self, pools, context)"),
        ("--policy mine:fails", 'mine.py, line 6: return {}["missing"]\nThat was mine:fails, with'),
        ("--policy broken:Policy", "importing broken failed: SyntaxError"),
        ("--policy privacy:Policy", "another module is named privacy"),
        ("--policy mine:Greedy=mine.py", "must load its own"),
        ("--policy greedy greedy", "named twice"),
        ("--seeds 1", "--seeds must be from 2"),
        ("day/tasks.csv", "give two files"),
        ("day/tasks.csv day/workers.csv --week", "leave out the files"),
    ],
)
def test_a_mistake_is_named(run, arguments, cause):
    Path("broken.py").write_text("class Policy(")
    Path("privacy.py").write_text("class Policy: ...")
    status, output, errors = run("compare", *arguments.split())
    assert (status, output) == (1, "")
    assert cause in errors


def test_the_loader_that_the_server_uses_imports_nothing_of_a_users(run, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    with pytest.raises(ValueError, match="no policy named"):
        load_policy("mine:Greedy")
