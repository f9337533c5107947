"""A simulated day as a learner sees it: a few spells, each with a state and a reward.

One round's prices move the day by far less than chance does. So a learner's choice holds for a
spell or more, and is judged against a twin: the same day, played with another choice.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from assignment.policies.learned import PricingPolicy
from assignment.pools import HOUR, Floats
from assignment.pricing.spaces import OBSERVATIONS
from assignment.simulator import ROUND_SECONDS, Simulation

SPELL_SECONDS = 2 * HOUR
HORIZONS = np.array([0, 0.5, 1, 2, 4, 8, 48]) * HOUR
FORESIGHT = 3 * (len(HORIZONS) - 1) + 2

# From the number of the spell and an observation to an action.
Actor = Callable[[int, Floats], Floats]


@dataclass(frozen=True)
class Episode:
    rewards: Floats  # by spell, in units of what the crew could earn in a usual spell
    foresight: Floats  # by spell: the state at its start and what is to come, for the critic
    spell: np.ndarray  # of each round in which the actor was asked
    observations: Floats  # in those rounds
    objective: float

    def gain_over(self, other: "Episode") -> float:
        """In percent."""
        return 100 * (self.objective - other.objective) / max(1e-9, other.objective)


class Steered(PricingPolicy):
    def __init__(self, actor: Actor) -> None:
        self.actor, self.spell = actor, 0
        self.spells: list[int] = []
        self.observations: list[Floats] = []

    def act(self, observation: Floats) -> Floats:
        self.spells.append(self.spell)
        self.observations.append(observation)
        return self.actor(self.spell, observation)


def play_episode(simulation: Simulation, actor: Actor) -> Episode:
    tasks, workers = simulation.scenario.tasks, simulation.scenario.workers
    begins = workers.start.min(initial=np.inf) // ROUND_SECONDS * ROUND_SECONDS
    spells = int((workers.end.max() - begins) // SPELL_SECONDS) + 1 if len(workers) else 0
    rate = tasks.value.sum() / (1 + tasks.duration.sum())
    unit = 1e-9 + min(tasks.value.sum(), rate * (workers.end - workers.start).sum()) / max(
        1, spells
    )
    policy, playing = Steered(actor), simulation.next_round()
    earned, foresight = [0.0], []
    for policy.spell in range(spells):
        now = begins + policy.spell * SPELL_SECONDS
        foresight.append(foresee(simulation, now, rate) / unit)
        while playing and simulation.now < now + SPELL_SECONDS:
            simulation.play(policy)
            playing = simulation.next_round()
        # Work that is booked but not yet done belongs to the next spell.
        booked = np.maximum(
            0, simulation.workers.start - np.maximum(now + SPELL_SECONDS, workers.start)
        )
        earned.append(simulation.objective - 0.6 * rate * booked.sum())
    return Episode(
        np.diff(earned) / unit,
        np.reshape(foresight, (-1, FORESIGHT)),
        np.array(policy.spells, int),
        np.reshape(policy.observations, (-1, len(OBSERVATIONS))),
        float(simulation.objective),
    )


def foresee(simulation: Simulation, now: float, rate: float) -> Floats:
    """Amounts of money: work to come, work that will lapse, and the crew's time, by horizon."""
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
