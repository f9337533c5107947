"""OSRM with its stock profiles and a contraction hierarchy, on one thread and on loopback."""

import os
import resource
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np

from benchmarks.harness import MissingDataError
from benchmarks.services import Service, free_port
from streets.arrays import Floats

PROFILES = {"walk": "foot", "bike": "bicycle", "car": "car"}


def installation() -> tuple[Path, Path]:
    """The folders of OSRM's programs and of its profiles."""
    if found := shutil.which("osrm-extract", path=os.environ.get("OSRM_BIN")):
        programs = Path(found).resolve().parent
        for profiles in "share/profiles", "share/osrm/profiles":
            if (programs.parent / profiles).is_dir():
                return programs, programs.parent / profiles
    raise MissingDataError("OSRM and its profiles, on the PATH or in OSRM_BIN (docs/streets.md)")


def run(*command: object) -> float:
    """Runs one of OSRM's programs, and gives its CPU time."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run([*map(str, command), "--threads=1"], capture_output=True, text=True)
    if done.returncode:
        raise ValueError(f"{command[0]} failed: {(done.stdout + done.stderr)[-1000:]}")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


@contextmanager
def serving(path: Path, mode: str, max_table: int) -> Iterator[tuple[Service, float]]:
    """A server for this map, and the CPU time that extracting and contracting took."""
    (programs, profiles), port = installation(), free_port()

    def is_up() -> bool:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True
        return False

    with TemporaryDirectory(prefix="crowdveil-osrm-") as folder:
        copy, base = shutil.copy(path, Path(folder, "map.osm.pbf")), f"{folder}/map.osrm"
        seconds = run(programs / "osrm-extract", copy, "-p", profiles / f"{PROFILES[mode]}.lua")
        seconds += run(programs / "osrm-contract", base)
        command = [str(programs / "osrm-routed"), base, "--ip=127.0.0.1", f"--port={port}"]
        command += ["--threads=1", f"--max-table-size={max_table}"]
        with Service(command, Path(folder, "log"), {}, is_up, f"http://127.0.0.1:{port}") as server:
            yield server, seconds


def table_km(server: Service, sites: Floats) -> Floats:
    """It is NaN where OSRM finds no way."""
    places = ";".join(f"{lon:.6f},{lat:.6f}" for lat, lon in sites)
    url = f"{server.url}/table/v1/any/{places}?annotations=duration,distance&skip_waypoints=true"
    answer = httpx.get(url, timeout=600, trust_env=False).raise_for_status()
    return np.array(answer.json()["distances"], float) / 1000
