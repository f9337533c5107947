"""Shortest paths from many sources at once, with a lane of the processor's vectors for each.

Neighbouring sources share most of their paths, so a few sweeps outwards settle all their lanes.
This is the label-correcting search of Yanagisawa, "A multi-source label-correcting algorithm for
the all-pairs shortest paths problem" (2010), with a fixed order in place of its queue.
"""

import numba
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from streets.arrays import Bools, Floats, Ints


def swept_weights(graph: csr_array, sources: Ints, limit: float) -> Floats:
    """The least weight to each node, in a column for each source. Past the limit it is infinite."""
    from_one = dijkstra(graph, indices=sources[len(sources) // 2])
    order = np.argsort(from_one)
    weights = np.full((len(order), len(sources)), np.inf)
    weights[sources, np.arange(len(sources))] = 0
    changed = np.zeros(len(order), bool)
    changed[sources] = True
    arcs = graph.indptr.astype(np.int64), graph.indices.astype(np.int64), graph.data
    while changed.any():
        sweep(*arcs, order, limit, weights, changed)
        order = order[::-1].copy()  # Paths that lead inwards settle on the way back.
    return weights


@numba.njit(nogil=True)  # It compiles in a third of a second, so it needs no cache.
def sweep(
    starts: Ints,
    heads: Ints,
    lengths: Floats,
    order: Ints,
    limit: float,
    weights: Floats,
    changed: Bools,
) -> None:
    """Follows the arcs that leave each changed node, and marks the nodes that they improve."""
    for node in order:
        if changed[node]:
            changed[node] = False
            for arc in range(starts[node], starts[node + 1]):
                head = heads[arc]
                changed[head] |= relax(weights[node], lengths[arc], limit, weights[head])


@numba.njit(inline="always")
def relax(tail: Floats, length: float, limit: float, head: Floats) -> bool:
    improved = 0
    for lane in range(len(tail)):
        weight = tail[lane] + length
        better = (weight < head[lane]) & (weight <= limit)
        head[lane] = weight if better else head[lane]
        improved += better
    return improved > 0
