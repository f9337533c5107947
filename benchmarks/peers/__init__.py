"""The open solvers that the planner is measured against.

Each takes pools, seconds and a seed, and returns (worker, task) pairs in route order. The seconds
include building its model.
"""
