"""Activations on the wire, as safetensors.

Either `values` as float32, or `values` as uint8 with `range`, the two float32 numbers that 0 and
255 stand for. Where they are the photo itself, they may instead be the bytes of a `jpeg`.
Activations are not anonymous: much of the photo can be rebuilt from them.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from io import BytesIO

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from PIL import Image
from safetensors import SafetensorError

MAX_HEADER_BYTES = 1024
MAX_MAGNITUDE = 1e6  # far above any real activation, and far below what overflows a network
JPEG_QUALITY = 90
JPEG_RATIO = 10  # nominal, of pixels' bytes to their JPEG's


def pack(values: NDArray, *, quantise: bool = True) -> bytes:
    """Pixels, which are bytes already, lose nothing by being quantised."""
    values = np.ascontiguousarray(values)
    if not quantise:
        return safetensors.numpy.save({"values": values.astype(np.float32)})
    steps, low, high = values, 0, 255
    if values.dtype != np.uint8:
        low, high = values.min(), values.max()
        steps = np.rint((values - low) / ((high - low) or 1) * 255).astype(np.uint8)
    return safetensors.numpy.save({"values": steps, "range": np.array([low, high], np.float32)})


def pack_photo(pixels: NDArray) -> bytes:
    """Packs (3, height, width) as a JPEG, which loses a little and is far smaller."""
    picture, file = Image.fromarray(pixels.astype(np.uint8).transpose(1, 2, 0)), BytesIO()
    picture.save(file, "JPEG", quality=JPEG_QUALITY)
    return safetensors.numpy.save({"jpeg": np.frombuffer(file.getvalue(), np.uint8)})


def packed_size(shape: Sequence[int]) -> int:
    return len(pack(np.zeros(shape, np.uint8)))


def usual_size(shape: Sequence[int], as_jpeg: bool) -> int:
    return math.prod(shape) // JPEG_RATIO if as_jpeg else packed_size(shape)


def unpack(data: bytes, shape: Sequence[int]) -> NDArray[np.float32]:
    """Reads activations. Raises ValueError unless they are finite and have exactly this shape."""
    if len(data) > (limit := 4 * math.prod(shape) + MAX_HEADER_BYTES):
        raise ValueError(f"a tensor of shape {tuple(shape)} takes at most {limit} bytes")
    try:
        tensors = safetensors.numpy.load(data)
    except (SafetensorError, KeyError) as error:  # KeyError: a type that numpy lacks
        raise ValueError("the tensor is not valid safetensors") from error
    if tensors.keys() == {"jpeg"}:
        return _decode(tensors["jpeg"].tobytes(), shape)
    layout = {name: (str(tensor.dtype), tensor.shape) for name, tensor in tensors.items()}
    quantised = layout == {"values": ("uint8", tuple(shape)), "range": ("float32", (2,))}
    if not quantised and layout != {"values": ("float32", tuple(shape))}:
        raise ValueError(
            f"the tensor must be `values` of shape {tuple(shape)}: "
            "float32, or uint8 beside a `range` of two float32"
        )
    if not (np.abs(tensors["range" if quantised else "values"]) <= MAX_MAGNITUDE).all():
        raise ValueError(f"the tensor must hold finite numbers within ±{MAX_MAGNITUDE:g}")
    if not quantised:
        return tensors["values"]
    low, high = tensors["range"]
    return low + tensors["values"] * ((high - low) / 255)


def _decode(jpeg: bytes, shape: Sequence[int]) -> NDArray[np.float32]:
    """Decodes nothing until the header has shown the right size."""
    with (
        suppress(OSError, SyntaxError, ValueError, Image.DecompressionBombError),
        Image.open(BytesIO(jpeg), formats=["JPEG"]) as picture,
    ):
        if (3, picture.height, picture.width) == tuple(shape):
            return np.asarray(picture.convert("RGB"), np.float32).transpose(2, 0, 1)
    raise ValueError(f"the tensor `jpeg` must be a whole JPEG of shape {tuple(shape)}")
