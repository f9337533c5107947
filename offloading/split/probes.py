"""A linear head on features that stay fixed, by ridge regression, judged by cross-validation.

Every example is held out once, so a few hundred are enough to measure a head and to set its exit.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from offloading.columns import Floats

FOLDS = 5
PENALTIES = np.array([0.1, 0.3, 1, 3, 10, 30])  # for features scaled to a mean square length of 1
MOST_SHARPNESS = 30  # or a head that never errs would be infinitely sure

Ints = NDArray[np.int64]


class Probe(NamedTuple):
    weight: Floats  # (classes, features)
    bias: Floats
    held_out_logits: Floats  # for each example, from a head that was fitted without its fold


def deal_folds(labels: Ints, groups: Ints, rng: np.random.Generator) -> Ints:
    """Spreads each label evenly over the folds, and keeps each group of examples in one."""
    _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
    order = np.lexsort([rng.random(len(first)), labels[first]])
    return (order.argsort() % FOLDS)[group_of]


def fit_probe(features: NDArray, labels: Ints, classes: int, folds: Ints) -> Probe:
    """Chooses the penalty, and scales scores into logits, by the loss on held-out examples."""
    wanted = np.eye(classes)[labels]
    scores = np.zeros((len(PENALTIES), *wanted.shape))
    for fold in np.unique(folds):
        held = folds == fold
        weights, biases = ridge(features[~held], wanted[~held])
        scores[:, held] = features[held] @ weights + biases
    losses, sharpnesses = zip(*(sharpen(one, labels) for one in scores), strict=True)
    best = int(np.argmin(losses))
    weights, biases = ridge(features, wanted)
    weight, bias, logits = (sharpnesses[best] * part[best] for part in (weights, biases, scores))
    return Probe(weight.T, bias[0], logits)


def ridge(features: NDArray, wanted: Floats) -> tuple[Floats, Floats]:
    """Returns weights and biases for each of the penalties, along the first axis."""
    mean, spread = features.mean(axis=0, dtype=float), features.std(axis=0, dtype=float)
    # Only partly standardised, so that a feature that hardly varies does not become noise.
    scale = spread + (spread.mean() or 1)
    scale *= np.linalg.norm(spread / scale) or 1
    left, singular, right = np.linalg.svd((features - mean) / scale, full_matrices=False)
    shrunk = singular / (singular**2 + PENALTIES[:, None])
    usual = wanted.mean(axis=0)
    weights = right.T @ (shrunk[..., None] * (left.T @ (wanted - usual))) / scale[:, None]
    return weights, (usual - mean @ weights)[:, None]


def sharpen(scores: Floats, labels: Ints) -> tuple[float, float]:
    """Returns the least cross-entropy of any multiple of the scores, and that multiple."""

    def loss(sharpness: float) -> float:
        return -log_softmax(sharpness * scores, axis=1)[np.arange(len(labels)), labels].mean()

    least = minimize_scalar(loss, bounds=(1, MOST_SHARPNESS), method="bounded")
    return least.fun, least.x
