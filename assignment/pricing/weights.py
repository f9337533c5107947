"""The files that hold a pricing network's weights. Checking one needs no torch."""

import hashlib
from collections.abc import Sequence
from importlib.resources import files
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load

from assignment.pricing.spaces import ACTIONS, OBSERVATIONS, PRICE_LEVELS, SITUATIONS, TRUST

HIDDEN = (64, 64)
# The layers of ppo's appraisers. Weights may lack them, and then nothing is appraised.
CONTEXT_FEATURES = 24
APPRAISERS = {"tasks": (23, 32, 32, 2), "workers": (21, 32, 32, 3)}
PREFIX = "appraisers."
MAX_BYTES = 1_000_000
OUTPUTS = {"ppo": len(ACTIONS), "ddqn": len(PRICE_LEVELS)}

Shapes = dict[str, tuple[int, ...]]


def layer_sizes(policy: str) -> list[int]:
    if policy not in OUTPUTS:
        raise ValueError(f"the policy {policy} has no weights")
    return [len(OBSERVATIONS), *HIDDEN, OUTPUTS[policy]]


def shipped_weights(policy: str) -> bytes:
    return (files("assignment.pricing") / "shipped" / f"{policy}.safetensors").read_bytes()


def layer_shapes(sizes: Sequence[int], prefix: str = "") -> Shapes:
    shapes: Shapes = {}
    for layer, (inputs, outputs) in enumerate(pairwise(sizes)):
        name = f"{prefix}{2 * layer}"
        shapes |= {f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)}
    return shapes


def appraiser_shapes() -> Shapes:
    shapes: Shapes = {f"{PREFIX}trust": (len(SITUATIONS), len(TRUST))}
    for pool, sizes in APPRAISERS.items():
        shapes[f"{PREFIX}{pool}.context.weight"] = (sizes[1], CONTEXT_FEATURES)
        shapes |= layer_shapes(sizes, f"{PREFIX}{pool}.layers.")
    return shapes


def read_weights(policy: str, data: bytes) -> dict[str, NDArray[np.float32]]:
    """Reads the tensors of the policy's networks. A ValueError says how a file does not fit."""
    shapes = layer_shapes(layer_sizes(policy))
    if len(data) > MAX_BYTES:
        raise ValueError(f"a file of weights is at most {MAX_BYTES:,} bytes")
    try:
        tensors = load(data)
    except (SafetensorError, KeyError) as error:  # KeyError: a number format that numpy lacks
        raise ValueError(f"the weights are not a safetensors file of float32 ({error})") from None
    if policy == "ppo" and any(name.startswith(PREFIX) for name in tensors):
        shapes |= appraiser_shapes()
    if tensors.keys() != shapes.keys():
        odd = min(tensors.keys() ^ shapes.keys())
        fault = "lack" if odd in shapes else "have an unknown"
        raise ValueError(f"these are not weights for {policy}: they {fault} tensor {odd[:40]!r}")
    for name, shape in shapes.items():
        if (found := tensors[name].shape) != shape:
            raise ValueError(f"these are not weights for {policy}: {name} is {found}, not {shape}")
        if tensors[name].dtype != np.float32 or not np.isfinite(tensors[name]).all():
            raise ValueError(f"the weights in {name} are not all finite float32 numbers")
    return tensors


def version_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def check_weights(policy: str, data: bytes) -> str:
    """Refuses a file that does not fit. Returns its version."""
    read_weights(policy, data)
    return version_of(data)
