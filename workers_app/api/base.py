"""What every phone endpoint shares: the device token, the limits, and reading the body."""

from collections.abc import Sequence
from functools import cache
from typing import Any, cast

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.parsers import BaseParser
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from crowdveil.campaigns.models import Worker
from crowdveil.campaigns.workers import enrolment
from crowdveil.core.http.parsers import JSONParser
from crowdveil.core.problems import Code, Problem
from crowdveil.core.rates import limits


class DeviceAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[Worker, str]:
        if (worker := enrolment.authenticate(key)) is None:
            raise AuthenticationFailed("This device token is unknown, or its account has moved.")
        return worker, key


class DeviceScheme(OpenApiAuthenticationExtension):
    target_class = DeviceAuthentication
    name = "deviceToken"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        description = "The token that the phone made and sent when it joined."
        return {"type": "http", "scheme": "bearer", "description": description}


class BoundedJSONParser(JSONParser):
    """A body may be long for its photos, but millions of tiny values would fill the memory."""

    max_values = 300_000  # more than the longest form's answers can hold


@cache
def _built(shape: type[Serializer]) -> Serializer:
    """One for all requests: building a serializer's fields costs more than using them."""
    return shape()


class PhoneView(APIView):
    parser_classes: Sequence[type[BaseParser]] = [BoundedJSONParser]
    max_body_bytes = 16 * 2**10

    def read(self, shape: type[Serializer]) -> dict[str, Any]:
        return _built(shape).run_validation(self.request.data)

    def answer(self, shape: type[Serializer], content: Any, status: int = 200) -> Response:
        return Response(_built(shape).to_representation(content), status)

    @property
    def default_response_headers(self) -> dict[str, str]:
        return super().default_response_headers | {"Cache-Control": "no-store"}


class DeviceView(PhoneView):
    """For a phone that has joined."""

    authentication_classes = [DeviceAuthentication]

    @property
    def worker(self) -> Worker:
        return cast(Worker, self.request.user)

    def check_throttles(self, request: Request) -> None:
        if self.worker.campaign.clock is None:  # the demo's phones live through a day in minutes
            # The token is stored nowhere, so not even the operator can tell whose count this is.
            limits.DEVICE_REQUESTS.spend(str(request.auth))


class CodeView(PhoneView):
    """For a phone that has only a code, which might be a guess."""

    permission_classes = [AllowAny]

    def check_throttles(self, request: Request) -> None:
        limits.WRONG_CODES.check(limits.origin(request))
        limits.JOINS.spend(limits.origin(request))

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, Problem) and exc.code is Code.UNKNOWN_CODE:
            limits.WRONG_CODES.record(limits.origin(self.request))
        return super().handle_exception(exc)
