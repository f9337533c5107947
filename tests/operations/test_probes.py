"""Health, readiness and metrics."""

import pytest
from django.db import OperationalError, connection
from prometheus_client.parser import text_string_to_metric_families

from crowdveil.campaigns.models import Lease
from tests.support.factories import make_offer, make_task, make_worker

TOKEN = {"Authorization": "Bearer for-prometheus"}


@pytest.fixture
def database_down(db):
    def refuse(*query):
        raise OperationalError("connection refused")

    with connection.execute_wrapper(refuse):
        yield


@pytest.fixture(autouse=True)
def _token(settings):
    settings.METRICS_TOKEN = "for-prometheus"


def samples(client):
    families = text_string_to_metric_families(client.get("/metrics", headers=TOKEN).text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_probes_need_neither_https_nor_a_known_host(db, client, settings):
    settings.SECURE_SSL_REDIRECT = True
    for path in ("/healthz", "/readyz"):
        assert client.get(path, headers={"Host": "container:8000"}).status_code == 200
    assert client.get("/app/").status_code == 301


def test_any_other_page_says_how_to_make_a_host_known(client):
    for path in ("/", "/app/", "/api/v1/campaigns"):
        refusal = client.get(path, headers={"Host": "192.0.2.7:8000"})
        assert (refusal.status_code, "PUBLIC_URL" in refusal.text) == (400, True)
    assert refusal.json()["code"] == "invalid"


def test_with_no_database_the_server_is_alive_but_not_ready(database_down, client):
    assert [client.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
    assert samples(client)["crowdveil_database_up",] == 0
    poll = client.get("/api/v1/phone/offers", headers=TOKEN)
    assert (poll.status_code, poll.json()["code"]) == (503, "unavailable")


@pytest.mark.parametrize(
    ("token", "given"), [("secret", ""), ("secret", "Bearer wrong"), ("", "Bearer "), ("", "")]
)
def test_metrics_are_not_public(client, settings, token, given):
    settings.METRICS_TOKEN = token
    assert client.get("/metrics", headers={"Authorization": given}).status_code == 404


def test_metrics_count_by_route_and_campaign(campaign, client):
    worker = make_worker(campaign)
    offer = make_offer(make_task(campaign), worker)
    Lease.objects.update(error="ValueError")
    route = ("crowdveil_request_seconds_count", "api/v1/phone/offers/<int:offer_id>/accept", "200")
    before = samples(client).get(route, 0)
    device = {"Authorization": f"Bearer {worker.token}"}
    client.post(f"/api/v1/phone/offers/{offer.pk}/accept", headers=device)

    now = samples(client)
    assert now[route] == before + 1
    for name in ("round_failing", "workers_listening", "offers_open"):
        assert now[f"crowdveil_{name}", str(campaign.pk)] == 1
