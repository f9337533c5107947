"""Where `run` and the Dockerfile take torch from, and on which Pythons. None uses the network."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import zipfile
from importlib.metadata import PackageNotFoundError, metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from deploy import install

ROOT = Path(__file__).resolve().parents[2]
OLDEST, NEWEST = map(
    int, re.search(r"oldest=(\d+) newest=(\d+)", (ROOT / "run").read_text()).groups()
)
VERSIONS = [f"3.{minor}" for minor in range(OLDEST, NEWEST + 1)]

# The real pip reads the settings, but not the machine's own files. An installation is only noted.
PIP = """
import json, os, runpy, sys
if sys.argv[1] == "install":
    print(json.dumps(sys.argv[2:]), file=open("calls", "a"))
    sys.exit("--index-url" in sys.argv and os.path.exists("unreachable"))
from pip._internal.utils import appdirs
appdirs.site_config_dirs = lambda name: ["etc"]
runpy.run_module("pip", run_name="__main__")
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("PIP_", "TORCH_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    Path("requirements.txt").write_text("# pins\ntorch==2.13.0\n")
    return tmp_path


@pytest.fixture
def installing(home, monkeypatch):
    """Installs, and returns the status and the index that each call of pip was given."""
    monkeypatch.setattr(install, "PIP", [sys.executable, "-c", PIP])

    def run(variables, files):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        status = install.install(Path("requirements.txt"))
        calls = map(json.loads, Path("calls").read_text().splitlines())
        return status, [call[-1] if "--index-url" in call else None for call in calls]

    return run


@pytest.mark.parametrize(
    ("variables", "files"),
    [
        ({"PIP_INDEX_URL": "file:///own"}, {}),
        ({"PIP_FIND_LINKS": "/wheels", "PIP_QUIET": "2"}, {}),
        ({"PIP_NO_INDEX": "1"}, {}),
        ({}, {"etc/pip.conf": "[global]\nextra-index-url =\n  file:///a\n  file:///b\n"}),
        ({}, {".config/pip/pip.conf": "[install]\nindex_url = file:///own\n"}),
        ({"PIP_CONFIG_FILE": "own.conf"}, {"own.conf": "[global]\nfind-links = /wheels\n"}),
    ],
)
@pytest.mark.slow
def test_pips_own_sources_are_all_that_is_used(installing, variables, files):
    assert installing(variables, files) == (0, [None])


def test_other_settings_leave_torch_to_the_cpu_index(installing):
    variables = {"PIP_INDEX_URL": "", "PIP_NO_INDEX": "false", "TORCH_INDEX_URL": ""}
    files = {"etc/pip.conf": "[global]\ntimeout = 9\n[download]\nindex-url = file:///own\n"}
    assert installing(variables, files) == (0, [install.CPU_INDEX, None])


def test_an_unreachable_cpu_index_is_said_and_stops_nothing(installing, capsys):
    assert installing({}, {"unreachable": ""}) == (0, [install.CPU_INDEX, None])
    assert "may be several gigabytes" in capsys.readouterr().err


def test_an_index_that_is_chosen_for_torch_is_not_given_up(installing):
    assert installing({"TORCH_INDEX_URL": "file:///t"}, {"unreachable": ""}) == (1, ["file:///t"])


@pytest.mark.slow
def test_the_first_run_installs_the_cpu_build_and_keeps_it(home):
    """The real script and pip, with a folder for the index, and a proxy that takes no request."""
    (index := home / "cpu" / "torch").mkdir(parents=True)
    with zipfile.ZipFile(index / (name := "torch-2.13.0+cpu-py3-none-any.whl"), "w") as wheel:
        about = "Metadata-Version: 2.1\nName: torch\nVersion: 2.13.0+cpu\n"
        parts = {"METADATA": about, "WHEEL": "Wheel-Version: 1.0\n", "RECORD": ""}
        for part, text in parts.items():
            wheel.writestr(f"torch-2.13.0+cpu.dist-info/{part}", text)
    (index / "index.html").write_text(f'<!DOCTYPE html><a href="{name}">{name}</a>')
    script = Path(install.__file__).read_text().replace(install.CPU_INDEX, index.parent.as_uri())
    Path("deploy").mkdir()
    Path("deploy/install.py").write_text(script)
    Path("manage.py").write_text("import importlib.metadata as m; print(m.version('torch'))")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings = {
            "PATH": os.defpath,
            "PYTHON": sys.executable,
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "PIP_PROXY": f"http://127.0.0.1:{closed.getsockname()[1]}",
        }
        printed = subprocess.check_output(
            [shutil.copy(ROOT / "run", home)], env=settings, text=True
        )
    assert printed == "2.13.0+cpu\n"


@pytest.mark.parametrize("minor", [OLDEST - 1, NEWEST + 1])
def test_another_python_is_refused_before_anything_is_installed(home, minor):
    Path("python").write_text(
        f"#!{sys.executable}\nimport sys\nsys.version_info = (3, {minor}, 0)\nexec(sys.argv[2])\n"
    )
    Path("python").chmod(0o700)
    script, settings = shutil.copy(ROOT / "run", home), {"PATH": os.defpath, "PYTHON": "./python"}
    refused = subprocess.run([script], env=settings, capture_output=True, text=True)
    assert refused.returncode == 1
    assert f"needs Python {VERSIONS[0]} to {VERSIONS[-1]}. Name one" in refused.stderr
    assert not Path(".venv").exists()


def test_the_pins_support_the_stated_pythons_and_no_others():
    pins = re.findall(
        r"^([\w-]+)==(\S+)", (ROOT / "requirements-dev.txt").read_text(), re.MULTILINE
    )
    try:
        found = {name: metadata(name) for name, _ in pins}
    except PackageNotFoundError:
        pytest.skip("the pinned packages are not installed")

    def supported(version):
        admitted = (version in SpecifierSet(x.get("Requires-Python", "")) for x in found.values())
        # Compiled packages set no upper limit, but name the versions that they are built for.
        classifier = f"Programming Language :: Python :: {version}"
        built = (
            classifier in found[name].get_all("Classifier")
            for name in ("numba", "numpy", "scipy", "torch")
        )
        return all(admitted) and all(built)

    assert [version for minor in range(8, 30) if supported(version := f"3.{minor}")] == VERSIONS
    for version in VERSIONS:
        python = {"python_version": version, "python_full_version": f"{version}.9", "extra": ""}
        for name in found.keys() - {"torch"}:  # whose GPU build needs what is left unpinned
            for needed in map(Requirement, found[name].get_all("Requires-Dist", [])):
                if needed.marker and needed.marker.evaluate(python):
                    pinned = found[canonicalize_name(needed.name)]["Version"]
                    assert pinned in needed.specifier, (version, name)
    assert f"Python {VERSIONS[0]} to {VERSIONS[-1]}" in (ROOT / "README.md").read_text()
    assert (
        re.search(r"FROM python:([\d.]+)", (ROOT / "deploy/Dockerfile").read_text())[1] in VERSIONS
    )


def test_the_image_gets_its_packages_from_the_same_installer():
    dockerfile, compose, admitted = (
        (ROOT / "deploy" / name).read_text()
        for name in ("Dockerfile", "compose.yaml", "Dockerfile.dockerignore")
    )
    before, after = dockerfile.split("python deploy/install.py requirements.txt")
    assert "pip install" not in before
    assert all("--no-deps" in line for line in after.splitlines() if "pip install" in line)
    assert {"!deploy/install.py", "!requirements.txt"} <= set(admitted.split())
    passed = re.search(r"args: \[(.*)\]", compose)[1].split(", ")
    assert "PIP_INDEX_URL" in passed
    assert re.findall(r"^ARG (\w+)$", before, re.MULTILINE) == passed


def test_the_image_that_runs_never_sees_the_address_of_an_index():
    *_, last_stage = (ROOT / "deploy/Dockerfile").read_text().split("\nFROM ")
    assert "ARG " not in last_stage
    assert "COPY --from=packages /usr/local /usr/local" in last_stage
