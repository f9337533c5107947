"""Training the small photo classifier from nothing into a model file, and loading any model."""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from offloading.columns import Bools, Floats
from offloading.split.card import Card, read_model, write_model
from offloading.split.latency import per_stage, profile
from offloading.split.network import ExitNetwork, photo_blocks
from offloading.split.photos import LEAST_PER_LABEL, LabelledPhotos
from offloading.split.resnet import ResNet18
from offloading.split.thresholds import choose_thresholds, exits_taken
from offloading.split.training import Training, flip_and_shift, judge_heads, train_jointly


def train_model(
    photos: LabelledPhotos,
    *,
    width: int = 8,
    epochs: int = Training.epochs,
    max_loss: float = 0.01,
    seed: int = 0,
    progress: Callable[[range], Iterable[int]] = iter,
) -> bytes:
    """Trains on four fifths of the photos, and chooses the thresholds on the rest."""
    torch.manual_seed(seed)
    held = validation_rows(photos.labels, np.random.default_rng(seed))
    network = ExitNetwork(photo_blocks(width), photos.pixels.shape[1:], len(photos.names))
    settings = Training(epochs=epochs, augment=flip_and_shift)
    train_jointly(network, photos.pixels[~held], photos.labels[~held], settings, progress)

    entropies, correct = judge_heads(network, photos.pixels[held], photos.labels[held])
    card = set_exits(network, entropies, correct, max_loss, photos.names, width)
    weights = {name: tensor.contiguous().numpy() for name, tensor in tensors_of(network).items()}
    return write_model(card, weights)


def set_exits(
    network: ExitNetwork,
    entropies: Floats,
    correct: Bools,
    max_loss: float,
    labels: list[str],
    width: int,
    backbone: str = "",
) -> Card:
    """Chooses the thresholds from how each head did on held-out photos, and writes the card."""
    layers = profile(network, repeats=0)
    # Operations, not seconds: they hold on every phone, and a seed gives one result.
    block_costs, head_costs = (
        np.array(per_stage(layers, [one.operations * (one.in_head == part) for one in layers]))
        for part in (False, True)
    )
    thresholds = choose_thresholds(entropies, correct, block_costs, max_loss, head_costs)
    exits, stages = exits_taken(entropies, thresholds), range(len(block_costs))
    inputs = np.arange(len(exits))
    return Card(
        labels=labels,
        width=width,
        shapes=entering_shapes(network),
        thresholds=thresholds,
        reach=[float((exits >= stage).mean()) for stage in stages],
        accuracy=[float(correct[exits.clip(max=stage), inputs].mean()) for stage in stages],
        backbone=backbone,
    )


def load_model(data: bytes) -> tuple[ExitNetwork, Card]:
    card, weights = read_model(data)
    if card.backbone:
        network = ResNet18(card.width).with_exits(len(card.labels))
    else:
        network = ExitNetwork(photo_blocks(card.width), (3, card.side, card.side), len(card.labels))
    tensors = tensors_of(network)
    expected = {name: tuple(tensor.shape) for name, tensor in tensors.items()}
    given = {name: values.shape for name, values in weights.items()}
    if given != expected or card.shapes != entering_shapes(network):
        raise ValueError("the model's weights do not fit the network that its card describes")
    for name, values in weights.items():
        tensors[name].copy_(torch.tensor(values))
    network.thresholds = card.thresholds
    return network, card


def tensors_of(network: ExitNetwork) -> dict[str, Tensor]:
    """Lists all that a file must hold. Layers that a head shares with a block appear once."""
    named = [*network.named_parameters(), *network.named_buffers()]
    return {name: tensor.detach() for name, tensor in named}


def entering_shapes(network: ExitNetwork) -> list[list[int]]:
    return [list(shape) for shape in network.shapes[:-1]]


def validation_rows(labels: NDArray[np.int64], rng: np.random.Generator) -> NDArray[np.bool_]:
    held = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        rows = rng.permutation(np.flatnonzero(labels == label))
        held[rows[: len(rows) // LEAST_PER_LABEL]] = True
    return held
