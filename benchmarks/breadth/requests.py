"""Times pages and endpoints. Django must be set up.

Requests go through all of Django's middleware, in this process. Each is rolled back, so that all
find the same campaign.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from django.contrib import messages
from django.contrib.admindocs.views import extract_views_from_urlpatterns
from django.contrib.auth.models import User
from django.core.cache import cache
from django.db import connection, transaction
from django.urls import get_resolver, resolve
from rest_framework.test import APIClient

from benchmarks.breadth import costs, routes
from benchmarks.breadth.campaign import RunningCampaign
from benchmarks.breadth.costs import Cost
from benchmarks.breadth.routes.arguments import ids_in
from benchmarks.breadth.routes.timed_request import TimedRequest
from benchmarks.breadth.rows import Row
from crowdveil.accounts.keys import create_key
from crowdveil.operations.probes import PROBES

PAGES, PUBLISHER, PHONE = "Pages", "Publisher API", "Phone API"
# Pages, by name.
ONLY_POSTED = (
    "logout",
    "member",
    "delete-photo",
    "delete-reading",
    "delete-money-records",
    "form-import",
    "form-pictures",
)
SHORT = {"{api}": "…", "{page}": "…", "{phone}/": "", "{edge_job}": "edge/jobs/JOB"}


def operations() -> set[tuple[str, str]]:
    """Lists each method of each route. A page does not say which it takes, so it counts once."""
    found = set()
    for view, pattern, _, name in extract_views_from_urlpatterns(get_resolver().url_patterns):
        kind, route = getattr(view, "cls", None), str(pattern)
        methods = ("get", "post", "put", "patch", "delete")
        found |= {(m.upper(), route) for m in methods if hasattr(kind, m)}
        if kind is None:
            found.add(("POST" if name in ONLY_POSTED else "GET", route))
    return found | {("GET", probe) for probe in PROBES}


def interface_of(address: str) -> str:
    if address.startswith("/api/v1/phone"):
        return PHONE
    return PUBLISHER if address.startswith("/api/") else PAGES


def rolled_back_cost(
    work: Callable[[], object], before: Callable[[], object] = lambda: None
) -> Cost:
    """Measures some work on the database, and then rolls it back."""
    queries = 0

    def count(execute: Callable[..., Any], *arguments: Any) -> Any:
        nonlocal queries
        queries += 1
        return execute(*arguments)

    with transaction.atomic():
        before()
        cache.clear()
        with connection.execute_wrapper(count):
            cost = costs.of_call(work)
        transaction.set_rollback(True)
    return replace(cost, queries=queries)


def rolled_back_row(
    interface: str,
    feature: str,
    work: Callable[[], object],
    before: Callable[[], object] = lambda: None,
) -> Row:
    return Row(interface, feature, partial(rolled_back_cost, work, before))


class RequestTimer:
    """A client that times requests as the campaign's owner, or as one of its workers."""

    def __init__(self, running: RunningCampaign, owner: User) -> None:
        self.running, self.owner = running, owner
        self.ids = ids_in(running, owner)
        self.secrets = {PHONE: running.token, PUBLISHER: create_key(user=owner, name="Bench")[1]}
        self.client = APIClient(headers={"host": "localhost", "accept-encoding": "gzip"})
        self.sign_in()
        update = self.client.get(f"{self.ids['page']}/live/update/", HTTP_ACCEPT_ENCODING="")
        self.ids["layout"] = update.json()["layout"]

    def sign_in(self) -> None:
        self.client.cookies.clear()
        self.client.force_login(self.owner, "django.contrib.auth.backends.ModelBackend")

    def calls(self) -> list[TimedRequest]:
        """Returns the listed requests, and a GET of every other address with known arguments."""
        listed = [call for make in routes.LISTS for call in make(self.running, self.owner)]
        plain = [call for call in listed if "?" not in call.request or call.note]
        for method, route in sorted(operations() - set(map(self.operation, plain))):
            address = "/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route)
            if method == "GET" and set(re.findall(r"{(\w+)}", address)) <= self.ids.keys():
                address = address.replace("/api/v1/campaigns/{campaign_id}", "{api}")
                address = address.replace("/api/v1/phone", "{phone}")
                listed.append(
                    TimedRequest("GET " + address.replace("/campaigns/{campaign_id}", "{page}"))
                )
        return listed

    def operation(self, call: TimedRequest) -> tuple[str, str]:
        method, address = call.request.format(**self.ids).split()
        if address in PROBES:
            return method, address
        return method, resolve(address.partition("?")[0]).route

    def row(self, call: TimedRequest) -> Row:
        interface = interface_of(call.request.format(**self.ids).split()[1])
        limits = call.most_seconds, call.most_megabytes
        return Row(interface, in_words(call), partial(self.time, call), *limits)

    def time(self, call: TimedRequest) -> Cost:
        method, address = call.request.format(**self.ids).split()
        interface, options = interface_of(address), dict(call.options)
        if interface != PAGES:
            bearer = {"authorization": f"Bearer {self.secrets[interface]}"}
            options["headers"] = options.get("headers", {}) | bearer
        elif method == "POST":
            options["format"] = "multipart"
        redirects = (interface, method) == (PAGES, "POST") and not call.answers_in_json
        expected = (302,) if redirects else range(200, 300)

        def send() -> None:
            response = getattr(self.client, method.lower())(address, call.body, **options)
            if response.streaming:
                sum(map(len, response.streaming_content))
            call.then()
            notes = messages.get_messages(response.wsgi_request)
            complaints = [note for note in notes if note.level > messages.SUCCESS]
            if response.status_code not in expected or complaints:
                cause = complaints or response.content[:300]
                raise RuntimeError(f"{call.request} answered {response.status_code}: {cause}")

        def prepare() -> None:
            self.sign_in()
            call.before()

        return rolled_back_cost(send, prepare)


def in_words(call: TimedRequest) -> str:
    request = call.request
    for name, short in SHORT.items():
        request = request.replace(name, short)
    request = re.sub(r"{\w+}|(?<=/)\d+", "N", request)
    return f"`{request}`: {call.note}" if call.note else f"`{request}`"
