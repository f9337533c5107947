"""A model file: safetensors that hold the weights and a card describing them."""

import hashlib
import json
import math
import unicodedata
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

MAX_FILE_BYTES = 24 << 20
MAX_LABELS = 1000
MAX_TRAINED_LABELS = 200  # whose heads fit in a model file beside the pre-trained network
MAX_LABEL_LENGTH = 200  # as long as the name of a choice in a form
SIDES = range(32, 225)
WIDTHS = range(1, 17)
RESNET = "resnet18"
PRETRAINED, PRETRAINED_SIDE = "timm/resnet18.a1_in1k", 224
UNREADABLE = SafetensorError, LookupError, TypeError, ValueError, OverflowError, RecursionError


@dataclass(frozen=True)
class Card:
    """All that can be known of a model without running it. Shares are from validation photos."""

    labels: list[str]
    width: int  # scales every layer of the backbone
    shapes: list[list[int]]  # of what enters each stage; the first is the photo
    thresholds: list[float]  # the entropy below which each head but the last answers
    reach: list[float]  # the share of photos that reach each stage
    accuracy: list[float]  # if no photo may go past that stage
    backbone: str = ""  # RESNET, or empty for the small network that is trained from nothing

    def __post_init__(self) -> None:
        check_labels(self.labels)
        stages, sizes = len(self.shapes), [size for shape in self.shapes for size in shape]
        if not (
            type(self.labels) is list
            and all(type(label) is str for label in self.labels)
            and all(type(size) is int and 0 < size <= 1024 for size in [self.width, *sizes])
            and all(len(shape) == 3 for shape in self.shapes)
            and self.width in WIDTHS
            and self.side in SIDES
            and self.backbone in ("", RESNET)
            and len(self.reach) == len(self.accuracy) == len(self.thresholds) + 1 == stages
            and all(0 <= share <= 1 for share in self.reach + self.accuracy)
            and all(math.isfinite(threshold) for threshold in self.thresholds)
        ):
            raise ValueError("the model's card holds impossible values")

    @property
    def side(self) -> int:
        return self.shapes[0][-1]

    def as_json(self) -> dict[str, Any]:
        """Leaves out an empty backbone, since phones refuse a card with an unknown key."""
        return {key: value for key, value in asdict(self).items() if value != ""}


def check_labels(labels: list[str], most: int = MAX_LABELS) -> None:
    if not 2 <= len(labels) <= most:
        raise ValueError(f"a model needs 2 to {most} labels, not {len(labels)}")
    for label in labels:
        if len(label) > MAX_LABEL_LENGTH or {"Cc", "Cs"} & set(map(unicodedata.category, label)):
            raise ValueError(
                f"the label {label[:40]!r} is not plain text of up to {MAX_LABEL_LENGTH} characters"
            )


def write_model(card: Card, weights: dict[str, NDArray]) -> bytes:
    text = json.dumps(card.as_json()).encode()
    return safetensors.numpy.save({**weights, "card": np.frombuffer(text, np.uint8)})


def read_model(data: bytes) -> tuple[Card, dict[str, NDArray]]:
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"a model file may be at most {MAX_FILE_BYTES >> 20} MB")
    try:
        weights = safetensors.numpy.load(data)
        card = Card(**json.loads(weights.pop("card").tobytes()))
    except UNREADABLE as error:
        raise ValueError("this is not a model file written by train-exits") from error
    if not all(np.isfinite(values).all() for values in weights.values()):
        raise ValueError("the model's weights are not all finite numbers")
    return card, weights


def version_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
