"""Real mobile bandwidth, second by second."""

from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.harness import Bench, MissingDataError
from offloading.columns import Floats

NETWORKS = {"Norway 3G": "norway_3g", "Belgium 4G": "belgium_4g"}


def bits_per_second(bench: Bench, network: str) -> Floats:
    """Returns all of a network's traces, end to end, with their outages."""
    return read_traces(bench.need(f"data/bandwidth/{NETWORKS[network]}"))


def available(bench: Bench) -> dict[str, Floats]:
    """Returns the traces by network, or none if they are absent, for parts that can do without."""
    try:
        return {network: bits_per_second(bench, network) for network in NETWORKS}
    except MissingDataError as absent:
        bench.go_without(absent)
        return {}


@cache
def read_traces(folder: Path) -> Floats:
    seconds = []
    for path in sorted(folder.glob("*.csv")):
        start, duration, kbps = np.loadtxt(path, delimiter=",", skiprows=1, unpack=True)
        moments = np.arange(start[0], start[-1] + duration[-1], 1000)
        seconds.append(1000 * kbps[np.searchsorted(start, moments, "right") - 1])
    return np.concatenate(seconds)


def stretches(trace: Floats, rng: np.random.Generator, slots: int, *users: int) -> Floats:
    """Cuts, for each user, `slots` consecutive seconds from a random start."""
    return trace[np.add.outer(np.arange(slots), rng.integers(len(trace), size=users)) % len(trace)]
