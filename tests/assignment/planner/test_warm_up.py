import pytest

from assignment import idle
from assignment.effort import Effort
from assignment.planner.annealing import anneal
from assignment.planner.first_plan import place_in_order
from assignment.planner.solve import plan, warm_up
from tests.assignment.cases import awkward_pools
from tests.assignment.on_streets import moved_to


@pytest.mark.parametrize("on_streets", [False, True])
def test_a_search_after_warming_up_compiles_nothing(town, on_streets):
    pools = awkward_pools(0, 80, 6)
    if on_streets:
        pools = moved_to(town, pools, 0)
    warm_up(pools.streets)
    idle.warm_up(pools.streets)
    compiled = [kernel.signatures for kernel in (place_in_order, anneal)]

    assert len(plan(pools, Effort(steps=1000)))
    assert [kernel.signatures for kernel in (place_in_order, anneal)] == compiled
