"""Rate limits. They are counted in memory, and no address is kept even there."""

from dataclasses import dataclass
from time import time

from django.utils.crypto import salted_hmac
from rest_framework.exceptions import Throttled
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from workers_app.api.counters import Counters

COUNTERS = Counters()


@dataclass(frozen=True)
class Limit:
    """At most `count` events by one party in each window of `seconds`."""

    name: str
    count: int
    seconds: int

    def spend(self, party: str) -> None:
        if self.record(party) > self.count:
            raise self._refusal()

    def record(self, party: str) -> int:
        return COUNTERS.add(self._key(party))

    def check(self, party: str) -> None:
        if COUNTERS.get(self._key(party)) >= self.count:
            raise self._refusal()

    def _key(self, party: str) -> str:
        return f"limit:{self.name}:{int(time() // self.seconds)}:{party}"

    def _refusal(self) -> Throttled:
        return Throttled(wait=self.seconds - time() % self.seconds)


DEVICE_REQUESTS = Limit("device", 600, seconds=60)  # a phone on shift makes six
JOINS = Limit("joins", 2000, seconds=600)  # a hall of volunteers shares one address
WRONG_CODES = Limit("wrong-codes", 30, seconds=600)


def origin(request: Request) -> str:
    """Stands for the caller's address for a day. Without the secret key it cannot be reversed."""
    day = int(time() // 86_400)
    address = BaseThrottle().get_ident(request)
    return salted_hmac(f"origin:{day}", address, algorithm="sha256").hexdigest()[:16]
