"""Predicting a device's time for each layer, by regression (Kang et al., 2017)."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from scipy.optimize import nnls
from torch import Tensor, nn

from offloading.split.network import ExitNetwork

CALIBRATION_SECONDS = 1


@dataclass
class Layer:
    """One call of a module that has no children, on one input."""

    stage: int
    kind: str
    operations: int
    inputs: int
    outputs: int
    weights: int
    timings: list[float] = field(default_factory=list)
    in_head: bool = False

    @property
    def features(self) -> list[int]:
        return [1, self.operations, self.inputs, self.outputs, self.weights]

    @property
    def seconds(self) -> float:
        return float(np.median(self.timings[len(self.timings) // 4 :]))  # once warm


def describe(stage: int, module: nn.Module, inputs: Tensor, outputs: Tensor) -> Layer:
    weights = sum(parameter.numel() for parameter in module.parameters())
    operations = outputs.numel()
    if isinstance(module, nn.Linear | nn.Conv1d | nn.Conv2d | nn.Conv3d):
        operations *= math.prod(module.weight.shape[1:])
    return Layer(stage, type(module).__name__, operations, inputs.numel(), outputs.numel(), weights)


def trace(network: ExitNetwork) -> list[tuple[Layer, Callable[[], object]]]:
    """Returns the layers that one input passes through, each with a way to make that call again."""
    calls: list[tuple[Layer, Callable[[], object]]] = []
    stage, in_head = 0, False

    def record(module: nn.Module, inputs: tuple[Tensor, ...], named: dict, outputs: Any) -> None:
        result = outputs[0] if isinstance(outputs, tuple) else outputs
        layer = replace(describe(stage, module, inputs[0], result), in_head=in_head)
        calls.append((layer, partial(module, *inputs, **named)))

    with ExitStack() as hooks:
        for module in network.modules():
            if not list(module.children()):
                hooks.enter_context(module.register_forward_hook(record, with_kwargs=True))
        activations = torch.rand(1, *network.shapes[0])
        for stage in range(len(network.blocks)):
            in_head = False
            activations = network.blocks[stage](activations)
            in_head = True
            network.entropy(network.heads[stage](activations))
    return calls


@torch.inference_mode()
def profile(network: ExitNetwork, repeats: int = 20, seconds: float = math.inf) -> list[Layer]:
    """Times the layers in their order, so that each finds the caches as it would in use.

    No repeat but the first begins after `seconds`.
    """
    calls, stop_at = trace(network), time.perf_counter() + seconds
    for _ in range(repeats):
        for layer, call in calls:
            started = time.perf_counter()
            call()
            layer.timings.append(time.perf_counter() - started)
        if time.perf_counter() > stop_at:
            break
    return [layer for layer, _ in calls]


class LatencyModel:
    """For each kind of layer, seconds as a non-negative linear function of its sizes."""

    def __init__(self, timed: Sequence[Layer]) -> None:
        kinds = defaultdict(list)
        for layer in timed:
            kinds[layer.kind].append(layer)
        self.coefficients = {kind: self.fit(layers) for kind, layers in kinds.items()}
        self.pooled = self.fit(timed)  # for kinds that were never timed

    @staticmethod
    def fit(layers: Sequence[Layer]) -> np.ndarray:
        # Dividing by the time minimises relative error, so the largest layers do not decide alone.
        rows = np.array([np.divide(layer.features, layer.seconds) for layer in layers])
        scale = rows.max(axis=0).clip(min=1)
        return nnls(rows / scale, np.ones(len(rows)))[0] / scale

    def layer_seconds(self, layer: Layer) -> float:
        return float(self.coefficients.get(layer.kind, self.pooled) @ layer.features)

    def stage_seconds(self, layers: Sequence[Layer]) -> list[float]:
        return per_stage(layers, [self.layer_seconds(layer) for layer in layers])


def per_stage(layers: Sequence[Layer], amounts: Sequence[float]) -> list[float]:
    return np.bincount([layer.stage for layer in layers], amounts).tolist()


def calibrate(network: ExitNetwork) -> list[float]:
    """Estimates this device's seconds for each stage, with its head if that may answer."""
    layers = profile(network, seconds=CALIBRATION_SECONDS)
    used = [layer for layer in layers if not layer.in_head or network.may_answer(layer.stage)]
    return LatencyModel(layers).stage_seconds(used)
