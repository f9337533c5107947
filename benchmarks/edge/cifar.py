"""CIFAR-10 at 224 pixels, and classifiers of it, run on one thread as a phone runs them.

The pre-trained network's features are kept in the output folder, so only a first run computes them.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from benchmarks.harness import Bench, MissingDataError
from offloading.split.card import PRETRAINED, PRETRAINED_SIDE
from offloading.split.network import ExitNetwork
from offloading.split.photos import LabelledPhotos
from offloading.split.pretrained import Backbone, Features
from offloading.split.thresholds import exits_taken

POOL = 300  # training photos of each class, from which a seed draws
FEW = 30
# A photo of 32 pixels has no detail for a glance to miss. So a second set has its subject at a
# quarter of the side, in the middle of a blurred scene of any class.
SUBJECTS = WHOLE, SMALL = "fills the frame", "a quarter of the side"

Result = TypeVar("Result")


@dataclass(frozen=True)
class Photos:
    tiny: LabelledPhotos
    subject: str
    features: list[Features]

    def pixels(self, row: int) -> NDArray[np.uint8]:
        return enlarged(self.tiny, row, self.subject)

    def draw(self, per_class: int, rng: np.random.Generator) -> NDArray[np.int64]:
        each = (np.flatnonzero(self.tiny.labels == label) for label in np.unique(self.tiny.labels))
        return np.concatenate([rng.permutation(rows)[:per_class] for rows in each])


def cifar(bench: Bench, part: str) -> LabelledPhotos:
    arrays = np.load(bench.need(f"data/cifar10/cifar10_{part}.npz"))
    labels = arrays["y"].astype(np.int64)
    rows = np.concatenate([np.flatnonzero(labels == label)[:POOL] for label in np.unique(labels)])
    pixels = np.ascontiguousarray(arrays["x"][rows].transpose(0, 3, 1, 2))
    return LabelledPhotos(pixels, labels[rows], arrays["classes"].tolist())


def enlarged(tiny: LabelledPhotos, row: int, subject: str) -> NDArray[np.uint8]:
    def picture(row: int) -> Image.Image:
        return Image.fromarray(tiny.pixels[row].transpose(1, 2, 0))

    frame, quarter = (PRETRAINED_SIDE,) * 2, PRETRAINED_SIDE // 4
    if subject == WHOLE:
        photo = picture(row).resize(frame)
    else:
        photo = picture(int(np.random.default_rng(row).integers(len(tiny.labels))))
        photo = photo.resize((4, 4)).resize(frame)
        photo.paste(
            picture(row).resize((quarter, quarter)), ((PRETRAINED_SIDE - quarter) // 2,) * 2
        )
    return np.asarray(photo).transpose(2, 0, 1).copy()


@cache
def backbone() -> Backbone:
    torch.set_num_threads(1)
    try:
        return Backbone(PRETRAINED)
    except ValueError as error:
        raise MissingDataError(f"the pre-trained network: {error}") from None


def photos(bench: Bench, part: str, subject: str = WHOLE) -> Photos:
    tiny, path = cifar(bench, part), bench.out / f"features-{part}-{subject.split()[-1]}.npz"
    if not path.exists():
        rows = bench.progress(range(len(tiny.labels)), f"Features of the {part} photos")
        found = [backbone().features(enlarged(tiny, row, subject)) for row in rows]
        bench.out.mkdir(parents=True, exist_ok=True)
        np.savez(path, *map(np.stack, zip(*found, strict=True)))
    return Photos(tiny, subject, list(map(list, zip(*np.load(path).values(), strict=True))))


def train_heads(pool: Photos, rows: NDArray[np.int64], seed: int) -> bytes:
    features, labels = [pool.features[row] for row in rows], pool.tiny.labels[rows]
    return backbone().train(features, labels, pool.tiny.names, seed=seed).file


def usual_model(bench: Bench, subject: str) -> bytes:
    """Trains on 30 photos to a class, as a young campaign would."""
    pool = photos(bench, "train", subject)
    return train_heads(pool, pool.draw(FEW, np.random.default_rng(bench.seed)), bench.seed)


@torch.inference_mode()
def answers(network: ExitNetwork, test: Photos) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Returns each head's label for each photo, and the head that answers, from the features."""
    columns = (torch.tensor(np.stack(column)) for column in zip(*test.features, strict=True))
    logits = torch.stack([head[-1](one) for head, one in zip(network.heads, columns, strict=True)])  # type: ignore[index]
    exits = exits_taken(network.entropy(logits).numpy(), network.thresholds)
    return logits.argmax(-1).numpy(), exits


def timed(work: Callable[..., Result], *arguments: object) -> tuple[float, Result]:
    started = time.thread_time()
    result = work(*arguments)
    return time.thread_time() - started, result
