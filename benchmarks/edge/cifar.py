"""The default network, trained on CIFAR-10 and run on one thread, as a phone runs it."""

import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np
import torch

from benchmarks.harness import Bench
from offloading.split.card import Card
from offloading.split.model import load_model, train_model
from offloading.split.network import ExitNetwork
from offloading.split.photos import LabelledPhotos

Result = TypeVar("Result")


def cifar(bench: Bench, part: str) -> LabelledPhotos:
    arrays = np.load(bench.need(f"data/cifar10/cifar10_{part}.npz"))
    pixels = np.ascontiguousarray(arrays["x"].transpose(0, 3, 1, 2))
    return LabelledPhotos(pixels, arrays["y"].astype(np.int64), arrays["classes"].tolist())


def trained(bench: Bench) -> tuple[ExitNetwork, Card]:
    torch.set_num_threads(1)
    path = bench.out / f"exits-{bench.seed}.safetensors"
    if path.exists():
        bench.console.print(f"\nUsing {path}. Delete it to train again.")
    else:
        progress = partial(bench.progress, label="Training")
        model = train_model(cifar(bench, "train"), seed=bench.seed, progress=progress)
        bench.out.mkdir(parents=True, exist_ok=True)
        path.write_bytes(model)
    return load_model(path.read_bytes())


def timed(work: Callable[..., Result], *arguments: object) -> tuple[float, Result]:
    started = time.thread_time()
    result = work(*arguments)
    return time.thread_time() - started, result
