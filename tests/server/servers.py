"""Runs `crowdveil` commands as an operator would, each with its own data folder."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

MANAGE = [sys.executable, str(Path(__file__).resolve().parents[2] / "manage.py")]


def environment(folder, **settings):
    ours = ("DJANGO_SETTINGS_MODULE", "DATABASE_URL", "REDIS_URL")
    inherited = {name: value for name, value in os.environ.items() if name not in ours}
    return inherited | {"DATA_DIR": str(folder), "WEB_CONCURRENCY": "1"} | settings


def crowdveil(folder, *arguments):
    command = [*MANAGE, *map(str, arguments)]
    return subprocess.run(
        command, env=environment(folder), capture_output=True, text=True, timeout=900
    )


@contextmanager
def serving(folder, **settings):
    """Yields the process and what it printed on starting. Its log is `folder/log`."""
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(
            [*MANAGE, "serve", "--port=0"],
            env=environment(folder, **settings),
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        )
    with server:
        try:
            greeting = ""
            while "Serving at" not in greeting:
                line = server.stdout.readline()
                assert line, (folder / "log").read_text()
                greeting += line
            yield server, greeting
        finally:
            server.send_signal(signal.SIGINT)
            server.wait(60)


def processes_using(folder):
    """The ids of the processes whose data is kept under `folder`."""
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        try:
            if f"DATA_DIR={folder}".encode() in path.read_bytes():
                found.append(path.parent.name)
        except OSError:
            continue
    return found
