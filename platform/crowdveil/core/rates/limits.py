"""Rate limits. A request is judged by its machine's counters, in memory that holds no address.

With Redis, machines pool their counts in batches, from a thread. So no request waits for Redis,
and an ordinary phone, which never fills a batch, leaves no trace there.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from math import ceil
from queue import Full, Queue
from threading import Thread
from time import time
from typing import NoReturn, cast

from django.conf import settings
from django.http import HttpRequest
from django.utils.crypto import salted_hmac
from limits import RateLimitItemPerSecond
from limits.storage import RedisStorage
from limits.strategies import FixedWindowRateLimiter
from rest_framework.exceptions import Throttled
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from crowdveil.core.rates.counters import Counters

COUNTERS = Counters()
MOST_UNSHARED = 1000  # batches that wait for Redis

logger = logging.getLogger(__name__)


class Limit:
    """Allows one party `count` events in each window of `seconds`.

    Every `batch` of them, which must divide `count`, is shared with the other machines.
    """

    def __init__(
        self, name: str, count: int, seconds: int, batch: int = 1, counters: Counters = COUNTERS
    ) -> None:
        self.count, self.seconds, self.batch = count, seconds, batch
        self._rate = RateLimitItemPerSecond(count, seconds, namespace=name)
        self._here = FixedWindowRateLimiter(counters)

    def spend(self, party: str) -> None:
        if not self.record(party):
            raise self._refusal(party)

    def check(self, party: str) -> None:
        if not self._here.test(self._rate, party):
            raise self._refusal(party)

    def record(self, party: str) -> bool:
        """Counts an event, and returns whether it is within the limit."""
        allowed = self._here.hit(self._rate, party)
        if allowed and settings.RATE_LIMITS_REDIS_URL:
            window = self._here.get_window_stats(self._rate, party)
            if window.remaining < self.count and window.remaining % self.batch == 0:
                with suppress(Full):
                    _unshared().put_nowait(partial(self._share, party, window.reset_time))
        return allowed

    def _share(self, party: str, window_end: float) -> None:
        """Adds a batch to the count in Redis, and the other machines' batches to the one here."""
        if time() >= window_end:
            return
        everywhere = _in_redis(settings.RATE_LIMITS_REDIS_URL)
        key = salted_hmac(f"limit:{window_end}", party, algorithm="sha256").hexdigest()[:16]
        everywhere.hit(self._rate, key, cost=self.batch)
        remaining = everywhere.get_window_stats(self._rate, key).remaining
        behind = self._here.get_window_stats(self._rate, party).remaining - remaining
        if behind > 0 and time() < window_end:
            self._here.hit(self._rate, party, cost=ceil(behind / self.batch) * self.batch)

    def _refusal(self, party: str) -> Throttled:
        window_end = self._here.get_window_stats(self._rate, party).reset_time
        return Throttled(wait=max(window_end - time(), 1))


DEVICE_REQUESTS = Limit("device", 600, seconds=60, batch=30)  # a phone on shift makes six
JOINS = Limit("joins", 2000, seconds=600, batch=50)  # a hall of volunteers shares one address
WRONG_CODES = Limit("wrong-codes", 30, seconds=600, batch=5)
PUBLIC_PAGES = Limit("public-pages", 600, seconds=60, batch=30)
PUBLIC_DOWNLOADS = Limit("public-downloads", 60, seconds=600, batch=5)  # each reads every value


def origin(request: HttpRequest | Request) -> str:
    """Stands for the caller's address for a day. Without the secret key it cannot be reversed."""
    day = int(time() // 86_400)
    address = BaseThrottle().get_ident(cast(Request, request))  # it reads only the headers
    return salted_hmac(f"origin:{day}", address, algorithm="sha256").hexdigest()[:16]


@cache
def _in_redis(url: str) -> FixedWindowRateLimiter:
    prefix = settings.CELERY_BROKER_TRANSPORT_OPTIONS.get("global_keyprefix", "") + "limits"
    storage = RedisStorage(url, key_prefix=prefix, socket_connect_timeout=2, socket_timeout=5)
    return FixedWindowRateLimiter(storage)


@cache
def _unshared() -> Queue[Callable[[], None]]:
    """Starts the thread that shares batches. It waits for the first, as a fork would lose it."""
    batches: Queue[Callable[[], None]] = Queue(MOST_UNSHARED)
    Thread(target=_keep_sharing, args=[batches], daemon=True).start()
    return batches


def _keep_sharing(batches: Queue[Callable[[], None]]) -> NoReturn:
    while True:
        share = batches.get()
        try:
            share()
        except Exception as error:  # the batch still counts on this machine
            logger.warning("A rate could not be shared through Redis: %s", error)
        batches.task_done()
