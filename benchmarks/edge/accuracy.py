"""The pre-trained network against the small one, trained from nothing on the same photos."""

import numpy as np

from benchmarks.edge import cifar
from benchmarks.harness import Bench
from offloading.split.model import load_model, train_model
from offloading.split.photos import LabelledPhotos

DRAWS = {5: 5, cifar.FEW: 5, cifar.POOL: 1}  # by photos to a class
LINEAR_PROBE = 0.6  # what a plain one gets at 30 to a class


def accuracy(bench: Bench) -> None:
    pool, test = cifar.photos(bench, "train"), cifar.photos(bench, "test")
    rng, wanted = np.random.default_rng(bench.seed), test.tiny.labels
    results: dict[int, list[list[float]]] = {per_class: [] for per_class in DRAWS}
    turns = [per_class for per_class, draws in DRAWS.items() for _ in range(draws)]
    for per_class in bench.progress(turns, "Training"):
        rows = pool.draw(per_class, rng)
        network, card = load_model(cifar.train_heads(pool, rows, bench.seed))
        labels, exits = cifar.answers(network, test)
        right = np.mean(labels[exits, np.arange(len(exits))] == wanted)

        tiny = LabelledPhotos(pool.tiny.pixels[rows], pool.tiny.labels[rows], pool.tiny.names)
        small, _ = load_model(train_model(tiny, seed=bench.seed))
        by_small = np.mean([small.finish(photo).label for photo in test.tiny.pixels] == wanted)
        results[per_class].append([right, card.accuracy[-1], float(by_small)])

    table = [
        [per_class, len(draws), f"{min(draws)[0]:.1%}", *(f"{x:.1%}" for x in np.mean(draws, 0))]
        for per_class, draws in results.items()
    ]
    header = ["Photos to a class", "Draws", "Pre-trained, worst draw", "Pre-trained"]
    header += ["What its page shows", "Small network"]
    bench.table(f"Accuracy on {len(wanted):,} test photos, early exits included", header, table)
    worst = min(results[cifar.FEW])[0]
    claim = f"{cifar.FEW} photos to a class give at least {LINEAR_PROBE:.0%}"
    bench.target(claim, f"{worst:.1%} in the worst draw", worst >= LINEAR_PROBE)
