"""Refuses what an endpoint would ignore. The OpenAPI schema says what each one takes."""

from collections.abc import Callable
from functools import cache
from typing import Any

from django.urls import path
from rest_framework.request import Request

from crowdveil.core.http.schema_generator import SchemaGenerator
from crowdveil.core.problems import Code, Problem


def operation_of(request: Request) -> dict[str, Any]:
    """Returns the schema's description of the request's operation."""
    match, method = request.resolver_match, str(request.method).lower()
    assert match
    return _operations(match.route, match.func).get("get" if method == "head" else method, {})


@cache
def _operations(route: str, view: Callable[..., Any]) -> dict[str, Any]:
    schema = SchemaGenerator(patterns=[path(route, view)]).get_schema(public=True)
    return next(iter(schema["paths"].values()), {})


def refuse_unknown_query(request: Request) -> None:
    if not request.query_params:
        return
    parameters = operation_of(request).get("parameters", [])
    known = {one["name"]: one["schema"] for one in parameters if one["in"] == "query"}
    takes = f"This takes {', '.join(sorted(known))}." if known else "This takes none."
    errors = {}
    for name, values in request.query_params.lists():
        if name not in known and name != "format":
            errors[name[:100]] = f"No such parameter. {takes}"
        elif len(set(values)) > 1 and known.get(name, {}).get("type") != "array":
            errors[name] = "Give this once."
    if errors:
        raise Problem(Code.INVALID, errors=errors)


def refuse_unwanted_body(request: Request) -> None:
    """Refuses the keys of a JSON body where none is read. `Strict` does so where one is."""
    is_json = request.content_type.startswith("application/json")
    if is_json and "requestBody" not in operation_of(request) and (body := request.data):
        names = list(body)[:5] if isinstance(body, dict) else ["body"]
        raise Problem(Code.INVALID, errors={name[:100]: "No such field." for name in names})
