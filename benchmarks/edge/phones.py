"""Simulated phones that use the real client, over links that follow the bandwidth traces.

Twenty phones cannot all compute on this machine. So each replays what the network gave for a photo,
and takes as long as this machine did, times its slowdown.
"""

import time
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Any, cast

import httpx
import numpy as np
from numpy.typing import NDArray

from offloading.columns import Floats
from offloading.link import ROUND_TRIP_SECONDS
from offloading.split import wire
from offloading.split.card import Card, version_of
from offloading.split.cuts import Stages
from offloading.split.model import load_model
from offloading.split.network import Answer, ExitNetwork
from offloading.split.photos import read_photo
from workers_app.client import Phone
from workers_app.client.connection import BRIEFLY_IDLE
from workers_app.client.edge import EdgeClient, Labelled, Model

HEADER_BYTES = 300


class Link(httpx.HTTPTransport):
    """Delays each request by a round trip, and by its bytes at the trace's rate of the moment."""

    def __init__(self) -> None:
        super().__init__(limits=BRIEFLY_IDLE)
        self.follow(np.array([1e9]))

    def follow(self, bits_per_second: Floats) -> None:
        self.trace, self.began = bits_per_second, time.monotonic()

    def rate(self, at: float) -> float:
        return self.trace[int(at - self.began) % len(self.trace)]

    def estimate_kbps(self) -> float:
        """A phone knows only how its link has been."""
        return self.rate(time.monotonic() - 1 + len(self.trace)) / 1000

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        bits, now = 8.0 * (len(request.content) + HEADER_BYTES), time.monotonic()
        sent, tick = now, 0.001
        while (bits := bits - self.rate(sent) * tick) > 0:
            sent += tick
        if sent - now > (limit := request.extensions["timeout"]["write"]):
            time.sleep(limit)
            raise httpx.WriteTimeout("the link is too slow")
        time.sleep(sent - now + ROUND_TRIP_SECONDS / 2)
        response = super().handle_request(request)
        response.read()
        time.sleep(ROUND_TRIP_SECONDS / 2)
        return response


@dataclass(frozen=True)
class Recording:
    """What a model made of some photos, stage by stage, and the median seconds of each stage."""

    version: str
    card: Card
    photos: list[bytes]
    outcomes: list[list[Answer | NDArray]]
    stage_seconds: list[float]


def record(file: bytes, photos: list[bytes]) -> Recording:
    network, card = load_model(file)
    outcomes, seconds = [], cast(list[list[float]], [[] for _ in card.shapes])
    for photo in photos:
        steps: list[Answer | NDArray] = [read_photo(BytesIO(photo), card.side)]
        while not isinstance(values := steps[-1], Answer):
            stage, started = len(steps) - 1, time.thread_time()
            steps.append(network.run(values, stage, stage + 1))
            seconds[stage].append(time.thread_time() - started)
        outcomes.append(steps[1:])
    medians = [float(np.median(s or [0])) for s in seconds]
    return Recording(version_of(file), card, photos, outcomes, medians)


class Replay:
    """Stands in for the network, on the photo that a phone is labelling."""

    def __init__(self, stages: int, outcomes: Sequence[Answer | NDArray]) -> None:
        self.blocks, self.outcomes = range(stages), outcomes

    def modules(self) -> list[object]:
        return []

    def run(self, values: NDArray, start: int, stop: int) -> Answer | NDArray:
        return self.outcomes[start]


class SimulatedPhone(EdgeClient):
    """Decides as the real client does."""

    def __init__(self, phone: Phone, link: Link, recording: Recording, slowdown: float) -> None:
        super().__init__(phone, [slowdown * seconds for seconds in recording.stage_seconds])
        self.link, self.recording = link, recording
        self.prepare()

    def _load(self, edge_seconds: list[float]) -> Model:
        card = self.recording.card
        sizes = [wire.packed_size(shape) for shape in card.shapes]
        stages = Stages(self._stage_seconds or [], edge_seconds, sizes, card.reach)
        return Model(self.recording.version, cast(ExitNetwork, None), card, stages)

    def label_until_stored(self, reading_id: str, field: str, photo: int) -> Labelled:
        assert self._model
        replay = Replay(len(self._model.stages), self.recording.outcomes[photo])
        self._model = replace(self._model, network=cast(ExitNetwork, replay))
        while True:
            kbps = self.link.estimate_kbps()
            labelled = self.label(reading_id, field, self.recording.photos[photo], kbps=kbps)
            assert labelled
            if labelled.stored:
                return labelled


class AllLocal(SimulatedPhone):
    """Never asks the node, and only reports its label."""

    def _try_the_node(self, model: Model, *rest: Any) -> tuple[int, str | None]:
        return len(model.stages), None


class AllOffload(SimulatedPhone):
    """Always sends the photo, and waits for the node however long that takes."""

    def _try_the_node(self, model: Model, *rest: Any) -> tuple[int, str | None]:
        (run, path, kbps), label = rest, None
        while label is None:
            if self._ask(path, model.stages.input_bytes[0], 1, kbps, cut=0):
                label = self._upload(model, path, run.after[0].result(), 0, Future())
        return 0, label
