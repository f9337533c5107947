"""The route planner: ruin and recreate with annealing, compiled by numba.

`solve.plan` is the way in. `build` turns pools into the arrays of `layout`; `rules` holds every
constraint and the objective; `search` repeats `ruin` and `recreate` on `routes`.
"""
