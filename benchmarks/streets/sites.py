"""Sites on the maps in the data folder."""

from pathlib import Path

import numpy as np

from benchmarks.harness import Bench
from streets import StreetMap
from streets.arrays import Floats


def real_maps(bench: Bench) -> dict[str, Path]:
    paths = bench.need_all("streets/maps/*.osm.pbf")
    return {path.name.removesuffix(".osm.pbf"): path for path in paths}


def draw_sites(street_map: StreetMap, mode: str, count: int, seed: int) -> Floats:
    """Latitudes and longitudes of ends of ways that the mode can reach. Most are junctions."""
    lines = [line for kind in street_map.lines().values() for line in kind]
    ends = np.unique(np.concatenate([line[[0, -1]] for line in lines]), axis=0)
    reached = street_map.network(mode).snap(ends[:, 0], ends[:, 1], within_km=0.001).reached
    return np.random.default_rng(seed).permutation(ends[reached])[:count].round(6)
