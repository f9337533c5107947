"""Benchmarks: one package each, whose `PARTS` maps a name to a function of a `Bench`."""
