"""A benchmark passes only if it ran whole and met every target."""

from pathlib import Path

import pytest

from benchmarks import days
from benchmarks.harness import Bench
from benchmarks.peers.with_pyvrp import solve_with_pyvrp
from benchmarks.planner.runs import run_solver
from benchmarks.streets.days import given_days
from crowdveil.cli import main


def meets(bench):
    bench.target("quick", "1 s", True)


def outcome(folder, capsys, **parts):
    passed = Bench(0, folder, folder).run(parts, None)
    return passed, capsys.readouterr().out.rpartition("\n\n")[2]


def test_a_run_ends_with_what_it_met_and_missed(tmp_path, capsys):
    passed, summary = outcome(tmp_path, capsys, a=meets)
    assert (passed, summary.splitlines()[-1]) == (True, "Done: 1 of 1 targets met.")
    failing = outcome(tmp_path, capsys, a=meets, b=lambda bench: bench.target("small", "", False))
    assert failing == (False, "FAILED: 1 of 2 targets met.\nMISSED small\n")


@pytest.mark.parametrize(
    ("part", "gap"),
    [
        (lambda bench: bench.need("data/toptw"), "SKIPPED"),
        (lambda bench: bench.need_all("scenarios/*/tasks.csv"), "SKIPPED"),
        (days.fixed_days, "PARTIAL"),
        (lambda bench: days.real_city_days(bench, [(10, 2)]), "PARTIAL"),
        (lambda bench: list(given_days(bench, "days/*/workers.csv")), "PARTIAL"),
    ],
)
def test_a_part_that_lacks_data_is_no_pass_and_stops_no_other(tmp_path, capsys, part, gap):
    (tmp_path / "scenarios").mkdir()
    passed, summary = outcome(tmp_path, capsys, first=part, second=meets)
    assert not passed
    assert summary.startswith(f"INCOMPLETE: 1 of 1 targets met.\n{gap} first, which")
    assert str(tmp_path) in summary
    assert "second" not in summary


def test_the_command_fails_without_its_data(tmp_path, capsys, monkeypatch):
    arguments = ["bench", "planner", "--only", "toptw", "--data", str(tmp_path)]
    monkeypatch.setattr("sys.argv", ["crowdveil", *arguments])
    assert main() == 1
    assert "INCOMPLETE: no target was judged." in capsys.readouterr().out


def test_only_the_harness_looks_in_the_data_folder():
    """Any other search could come back empty, and nobody would hear of it."""
    sources = list(Path(days.__file__).parent.rglob("*.py"))
    assert len(sources) > 50
    assert [path for path in sources if "bench.data" in path.read_text()] == []


@pytest.mark.parametrize("seed", [-1, 20300101, 2**70])
def test_any_seed_suits_the_days_and_the_peers(tmp_path, seed):
    bench = Bench(seed, tmp_path, tmp_path)
    [day] = days.generated_days(bench, [(20, 6)]).values()
    assert run_solver(solve_with_pyvrp, day, 0, bench.seed).welfare > 0
