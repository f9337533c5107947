import multiprocessing
import os
import runpy
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from queue import Empty

import psutil
import pytest
from kombu import Connection
from kombu.exceptions import OperationalError

import crowdveil.settings
from benchmarks.services import Service, free_port, wait_for
from crowdveil.operations.processes import worker
from tests.support.servers import self_signed

WRITERS, READERS, EACH = 2, 2, 150
PADDING = "x" * 100_000  # long enough to be caught half written


def channel(folder):
    options = {"folder": str(folder)}
    return Connection(
        transport="crowdveil.core.broker:Transport", transport_options=options
    ).channel()


def write(folder, writer):
    jobs = channel(folder)
    for number in range(EACH):
        jobs._put("jobs", {"id": [writer, number], "padding": PADDING})


def read(folder, written, taken):
    jobs, ids = channel(folder), []
    while True:
        finished = written.is_set()
        try:
            message = jobs._get("jobs")
            ids.append((*message["id"], len(message["padding"])))
        except Empty:
            if finished:
                return taken.put(ids)


def test_racing_readers_get_every_message_whole_and_once(tmp_path):
    context = multiprocessing.get_context("fork")
    written, taken = context.Event(), context.Queue()
    readers = [
        context.Process(target=read, args=(tmp_path, written, taken), daemon=True)
        for _ in range(READERS)
    ]
    writers = [context.Process(target=write, args=(tmp_path, n)) for n in range(WRITERS)]
    for process in readers + writers:
        process.start()
    for process in writers:
        process.join(60)
    written.set()

    ids = sorted(message for _ in readers for message in taken.get(timeout=60))

    assert ids == [(w, n, len(PADDING)) for w in range(WRITERS) for n in range(EACH)]
    assert not list(tmp_path.rglob("*.*"))


APP = """
import os, pathlib, celery
app = celery.Celery(set_as_current=False)
app.conf.broker_url = "folder://localhost"
app.conf.broker_transport = "crowdveil.core.broker:Transport"
app.conf.broker_transport_options = {"folder": "broker", "polling_interval": 0.05}
app.conf.worker_enable_remote_control = False

@app.task(name="sign", shared=False)
def sign(name):
    pathlib.Path(name).write_text(str(os.getpid()))
"""


@pytest.mark.slow
def test_a_worker_goes_on_after_its_idle_child_is_killed(tmp_path, monkeypatch):
    def ask_who(name):
        app.send_task("sign", [name])
        signed = tmp_path / name
        return int(wait_for(lambda: signed.exists() and signed.read_text(), "a job", seconds=60))

    monkeypatch.chdir(tmp_path)
    (tmp_path / "tiny.py").write_text(APP)
    app = runpy.run_path("tiny.py")["app"]
    command = [sys.executable, "-m", "celery", "--app=tiny", *worker("celery", 1)[3:]]
    settings = {"PYTHONPATH": os.pathsep.join(sys.path)}
    with Service(command, tmp_path / "log", {"env": settings}):
        child = ask_who("first")
        time.sleep(0.5)  # for it to wait for its next job
        os.kill(child, signal.SIGKILL)
        wait_for(lambda: not psutil.pid_exists(child), "the worker to notice", seconds=60)
        assert ask_who("second") != child


def test_each_queue_keeps_its_order(tmp_path):
    jobs = channel(tmp_path)
    for number in range(20):
        jobs._put("odd" if number % 2 else "even", number)
    assert [jobs._get("odd") for _ in range(10)] == list(range(1, 20, 2))


@pytest.mark.skipif(not shutil.which("redis-server"), reason="Redis is not installed")
def test_a_worker_goes_on_listening_if_redis_stops_just_as_a_job_starts(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.setenv("REDIS_URL", url := f"redis://127.0.0.1:{port}")
    settings = runpy.run_path(crowdveil.settings.__file__)
    connection = Connection(url, transport_options=settings["CELERY_BROKER_TRANSPORT_OPTIONS"])
    command = ["redis-server", "--port", str(port), "--bind", "127.0.0.1", "--save", ""]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as redis:
        try:
            jobs = connection.ensure_connection(
                max_retries=100, interval_start=0.1, interval_step=0
            ).SimpleQueue("jobs")
            jobs.consumer.qos(prefetch_count=settings["CELERY_WORKER_PREFETCH_MULTIPLIER"])
            jobs.put({})
            message = jobs.get(timeout=30)
        finally:
            redis.kill()

    with suppress(*connection.connection_errors):  # as Celery does
        message.ack()

    assert jobs.channel.qos.can_consume()


@pytest.mark.skipif(not shutil.which("redis-server"), reason="Redis is not installed")
def test_a_rediss_address_checks_the_certificate_and_the_host_name(tmp_path, monkeypatch):
    def connect(host, query=""):
        monkeypatch.setenv("REDIS_URL", f"rediss://{host}:{port}/0{query}")
        url = runpy.run_path(crowdveil.settings.__file__)["CELERY_BROKER_URL"]
        with Connection(url) as connection:
            connection.ensure_connection(max_retries=0)

    port, (certificate, key) = free_port(), self_signed(tmp_path)
    command = ["redis-server", "--bind", "127.0.0.1", "--port", "0", "--tls-port", str(port)]
    command += ["--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"]
    log, trusting = tmp_path / "log", f"?ssl_ca_certs={certificate}"
    with Service(command, log, {"cwd": tmp_path}, lambda: "Ready to accept" in log.read_text()):
        connect("localhost", trusting)
        with pytest.raises(OperationalError, match=r"self.signed"):
            connect("localhost")
        with pytest.raises(OperationalError, match="mismatch"):
            connect("127.0.0.1", trusting)
