"""One request to time, and the limits that it is held to."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

BULK_SECONDS = 10  # for what reads or changes everything; all else gets one second
EXPORT_MEGABYTES = 20


@dataclass
class TimedRequest:
    """A request to time: a method and an address, in which `{name}` is one of `ids_in`."""

    request: str
    body: Any = None
    note: str = ""
    before: Callable[[], object] = lambda: None  # not timed
    then: Callable[[], object] = lambda: None  # timed too: what a Celery worker does about it
    most_seconds: float = 1
    most_megabytes: float = math.inf
    answers_in_json: bool = False  # for a page, which otherwise redirects when it is posted to
    options: dict[str, Any] = field(default_factory=dict)  # for the test client


def bulk(request: str, body: Any = None, note: str = "", **more: Any) -> TimedRequest:
    return TimedRequest(request, body, note, most_seconds=BULK_SECONDS, **more)
