"""What the training loops share: settings, processes to play days in, and files for results."""

import csv
import hashlib
import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.ndimage import uniform_filter1d

from assignment.pools import Floats
from assignment.pricing.spaces import STARTING_RULE
from assignment.training.days import DaySampler
from streets import read_map

Row = dict[str, float]
Mapper = Callable[..., Iterator[Any]]


@dataclass(frozen=True)
class TrainingSettings:
    iterations: int = 200
    pairs: int = 12  # days in an iteration, each played twice
    seed: int = 0
    processes: int = 2  # the result does not depend on it
    days: DaySampler = field(default_factory=DaySampler)
    start: bytes | Floats = field(default_factory=lambda: STARTING_RULE)  # weights, or one action

    def day_seeds(self, rng: np.random.Generator) -> list[int]:
        """Draws an iteration's seeds, from a range that no benchmark uses."""
        return rng.integers(2**31, 2**62, self.pairs).tolist()

    def fingerprint(self) -> str:
        """Hashes all that decides which days are played, which resuming must not change."""
        own, streets = self.days.own, self.days.streets
        crew = vars(own.workers) if own else {}
        columns = [*vars(own.tasks).values()] if own else []
        unused = {"booked"} if streets else {"booked", "mode"}
        columns += [values for name, values in crew.items() if name not in unused]
        numbers = repr((self.seed, self.pairs, self.days.size)).encode()
        if streets:
            numbers += read_map(streets).digest.encode()
        return hashlib.sha256(b"".join([numbers, *map(np.ndarray.tobytes, columns)])).hexdigest()


@contextmanager
def parallel_map(processes: int) -> Iterator[Mapper]:
    """Yields a `map` that spreads its calls over that many processes."""
    torch.set_num_threads(1)
    if processes == 1:
        yield map
        return
    # Not forked: a child of a process that has used OpenMP can hang.
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(processes, context, torch.set_num_threads, (1,)) as pool:
        yield pool.map


def replace_file(path: Path, write: Callable[[Path], object]) -> None:
    """Writes a file atomically, so that stopping at any moment leaves a whole one."""
    write(draft := path.with_name(f"draft-{path.name}"))
    draft.replace(path)


def save_weights(weights: bytes, path: Path) -> None:
    replace_file(path, lambda draft: draft.write_bytes(weights))


def save_curves(rows: list[Row], folder: Path) -> None:
    with (folder / "curves.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    names = [name for name in rows[0] if name != "days"]
    figure = Figure(figsize=(3.4 * len(names), 3), layout="constrained")
    for axes, name in zip(figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        plot_curve(axes, rows, name)
        axes.set(title=name.replace("_", " "), xlabel="days simulated")
    figure.savefig(folder / "curves.png", dpi=90)


def plot_curve(axes: Axes, rows: list[Row], name: str) -> None:
    """Plots each iteration faintly, and their running mean on top."""
    days, values = ([row[column] for row in rows] for column in ("days", name))
    [line] = axes.plot(days, uniform_filter1d(values, 1 + len(rows) // 6))
    axes.plot(days, values, color=line.get_color(), alpha=0.2, linewidth=0.7)
