"""`crowdveil bench edge`. The timed parts are game, exits, cuts and latency."""

from benchmarks.edge import accuracy, binary, cuts, ddrl, exits, game, latency

PARTS = {
    "game": game.speed,
    "coordination": game.coordination,
    "d-drl": ddrl.learning,
    "binary": binary.comparison,
    "priority": binary.priority,
    "accuracy": accuracy.accuracy,
    "exits": exits.exits,
    "cuts": cuts.cuts,
    "latency": latency.latency,
}
