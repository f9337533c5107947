"""Reads JSON bodies within limits, since a short text can stand for a vast or deep structure."""

from io import BytesIO
from typing import IO, Any

from rest_framework import parsers
from rest_framework.exceptions import ParseError

from crowdveil.problems import Code, Problem

MAX_DEPTH = 32


class JSONParser(parsers.JSONParser):
    max_values = 1_000_000

    def parse(self, stream: IO[bytes], *args: Any, **options: Any) -> Any:
        body = stream.read()
        containers = body.count(b"[") + body.count(b"{")
        if containers + body.count(b",") > self.max_values:
            raise Problem(Code.TOO_LARGE, f"The body may have {self.max_values:,} values at most.")
        try:
            parsed = super().parse(BytesIO(body), *args, **options)
            if containers <= MAX_DEPTH or _depth(parsed) <= MAX_DEPTH:
                return parsed
        except RecursionError:
            pass
        raise ParseError(f"The JSON is nested too deeply: {MAX_DEPTH} levels at most.")


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [
            inner for item in level for inner in (item.values() if isinstance(item, dict) else item)
        ]
    return depth
