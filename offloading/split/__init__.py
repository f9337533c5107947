"""Early-exit inference, split between a phone and an edge server.

A network is a row of stages, each a block and a head. At cut k the phone runs the first k stages.
`card`, `cuts`, `photos`, `thresholds` and `wire` need no torch.
"""
