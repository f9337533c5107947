"""A simulated day as a learner sees it: a few periods, each with a state and a reward.

One round's prices move the day by far less than randomness does. So a learner's choice holds for
a period or more, and is judged against the same day, played with another choice.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from assignment.policies.priced import PricingPolicy
from assignment.pools import HOUR, Floats
from assignment.pricing.spaces import OBSERVATIONS
from assignment.simulator import ROUND_SECONDS, Simulation

PERIOD_SECONDS = 2 * HOUR
HORIZONS = np.array([0, 0.5, 1, 2, 4, 8, 48]) * HOUR
CRITIC_FEATURES = 3 * (len(HORIZONS) - 1) + 2

# From the number of the period and an observation to an action.
Actor = Callable[[int, Floats], Floats]


@dataclass(frozen=True)
class Episode:
    rewards: Floats  # by period, in units of what the crew could earn in a usual period
    critic_features: Floats  # by period: the state at its start and what is to come, for the critic
    period: np.ndarray  # of each round in which the actor was asked
    observations: Floats  # in those rounds
    objective: float

    def gain_over(self, other: "Episode") -> float:
        """Returns the gain in the objective, in percent."""
        return 100 * (self.objective - other.objective) / max(1e-9, other.objective)


class ActorPolicy(PricingPolicy):
    def __init__(self, actor: Actor) -> None:
        self.actor, self.period = actor, 0
        self.periods: list[int] = []
        self.observations: list[Floats] = []

    def act(self, observation: Floats) -> Floats:
        self.periods.append(self.period)
        self.observations.append(observation)
        return self.actor(self.period, observation)


def play_episode(simulation: Simulation, actor: Actor) -> Episode:
    tasks, workers = simulation.scenario.tasks, simulation.scenario.workers
    begins = workers.start.min(initial=np.inf) // ROUND_SECONDS * ROUND_SECONDS
    periods = int((workers.end.max() - begins) // PERIOD_SECONDS) + 1 if len(workers) else 0
    rate = tasks.value.sum() / (1 + tasks.duration.sum())
    unit = 1e-9 + min(tasks.value.sum(), rate * (workers.end - workers.start).sum()) / max(
        1, periods
    )
    policy, playing = ActorPolicy(actor), simulation.next_round()
    earned, critic_features = [0.0], []
    for policy.period in range(periods):
        now = begins + policy.period * PERIOD_SECONDS
        critic_features.append(critic_features_at(simulation, now, rate) / unit)
        while playing and simulation.now < now + PERIOD_SECONDS:
            simulation.play(policy)
            playing = simulation.next_round()
        # Work that is booked but not yet done belongs to the next period.
        booked = np.maximum(
            0, simulation.workers.start - np.maximum(now + PERIOD_SECONDS, workers.start)
        )
        earned.append(simulation.objective - 0.6 * rate * booked.sum())
    return Episode(
        np.diff(earned) / unit,
        np.reshape(critic_features, (-1, CRITIC_FEATURES)),
        np.array(policy.periods, int),
        np.reshape(policy.observations, (-1, len(OBSERVATIONS))),
        float(simulation.objective),
    )


def critic_features_at(simulation: Simulation, now: float, rate: float) -> Floats:
    """Returns the critic's input, in money: work to come, work to lapse and time, by horizon."""
    tasks, shifts, edges = simulation.tasks, simulation.scenario.workers, now + HORIZONS
    waiting = (tasks.opens < now) & (tasks.closes >= now) & (tasks.slots > 0)
    value = tasks.value * tasks.slots
    coming = np.histogram(tasks.opens, edges, weights=value)[0]
    lapsing = np.histogram(tasks.closes[waiting], edges, weights=value[waiting])[0]
    on_shift = np.clip(edges[:, None], shifts.start, shifts.end).sum(axis=1)
    booked = np.maximum(0, simulation.workers.start - np.maximum(now, shifts.start)).sum()
    surplus = np.maximum(0, tasks.value - rate * tasks.duration)[waiting].sum()
    return np.concatenate(
        [coming / 4, lapsing, rate * np.diff(on_shift) / 2, [rate * booked, surplus]]
    )
