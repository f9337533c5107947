import pytest
from rest_framework.test import APIClient

from crowdveil.core.rates.limits import COUNTERS
from tests.support.fixtures import campaign  # noqa: F401
from tests.support.push_service import push_service

PUSH = "/api/v1/phone/push"


@pytest.fixture
def service(settings):
    COUNTERS.reset()
    with push_service(settings) as service:
        yield service


def phone_of(worker):
    return APIClient(headers={"Authorization": f"Bearer {worker.token}"})


def subscribe(worker, service):
    """Subscribes as a phone does, and returns the device that will hear."""
    device = service.subscribe(phone_of(worker).get(PUSH).json()["key"])
    assert phone_of(worker).put(PUSH, device.subscription).status_code == 204
    return device
