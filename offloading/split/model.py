"""The default photo classifier: training it into a model file, and loading one."""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from numpy.typing import NDArray

from offloading.split.card import Card, read_model, write_model
from offloading.split.latency import per_stage, profile
from offloading.split.network import ExitNetwork, photo_blocks
from offloading.split.photos import LEAST_PER_LABEL, LabelledPhotos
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
    layers = profile(network, repeats=0)
    # Operations, not seconds: they hold on every phone, and a seed gives one result.
    costs = np.array(per_stage(layers, [layer.operations for layer in layers]))
    thresholds = choose_thresholds(entropies, correct, costs, max_loss)

    exits, stages = exits_taken(entropies, thresholds), range(len(costs))
    inputs = np.arange(len(exits))
    card = Card(
        labels=photos.names,
        width=width,
        shapes=entering_shapes(network),
        thresholds=thresholds,
        reach=[float((exits >= stage).mean()) for stage in stages],
        accuracy=[float(correct[exits.clip(max=stage), inputs].mean()) for stage in stages],
    )
    weights = {name: tensor.contiguous().numpy() for name, tensor in network.state_dict().items()}
    return write_model(card, weights)


def load_model(data: bytes) -> tuple[ExitNetwork, Card]:
    card, weights = read_model(data)
    network = ExitNetwork(photo_blocks(card.width), (3, card.side, card.side), len(card.labels))
    expected = {name: tuple(tensor.shape) for name, tensor in network.state_dict().items()}
    given = {name: values.shape for name, values in weights.items()}
    if given != expected or card.shapes != entering_shapes(network):
        raise ValueError("the model's weights do not fit the network that its card describes")
    network.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
    network.thresholds = card.thresholds
    return network, card


def entering_shapes(network: ExitNetwork) -> list[list[int]]:
    return [list(shape) for shape in network.shapes[:-1]]


def validation_rows(labels: NDArray[np.int64], rng: np.random.Generator) -> NDArray[np.bool_]:
    held = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        rows = rng.permutation(np.flatnonzero(labels == label))
        held[rows[: len(rows) // LEAST_PER_LABEL]] = True
    return held
