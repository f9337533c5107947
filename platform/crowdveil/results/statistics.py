"""One value for each group of readings."""

from dataclasses import dataclass

import numpy as np

from assignment.pools import Floats, Ints
from crowdveil.core.grouping import sort_within

LABELS = {"median": "Median", "mean": "Mean", "energy_mean": "Energy mean"}


@dataclass(frozen=True)
class Groups:
    """The figures of each group of readings, in rising order of `ids`."""

    ids: Ints
    readings: Ints
    value: Floats
    lowest: Floats
    highest: Floats

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Ints | slice) -> "Groups":
        return Groups(**{name: column[rows] for name, column in vars(self).items()})


def summarise(groups: Ints, values: Floats, statistic: str) -> Groups:
    order, starts, sizes = sort_within(groups, values)
    ids, values = groups[order[starts]], values[order]
    highest = values[starts + sizes - 1]
    if statistic == "median":
        value = (values[starts + (sizes - 1) // 2] + values[starts + sizes // 2]) / 2
    elif statistic == "energy_mean":
        # Decibels average as the energies that they stand for: 50 and 80 dB make 77. Measuring
        # from the loudest keeps the powers of ten from overflowing.
        energies = 10 ** ((values - np.repeat(highest, sizes)) / 10)
        value = highest + 10 * np.log10(np.add.reduceat(energies, starts) / sizes)
    else:
        value = np.add.reduceat(values, starts) / (1 if statistic == "count" else sizes)
    return Groups(ids, sizes, value, values[starts], highest)
