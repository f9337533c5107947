import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import random_array
from scipy.sparse.csgraph import dijkstra

from streets.sweeps import swept_weights


@pytest.mark.parametrize("limit", [np.inf, 150.0, 0.0])
@pytest.mark.parametrize("arcs_per_node", [1, 2, 6])
def test_sweeps_agree_with_a_search_from_each_source(arcs_per_node, limit):
    rng = np.random.default_rng(arcs_per_node)
    graph = random_array((400, 400), density=arcs_per_node / 400, format="csr", rng=rng)
    graph.data = np.ceil(100 * graph.data)
    sources = rng.choice(400, 37, replace=False)
    expected = dijkstra(graph, indices=sources, limit=limit)
    assert_array_equal(swept_weights(graph, sources, limit).T, expected)
