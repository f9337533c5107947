"""Deciding what phones compute themselves and what they send to an edge server.

solvers   the solvers by name, built in or plugged in
game      how many bytes each user uploads, when the server divides itself by uploads
binary    which whole jobs join the server's queue
split     a network with early exits, cut between a phone and the server

Only the learners and the network import torch.
"""
