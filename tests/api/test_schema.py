"""Schemathesis makes up requests from the OpenAPI schema, and checks each answer against it.

`SCHEMA_EXAMPLES=50` looks harder than the suite has time for.
"""

import os

import pytest
import schemathesis
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from crowdveil.core.rates.limits import COUNTERS
from crowdveil.edge.models import Node
from tests.dashboard.scenes import add_one_of_everything
from tests.support.factories import make_worker

EXAMPLES = int(os.environ.get("SCHEMA_EXAMPLES", 3))
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]


@pytest.fixture
def api(settings):
    settings.ALLOWED_HOSTS = ["localhost"]
    # As Django's own test client does, or each request would close the test's transaction.
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)
    yield schemathesis.openapi.from_wsgi("/api/v1/schema/?format=json", get_wsgi_application())
    for signal in (signals.request_started, signals.request_finished):
        signal.connect(close_old_connections)


def try_operation(operation, mode, token, ids):
    """Paths name real rows, so that requests get past the first 404."""
    answered = []

    @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=HealthCheck)
    @given(operation.as_strategy(generation_mode=mode))
    def attempt(case):
        named = case.path_parameters or {}
        case.path_parameters = {name: ids.get(name, value) for name, value in named.items()}
        COUNTERS.reset()
        with transaction.atomic():
            # This transport does not unzip what it gets.
            headers = {"Authorization": f"Bearer {token}", "Accept-Encoding": "identity"}
            response = case.call(headers=headers)
            transaction.set_rollback(True)
        case.validate_response(response, checks=CHECKS)
        answered.append(response.status_code)

    attempt()
    return answered


@pytest.mark.slow
def test_no_request_gives_a_server_error_or_departs_from_the_schema(api, owner):
    campaign = owner.campaign
    ids = add_one_of_everything(campaign) | {"campaign_id": campaign.pk, "version": 1}
    Node.objects.create(campaign=campaign)
    offer, worker = campaign.offers.get(state="accepted"), make_worker(campaign)
    campaign.offers.filter(pk=offer.pk).update(worker=worker)
    phones_ids = {"offer_id": offer.pk, "version": 1}
    succeeded, faults = set(), {}
    for operation in (result.ok() for result in api.get_all_operations()):
        for_phones = "/phone/" in operation.path
        caller = (worker.token, phones_ids) if for_phones else (owner.secret, ids)
        has_input = operation.body or operation.query
        for mode in list(schemathesis.GenerationMode)[: 2 if has_input else 1]:
            try:
                if min(try_operation(operation, mode, *caller)) < 300:
                    succeeded.add(operation.label)
            except BaseExceptionGroup as failures:
                faults[operation.label] = str(failures.exceptions)[:600]
    assert not faults, "\n\n".join(f"{label}: {fault}" for label, fault in faults.items())
    assert len(succeeded) >= 40
