"""A server with an edge node, and workers who each have a reading. Django must be set up."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import numpy as np

from benchmarks import crowds
from benchmarks.cluster import cluster
from benchmarks.edge.phones import Link
from benchmarks.services import wait_for
from crowdveil.campaigns.models import Campaign, CheckIn
from crowdveil.campaigns.offers.offering import PlannedStop, make_offers
from crowdveil.edge import nodes
from workers_app.client import MemoryStore, Phone


@dataclass(frozen=True)
class Worker:
    phone: Phone
    link: Link
    reading_id: str


@dataclass(frozen=True)
class Server:
    campaign: Campaign
    workers: list[Worker]

    def run_model(self, file: bytes) -> None:
        node = nodes.set_node(campaign=self.campaign, model=file)
        wait_for(lambda: nodes.working_classifier(node), "the node to try its model")

    def start_afresh(self, **settings: str) -> None:
        nodes.set_node(campaign=self.campaign, **settings).jobs.all().delete()  # type: ignore[arg-type]
        self.campaign.readings.update(labels={})

    def stored_labels(self) -> int:
        return sum(map(len, self.campaign.readings.values_list("labels", flat=True)))


@contextmanager
def serving(folder: Path, workers: int, fields: list[str]) -> Iterator[Server]:
    campaign = crowds.open_campaign()
    campaign.forms.update(fields=[{"key": key, "label": key, "type": "photo"} for key in fields])
    tasks = crowds.add_tasks(campaign, np.random.default_rng(0), workers, km=1)
    campaign.tasks.update(opens_at=campaign.now())
    with cluster(folder, {}, web=1, edge=1) as running:
        crew = []
        for task in tasks:
            link, now = Link(), campaign.now()
            phone = Phone(running.url, MemoryStore(), http=httpx.Client(transport=link))
            phone.join(campaign.join_codes.create().code)
            phone.places.draw("Home", *crowds.CENTRE)
            phone.check_in("Home", until=now.timestamp() + 3600)
            shift = CheckIn.objects.latest("pk")
            stop = PlannedStop(shift.worker_id, shift.pk, task.pk, task.reward, now, now, False)
            make_offers(campaign=campaign, stops=[stop])
            receipt = phone.submit(phone.accept(phone.poll()[0]), {})
            assert receipt
            crew.append(Worker(phone, link, receipt["id"]))
        yield Server(campaign, crew)
