"""Reads a plan in the terms that the peers are given."""

from benchmarks.peers.model import COINS_PER_PRIZE, model_of
from benchmarks.peers.with_pyvrp import problem_data, solution_of


def value_to_peers(pools, pairs):
    """Returns the plan's welfare by PyVRP's own sums. A route that it forbids earns nothing."""
    solution = solution_of(problem_data(model_of(pools)), pairs)
    return (solution.prizes() - solution.distance_cost()) * pools.prizes.mean() / COINS_PER_PRIZE
