"""Outcomes that depend on who did a task, and the simple ways to say what another would have got.

A trace is a task's hidden difficulty times a factor for the class of worker. A dispatcher who
sends the hard tasks to one class makes that class look slow, so a logged trace cannot be replayed
as it is, and class means mislead too.
"""

from dataclasses import dataclass

import numpy as np

from assignment.pools import Bools, Floats, Ints

LEAST_SEPARATION = 0.05


@dataclass(frozen=True)
class Traces:
    outcome: Floats  # positive
    action: Ints  # the class of worker, from 0, with none missing
    policy: Ints  # that chose it, likewise
    features: Floats  # a row for each trace: what else was logged about its task

    def __len__(self) -> int:
        return len(self.outcome)

    def __getitem__(self, rows: Ints | Bools) -> "Traces":
        return Traces(**{name: values[rows] for name, values in vars(self).items()})

    @property
    def classes(self) -> int:
        return int(self.action.max()) + 1

    @property
    def policies(self) -> int:
        return int(self.policy.max()) + 1

    def mixes(self) -> Floats:
        """Returns the share of each policy's tasks (rows) that went to each class (columns)."""
        counts = np.zeros((self.policies, self.classes))
        np.add.at(counts, (self.policy, self.action), 1)
        return counts / counts.sum(axis=1, keepdims=True)

    def separation(self) -> float:
        """Measures how unlike the policies' mixes are. Near 0, the classes cannot be told apart."""
        if self.policies < self.classes:
            return 0.0
        return float(np.linalg.svd(self.mixes(), compute_uv=False).min())


@dataclass(frozen=True)
class Factored:
    """An estimate of each trace's latent and each class's factor, both as logarithms."""

    latent: Floats
    factor: Floats

    @classmethod
    def by(cls, traces: Traces, factor: Floats) -> "Factored":
        return cls(np.log(traces.outcome) - factor[traces.action], factor)

    def under(self, action: Ints) -> Floats:
        """Returns the outcomes, had the same tasks gone to these classes."""
        return np.exp(self.latent + self.factor[action])


def plain_replay(traces: Traces) -> Factored:
    """Takes the outcome for a property of the task alone."""
    return Factored.by(traces, np.zeros(traces.classes))


def supervised(traces: Traces) -> Factored:
    """Regresses the outcome on the class and all that is logged. Each task keeps its residual."""
    design = np.column_stack([np.eye(traces.classes)[traces.action], traces.features])
    weights = np.linalg.lstsq(design, np.log(traces.outcome))[0]
    return Factored.by(traces, weights[: traces.classes])


def linear_invariance(traces: Traces, subset: Bools | None = None) -> Factored:
    """Policies drawn at random meet the same mean difficulty, so only their mixes differ."""
    used = traces if subset is None else traces[subset]
    members = used.policy == np.unique(used.policy)[:, None]
    averaging = members / members.sum(axis=1, keepdims=True)
    mixes, means = averaging @ np.eye(traces.classes)[used.action], averaging @ np.log(used.outcome)
    return Factored.by(traces, np.linalg.lstsq(mixes, means)[0].astype(float))
