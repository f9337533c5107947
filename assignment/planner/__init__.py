"""The route planner: ruin and recreate with annealing, compiled by numba.

`solve.plan` is the way in. `build` turns pools into the arrays of `layout`, and `rules` holds every
constraint and the objective. After `first_plan`, `annealing` repeats `step`: `ruin` takes stops off
the `routes`, `recreate` places the `shortlist`, and `journal` undoes what is not kept.
"""
