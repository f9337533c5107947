"""Hundreds of slow clients, and a frozen Redis, leave one web process answering."""

import asyncio
import json
import os
import shutil
import socket
import ssl
import time
import uuid
from contextlib import ExitStack, contextmanager
from datetime import timedelta

import httpx
import pytest
import redis
from django.utils import timezone

from benchmarks.cluster import ROOT, cluster
from benchmarks.services import Service, free_port, redis_server, wait_for
from crowdveil.campaigns.models import Lease
from crowdveil.core.http import asgi
from tests.operations.installations import this_installation
from tests.support.factories import LEVEL, make_campaign, make_offer, make_task, make_worker

pytestmark = pytest.mark.django_db(transaction=True)

CROWD = 100  # of each kind
PATIENCE = 30  # seconds. A server that is held does not answer at all.


def web_server(folder, **settings):
    return cluster(folder, this_installation() | {"WEB_CONCURRENCY": "1"} | settings, web=1)


@contextmanager
def caddy(folder, upstream):
    """The shipped Caddyfile, over HTTPS on loopback with a certificate of Caddy's own."""
    port, file = free_port(), folder / "Caddyfile"
    local = "admin off\nlocal_certs\nskip_install_trust\nauto_https disable_redirects"
    text = (ROOT / "deploy/Caddyfile").read_text().replace("admin off", local)
    file.write_text(text.replace("{$DOMAIN} {", "{$DOMAIN} {\nbind 127.0.0.1"))
    homes = dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(folder))
    given = homes | {"DOMAIN": f"localhost:{port}", "UPSTREAM": upstream}
    command = ["caddy", "run", "--config", str(file)]
    with Service(command, folder / "caddy.log", {"env": os.environ | given}):
        wait_for(lambda: list(folder.rglob("localhost.crt")), "a certificate")
        time.sleep(0.5)  # for Caddy to load it
        yield port, ssl.create_default_context(cafile=next(folder.rglob("root.crt")))


class Site:
    def __init__(self, stack, port, tls=None):
        self.stack, self.port, self.tls = stack, port, tls
        url = f"http{'s' if tls else ''}://localhost:{port}"
        self.http = stack.enter_context(
            httpx.Client(base_url=url, verify=tls or True, timeout=PATIENCE, trust_env=False)
        )

    def begin(self, text):
        raw = socket.socket()
        raw.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2048)
        raw.settimeout(PATIENCE)
        raw.connect(("127.0.0.1", self.port))
        line = self.tls.wrap_socket(raw, server_hostname="localhost") if self.tls else raw
        self.stack.enter_context(line).sendall(text.encode())
        return line


@pytest.fixture(params=["plain", "caddy"])
def site(request, tmp_path):
    if request.param == "caddy" and not shutil.which("caddy"):
        pytest.skip("Caddy is not installed")
    with ExitStack() as stack:
        port = httpx.URL(stack.enter_context(web_server(tmp_path)).url).port
        if request.param == "caddy":
            yield Site(stack, *stack.enter_context(caddy(tmp_path, f"127.0.0.1:{port}")))
        else:
            yield Site(stack, port)


def upload_headers(worker, length):
    return (
        f"PUT /api/v1/phone/readings/{uuid.uuid4()} HTTP/1.1\r\nHost: localhost\r\n"
        f"Authorization: Bearer {worker.token}\r\nContent-Type: application/json\r\n"
        f"Content-Length: {length}\r\n\r\n"
    )


@pytest.mark.slow
def test_polls_are_answered_and_a_slow_upload_finishes_among_stalled_clients(site):
    campaign = make_campaign(form=[LEVEL])
    worker = make_worker(campaign)
    offer = make_offer(make_task(campaign), worker, accepted=True)
    reading = {"offer": offer.pk, "form_version": 1, "answers": {"level": 61}}
    body = json.dumps(reading).rjust(300_000).encode()
    honest = site.begin(upload_headers(worker, len(body)))
    download = "GET /static/drf_spectacular_sidecar/swagger-ui-dist/swagger-ui-bundle.js.map"
    for _ in range(CROWD):
        site.begin("")
        site.begin("GET /healthz HTTP/1.1\r\nHost: loc")
        site.begin(upload_headers(worker, 2_000_000) + " " * 1000)
        site.begin(upload_headers(worker, 200_000_000))
    # Enough is asked for on each connection to fill the kernel's buffers.
    readers = [site.begin(f"{download} HTTP/1.1\r\nHost: localhost\r\n\r\n" * 5) for _ in range(20)]

    for start in range(0, len(body), 30_000):
        honest.sendall(body[start : start + 30_000])
        poll = site.http.get(
            "/api/v1/phone/offers", headers={"Authorization": f"Bearer {worker.token}"}
        )
        assert (poll.status_code, site.http.get("/healthz").status_code) == (200, 200)

    assert honest.recv(12) == b"HTTP/1.1 201"
    assert {reader.recv(12) for reader in readers} == {b"HTTP/1.1 200"}
    assert campaign.readings.get().answers == {"level": 61}

    too_long = site.http.put("/api/v1/phone/shift", content=bytes(5_000_000))
    assert too_long.json()["code"] == "too_large"
    file = "/static/leaflet/leaflet-src.js"
    whole, head = site.http.get(file), site.http.head(file)
    assert len(whole.content) == int(head.headers["Content-Length"]) > 3 * asgi.PIECE_BYTES


def test_the_largest_unfinished_upload_is_cut_off_when_room_runs_out(monkeypatch):
    monkeypatch.setattr(asgi, "ARRIVING_BYTES", 1_000_000)

    async def upload(size):
        messages = asyncio.Queue()
        messages.put_nowait({"type": "http.request", "body": bytes(size), "more_body": True})
        task = asyncio.create_task(asgi._receive_body(messages.get))
        await asyncio.sleep(0)
        return task, messages

    async def race():
        uploads = [await upload(size) for size in (200_000, 700_000, 300_000)]
        for _, messages in uploads:
            messages.put_nowait({"type": "http.request"})
        await asyncio.wait([task for task, _ in uploads])
        return [0 if task.cancelled() else len(task.result().read()) for task, _ in uploads]

    assert asyncio.run(race()) == [200_000, 0, 300_000]
    assert asgi._arriving == {}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("redis-server"), reason="Redis is not installed")
def test_check_ins_do_not_wait_for_a_frozen_redis_and_their_rounds_follow(tmp_path):
    workers = [make_worker(make_campaign(), on_shift=False) for _ in range(12)]
    Lease.objects.update(nudged=False)
    until = (timezone.now() + timedelta(hours=2)).isoformat()
    point = {"lat_e3": 30267, "lon_e3": -97743, "privacy": "standard"}

    def check_in(worker):
        shift = {"point": point, "mode": "bike", "until": until}
        headers = {"Authorization": f"Bearer {worker.token}"}
        return http.put("/api/v1/phone/shift", json=shift, headers=headers).status_code

    with (
        redis_server() as broker,
        web_server(tmp_path, REDIS_URL=broker.url) as server,
        httpx.Client(base_url=server.url, timeout=PATIENCE, trust_env=False) as http,
        redis.Redis.from_url(broker.url) as queues,
    ):
        assert check_in(workers[0]) == 200
        wait_for(lambda: queues.llen("rounds"), "the first message")
        broker.process.suspend()
        statuses = [check_in(worker) for worker in workers[1:]]
        broker.process.resume()

        assert statuses == [200] * 11
        wait_for(lambda: queues.llen("rounds") >= 12, "the other messages", seconds=60)
