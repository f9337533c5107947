"""A phone's use of its campaign's edge node. Only labelling imports torch."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from offloading.link import ROUND_TRIP_SECONDS, bandwidth_step, bytes_per_second, duration_step
from offloading.split import wire
from offloading.split.card import Card, version_of
from offloading.split.cuts import Stages, best_cut, cut_latencies
from offloading.split.photos import read_photo
from workers_app.client.connection import RefusedError, UnreachableError
from workers_app.client.phone import Phone

if TYPE_CHECKING:
    from offloading.split.background import BackgroundRun
    from offloading.split.network import ExitNetwork

SHARE_POLL_SECONDS, LABEL_POLL_SECONDS = 0.1, 0.02
REFRESH_SECONDS = 600  # after which the node's settings are fetched again
# The node's way takes a request each for the share, the upload and the label, and the phone's own
# takes one to report the label.
EXTRA_ROUND_TRIPS = 2

Job = dict[str, Any]


@dataclass(frozen=True)
class Labelled:
    label: str
    cut: int  # how many stages the phone had run when it sent the rest; all, if it sent nothing
    on_phone: bool  # the phone gave the answer
    stored: bool  # if not, ask again later; or the node labels the photo, if the reading has it


@dataclass(frozen=True)
class Model:
    version: str
    network: "ExitNetwork"
    card: Card
    stages: Stages
    jpeg: bytes | None = None  # of the photo in hand, packed for the wire

    def pack(self, values: NDArray) -> bytes:
        is_photo = list(values.shape) == self.card.shapes[0]
        return self.jpeg if self.jpeg and is_photo else wire.pack(values)

    def given(self, photo: bytes) -> tuple["Model", NDArray]:
        """Returns the model with this photo's own size on the wire, and the network's input.

        A JPEG loses enough to change an unsure label, so the phone works on what it would send.
        """
        pixels = read_photo(BytesIO(photo), self.card.side)
        if not self.card.backbone:
            return self, pixels
        jpeg = wire.pack_photo(pixels)
        size = 1000 * math.ceil(len(jpeg) / 1000)  # rounded, so that it does not mark the photo
        sizes = zip(self.card.shapes, self.stages.input_bytes, strict=True)
        own = [size if shape == self.card.shapes[0] else usual for shape, usual in sizes]
        stages = replace(self.stages, input_bytes=own)
        return replace(self, stages=stages, jpeg=jpeg), wire.unpack(jpeg, pixels.shape)


class EdgeClient:
    """Labels the photos of readings that the server has acknowledged.

    `reading_id` is the receipt's. The phone is timed when it loads a model. A simulated one gives
    `stage_seconds` instead, and takes that long.
    """

    def __init__(self, phone: Phone, stage_seconds: Sequence[float] | None = None) -> None:
        self._phone, self._stage_seconds = phone, stage_seconds
        self._model: Model | None = None
        self._node: dict[str, Any] = {"patience_seconds": 3.0}  # until the node has said
        self._refresh_at = 0.0
        self._round_trip = ROUND_TRIP_SECONDS  # of late, so it includes a busy server's queue
        self._thread = ThreadPoolExecutor(1)

    def prepare(self) -> bool:
        """Fetches the node's model if it is new, for use with no signal too. True if it has one."""
        try:
            node = self._phone.request("GET", "edge", timeout=self._node["patience_seconds"])
            if node["version"] is None:
                self._model = None
            elif self._model is None or self._model.version != node["version"]:
                self._model = self._load(node["stage_seconds"])
        except RefusedError as refusal:
            if refusal.code != "not_found":
                raise
            self._model = None
            return False
        self._node, self._refresh_at = node, time.monotonic() + REFRESH_SECONDS
        return self._model is not None

    def share(
        self, reading_id: str, field: str, *, size: int, local_seconds: float, kbps: float
    ) -> int:
        """Posts a job of any kind, and gives the bytes it may upload: 0 if no answer is in time."""
        if size < 0:
            raise ValueError(f"A job's size must be zero or more, not {size}.")
        return self._ask(_job_path(reading_id, field), size, local_seconds, bandwidth_step(kbps))

    def label(self, reading_id: str, field: str, photo: bytes, *, kbps: float) -> Labelled | None:
        """Labels a photo, with the node's help if that is quicker. None if no model is for it.

        `kbps` is the phone's estimate of its upload rate. Only its coarse step has any effect.
        """
        step = bandwidth_step(kbps)
        if self._model and time.monotonic() < self._refresh_at:
            # The node may have another model by now, or be gone. Then it is asked, as at first.
            with suppress(RefusedError):
                labelled = self._label(reading_id, field, photo, step)
                if labelled and self._refresh_at:
                    return labelled
        with suppress(UnreachableError):
            self.prepare()
        return self._label(reading_id, field, photo, step)

    def _label(self, reading_id: str, field: str, photo: bytes, kbps: int) -> Labelled | None:
        if (model := self._model) is None or self._node.get("field") not in (None, field):
            return None
        path, (model, pixels) = _job_path(reading_id, field), model.given(photo)
        with self._start(model, pixels) as run:
            cut, label = self._try_the_node(model, run, path, kbps)
            if label is not None:
                return Labelled(label, cut, on_phone=False, stored=True)
            answer = run.answer()
        label = model.card.labels[answer.label]
        report = {"version": model.version, "label": label, "exit": answer.exit}
        job = self._send_and_wait(path, "/label", lambda job: True, json=report)
        return Labelled(job["label"] if job else label, cut, on_phone=True, stored=bool(job))

    def _start(self, model: Model, pixels: NDArray) -> "BackgroundRun":
        from offloading.split.background import BackgroundRun

        return BackgroundRun(model.network, pixels, self._thread, self._stage_seconds)

    def _try_the_node(
        self, model: Model, run: "BackgroundRun", path: str, kbps: int
    ) -> tuple[int, str | None]:
        """Asks at each cut from which the node would be quicker, until it is given enough.

        Returns the cut, and the node's label unless the phone had its own first.
        """
        round_trip = max(ROUND_TRIP_SECONDS, self._round_trip)
        detour = EXTRA_ROUND_TRIPS * round_trip + self._node.get("slot_seconds", 0)
        stages, cut, allowance, finished = model.stages, 0, 0, run.after[-1]
        while cut < len(stages):
            cut += best_cut(stages.onward_from(cut), bytes_per_second(kbps), detour)
            if cut == len(stages) or not isinstance(values := run.after[cut].result(), np.ndarray):
                break
            if allowance < (size := stages.input_bytes[cut]):
                alone = cut_latencies(stages.onward_from(cut), 0)[-1]
                allowance = self._ask(path, size, alone, kbps, finished, cut=cut)
            if finished.done():
                break
            if allowance >= size:
                return cut, self._upload(model, path, values, cut, finished)
            cut += 1
        return len(stages), None

    def _ask(
        self,
        path: str,
        size: int,
        local_seconds: float,
        kbps: int,
        finished: Future | None = None,
        **facts: int,
    ) -> int:
        facts |= {"size": size, "bandwidth_kbps": kbps, "local_ms": duration_step(local_seconds)}
        if not kbps:
            return 0
        job = self._send_and_wait(
            path, "", lambda job: job["state"] != "waiting", finished, json=facts
        )
        return (job and job["allowance"]) or 0

    def _upload(
        self, model: Model, path: str, values: NDArray, cut: int, finished: Future
    ) -> str | None:
        job = self._send_and_wait(
            path,
            "/activations",
            lambda job: job["state"] != "queued",
            finished,
            content=model.pack(values),
            params={"version": model.version, "cut": cut},
            headers={"Content-Type": "application/octet-stream"},
        )
        return job["label"] if job else None

    def _send_and_wait(
        self,
        path: str,
        part: str,
        ready: Callable[[Job], bool],
        finished: Future | None = None,
        **options: Any,
    ) -> Job | None:
        """Sends, and returns the job once `ready`.

        Returns None if the node is slow or gone, or as soon as the phone has `finished` by itself.
        """
        left = self._node["patience_seconds"]
        give_up = (began := time.monotonic()) + left
        try:
            job = self._phone.request("PUT", path + part, timeout=left, **options)
            if "content" not in options:  # An upload's time is mostly that of its bytes.
                self._round_trip = (self._round_trip + time.monotonic() - began) / 2
            while not ready(job):
                done, _ = wait([finished or Future()], min(_pause(job), give_up - time.monotonic()))
                if done or (left := give_up - time.monotonic()) <= 0:
                    return None
                job = self._phone.request("GET", path, timeout=left)
        except UnreachableError:
            return None
        except RefusedError as refusal:
            if "version" in refusal.errors:
                self._refresh_at = 0
            if refusal.code in ("conflict", "throttled"):
                return None
            raise
        return job

    def _load(self, edge_seconds: list[float]) -> Model:
        from offloading.split.latency import calibrate
        from offloading.split.model import load_model

        download = self._phone.download("edge/model")
        network, card = load_model(download)
        sizes = [wire.packed_size(shape) for shape in card.shapes]
        stages = Stages(self._stage_seconds or calibrate(network), edge_seconds, sizes, card.reach)
        return Model(version_of(download), network, card, stages)


def _pause(job: Job) -> float:
    """Times the next poll to reach the node as it has the label."""
    if (seconds := job.get("wait_seconds")) is None:
        return SHARE_POLL_SECONDS
    return max(LABEL_POLL_SECONDS, seconds - ROUND_TRIP_SECONDS)


def _job_path(reading_id: str, field: str) -> str:
    return f"edge/jobs/{reading_id}/{field}"
