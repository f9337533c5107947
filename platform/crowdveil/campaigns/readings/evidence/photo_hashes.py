"""Tells from a photo's pixels whether it is dark or blank, and whether it is a copy of another.

A photo's hash is its 16 × 16 lowest cosine frequencies, each weighted by its frequency, so that
edges count for as much as broad light and shade. Copies have hashes that point the same way.
Hashes are indexed by bands of the signs of fixed projections (Charikar, 2002), and a search also
tries the other sign of its least certain bits (Lv et al., 2007).

Hashes and bands are stored, so a change to either needs a migration that clears them.
"""

import hashlib
from collections.abc import Iterable
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

SIDE, FREQUENCIES = 128, 16
BANDS, BAND_BITS, DOUBTFUL_BITS = 4, 24, 4
LEAST_LIKENESS = 0.99  # the cosine between the hashes of a photo and its copy
DARK_LEVEL, BLANK_CONTRAST = 32, 3  # of 255
TELLING_PERCENTILE = 99.5  # so that a lamp at night, or a crack in a wall, is enough to see

_ORDERS = np.arange(FREQUENCIES)
_COSINES = np.cos(np.pi * np.outer(_ORDERS, np.arange(SIDE) + 0.5) / SIDE)
_WEIGHTS = np.hypot(*np.meshgrid(_ORDERS, _ORDERS))
_MIRROR = (-1) ** _ORDERS
# A digest gives the same bits in every version of Python, which a random generator does not.
_PLANE_BITS = hashlib.shake_128(b"bands").digest(BANDS * BAND_BITS * FREQUENCIES**2 // 8)
_PLANES = np.unpackbits(np.frombuffer(_PLANE_BITS, np.uint8)).reshape(-1, FREQUENCIES**2) - 0.5
_PLACE_VALUES = 1 << np.arange(BAND_BITS)
_SUBSETS = np.arange(2**DOUBTFUL_BITS)[:, None] >> np.arange(DOUBTFUL_BITS) & 1


class Appearance(NamedTuple):
    dark: bool
    blank: bool
    hash: bytes  # empty if it is either, since such photos are all alike


def appearance_of(jpeg: bytes) -> Appearance:
    with Image.open(BytesIO(jpeg)) as image:
        _, whole = image.draft("L", (SIDE, SIDE)) or (None, None)  # decodes only what is needed
        small = image.convert("L").resize((SIDE, SIDE), Image.Resampling.BILINEAR, whole)
    levels = np.asarray(small, float)
    if np.percentile(levels, TELLING_PERCENTILE) < DARK_LEVEL:
        return Appearance(dark=True, blank=False, hash=b"")
    # A finger over the lens gives shades, but no edges.
    edges = np.abs(levels - np.asarray(small.filter(ImageFilter.BoxBlur(3))))
    if np.percentile(edges, TELLING_PERCENTILE) <= BLANK_CONTRAST:
        return Appearance(dark=False, blank=True, hash=b"")
    spectrum = _COSINES @ levels @ _COSINES.T * _WEIGHTS
    scaled = np.rint(127 * spectrum / max(np.abs(spectrum).max(), 1))
    return Appearance(dark=False, blank=False, hash=scaled.astype(np.int8).tobytes())


def bands_of(photo_hash: bytes) -> list[int]:
    """Gives the number under which the hash is filed in each of the indexes."""
    return ((_projected(_directions([photo_hash]))[:, 0] > 0) @ _PLACE_VALUES).tolist()


def bands_near(photo_hash: bytes) -> list[list[int]]:
    """Gives, for each index, the numbers under which a photo's copies are likely to be filed."""
    projected = _projected(_orientations(photo_hash))
    doubtful = _PLACE_VALUES[np.argsort(np.abs(projected))[..., :DOUBTFUL_BITS]]
    nearby: NDArray[Any] = ((projected > 0) @ _PLACE_VALUES)[..., None] ^ doubtful @ _SUBSETS.T
    return nearby.reshape(BANDS, -1).tolist()


def is_copy(photo_hash: bytes, others: Iterable[bytes]) -> bool:
    """Tells whether a photo is like any of the others, however it is turned or mirrored."""
    return bool((_directions(others) @ _orientations(photo_hash).T >= LEAST_LIKENESS).any())


def _directions(hashes: Iterable[bytes]) -> NDArray[Any]:
    rows = np.frombuffer(b"".join(hashes), np.int8).reshape(-1, FREQUENCIES**2).astype(float)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)


def _orientations(photo_hash: bytes) -> NDArray[Any]:
    """Mirroring a picture changes the sign of its odd frequencies. Turning it also transposes."""
    upright = _directions([photo_hash]).reshape(FREQUENCIES, FREQUENCIES)
    mirrored = [upright, upright * _MIRROR]
    mirrored += [one * _MIRROR[:, None] for one in mirrored]
    return np.reshape([*mirrored, *(one.T for one in mirrored)], (8, -1))


def _projected(directions: NDArray[Any]) -> NDArray[Any]:
    """Returns an array by band, direction and bit."""
    return (directions @ _PLANES.T).reshape(-1, BANDS, BAND_BITS).swapaxes(0, 1)
