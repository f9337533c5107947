"""How much of something lies around each place, measured on a grid so that it takes linear time."""

import numpy as np
from numpy.typing import NDArray

from assignment.geo import compass, to_degrees
from assignment.pools import Floats, Ints
from assignment.pricing.remoteness import anchors_of

SIDE = 64  # cells
SAMPLE = 512  # places that decide where the grid lies
NARROWEST = 0.7  # in cells: a blur cannot be finer than the grid
GAPS_SQUARED = np.square(np.subtract.outer(*2 * [np.arange(SIDE)])).astype(np.float32)

Singles = NDArray[np.float32]


class Grid:
    """A square over most of some places in space. Whatever is outside it has no surroundings."""

    def __init__(self, places: Floats) -> None:
        sample = anchors_of(places, SAMPLE)
        self.axes = np.column_stack(compass(*to_degrees(sample.mean(axis=0))))
        ordered = np.sort(sample @ self.axes, axis=0)
        low, high = ordered[len(ordered) // 100], ordered[-1 - len(ordered) // 100]
        self.cell_km = max(1.2 * float((high - low).max()), 1.0) / SIDE
        self.corner = (low + high - SIDE * self.cell_km) / 2

    def cells(self, places: Floats) -> Ints:
        """Numbers the cell of each place. One more cell stands for everywhere else."""
        # A matrix product would wake threads, which cost more than they save on three columns.
        km = np.einsum("pd,da->ap", places, self.axes, order="C") - self.corner[:, None]
        north, east = np.floor(km / self.cell_km).astype(np.int32)
        inside = (np.minimum(north, east) >= 0) & (np.maximum(north, east) < SIDE)
        return np.where(inside, SIDE * north + east, SIDE**2).astype(np.int64)

    def sums(self, cells: Ints, amounts: Floats | Ints | None = None) -> Singles:
        sums = np.bincount(cells, amounts, SIDE**2 + 1)[:-1]
        return sums.reshape(SIDE, SIDE).astype(np.float32)

    def within(self, km: float, layers: Singles) -> Singles:
        """Returns for each layer and cell the sum around it, weighted by a bell of that width."""
        width = max(NARROWEST, km / self.cell_km)
        # The bell is cut off, as arithmetic on numbers near zero is slow.
        bell = np.exp(GAPS_SQUARED / np.float32(-2 * width**2)) * (25 * width**2 > GAPS_SQUARED)
        around = np.zeros((len(layers), SIDE**2 + 1), np.float32)
        around[:, :-1] = (bell @ layers @ bell).reshape(len(layers), -1)
        return around * np.float32((km / self.cell_km / width) ** 2)
