"""Starts and stops the processes that make up a server."""

import ctypes
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any, Self

SECONDS_TO_STOP = 15
PR_SET_PDEATHSIG = 1
CELERY = ["celery", "--app=crowdveil.celery", "--quiet"]
# Every worker would print eight lines of this, and push the first password off the screen.
NO_ROOT_WARNING = "-Wignore:You're running the worker with superuser privileges"


def listen(host: str, port: int) -> socket.socket:
    """Binds the port here, so that one in use is an error before anything has started."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise ValueError(f"cannot listen on {host}, port {port}: {error}") from None


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def worker(queue: str, children: int) -> list[str]:
    quiet = ["--without-mingle", "--without-gossip", "--without-heartbeat"]
    name = f"--hostname={queue}@%h"
    return [*CELERY, "worker", f"--queues={queue}", f"--concurrency={children}", name, *quiet]


class Processes:
    """The web server, a Celery worker for each queue, and the schedule, for a `with` block.

    Ctrl-C, SIGTERM and SIGHUP all raise KeyboardInterrupt inside the block.
    """

    def __init__(self, listener: socket.socket) -> None:
        self.listener = listener
        self.running: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        web = ["gunicorn", "--config=python:crowdveil.web_server"]
        commands = {
            "web server": [*web, f"--bind=fd://{self.listener.fileno()}"],
            "worker for rounds": worker("rounds", int(os.environ.get("ROUND_CONCURRENCY", 1))),
            "worker for long jobs": worker("long", 2),
            "worker for edge slots": worker("edge", 1),
            "worker for push": worker("push", 1),
            "worker for webhooks": worker("webhooks", 1),
            "schedule": [*CELERY, "beat"],
        }
        if os.environ.get("EMAIL_URL"):
            commands["worker for mail"] = worker("mail", 1)
        if os.geteuid() == 0:
            print(
                "This runs as root. A real server should have a user of its own.", file=sys.stderr
            )
        _on_stop_signals(signal.default_int_handler)
        for name, command in commands.items():
            self.running[name] = subprocess.Popen(
                [sys.executable, "-P", NO_ROOT_WARNING, "-m", *command],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,  # only Celery's banners: logs go to standard error
                pass_fds=[self.listener.fileno()] if name == "web server" else [],
                start_new_session=True,  # Ctrl-C reaches only us, and we stop each in good order
                preexec_fn=end_with_parent,
            )
        return self

    def check(self) -> None:
        for name, process in self.running.items():
            if process.poll() is not None:
                raise ValueError(f"the {name} stopped with status {process.returncode}")

    def watch(self) -> None:
        """Returns on Ctrl-C, and raises if a process stops by itself."""
        with suppress(KeyboardInterrupt):
            while True:
                self.check()
                time.sleep(0.5)

    def __exit__(self, *error: object) -> None:
        _on_stop_signals(signal.SIG_IGN)
        deadline = time.monotonic() + SECONDS_TO_STOP
        for process in self.running.values():
            process.terminate()
        for process in self.running.values():
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0, deadline - time.monotonic()))
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _on_stop_signals(handler: Any) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, handler)


def end_with_parent() -> None:
    """Has this process stopped when its parent ends, even if that is killed outright."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
