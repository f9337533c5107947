"""Requests about the edge node, from publishers and from phones."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.db.models import F

from benchmarks.breadth.campaign import RunningCampaign
from benchmarks.breadth.routes.timed_request import TimedRequest
from crowdveil.demo.scenes import LABELS, MODEL
from crowdveil.edge import slots, training
from crowdveil.edge.models import EdgeJob
from offloading.split import wire
from offloading.split.card import version_of


def at_the_edge(running: RunningCampaign, owner: User) -> Iterator[TimedRequest]:
    campaign, binary = running.campaign, {"content_type": "application/octet-stream"}
    job: dict[str, Any] = {"size": 4000, "bandwidth_kbps": 4096, "local_ms": 1024}
    label = {"version": version_of(MODEL.read_bytes()), "label": LABELS[0], "exit": 0}

    def get_a_share() -> None:
        slots.post_job(node=campaign.edge_node, reading=running.reading, field="view", **job)
        EdgeJob.objects.filter(reading=running.reading).update(state="decided", allowance=4000)

    def approve_some_photos() -> None:
        """Adds a list question, with an answer in each approved reading."""
        form = campaign.current_form()
        form.fields.append({"key": "kind", "label": "Kind", "type": "choice", "choices": LABELS})
        form.save(update_fields=["fields"])
        approved = campaign.readings.filter(state="approved").annotate(third=F("pk") % 3)
        for third, name in enumerate(LABELS):
            approved.filter(third=third).update(answers={"level": 60, "kind": name})

    def begin_training() -> None:
        approve_some_photos()
        training.ask_to_train(campaign=campaign, user=owner)

    yield TimedRequest("POST {api}/edge/training", {}, before=approve_some_photos)
    yield TimedRequest("GET {api}/edge/training", before=begin_training)
    yield TimedRequest("DELETE {api}/edge/training", before=begin_training)
    yield TimedRequest("PUT {api}/edge", {"capacity": 500, "solver": "greedy"})
    yield TimedRequest("DELETE {api}/edge")
    yield TimedRequest("PUT {api}/edge/model", MODEL.read_bytes(), options=binary)
    yield TimedRequest("DELETE {api}/edge/model")
    yield TimedRequest("PUT {edge_job}", job)
    yield TimedRequest("GET {edge_job}", before=get_a_share)
    yield TimedRequest("PUT {edge_job}/label", label)
    yield TimedRequest(
        "PUT {edge_job}/activations?version={model}&cut=0",
        wire.pack(np.zeros((3, 32, 32), np.uint8)),
        before=get_a_share,
        options=binary,
    )
