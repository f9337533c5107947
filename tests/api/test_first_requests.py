"""A process that has just started answers its first requests together."""

import time

import pytest
from django.test import Client
from django.utils.module_loading import import_string
from drf_spectacular import plumbing
from drf_spectacular.extensions import OpenApiViewExtension

from crowdveil.api import strictness
from tests.dashboard.people import Publisher
from tests.support.factories import make_campaign
from tests.support.racing import at_once


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_requests_that_need_the_schema_may_come_at_once(monkeypatch):
    def import_slowly(name):
        time.sleep(0.2)
        return import_string(name)

    # Like the library's own extensions, this one is for a package that is not installed.
    monkeypatch.setattr(OpenApiViewExtension, "_registry", [])
    type("Absent", (OpenApiViewExtension,), {"target_class": "absent.View"})
    monkeypatch.setattr(plumbing, "import_string", import_slowly)
    strictness._operations.cache_clear()
    campaign = make_campaign()
    first, second = (Publisher(campaign, "owner") for _ in range(2))
    answers = at_once(
        lambda: first.api("get", "readings?state=approved"),
        lambda: second.api("get", "tasks?limit=1"),
        lambda: Client().get("/api/v1/schema/"),
    )
    assert [answer.status_code for answer in answers] == [200] * 3
