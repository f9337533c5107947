"""A photo classifier on a pre-trained network, of which only the heads are trained."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from torch import nn

from offloading.columns import Bools
from offloading.split.card import (
    MAX_TRAINED_LABELS,
    PRETRAINED,
    RESNET,
    WIDTHS,
    check_labels,
    write_model,
)
from offloading.split.model import set_exits, tensors_of
from offloading.split.probes import Ints, deal_folds, fit_probe
from offloading.split.resnet import CHANNELS, ResNet18
from offloading.split.thresholds import exits_taken

WEIGHTS_FILE = "model.safetensors"

Features = list[NDArray[np.float32]]  # of one photo, for each head


class Trained(NamedTuple):
    file: bytes
    correct: Bools  # whether each photo got its label, exits included, when it was held out


class Backbone:
    """ResNet-18's weights, from a folder or else by their name on the model hub.

    A download is kept in `cache`, or in the hub's usual folder.
    """

    def __init__(self, source: str = PRETRAINED, cache: Path | None = None) -> None:
        path = weights_file(source, cache)
        try:
            published = safetensors.torch.load_file(path)
            self.width = len(published["conv1.weight"]) // CHANNELS
            if self.width not in WIDTHS or "layer1.2.conv1.weight" in published:
                raise ValueError
            self.layers = ResNet18(self.width)
            self.layers.take_weights(published)
        except (OSError, SafetensorError, LookupError, RuntimeError, ValueError) as error:
            raise ValueError(f"{source} does not hold the weights of a ResNet-18") from error
        self.network = self.layers.with_exits(classes=2)

    @torch.inference_mode()
    def features(self, pixels: NDArray[np.uint8]) -> Features:
        """Returns what enters each head's linear layer, for a photo of (3, 224, 224)."""
        activations, found = torch.tensor(pixels[None], dtype=torch.float32), []
        for block, head in zip(self.network.blocks, self.network.heads, strict=True):
            activations = block(activations)
            found.append(cast(nn.Sequential, head)[:-1](activations)[0].numpy())
        return found

    def train(
        self,
        features: Sequence[Features],
        labels: Ints,
        names: list[str],
        *,
        groups: Ints | None = None,
        max_loss: float = 0.01,
        seed: int = 0,
    ) -> Trained:
        """Fits the heads and sets their exits. Photos of one group are held out together."""
        check_labels(names, MAX_TRAINED_LABELS)
        rows = np.arange(len(labels))
        folds = deal_folds(labels, rows if groups is None else groups, np.random.default_rng(seed))
        network, logits = self.layers.with_exits(len(names)), []
        for head, columns in zip(network.heads, zip(*features, strict=True), strict=True):
            probe = fit_probe(np.stack(columns), labels, len(names), folds)
            fitted = {"weight": torch.tensor(probe.weight), "bias": torch.tensor(probe.bias)}
            cast(nn.Sequential, head)[-1].load_state_dict(fitted)
            logits.append(probe.held_out_logits)

        entropies = network.entropy(torch.tensor(np.array(logits))).numpy()
        correct = np.argmax(logits, axis=-1) == labels
        card = set_exits(network, entropies, correct, max_loss, names, self.width, RESNET)
        weights = {
            name: (tensor.half() if name.startswith("blocks.") else tensor).contiguous().numpy()
            for name, tensor in tensors_of(network).items()
        }
        exits = exits_taken(entropies, card.thresholds)
        return Trained(write_model(card, weights), correct[exits, rows])


def weights_file(source: str, cache: Path | None) -> Path:
    folder = Path(source).expanduser()
    if folder.exists() or folder.is_absolute() or source.startswith("."):
        if not (path := folder / WEIGHTS_FILE if folder.is_dir() else folder).is_file():
            raise ValueError(f"there is no file {folder / WEIGHTS_FILE}")
        return path

    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(source, WEIGHTS_FILE, cache_dir=cache))
    except Exception as error:  # the hub's own, and those of whichever HTTP client it uses
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise ValueError(
            f"{source} is not a folder, and could not be fetched from the model hub ({cause})"
        ) from error
