"""The Python phone client, against the server in this process. Django must be set up."""

import time
from collections.abc import Iterator
from functools import partial

import httpx
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections

from benchmarks.breadth.campaign import RunningCampaign
from benchmarks.breadth.requests import rolled_back_row
from benchmarks.breadth.routes.states import give_map
from benchmarks.breadth.routes.uploads import camera_photo
from benchmarks.breadth.rows import Row
from crowdveil.campaigns.models import CheckIn
from workers_app.client import MemoryStore, Phone
from workers_app.client.edge import EdgeClient


def client(running: RunningCampaign) -> Iterator[Row]:
    http = httpx.Client(transport=httpx.WSGITransport(get_wsgi_application()))
    phone = Phone("http://localhost", MemoryStore(), http=http)
    campaign, photo = running.campaign, camera_photo(running.scale)
    code = campaign.join_codes.create().code

    def check_in() -> None:
        nonlocal phone
        for signal in (signals.request_started, signals.request_finished):
            signal.disconnect(close_old_connections)  # it would end the transaction
        phone = Phone("http://localhost", MemoryStore(), http=http)  # the last was rolled back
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

    def book() -> None:
        start = time.time() + 2 * 86_400
        phone.bookings.book("Home", [(start, start + 7200)], weekly=True)
        assert phone.bookings.fetch()

    def start_at_a_site() -> None:
        phone.sites.fetch()
        phone.sites.start(phone.sites.nearest(phone.places.vantage(45, 7))[0])

    def hear() -> None:
        phone.poll()
        assert phone.news.announcements()
        phone.news.fetch_readings()

    def get_a_map() -> None:
        check_in()
        give_map(running)

    def find_the_way() -> None:
        phone.update_map()
        held = phone.street_map()
        assert held
        assert held.way((44.99, 6.99), (45.01, 7.01))

    row = partial(rolled_back_row, "Phone client")
    yield row("`join`, `draw` and `check_in`", check_in)
    yield row("`poll`, `accept`, `submit` and `label` a photo", do_a_task, get_an_offer)
    yield row("`bookings`: `book` and `fetch`", book, check_in)
    yield row("`sites`: `fetch`, `nearest` and `start`", start_at_a_site, check_in)
    yield row("`news`: `announcements` and `fetch_readings`", hear, get_an_offer)
    yield row("`update_map`, `street_map` and `way`", find_the_way, get_a_map)
