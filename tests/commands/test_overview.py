"""What `crowdveil` says of itself."""

import re

import pytest

from crowdveil import __version__, cli


def said(monkeypatch, capsys, argument):
    monkeypatch.setattr("sys.argv", ["crowdveil", argument])
    assert cli.main() == 0
    return capsys.readouterr().out


def test_help_sets_every_command_apart_from_its_summary(monkeypatch, capsys):
    rows = re.findall(r"^  (\S+)  +(.*)", said(monkeypatch, capsys, "--help"), re.MULTILINE)
    assert dict(rows) == cli.COMMANDS


@pytest.mark.parametrize("argument", ["--version", "version"])
def test_the_version_is_ours_and_not_djangos(monkeypatch, capsys, argument):
    assert said(monkeypatch, capsys, argument) == f"crowdveil {__version__}\n"
