"""Readings and reports wait here until the server has acknowledged them.

Each has its identifier before the first try, so however often it is sent, it is stored once.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

from workers_app.client.connection import RefusedError, UnreachableError
from workers_app.client.stores import Store


@dataclass(frozen=True)
class Entry:
    offer_id: int
    method: str
    path: str
    body: dict[str, Any]
    not_before: float  # sending before the form opens would show how short the trip was
    refusal: str = ""  # why the server will never take it as it is
    task: int | None = None  # of a reading
    name: str = ""  # of its site, for the worker's history


class Outbox:
    def __init__(
        self,
        store: Store,
        prefix: str,
        request: Callable[..., Any],
        clock: Callable[[], float],
        on_receipt: Callable[[Entry, Any], None],
    ) -> None:
        self._store, self._prefix, self._request, self._clock = store, prefix, request, clock
        self._on_receipt = on_receipt

    def entries(self) -> list[Entry]:
        stored = map(self._store.get, self._store.keys(self._prefix))
        return [Entry(**entry) for entry in stored if entry]

    def post(self, entry: Entry) -> Any:
        """Stores an entry, sends it, and returns the server's answer, or None if there is none yet.

        An offer has one entry, the first, unless that was refused.
        """

        def keep_first(stored: Any) -> Any:
            return stored if stored and not stored["refusal"] else asdict(entry)

        try:
            return self._send(Entry(**self._store.update(self._key(entry), keep_first)))
        except UnreachableError:
            return None

    def flush(self) -> list[Any]:
        """Sends what waits, and returns the answers. What is refused stays, with the reason."""
        answers = []
        for entry in self.entries():
            if entry.refusal:
                continue
            try:
                answers.append(self._send(entry))
            except (RefusedError, UnreachableError):
                continue
        return [answer for answer in answers if answer]

    def discard(self, entry: Entry) -> None:
        self._store.update(self._key(entry), lambda _: None)

    def _send(self, entry: Entry) -> Any:
        if self._clock() < entry.not_before:
            return None
        try:
            answer = self._deliver(entry)
        except RefusedError as refusal:
            if refusal.may_pass:
                return None
            refused = asdict(replace(entry, refusal=str(refusal)))
            self._store.update(self._key(entry), lambda stored: stored and refused)
            raise
        if answer:
            self._on_receipt(entry, answer)
        self.discard(entry)
        return answer

    def _deliver(self, entry: Entry) -> Any:
        """An offer is purged in time. Its reading then goes by its task, as if begun offline."""
        try:
            return self._request(entry.method, entry.path, json=entry.body)
        except RefusedError as refusal:
            if refusal.code != "not_found" or not entry.task or "offer" not in entry.body:
                raise
        reading = {name: value for name, value in entry.body.items() if name != "offer"}
        return self._request(entry.method, entry.path, json=reading | {"task": entry.task})

    def _key(self, entry: Entry) -> str:
        return f"{self._prefix}{entry.offer_id}"
