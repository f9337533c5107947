"""The experiments of Yang, Zhu, Li and Xi's paper on private task assignment with PPO."""

from benchmarks.paper.convergence import convergence
from benchmarks.paper.outcomes import balance, policies

PARTS = {"convergence": convergence, "policies": policies, "balance": balance}
