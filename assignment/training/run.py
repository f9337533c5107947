"""What the training loops share: processes to play days in, and a folder for the results."""

import csv
import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from matplotlib.figure import Figure
from safetensors.torch import save
from torch import nn

Row = dict[str, float]
Mapper = Callable[..., Iterator[Any]]


@contextmanager
def players(processes: int) -> Iterator[Mapper]:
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
    """So that stopping at any moment leaves a whole file."""
    write(draft := path.with_name(f"draft-{path.name}"))
    draft.replace(path)


def save_weights(network: nn.Module, path: Path) -> None:
    replace_file(path, lambda draft: draft.write_bytes(save(network.state_dict())))


def save_curves(rows: list[Row], folder: Path) -> None:
    with (folder / "curves.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    names = [name for name in rows[0] if name != "days"]
    figure = Figure(figsize=(3.4 * len(names), 3), layout="constrained")
    for axes, name in zip(figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        axes.plot([row["days"] for row in rows], [row[name] for row in rows])
        axes.set(title=name.replace("_", " "), xlabel="days simulated")
    figure.savefig(folder / "curves.png", dpi=90)
