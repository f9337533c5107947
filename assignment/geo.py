"""Distances on the Earth."""

import numpy as np
from numpy.typing import ArrayLike

from assignment.pools import Floats

EARTH_RADIUS_KM = 6371.0088


def to_space(lat: ArrayLike, lon: ArrayLike) -> Floats:
    """Kilometres from the Earth's centre along a last axis of three. No seam, no poles."""
    north, east = np.radians(lat), np.radians(lon)
    ring = np.cos(north)
    return EARTH_RADIUS_KM * np.stack([ring * np.cos(east), ring * np.sin(east), np.sin(north)], -1)


def distance_km(lat1: ArrayLike, lon1: ArrayLike, lat2: ArrayLike, lon2: ArrayLike) -> Floats:
    chord = np.linalg.norm(to_space(lat1, lon1) - to_space(lat2, lon2), axis=-1)
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(1, chord / (2 * EARTH_RADIUS_KM)))
