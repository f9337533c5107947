"""How far places are from a crowd of others."""

import numpy as np

from assignment.planner.compiler import entry
from assignment.pools import Floats

ANCHORS = 96  # members of the crowd that stand for it


def remoteness(places: Floats, crowd: Floats, blur_km: float) -> Floats:
    """A mean distance in which the nearest count most: the root of 1 / mean(1 / (d² + blur²))."""
    if len(crowd) > ANCHORS:
        # Chosen by a scramble of the position, so that the order of the rows makes no difference.
        scramble = (crowd[:, 0] + crowd[:, 1] + crowd[:, 2]) * 7919.0
        crowd = crowd[np.argpartition(scramble - np.floor(scramble), ANCHORS)[:ANCHORS]]
    nearness = np.zeros(len(places))
    add_nearness(np.ascontiguousarray(places.T), np.ascontiguousarray(crowd), blur_km, nearness)
    return np.sqrt(len(crowd) / nearness)


@entry
def add_nearness(places: Floats, crowd: Floats, blur_km: float, nearness: Floats) -> None:
    for member in range(len(crowd)):
        x, y, z = crowd[member, 0], crowd[member, 1], crowd[member, 2]
        for at in range(len(nearness)):
            squared = (places[0, at] - x) ** 2 + (places[1, at] - y) ** 2 + (places[2, at] - z) ** 2
            nearness[at] += 1 / (squared + blur_km**2)
