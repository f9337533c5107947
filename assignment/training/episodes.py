"""A simulated day as a learner sees it: a few periods, each with a state and a reward.

One round's prices move the day by far less than randomness does. So a learner's choice holds for
a period or more, and is judged against the same day, played with another choice.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from assignment.planner.prices import Prices
from assignment.policies.priced import PricingPolicy
from assignment.pools import HOUR, Floats
from assignment.pricing.features import situation_of
from assignment.pricing.market import Market
from assignment.pricing.spaces import OBSERVATIONS, SITUATIONS
from assignment.simulator import ROUND_SECONDS, Simulation

PERIOD_SECONDS, MOST_PERIODS = 2 * HOUR, 12  # a week has longer periods
HORIZONS = np.array([0, 0.5, 1, 2, 4, 8, 48]) * HOUR
CRITIC_FEATURES = 3 * (len(HORIZONS) - 1) + 2

# From the number of the period and an observation to an action.
Actor = Callable[[int, Floats], Floats]
Appraise = Callable[[Market, Prices], Prices]


@dataclass(frozen=True)
class Episode:
    rewards: Floats  # by period, in units of what the crew could earn in a usual period
    critic_features: Floats  # by period: the state at its start and what is to come, for the critic
    period: np.ndarray  # of each round in which prices were set
    observations: Floats  # in those rounds
    situations: Floats
    objective: float

    def gain_over(self, other: "Episode") -> float:
        """Returns the gain in the objective, in percent."""
        return 100 * (self.objective - other.objective) / max(1e-9, other.objective)


class ActorPolicy(PricingPolicy):
    """Lets a learner act and appraise, and notes what it saw."""

    def __init__(self, actor: Actor, appraise: Appraise | None) -> None:
        self.actor, self.appraiser, self.period = actor, appraise, 0
        self.periods: list[int] = []
        self.observations: list[Floats] = []
        self.situations: list[Floats] = []

    def act(self, observation: Floats) -> Floats:
        return self.actor(self.period, observation)

    def appraise(self, market: Market, prices: Prices) -> Prices:
        self.periods.append(self.period)
        self.observations.append(market.observation)
        self.situations.append(situation_of(market))
        return self.appraiser(market, prices) if self.appraiser else prices


def play_episode(simulation: Simulation, actor: Actor, appraise: Appraise | None = None) -> Episode:
    tasks, workers = simulation.scenario.tasks, simulation.scenario.workers
    begins = np.fmin(workers.booked, workers.start).min(initial=np.inf)
    span = workers.end.max() - begins + ROUND_SECONDS if len(workers) else 0
    length = max(PERIOD_SECONDS, span / MOST_PERIODS)
    periods = int(np.ceil(span / length))
    rate = tasks.value.sum() / (1 + tasks.duration.sum())
    unit = 1e-9 + min(tasks.value.sum(), rate * (workers.end - workers.start).sum()) / max(
        1, periods
    )
    policy, playing = ActorPolicy(actor, appraise), simulation.next_round()
    earned, critic_features = [0.0], []
    for policy.period in range(periods):
        now = begins + policy.period * length
        critic_features.append(critic_features_at(simulation, now, rate) / unit)
        while playing and simulation.now < now + length:
            simulation.play(policy)
            playing = simulation.next_round()
        # Work that is booked but not yet done belongs to the next period.
        booked = np.maximum(0, simulation.workers.start - np.maximum(now + length, workers.start))
        earned.append(simulation.objective - 0.6 * rate * booked.sum())
    return Episode(
        np.diff(earned) / unit,
        np.reshape(critic_features, (-1, CRITIC_FEATURES)),
        np.array(policy.periods, int),
        np.reshape(policy.observations, (-1, len(OBSERVATIONS))),
        np.reshape(policy.situations, (-1, len(SITUATIONS))),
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
