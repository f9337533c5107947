"""The `ppo` policy against a solver run every round, and against simpler policies."""

from benchmarks.policy.comparisons import against_pyvrp, against_simpler
from benchmarks.policy.field import against_pyvrp_on_streets, days, weeks
from benchmarks.policy.idle import idle
from benchmarks.policy.kinds import kinds
from benchmarks.policy.speed import speed

PARTS = {
    "days": days,
    "weeks": weeks,
    "street-pyvrp": against_pyvrp_on_streets,
    "pyvrp": against_pyvrp,
    "simpler": against_simpler,
    "kinds": kinds,
    "idle": idle,
    "speed": speed,
}
