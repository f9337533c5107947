"""Turns every failure of the REST API into an RFC 9457 problem document."""

import logging
import sys
from collections.abc import Iterator
from typing import Any

from django.core import exceptions as django_errors
from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.views import defaults
from rest_framework import exceptions as api_errors
from rest_framework.response import Response
from rest_framework.serializers import as_serializer_error
from rest_framework.views import set_rollback

from crowdveil.core.problems import Code, Problem
from crowdveil.core.storage import out_of_space

CONTENT_TYPE = "application/problem+json"
DISK_FULL = "The server's disk is full, so this was not stored. Send it again later."
UNKNOWN_HOST = (
    "This Crowdveil server was not set up for the address that you used. Whoever runs it must "
    "put that address in PUBLIC_URL, or its host name in ALLOWED_HOSTS, and start it again."
)

logger = logging.getLogger(__name__)


def document(problem: Problem) -> dict[str, Any]:
    code = problem.code.name.lower()
    return {
        "type": f"urn:crowdveil:problem:{code}",
        "code": code,
        "title": problem.code.title,
        "status": problem.code.status,
        "detail": problem.detail,
        "errors": [{"field": name, "detail": cause} for name, cause in problem.errors.items()],
    }


def field_errors(detail: Any) -> dict[str, str]:
    """Returns a serializer's nested errors by dotted path, such as `tasks.3.lat`."""
    return dict(_flatten(detail, ()))


def require_valid(form: Any) -> None:
    """Refuses what a form, a serializer or a set of filters finds fault with."""
    if not form.is_valid():
        raise Problem(Code.INVALID, errors=field_errors(form.errors))


def _flatten(detail: Any, path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            whole = key in ("non_field_errors", "__all__")
            yield from _flatten(inner, path if whole else (*path, str(key)))
    elif isinstance(detail, str):
        yield ".".join(path) or "body", str(detail)
    elif all(isinstance(inner, str) for inner in detail):
        if detail:
            yield from _flatten(" ".join(detail), path)
    else:
        yield from _flatten(dict(enumerate(detail)), path)


def as_problem(error: Exception) -> Problem | None:
    match error:
        case Problem():
            return error
        case api_errors.ValidationError() | django_errors.ValidationError():
            return Problem(Code.INVALID, errors=field_errors(as_serializer_error(error)))
        case api_errors.ParseError():
            return Problem(Code.MALFORMED, str(error.detail))
        case api_errors.APIException():
            code = next((code for code in Code if code.status == error.status_code), Code.INVALID)
            return Problem(code, str(error.detail))
        case _ if out_of_space(error):
            logger.error("The disk is full: %s", error)
            return Problem(Code.STORAGE_FULL, DISK_FULL)
        case InterfaceError() | OperationalError():
            logger.error("The database failed: %s", error)
            return Problem(Code.UNAVAILABLE, "The database did not answer. Try again shortly.")
        case Http404():
            return Problem(Code.NOT_FOUND)
        case django_errors.PermissionDenied():
            return Problem(Code.FORBIDDEN, str(error))
        case (
            django_errors.RequestDataTooBig()
            | django_errors.TooManyFieldsSent()
            | django_errors.TooManyFilesSent()
        ):
            return Problem(Code.TOO_LARGE)
    return None


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if (problem := as_problem(error)) is None:
        return None
    set_rollback()
    headers = {}
    if problem.code is Code.NOT_AUTHENTICATED:
        headers["WWW-Authenticate"] = "Bearer"
    if wait := getattr(error, "wait", None):
        headers["Retry-After"] = str(int(wait))
    return Response(
        document(problem), problem.code.status, headers=headers, content_type=CONTENT_TYPE
    )


def problem_response(problem: Problem) -> HttpResponse:
    """Renders a problem outside an API view."""
    return JsonResponse(document(problem), status=problem.code.status, content_type=CONTENT_TYPE)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if not isinstance(exception, django_errors.DisallowedHost):
        return defaults.bad_request(request, exception)
    if request.path.startswith("/api/"):
        return problem_response(Problem(Code.INVALID, UNKNOWN_HOST))
    return HttpResponse(UNKNOWN_HOST, "text/plain", 400)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return problem_response(Problem(Code.NOT_FOUND))
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    """Answers a request that failed.

    Django calls this while it handles the exception, which may come from any middleware.
    """
    full = out_of_space(sys.exception())
    problem = Problem(Code.STORAGE_FULL, DISK_FULL) if full else Problem(Code.SERVER_ERROR)
    if request.path.startswith("/api/"):
        return problem_response(problem)
    if full:
        return HttpResponse(problem.detail, "text/plain", problem.code.status)
    return defaults.server_error(request)
