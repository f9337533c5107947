"""What early exits save in time and lose in accuracy, one photo at a time."""

from itertools import product

import numpy as np

from benchmarks.edge import cifar
from benchmarks.harness import Bench
from offloading.split.model import load_model

DRAWS = {cifar.FEW: 10, 100: 3}  # by photos to a class
TIMED_PHOTOS = 10  # for each exit of each model


def judge(
    bench: Bench, pool: cifar.Photos, test: cifar.Photos, per_class: int, rng: np.random.Generator
) -> list[float]:
    """Returns a model's accuracy and seconds without exits, then with, then its exits' shares.

    Accuracy and exits come from all the test photos. A few are timed, to price each exit.
    """
    network, _ = load_model(cifar.train_heads(pool, pool.draw(per_class, rng), bench.seed))
    labels, exits = cifar.answers(network, test)
    shares = np.bincount(exits, minlength=len(labels)) / len(exits)
    thresholds, plain, early = network.thresholds, [], []
    for stage in np.flatnonzero(shares):
        seconds = []
        for row in rng.choice(np.flatnonzero(exits == stage), TIMED_PHOTOS):
            # In turns, so that a change in the machine's speed falls on both alike.
            pixels, network.thresholds = test.pixels(row), [0] * len(thresholds)
            plain.append(cifar.timed(network.finish, pixels)[0])
            network.thresholds = thresholds
            spent, answer = cifar.timed(network.finish, pixels)
            assert answer.label == labels[answer.exit, row]
            seconds.append(spent)
        early.append(shares[stage] * np.median(seconds))
    right = labels == test.tiny.labels
    with_exits = right[exits, np.arange(len(exits))].mean()
    return [right[-1].mean(), float(np.median(plain)), with_exits, sum(early), *shares]


def exits(bench: Bench) -> None:
    rng, rows, figures = np.random.default_rng(bench.seed), [], {}
    for subject, per_class in product(cifar.SUBJECTS, DRAWS):
        pool, test = (cifar.photos(bench, part, subject) for part in ("train", "test"))
        turns = bench.progress(range(DRAWS[per_class]), f"{per_class} photos to a class")
        draws = np.array([judge(bench, pool, test, per_class, rng) for _ in turns])
        right, seconds, early_right, early_seconds, *shares = draws.mean(axis=0)
        faster, lost = draws[:, 1] / draws[:, 3], 100 * (draws[:, 0] - draws[:, 2])
        figures[subject, per_class] = seconds / early_seconds, lost.max()
        rows.append(
            [
                *(subject, per_class, f"{right:.1%}, {1e3 * seconds:.1f} ms"),
                f"{early_right:.1%}, {1e3 * early_seconds:.1f} ms",
                " / ".join(f"{share:.0%}" for share in shares),
                f"{seconds / early_seconds:.2f}× ({faster.min():.2f} to {faster.max():.2f})",
            ]
        )
    header = ["Subject", "Photos to a class", "Without exits", "With", "Answered at each stage"]
    bench.table("Accuracy and CPU time a photo", [*header, "Faster (each draw)"], rows)
    lost = max(lost for _, lost in figures.values())
    bench.target("Early exits lose at most 1 point", f"{lost:.2f} in the worst draw", lost <= 1)
    faster = min(figures[cifar.WHOLE, per_class][0] for per_class in DRAWS)
    bench.target("and are 2× faster on CIFAR-10 as it is", f"{faster:.2f}× or more", faster >= 2)
