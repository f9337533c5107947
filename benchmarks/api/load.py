"""Sends prepared requests. It shares the server's cores, so it does far less than httpx would."""

import asyncio
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any
from urllib.parse import urlsplit

from benchmarks.cluster import Cluster
from benchmarks.installation import installation

SECONDS_FOR_AN_ANSWER = 30


def serving_seconds(server: Cluster) -> float:
    """The CPU time of gunicorn and PostgreSQL so far. Other programs sway it less than a rate."""
    return server.services["web"][0].cpu_seconds() + installation().database.cpu_seconds()


def request(method: str, path: str, authorization: str, body: Any = None) -> bytes:
    content = "" if body is None else json.dumps(body)
    lines = [f"{method} {path} HTTP/1.1", "Host: localhost", f"Authorization: {authorization}"]
    lines += ["Content-Type: application/json", f"Content-Length: {len(content)}", "", content]
    return "\r\n".join(lines).encode()


@dataclass
class Outcome:
    statuses: Counter[int] = field(default_factory=Counter)  # 0 stands for no answer
    latencies: list[float] = field(default_factory=list)
    seconds: float = 0

    @property
    def errors(self) -> int:
        return sum(count for status, count in self.statuses.items() if not 200 <= status < 300)


def send(
    url: str, requests: Sequence[bytes], connections: int, per_second: float = 0, limit: float = 60
) -> Outcome:
    """As fast as they are answered, or at a steady rate, for `limit` seconds at most.

    At a rate, latency counts from when a request was due, so a slow server cannot hide its queue.
    """
    outcome, queue, began = Outcome(), iter(enumerate(requests)), perf_counter()

    async def caller(queue: Iterator[tuple[int, bytes]]) -> None:
        line = Line(urlsplit(url).port or 80)
        for number, text in queue:
            due = began + number / per_second if per_second else perf_counter()
            if (early := due - perf_counter()) > 0:
                await asyncio.sleep(early)
            outcome.statuses[await line.ask(text) if perf_counter() < began + limit else 0] += 1
            outcome.latencies.append(perf_counter() - due)
        line.close()

    async def everyone() -> None:
        await asyncio.gather(*(caller(queue) for _ in range(connections)))

    asyncio.run(everyone())
    outcome.seconds = perf_counter() - began
    return outcome


class Line:
    """A connection that is kept open, as a proxy's is."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def ask(self, text: bytes) -> int:
        try:
            async with asyncio.timeout(SECONDS_FOR_AN_ANSWER):
                if not self.streams or self.streams[0].at_eof():
                    self.close()
                    self.streams = await asyncio.open_connection("127.0.0.1", self.port)
                reader, writer = self.streams
                writer.write(text)
                head = await reader.readuntil(b"\r\n\r\n")
                length = re.search(rb"Content-Length: (\d+)", head)
                await reader.readexactly(int(length[1]) if length else 0)
        except (OSError, EOFError):
            self.close()
            return 0
        if b"Connection: close" in head:
            self.close()
        return int(head[9:12])

    def close(self) -> None:
        if self.streams:
            self.streams[1].close()
        self.streams = None
