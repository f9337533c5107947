"""The one place from which the client sends anything."""

from datetime import UTC, datetime
from typing import Any

import httpx

TIMEOUT_SECONDS = 30
# The server closes a connection that is idle for five seconds, and a request sent just then fails.
BRIEFLY_IDLE = httpx.Limits(keepalive_expiry=1)
JSON = "application/json"


class UnreachableError(ConnectionError):
    """There is no signal, or the server is down. Every request is safe to repeat."""


class RefusedError(ValueError):
    """The server's answer was no: an RFC 9457 problem document."""

    def __init__(self, problem: dict[str, Any]) -> None:
        super().__init__(problem["detail"])
        self.status: int = problem["status"]
        self.code: str = problem["code"]
        self.errors = {error["field"]: error["detail"] for error in problem["errors"]}

    @property
    def may_pass(self) -> bool:
        """Tells whether the same request could succeed later."""
        return self.code in ("not_authenticated", "throttled", "too_early")


def send(
    http: httpx.Client, method: str, url: str, expect: str = JSON, **options: Any
) -> httpx.Response:
    """Sends a request, and returns a successful answer that is empty or of the expected type."""
    try:
        response = http.request(method, url, **options)
    except httpx.TransportError as error:
        raise UnreachableError(f"The server cannot be reached: {error}") from error
    kind = response.headers.get("Content-Type", "").partition(";")[0]
    if response.status_code == 204 or (response.is_success and kind == expect):
        return response
    if response.is_client_error and kind == "application/problem+json":
        raise RefusedError(response.json())
    # Anything else, such as a Wi-Fi login page, acknowledges nothing.
    raise UnreachableError(f"The server answered {response.status_code} with {kind or 'nothing'}.")


def to_iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def to_seconds(iso: str) -> float:
    return datetime.fromisoformat(iso).timestamp()
