"""Jobs released together, each run on its phone or queued, in order, for the edge's servers."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from offloading.columns import LARGEST, Bools, ColumnError, Floats, checked_columns

DEFAULTS = {
    "local_energy": 0,
    "transmit_power": 0,
    "edge_energy": 0,
    "deadline": LARGEST,
    "must_offload": 0,
}


@dataclass(frozen=True)
class Jobs:
    """Jobs, in seconds, joules and watts. The last axis is the job; a first one holds slots."""

    data: Floats  # to upload, in the unit of the bandwidth
    bandwidth: Floats  # a job with none stays on its phone
    local_time: Floats
    local_energy: Floats
    transmit_power: Floats
    edge_time: Floats  # on one server, once its turn has come
    edge_energy: Floats
    deadline: Floats
    must_offload: Floats  # 1 where the phone lacks the battery or the storage
    servers: int
    time_weight: float  # ω: a second costs this much, and a joule 1 − ω
    miss_cost: float  # of each deadline missed

    @classmethod
    def of(
        cls, servers: int = 1, time_weight: float = 0.8, miss_cost: float = 1, **columns: ArrayLike
    ) -> Self:
        """Builds checked jobs. Scalars are repeated, and the columns in DEFAULTS are optional."""
        if not (servers >= 1 and 0 <= time_weight <= 1 and 0 <= miss_cost <= LARGEST):
            raise ValueError("jobs need a server, a time_weight from 0 to 1 and a miss_cost")
        checked = checked_columns(DEFAULTS | columns)
        if (stuck := (checked["must_offload"] > 0) & (checked["bandwidth"] == 0)).any():
            raise ColumnError(int(stuck.argmax()), "the job must offload but has no bandwidth")
        return cls(**checked, servers=servers, time_weight=time_weight, miss_cost=miss_cost)

    def __len__(self) -> int:
        return self.data.shape[-1]

    def __getitem__(self, index: object) -> Self:
        columns = {name: v[index] for name, v in vars(self).items() if isinstance(v, np.ndarray)}  # type: ignore[call-overload]
        return replace(self, **columns)

    @property
    def allowed(self) -> Bools:
        """Says, along a last axis of two, whether each job may stay and whether it may go."""
        return np.stack([self.must_offload == 0, self.bandwidth > 0], axis=-1)

    def permitted(self, offload: ArrayLike) -> Bools:
        """Returns the decisions, with any that a job cannot follow reversed."""
        return (np.asarray(offload, bool) | (self.must_offload > 0)) & (self.bandwidth > 0)

    @property
    def upload_time(self) -> Floats:
        never = np.full(self.data.shape, LARGEST)
        return np.divide(self.data, self.bandwidth, out=never, where=self.bandwidth > 0)

    def finish_time(self, server_free: Floats) -> Floats:
        return np.maximum(self.upload_time, server_free) + self.edge_time

    def local_cost(self) -> Floats:
        return self.cost(self.local_time, self.local_energy)

    def offload_cost(self, server_free: Floats) -> Floats:
        energy = self.transmit_power * self.upload_time + self.edge_energy
        return self.cost(self.finish_time(server_free), energy)

    def cost(self, delay: Floats, energy: Floats) -> Floats:
        missed = self.miss_cost * (delay > self.deadline)
        return self.time_weight * delay + (1 - self.time_weight) * energy + missed


class Queue:
    """Takes the jobs in turn, for any number of slots, or of decisions about one slot, at once."""

    def __init__(self, jobs: Jobs, rows: int | None = None) -> None:
        self.jobs = jobs if jobs.data.ndim == 2 else jobs[None]
        rows = rows or len(self.jobs.data)
        self.turn = 0
        self.job = self.jobs[:, :1]  # the one whose turn it is, as a column
        self.free = np.zeros((rows, jobs.servers))  # when each server is, earliest first
        self.decisions = np.zeros((rows, len(jobs)), bool)
        self.cost, self.delay = np.zeros(rows), np.zeros(rows)  # summed over the jobs so far

    @property
    def remaining(self) -> int:
        return len(self.jobs) - self.turn

    def saving(self) -> Floats:
        """Returns how much less the present job itself costs on the edge than on its phone."""
        return (self.job.local_cost() - self.job.offload_cost(self.free[:, :1]))[:, 0]

    def free_if_offloaded(self) -> Floats:
        return np.sort(np.hstack([self.job.finish_time(self.free[:, :1]), self.free[:, 1:]]))

    def decide(self, offload: ArrayLike) -> None:
        job, first_free = self.job, self.free[:, :1]
        goes = job.permitted(np.reshape(offload, (-1, 1)))
        self.cost += np.where(goes, job.offload_cost(first_free), job.local_cost())[:, 0]
        self.delay += np.where(goes, job.finish_time(first_free), job.local_time)[:, 0]
        self.free = np.where(goes, self.free_if_offloaded(), self.free)
        self.decisions[:, self.turn] = goes[:, 0]
        self.turn += 1
        self.job = self.jobs[:, self.turn : self.turn + 1]


def play(jobs: Jobs, decisions: Bools) -> Queue:
    """Returns the queue after each row of decisions, with its cost and delay."""
    decisions = np.atleast_2d(decisions)
    queue = Queue(jobs, len(decisions))
    for offload in decisions.T:
        queue.decide(offload)
    return queue


def outcomes(jobs: Jobs, decisions: Bools) -> tuple[Floats, Floats]:
    """Returns each job's own cost and delay, in one slot."""
    queue, server_free = Queue(jobs), np.empty(len(jobs))
    for turn, offload in enumerate(decisions):
        server_free[turn] = queue.free[0, 0]
        queue.decide(offload)
    goes = queue.decisions[0]
    cost = np.where(goes, jobs.offload_cost(server_free), jobs.local_cost())
    return cost, np.where(goes, jobs.finish_time(server_free), jobs.local_time)
