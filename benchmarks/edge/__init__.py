"""`crowdveil bench edge`. The timed parts are game, exits and cuts."""

from benchmarks.edge import binary, cuts, ddrl, exits, game

PARTS = {
    "game": game.speed,
    "coordination": game.coordination,
    "d-drl": ddrl.learning,
    "binary": binary.comparison,
    "priority": binary.priority,
    "exits": exits.exits,
    "cuts": cuts.cuts,
}
