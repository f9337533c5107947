"""Solvers by name: those built in, and those that other packages add by entry point.

A solver is a function of a problem and a seed. None is imported until it is used.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from offloading.binary.problem import Jobs
from offloading.columns import Bools, Floats
from offloading.game.problem import Game

ProblemT = TypeVar("ProblemT", Game, Jobs)
Solver = str | Callable[[ProblemT, int], ArrayLike]  # a name, or the function itself


class SolverError(ValueError):
    """A solver is unknown, failed, or gave an answer that breaks the problem's rules."""


@dataclass(frozen=True)
class Solvers(Generic[ProblemT]):
    group: str  # of entry points
    built_in: Mapping[str, str]
    check: Callable[[ProblemT, Floats], NDArray[Any]]

    def available(self) -> dict[str, EntryPoint]:
        """Lists the solvers by name. A plug-in cannot take the name of a built-in one."""
        own = {name: EntryPoint(name, path, self.group) for name, path in self.built_in.items()}
        return own | {e.name: e for e in entry_points(group=self.group) if e.name not in own}

    def names(self) -> list[str]:
        return list(self.available())

    def solve(self, solver: Solver[ProblemT], problem: ProblemT, seed: int = 0) -> NDArray[Any]:
        """Runs a solver and checks its answer. A name is only looked up, and never imported."""
        listed = {} if callable(solver) else self.available()
        if not callable(solver) and solver not in listed:
            raise SolverError(f"no solver named {solver!r}; choose from {', '.join(listed)}")
        name = getattr(solver, "__name__", solver)
        try:
            function = solver if callable(solver) else listed[solver].load()
            answer = np.asarray(function(problem, seed) if len(problem) else [], float)
            if answer.shape != (len(problem),):
                raise ValueError(f"it gave shape {answer.shape} for {len(problem)} users")
            return self.check(problem, answer)
        except (Exception, SystemExit) as error:
            kind = "" if type(error) is ValueError else f"{type(error).__name__}: "
            raise SolverError(f"the solver {name} failed: {kind}{error}") from error


def check_uploads(game: Game, uploads: Floats) -> Floats:
    if not ((uploads >= 0) & (uploads <= game.data * (1 + 1e-9))).all():
        raise ValueError("an upload is not between zero and its user's data")
    return np.minimum(uploads, game.limits)


def check_decisions(jobs: Jobs, decisions: Floats) -> Bools:
    if not np.isin(decisions, (0, 1)).all():
        raise ValueError("a decision is neither true nor false")
    return jobs.permitted(decisions)


GAME = Solvers[Game](
    "crowdveil.game_solvers",
    {
        "nash": "offloading.game.nash:solve",
        "best-response": "offloading.game.dynamics:solve",
        "coordinated": "offloading.game.coordinated:solve",
        "d-drl": "offloading.game.ddrl:solve",
    },
    check_uploads,
)
BINARY = Solvers[Jobs](
    "crowdveil.binary_solvers",
    {
        "perddqn": "offloading.binary.learned:perddqn",
        "ddqn": "offloading.binary.learned:ddqn",
        "ddpg": "offloading.binary.learned:ddpg",
        "exact": "offloading.binary.rules:exact",
        "surcharge": "offloading.binary.rules:with_surcharge",
        "greedy": "offloading.binary.rules:greedy",
        "random": "offloading.binary.rules:at_random",
        "all-local": "offloading.binary.rules:all_local",
        "all-offload": "offloading.binary.rules:all_offload",
    },
    check_decisions,
)
