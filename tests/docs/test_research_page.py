"""The page on writing a policy, followed as it is printed."""

import re
import shlex
import sys
from pathlib import Path

import pytest
from PIL import Image

from tests.docs.manual import ROOT, examples
from tests.support.commands import crowdveil  # noqa: F401

PAGE = ROOT / "docs" / "research.md"


@pytest.fixture
def shell(crowdveil):  # noqa: F811
    for name, code in zip(("best_rate.py", "twice.py"), examples(PAGE, "python"), strict=False):
        Path(name).write_text(code)
    return lambda line: crowdveil(*shlex.split(line)[1:])


def cells(text):
    return [re.split(r" *\| *", line)[1:-1] for line in text.splitlines() if line.startswith("|")]


@pytest.mark.slow
def test_from_ten_lines_to_the_table(shell):
    assert len(examples(PAGE, "python")[0].strip().replace("\n\n", "\n").splitlines()) <= 12
    status, printed, _ = shell(examples(PAGE, "sh")[0])
    shown = examples(PAGE, "text")[0]
    assert status == 0
    assert printed.splitlines()[0] == shown.splitlines()[0]
    assert printed.splitlines()[-2:] == shown.splitlines()[-2:]
    (header, _, *rows), (shown_header, _, *shown_rows) = cells(printed), cells(shown)
    assert header == shown_header
    # Another processor may round its way to other plans, so means need only be in the intervals.
    for row, shown_row in zip(rows, shown_rows, strict=True):
        assert row[0] == shown_row[0]
        for cell, shown_cell in zip(row, shown_row, strict=True):
            if "±" in shown_cell:
                mean, _ = map(float, re.findall(r"[-\d.]+", cell.replace(",", "")))
                shown_mean, margin = map(float, re.findall(r"[-\d.]+", shown_cell.replace(",", "")))
                assert abs(mean - shown_mean) <= margin
    assert Image.open("results/compare/compare.png").width > 800


def test_the_policy_that_books_a_task_twice_is_stopped(shell):
    assert shell(examples(PAGE, "sh")[-1]) == (1, "", examples(PAGE, "text")[-1])


def test_the_library_example(shell, capsys):
    sys.path.append(str(Path.cwd()))
    exec(examples(PAGE, "python")[-1], {})
    assert [row[0] for row in cells(capsys.readouterr().out)[2:]] == ["greedy", "mine"]
