"""Binary offloading with queueing (Ge et al., 2021).

A solver takes `Jobs` and returns, for each, whether it goes to the edge.
"""
