"""Runs commands in this process."""

import sys

import pytest

from crowdveil import cli


@pytest.fixture
def crowdveil(monkeypatch, capsys, tmp_path):
    """Runs a command in an empty folder, and returns its status, output and errors.

    Modules that it imports from that folder are forgotten afterwards.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["crowdveil", *map(str, arguments)])
        return cli.main(), *capsys.readouterr()

    yield run
    for file in tmp_path.rglob("*.py"):
        if getattr(sys.modules.get(file.stem), "__file__", None) == str(file):
            del sys.modules[file.stem]
