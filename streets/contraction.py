"""Shrinks a graph to a core by contracting the nodes that have few neighbours.

This is the cheap, lower part of a contraction hierarchy (Geisberger and others, 2008), with no
witness searches. Contracting a node joins its neighbours by shortcuts, so distances among the
rest stay as they were. A shortest path then climbs from its source, crosses the core, and
descends to its sink. So a search needs only the core and what lies above its own ends.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import dijkstra

from streets.arrays import Bools, Floats, Ints, Progress, ranges
from streets.graph import lightest_arcs

MAX_NEIGHBOURS = 6
LEAST_GAIN = 0.02  # Contraction stops once a round would remove a smaller share of the nodes.
BATCH_CELLS, BATCH_SOURCES = 2_000_000, 128
LEAST_SWEPT = 12  # With fewer sources, a search from each is as quick as sweeping.

Arcs = tuple[Ints, Ints, Floats]  # Tails, heads and weights.


@dataclass(frozen=True)
class Hierarchy:
    """A contracted node keeps the arcs that it had at the time, shortcuts included."""

    up: csr_array  # The arcs that leave contracted nodes.
    down: csr_array  # The arcs that enter them, reversed.
    across: csr_array  # The arcs of the core.
    core: Ints

    def search(
        self, sources: Ints, sinks: Ints, core: Ints, limit: float = np.inf, backwards: bool = False
    ) -> Iterator[tuple[slice, Floats]]:
        """The least weights from each batch of sources to all sinks, through this much core.

        With `backwards`, they are the weights to the sources from the sinks.
        """
        starts, ends = (sinks, sources) if backwards else (sources, sinks)
        nodes, graph = self.search_graph(starts, ends, core)
        graph = (graph.T if backwards else graph).tocsr()
        sources, sinks = np.searchsorted(nodes, sources), np.searchsorted(nodes, sinks)
        step = np.clip(BATCH_CELLS // max(len(nodes), len(sinks), 1), 1, BATCH_SOURCES)
        for start in range(0, len(sources), step):
            batch = slice(start, start + step)
            distinct, row = np.unique(sources[batch], return_inverse=True)
            yield batch, least_weights(graph, distinct, limit)[:, sinks][row]

    def between(self, sources: Ints, sinks: Ints, core: Ints, limit: float) -> Floats:
        """The least weight from each source to the sink in the same position."""
        sources, row = np.unique(sources, return_inverse=True)
        sinks, column = np.unique(sinks, return_inverse=True)
        weights = np.empty(len(row))
        for batch, block in self.search(sources, sinks, core, limit):
            pairs = (batch.start <= row) & (row < batch.stop)
            weights[pairs] = block[row[pairs] - batch.start, column[pairs]]
        return weights

    def search_graph(self, starts: Ints, ends: Ints, core: Ints) -> tuple[Ints, coo_array]:
        """The nodes that such paths can use, and the arcs among them, numbered afresh."""
        climb, descent = reachable(self.up, starts), reachable(self.down, ends)
        used = climb | descent
        used[core] = True
        nodes = np.flatnonzero(used)
        number = np.full(len(used), -1, np.int32)
        number[nodes] = np.arange(len(nodes))
        lower, higher, falling = arcs_from(self.down, np.flatnonzero(descent))
        parts: list[Any] = [
            arcs_from(self.up, np.flatnonzero(climb)),
            arcs_from(self.across, core),
            (higher, lower, falling),
        ]
        tails, heads, weights = map(np.concatenate, zip(*parts, strict=True))
        inside = used[heads]
        arcs = weights[inside], (number[tails[inside]], number[heads[inside]])
        return nodes, coo_array(arcs, shape=(len(nodes),) * 2)


def least_weights(graph: csr_array, sources: Ints, limit: float) -> Floats:
    """A row for each source and a column for each node."""
    if len(sources) < LEAST_SWEPT:
        return dijkstra(graph, indices=sources, limit=limit)
    from streets.sweeps import swept_weights  # Reading a map needs no numba.

    return swept_weights(graph, sources, limit).T


def reachable(graph: csr_array, nodes: Ints) -> Bools:
    seen = np.zeros(graph.shape[0], bool)
    while len(nodes := np.unique(nodes[~seen[nodes]])):
        seen[nodes] = True
        nodes = arcs_from(graph, nodes)[1]
    return seen


def arcs_from(graph: csr_array, nodes: Ints) -> Arcs:
    """The arcs that leave these nodes, node after node."""
    starts = graph.indptr[nodes]
    counts = graph.indptr[nodes + 1] - starts
    stored = ranges(starts, counts)
    return np.repeat(nodes, counts), graph.indices[stored], graph.data[stored]


def contract(graph: csr_array, on_progress: Progress) -> Hierarchy:
    size = graph.shape[0]
    names = np.arange(size, dtype=np.int32)  # The first number of each node that is left.
    rng = np.random.default_rng(0)
    up: list[Arcs] = [(names[:0], names[:0], np.empty(0))]
    down = up.copy()
    while (chosen := independent_nodes(graph, rng)).sum() > LEAST_GAIN * len(names):
        tails, heads, weights = arcs_from(graph, np.arange(len(names), dtype=np.int32))
        leaving, entering = chosen[tails], chosen[heads]
        up.append((names[tails[leaving]], names[heads[leaving]], weights[leaving]))
        down.append((names[heads[entering]], names[tails[entering]], weights[entering]))

        # Each arc into a chosen node joins each arc out of it, to make a shortcut.
        _, onward, onward_weights = arcs_from(graph, heads[entering])
        inward = np.repeat(np.flatnonzero(entering), np.diff(graph.indptr)[heads[entering]])
        kept = ~(leaving | entering)
        renumbered, names = np.cumsum(~chosen, dtype=np.int32) - 1, names[~chosen]
        graph = lightest_arcs(
            renumbered[np.concatenate([tails[kept], tails[inward]])],
            renumbered[np.concatenate([heads[kept], onward])],
            np.concatenate([weights[kept], weights[inward] + onward_weights]),
            len(names),
        )
        on_progress((1 - len(names) / size) ** 3)  # The later rounds remove less in their time.
    left = graph.tocoo()
    across: list[Arcs] = [(names[left.row], names[left.col], left.data)]
    return Hierarchy(gather(up, size), gather(down, size), gather(across, size), names)


def gather(parts: list[Arcs], size: int) -> csr_array:
    tails, heads, weights = map(np.concatenate, zip(*parts, strict=True))
    return csr_array((weights, (tails, heads)), shape=(size, size))


def independent_nodes(graph: csr_array, rng: np.random.Generator) -> Bools:
    """Nodes with few neighbours, no two of them adjacent. Those with fewer are preferred."""
    linked = graph.astype(bool)
    linked = (linked + linked.T).tocoo()
    degree = np.bincount(linked.row, minlength=graph.shape[0])
    rank = degree + rng.permutation(len(degree)) / len(degree)
    chosen = (degree > 0) & (degree <= MAX_NEIGHBOURS)
    chosen[linked.row[rank[linked.col] < rank[linked.row]]] = False
    return chosen
