"""The Python phone client, against the server in this process. Django must be set up."""

import time
from collections.abc import Iterator

import httpx
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections

from benchmarks.breadth.campaign import RunningCampaign
from benchmarks.breadth.costs import Cost
from benchmarks.breadth.requests import rolled_back_cost
from benchmarks.breadth.routes.uploads import camera_photo
from crowdveil.campaigns.models import CheckIn
from workers_app.client import MemoryStore, Phone
from workers_app.client.edge import EdgeClient


def client(running: RunningCampaign) -> Iterator[tuple[str, Cost]]:
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)  # it would end the transaction
    http = httpx.Client(transport=httpx.WSGITransport(get_wsgi_application()))
    phone = Phone("http://localhost", MemoryStore(), http=http)
    campaign, photo = running.campaign, camera_photo(running.scale)
    code = campaign.join_codes.create().code

    def check_in() -> None:
        phone.join(code)
        phone.places.draw("Home", 45, 7)
        phone.check_in("Home", until=time.time() + 3600)

    def get_an_offer() -> None:
        check_in()
        worker = CheckIn.objects.latest("pk").worker
        campaign.offers.filter(pk=running.offer.pk).update(worker=worker, check_in=worker.check_in)

    def do_a_task() -> None:
        receipt = phone.submit(phone.accept(phone.poll()[0]), {"level": 60}, {"view": photo})
        assert receipt
        labelled = EdgeClient(phone).label(receipt["id"], "view", photo, kbps=0)
        assert labelled
        assert labelled.stored

    yield "`join`, `draw` and `check_in`", rolled_back_cost(check_in)
    yield (
        "`poll`, `accept`, `submit` and `label` a photo",
        rolled_back_cost(do_a_task, get_an_offer),
    )
