"""Mail, through the real web server and worker, to a mail server that misbehaves."""

import re
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from queue import Queue

import httpx
import pytest

from benchmarks.cluster import cluster
from benchmarks.services import wait_for
from crowdveil.accounts.keys import create_key
from tests.operations.installations import this_installation
from tests.support.servers import self_signed

pytestmark = pytest.mark.django_db(transaction=True)


@contextmanager
def mail_server(folder, *moods):
    """Speaks TLS from the first byte, and meets each connection in the next of its moods."""
    certificate, key = self_signed(folder)
    tls, seen = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Queue()
    tls.load_cert_chain(certificate, key)

    def serve():
        for mood in moods:
            with suppress(OSError), tls.wrap_socket(listener.accept()[0], server_side=True) as line:
                converse(line.makefile("rwb", 0), mood, seen)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        url = f"smtps://localhost:{listener.getsockname()[1]}"
        yield {"EMAIL_URL": url, "SSL_CERT_FILE": certificate}, seen


def converse(line, mood, seen):
    if mood == "silent":
        seen.put(mood)
        line.read()
        return
    line.write(b"220 ready\r\n")
    for command in line:
        if command.upper().startswith(b"RCPT") and mood != "250":
            seen.put(mood)
            line.write(f"{mood} no\r\n".encode())
        elif command.upper().startswith(b"DATA"):
            line.write(b"354 go on\r\n")
            seen.put(b"".join(iter(line.readline, b".\r\n")).decode())
            line.write(b"250 taken\r\n")
        else:
            line.write(b"221 bye\r\n" if command.upper().startswith(b"QUIT") else b"250 ok\r\n")


@contextmanager
def site(folder, settings, owner):
    given = this_installation() | settings | {"WEB_CONCURRENCY": "1", "LOG_LEVEL": "DEBUG"}
    headers = {"Authorization": f"Bearer {create_key(user=owner.user, name='Test')[1]}"}
    with (
        cluster(folder, given | {"REDIS_URL": ""}, web=1, mail=1) as running,
        httpx.Client(base_url=running.url, headers=headers, timeout=15, trust_env=False) as http,
    ):
        yield http, running.log


def invite(http, owner, email):
    path = f"/api/v1/campaigns/{owner.campaign.pk}/colleagues"
    return http.post(path, json={"email": email, "role": "viewer"}).json()


@pytest.fixture(autouse=True)
def _own_broker(settings, tmp_path):
    settings.DATA_DIR = tmp_path


@pytest.mark.slow
def test_a_mail_server_that_never_answers_holds_no_request(owner, tmp_path):
    with (
        mail_server(tmp_path, "silent") as (settings, seen),
        site(tmp_path, settings, owner) as (http, _),
    ):
        assert invite(http, owner, "first@example.org")["mailed"]
        assert seen.get(timeout=120) == "silent"
        assert all(invite(http, owner, f"{n}@example.org")["mailed"] for n in range(6))
        assert http.get("/healthz").status_code == 200


@pytest.mark.slow
def test_mail_that_is_put_off_is_retried_and_a_refused_reset_can_be_asked_for_again(
    owner, tmp_path
):
    def ask_for_reset():
        http.get("/account/forgot/")
        form = {"email": owner.user.email, "csrfmiddlewaretoken": http.cookies["csrftoken"]}
        http.post("/account/forgot/", data=form)
        return seen.get(timeout=120)

    with (
        mail_server(tmp_path, "550", "250", "451", "250") as (settings, seen),
        site(tmp_path, settings, owner) as (http, log),
    ):
        assert ask_for_reset() == "550"
        reset = re.search(r"http://\S+", ask_for_reset())[0]
        assert http.get(reset).status_code == 302

        invitation = invite(http, owner, "colleague@example.org")["link"]
        assert seen.get(timeout=120) == "451"
        assert invitation in seen.get(timeout=120)
        wait_for(lambda: log.read_text().count(" succeeded in ") == 3, "the jobs to end")

    kept = log.read_text() + "".join(file.read_text() for file in tmp_path.glob("broker/*/*"))
    for link in (reset, invitation):
        assert link.rstrip("/").rpartition("/")[2] not in kept
