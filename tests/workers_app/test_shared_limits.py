"""Machines pool their rate limits through Redis."""

import shutil

import pytest
import redis
from rest_framework.exceptions import Throttled
from rest_framework.test import APIClient

from benchmarks.services import free_port, redis_server
from crowdveil.core.rates import counters, limits
from crowdveil.core.rates.counters import Counters
from tests.support.factories import make_campaign, make_worker

pytestmark = pytest.mark.skipif(not shutil.which("redis-server"), reason="Redis is not installed")


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    now = [1_800_000_000.0]
    for module in (limits, counters):
        monkeypatch.setattr(module, "time", lambda: now[0])
    return now


@pytest.fixture
def server(settings):
    with redis_server() as started:
        settings.RATE_LIMITS_REDIS_URL = started.url
        yield started
        limits._unshared().join()


def machine():
    return limits.Limit("tries", 30, seconds=600, batch=5, counters=Counters(slots=1024))


def allowed(limit, party="guesser"):
    within = limit.record(party)
    limits._unshared().join()
    return within


def test_one_machine_allows_exactly_the_limit(server):
    only = machine()
    assert [allowed(only) for _ in range(32)] == [True] * 30 + [False] * 2


def test_each_further_machine_adds_one_batch_at_most(server, clock):
    machines = [machine() for _ in range(3)]
    assert 30 <= sum(allowed(each) for each in machines * 40) <= 30 + 2 * 5
    for each in machines:
        with pytest.raises(Throttled):
            each.check("guesser")
        each.check("another")
    clock[0] += 600
    assert all(allowed(each) for each in machines * 10)


def test_redis_learns_only_of_a_busy_phone_and_forgets_it(db, server):
    worker = make_worker(make_campaign())
    phone = APIClient(headers={"Authorization": f"Bearer {worker.token}"})

    def keys_after(polls):
        assert {phone.get("/api/v1/phone/offers").status_code for _ in range(polls)} == {200}
        limits._unshared().join()
        return stored.keys()

    with redis.Redis.from_url(server.url, decode_responses=True) as stored:
        assert keys_after(limits.DEVICE_REQUESTS.batch - 1) == []
        (key,) = keys_after(1)
        assert 0 < stored.ttl(key) <= 60
    assert not any(name in key for name in (str(worker.pk), worker.token, worker.token_digest[:16]))


def test_a_frozen_redis_holds_nobody_and_its_batches_follow(server):
    first, second = machine(), machine()
    server.process.suspend()
    try:
        answers = [first.record("guesser") for _ in range(31)]
        assert limits._unshared().unfinished_tasks == 6
    finally:
        server.process.resume()
    assert answers == [True] * 30 + [False]
    limits._unshared().join()
    assert [allowed(second) for _ in range(6)] == [True] * 5 + [False]


def test_with_redis_dead_each_machine_counts_for_itself(settings, caplog):
    settings.RATE_LIMITS_REDIS_URL = f"redis://127.0.0.1:{free_port()}"
    only = machine()
    assert [allowed(only) for _ in range(31)] == [True] * 30 + [False]
    assert "could not be shared" in caplog.text
