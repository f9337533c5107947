"""A campaign with an edge node, and phones that have sent readings to it."""

import httpx
import numpy as np
from django.core.wsgi import get_wsgi_application

from crowdveil.demo.scenes import draw_scene
from tests.support.factories import last_to_check_in, make_offer, make_task
from workers_app.client import MemoryStore, Phone
from workers_app.client.edge import EdgeClient

FORM = [{"key": "view", "label": "View", "type": "photo"}]
TREES = draw_scene("trees", np.random.default_rng(3))
FAST, SLOW_LINK = 70_000, 16  # kbit/s
# Seconds for each stage on a phone that had better send everything, or run just the first.
FEEBLE, LOPSIDED = (90, 90, 90), (0.001, 90, 90)
# And on one that would ask the node but soon finishes alone, or would not even ask.
SLOW, QUICK = (0.4, 0.01, 0.01), (0.01, 0.01, 0.01)


class Visitor:
    """A worker who has submitted one reading. Their requests are kept in `sent`."""

    def __init__(self, campaign, stage_seconds=FEEBLE, photo=None, url=None):
        self.sent, self.has_signal = [], True
        transport = None if url else httpx.WSGITransport(get_wsgi_application())
        http = httpx.Client(transport=transport, event_hooks={"request": [self._record]})
        self.phone = Phone(url or "http://localhost", MemoryStore(), http=http)
        self.phone.join(campaign.join_codes.create().code)
        self.phone.places.draw("Home", 30.267, -97.743)
        self.phone.check_in("Home", until=campaign.now().timestamp() + 3600)
        make_offer(make_task(campaign), last_to_check_in(), accepted=True)
        (offer,) = self.phone.poll()
        self.reading_id = self.phone.submit(offer, {}, {"view": photo} if photo else None)["id"]
        self.path = f"edge/jobs/{self.reading_id}/view"
        self.campaign, self.edge = campaign, EdgeClient(self.phone, stage_seconds)
        self.sent.clear()

    def _record(self, request):
        if not self.has_signal:
            raise httpx.ConnectError("no signal")
        self.sent.append(request)

    def label(self, photo=TREES, kbps=FAST):
        return self.edge.label(self.reading_id, "view", photo, kbps=kbps)

    def post(self, **changes):
        job = {"size": 4000, "bandwidth_kbps": 4096, "local_ms": 1024} | changes
        return self.phone.request("PUT", self.path, json=job)

    def job(self):
        return self.phone.request("GET", self.path)

    @property
    def labels(self):
        return self.campaign.readings.get(uuid=self.reading_id).labels
