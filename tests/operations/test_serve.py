"""`crowdveil serve`, with its real web server, workers, schedule and broker."""

import re
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from types import SimpleNamespace

import httpx
import pytest

from tests.support.factories import LAT, LON
from tests.support.servers import crowdveil, descendants, environment, is_running, serving
from tests.support.stand_ins import stand_in
from workers_app.client import MemoryStore, Phone

FORWARDED = "203.0.113.77"  # only ever the text of a header
SET_UP = """
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from crowdveil.campaigns.models import DiscardedFile
from crowdveil.campaigns.outlets import announce_to
from tests.support.factories import make_campaign, make_task
campaign = make_campaign(policy="greedy")
make_task(campaign)
announce_to(campaign.webhooks.create(url="{receiver}", events=[]), "campaign.state_changed", "live")
DiscardedFile.objects.create(name=default_storage.save("left.jpg", ContentFile(b"")))
print(campaign.join_codes.create().code)
"""


def wait_for(condition):
    deadline = time.monotonic() + 600  # the planner may have to be compiled
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return result


def sign_in(http, password):
    http.get("/account/login/")
    form = {"username": "admin", "password": password}
    return http.post(
        "/account/login/", data=form | {"csrfmiddlewaretoken": http.cookies["csrftoken"]}
    )


def send_raw(url, request):
    with socket.create_connection(("127.0.0.1", httpx.URL(url).port)) as raw:
        raw.sendall(request.encode())
        raw.recv(100)


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    """A publisher and a phone use a new server, make mistakes, and it is stopped by Ctrl-C."""
    seen = SimpleNamespace(folder=tmp_path_factory.mktemp("serve"))
    statuses = iter([500, 200])
    with (
        stand_in(lambda call: call.reply(status=next(statuses))) as seen.receiver,
        serving(seen.folder, LOG_LEVEL="INFO", OUTBOUND_ALLOW="localhost") as (
            seen.server,
            greeting,
        ),
    ):
        url, password = (
            re.search(r"http://\S+", greeting)[0],
            re.search(r"password (\S+)", greeting)[1],
        )
        set_up = SET_UP.format(receiver=f"http://localhost:{seen.receiver.server_port}/")
        code = crowdveil(seen.folder, "shell", "--verbosity=0", "--command", set_up).stdout.strip()
        headers = {"X-Forwarded-For": FORWARDED}
        with httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False) as http:
            seen.sign_ins = [sign_in(http, given).status_code for given in ("wrong", password)]
            seen.static = http.get("/static/leaflet/leaflet.js").status_code
            phone = Phone(url, store := MemoryStore(), http=http)
            phone.join(code)
            phone.places.draw("Home", LAT, LON, "light")
            phone.check_in("Home", until=time.time() + 7200, mode="car")
            seen.offers = wait_for(phone.poll)

            token = store.get("account/default")["token"]
            seen.secrets = [token, phone.recovery_code, password, http.cookies["sessionid"]]
            http.get(f"/account/invitation/{token}/?token={token}")
            http.post(f"/account/invitation/{token}/")
            http.get(f"/api/v1/{token}", headers={"Host": FORWARDED})
            http.cookies.clear()
            sign_in(http, "wrong")
            send_raw(url, f"GET /{token}\r\n\r\n")
            send_raw(url, f"GET / HTTP/1.1\r\nAuthorization Bearer {token}\r\n\r\n")
        wait_for(lambda: seen.receiver.calls[1:] and not (seen.folder / "files/left.jpg").exists())
        seen.processes = descendants(seen.server.pid)
    return seen


@pytest.mark.slow
def test_the_generated_password_opens_the_dashboard(visit):
    assert (visit.sign_ins, visit.static) == ([200, 302], 200)


def test_a_check_in_brings_an_offer_from_the_celery_worker(visit):
    assert [offer.state for offer in visit.offers] == ["offered"]


def test_the_schedule_retries_a_webhook_and_deletes_a_file_that_was_left(visit):
    first, second = visit.receiver.calls
    assert first.headers["webhook-id"] == second.headers["webhook-id"]
    assert list((visit.folder / "files").iterdir()) == []


def test_no_address_or_secret_reaches_a_log_or_a_row(visit):
    log = (visit.folder / "log").read_text()
    with closing(sqlite3.connect(visit.folder / "crowdveil.sqlite3")) as database:
        rows = "\n".join(database.iterdump())

    assert "Invalid HTTP_HOST header: '[address]'" in log
    assert 'INSERT INTO "axes_accessattempt"' in rows
    for private in ["127.0.0.1", FORWARDED, *visit.secrets]:
        assert private not in log
        assert private not in rows


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_ctrl_c_stops_every_process(visit):
    assert (visit.server.returncode, len(visit.processes) >= 5) == (0, True)
    assert not any(map(is_running, visit.processes))


def test_a_port_in_use_is_one_clear_message(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = crowdveil(tmp_path, "serve", "--port", taken.getsockname()[1])
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "already in use" in result.stderr


def test_the_web_process_starts_without_the_libraries_that_few_requests_need(tmp_path):
    unwanted = """torch numba scipy matplotlib pandas rich osmium redis httpx http_ece py_vapid
        icalendar pyxform lark openpyxl xlrd xlsxwriter python_calamine pyogrio pyproj shapely"""
    program = "import gc, sys, crowdveil.wsgi; assert gc.isenabled(); print(*sys.modules)"
    settings = environment(tmp_path, PYTHONPATH=":".join(sys.path))
    loaded = subprocess.check_output([sys.executable, "-c", program], env=settings, text=True)
    assert {"crowdveil.urls", *unwanted.split()} & set(loaded.split()) == {"crowdveil.urls"}
