"""Where to cut: the expected latency of each cut, and the best one that is allowed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Stages:
    """The costs of a network's stages, with one entry for each."""

    phone_seconds: Sequence[float]
    edge_seconds: Sequence[float]
    input_bytes: Sequence[int]  # on the wire, of what enters the stage
    reach: Sequence[float]  # the share of inputs that no earlier head answers

    def __post_init__(self) -> None:
        columns = list(vars(self).values())
        if len(set(map(len, columns))) != 1 or not (np.array(columns) >= 0).all():
            raise ValueError("every stage needs two times, a size and a share, none negative")

    def __len__(self) -> int:
        return len(self.reach)

    def up_to(self, last: int) -> "Stages":
        return Stages(*(column[: last + 1] for column in vars(self).values()))

    def onward_from(self, first: int) -> "Stages":
        """Returns the stages that lie ahead of an input that has reached `first`."""
        ahead = Stages(*(column[first:] for column in vars(self).values()))
        return replace(ahead, reach=reach_from(self.reach, first))


def reach_from(reach: Sequence[float], first: int) -> list[float]:
    """Returns the shares of the inputs at `first` that reach it and each later stage."""
    return [share / reach[first] if reach[first] else 1 for share in reach[first:]]


def cut_latencies(stages: Stages, bandwidth: float, round_trip: float = 0) -> NDArray[np.float64]:
    """Returns each cut's mean seconds, from 0 (all on the edge) to len(stages) (all local).

    `bandwidth` is in bytes a second. With none, only the last cut is finite.
    """
    if not (bandwidth >= 0 and round_trip >= 0):
        raise ValueError("bandwidth and round trip must be numbers, zero or more")
    reach = np.asarray(stages.reach)
    phone = np.cumsum([0, *(reach * stages.phone_seconds)])
    edge = np.cumsum([0, *(reach * stages.edge_seconds)[::-1]])[::-1]
    link = np.full(len(stages), math.inf)
    if bandwidth:
        link = reach * (round_trip + np.asarray(stages.input_bytes) / bandwidth)
    return phone + np.append(link, 0) + edge


def best_cut(
    stages: Stages, bandwidth: float, round_trip: float = 0, allowance: float = math.inf
) -> int:
    """Returns the fastest cut that sends at most `allowance` bytes. Of equals, the latest."""
    fits = np.append(stages.input_bytes, 0) <= allowance
    latencies = np.where(fits, cut_latencies(stages, bandwidth, round_trip), math.inf)
    return len(stages) - int(latencies[::-1].argmin())


def best_exit(
    stages: Stages,
    accuracy: Sequence[float],
    deadline: float,
    bandwidth: float,
    round_trip: float = 0,
) -> tuple[int, int]:
    """Returns the most accurate last stage whose best cut meets the deadline, and that cut.

    After Edgent (Li et al., 2018). The deadline binds an input that goes all the way, not just the
    mean. If no stage meets it, the answer is the quickest there is: the first.
    """
    hardest = Stages(
        stages.phone_seconds, stages.edge_seconds, stages.input_bytes, [1] * len(stages)
    )
    in_time = [
        last
        for last in range(len(stages))
        if cut_latencies(hardest.up_to(last), bandwidth, round_trip).min() <= deadline
    ]
    last = max(in_time, key=accuracy.__getitem__, default=0)
    return last, best_cut(hardest.up_to(last), bandwidth, round_trip)
