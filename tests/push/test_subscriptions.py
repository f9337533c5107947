"""Who may subscribe where, and when a subscription is forgotten."""

import pytest

from crowdveil.campaigns import retention
from crowdveil.campaigns.models import Notice, PushKey, Subscription
from crowdveil.campaigns.notices import tell
from crowdveil.campaigns.workers import enrolment, shifts
from crowdveil.core.tokens import new_token
from tests.campaigns.test_unlinkability import CROWD, assert_tells_nothing
from tests.push.conftest import PUSH, phone_of, subscribe
from tests.support.factories import advance, fresh, make_worker
from tests.support.operator import backed_up_rows, stored_rows


@pytest.mark.parametrize(
    ("endpoint", "code"),
    [
        ("https://eu.push.example/abc", None),
        ("https://EU.push.example:443/abc", None),
        ("https://victim.example/abc", "unknown_push_service"),
        ("https://eu.push.example.victim.example/", "unknown_push_service"),
        ("https://victim.example/.push.example", "unknown_push_service"),
        ("https://victim.example#.push.example", "unknown_push_service"),
        ("https://eu.push.example@victim.example/", "unknown_push_service"),
        ("https://me@eu.push.example/", "unknown_push_service"),
        ("https://eu.push.example:22/", "unknown_push_service"),
        ("http://eu.push.example/", "unknown_push_service"),
        ("https://eu.push.example/a b", "invalid"),
        ("nonsense", "invalid"),
    ],
)
def test_only_listed_push_services_are_taken(endpoint, code, campaign, service, settings):
    """Subscribing looks nothing up and sends nothing, so no connection is made here."""
    settings.PUSH_SERVICES = ["https://*.push.example"]
    body = service.subscribe("").subscription | {"endpoint": endpoint}
    response = phone_of(make_worker(campaign)).put(PUSH, body)
    assert (response.json()["code"] if response.content else None) == code
    assert Subscription.objects.exists() == (code is None)


@pytest.mark.parametrize("keys", [{"p256dh": "B" + "A" * 86}, {"p256dh": "A"}, {"auth": "AAAA"}])
def test_keys_that_nothing_could_be_encrypted_to_are_refused(keys, campaign, service):
    body = service.subscribe("").subscription
    response = phone_of(make_worker(campaign)).put(PUSH, body | {"keys": body["keys"] | keys})
    assert [error["field"] for error in response.json()["errors"]] == ["keys"]


def test_an_operator_can_turn_push_off(campaign, settings):
    settings.PUSH_SERVICES = []
    assert phone_of(make_worker(campaign)).get(PUSH).json() == {"key": None}


@pytest.mark.django_db(transaction=True)
def test_everyone_gets_one_key_and_a_backup_holds_it(campaign, service, tmp_path):
    keys = {subscribe(make_worker(campaign), service).server_key for _ in range(2)}
    assert len(keys) == 1
    (row,) = backed_up_rows(PushKey._meta.db_table, tmp_path)
    assert "PRIVATE KEY" in row["pem"]


def test_it_is_among_the_workers_own_data(campaign, service):
    worker = make_worker(campaign)
    device = subscribe(worker, service)
    data = phone_of(worker).get("/api/v1/phone/account/data").json()
    assert data["push_subscription"]["endpoint"] == device.subscription["endpoint"]
    assert phone_of(worker).get("/api/v1/phone/account").json()["subscribed"]


@pytest.mark.parametrize("ending", ["unsubscribing", "erasure", "recovery", "purge"])
def test_it_is_forgotten(ending, campaign, service):
    worker = make_worker(campaign)
    subscribe(worker, service)
    tell([worker.pk], Notice.Kind.OFFER)
    advance(campaign, days=campaign.retention_days - 1)
    retention.purge(fresh(campaign))
    enrolment.recover(recovery_code=worker.recovery_code, token=worker.token)  # a repeat
    assert Subscription.objects.exists()
    if ending == "unsubscribing":
        phone_of(worker).delete(PUSH)
    elif ending == "erasure":
        enrolment.erase(worker=worker)
    elif ending == "recovery":
        enrolment.recover(recovery_code=worker.recovery_code, token=new_token())
    else:
        advance(campaign, days=2)
        retention.purge(fresh(campaign))
    assert not Subscription.objects.exists()
    assert ending not in ("erasure", "purge") or not Notice.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_one_that_outlasts_a_purge_no_longer_says_when_it_was_made(campaign, service, tmp_path):
    crew = [make_worker(campaign) for _ in range(CROWD)]
    for worker in crew:
        subscribe(worker, service)
    advance(campaign, days=31)
    for worker in crew:
        point = {"lat_e3": 0, "lon_e3": 0, "privacy": "standard"}
        until = campaign.now().replace(hour=20)
        shifts.check_in(worker=worker, mode="walk", until=until, **point)
    retention.purge(fresh(campaign))
    turn, table = {worker.pk: n for n, worker in enumerate(crew)}, Subscription._meta.db_table
    for rows in (stored_rows(table), backed_up_rows(table, tmp_path)):
        assert_tells_nothing(rows, [turn[row["worker_id"]] for row in rows])
    assert not Subscription.objects.exclude(made_on=None).exists()
