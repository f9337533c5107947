"""A day to plan or simulate, with the workers' true positions."""

from dataclasses import dataclass

import numpy as np

from assignment.pools import Floats, Ints, Rules, Tasks, Workers


@dataclass(frozen=True)
class Scenario:
    tasks: Tasks
    workers: Workers
    task_ids: list[str]
    worker_ids: list[str]
    rules: Rules = Rules()

    @classmethod
    def numbered(cls, tasks: Tasks, workers: Workers) -> "Scenario":
        task_ids = [f"t{row}" for row in range(len(tasks))]
        return cls(tasks, workers, task_ids, [f"w{row}" for row in range(len(workers))])


@dataclass(frozen=True)
class Visits:
    """Stops, by row of the workers and tasks. Each worker's come in the order they are made."""

    worker: Ints
    task: Ints
    started: Floats
    offered: Floats  # NaN in a static plan

    def __len__(self) -> int:
        return len(self.task)

    @property
    def pairs(self) -> Ints:
        return np.column_stack([self.worker, self.task])


@dataclass(frozen=True)
class CheckIns:
    """Places and times at which people were somewhere, such as Gowalla's."""

    time: Floats
    lat: Floats
    lon: Floats
