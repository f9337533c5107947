"""The days and weeks that the networks are trained on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from assignment.behaviour import Behaviour
from assignment.cities import DayShape, day_in, synthetic_city, synthetic_day
from assignment.effort import Effort
from assignment.pools import DAY, Rules
from assignment.pricing.spaces import IN_FORCE, action_of
from assignment.scenario import Scenario
from assignment.simulator import PRIVACY_LEVELS, Simulation
from assignment.street_days import city_at, streets_for, venues_and_streets
from assignment.training.episodes import play_episode
from assignment.training.fieldwork import field_campaign, log_uniform, with_some_booked

# Good prices hardly depend on how hard the planner searches, so training saves on it.
EFFORT = Effort(share=0.3)
TRIED_DAYS = 8
# Each of these names in KINDS is as likely as the next.
MIX = 3 * ("long tasks", "field day") + 2 * ("week",) + ("booked week", "mixed week")
OWN_SHARE = 0.75  # the rest stay synthetic, so that fine-tuning forgets nothing


@dataclass(frozen=True)
class DaySampler:
    """A source of training days: varied synthetic ones, unless a field narrows them."""

    size: tuple[int, int] | None = None  # plain days with that many tasks and workers
    own: Scenario | None = None  # a publisher's own files
    # A map for the own days or, without any, for the synthetic ones. It is a path because a
    # sampler is sent to other processes, which each load the tables once.
    streets: Path | None = None
    kinds: tuple[str, ...] = MIX

    def start(self, seed: int) -> Simulation:
        """Starts a day.

        The seed fixes it, with its privacy noise and the workers' random choices.
        """
        rng = np.random.default_rng([seed, 2])
        if self.size:
            day = synthetic_day(seed, *self.size)
            return Simulation(day, privacy="off", seed=seed, effort=EFFORT)
        if self.own and rng.random() < OWN_SHARE:
            day = resampled(on_streets(self.own, self.streets), rng)
        else:
            kind = self.kinds[rng.integers(len(self.kinds))]
            day = KINDS[kind](rng, None if self.own else self.streets)
        privacy = str(rng.choice(PRIVACY_LEVELS, p=[0.2, 0.1, 0.6, 0.1]))
        fickle = rng.random() < 0.2
        behaviour = Behaviour(*rng.uniform(0, [0.15, 0.3, 0.3])) if fickle else Behaviour()
        return Simulation(day, privacy=privacy, seed=seed, behaviour=behaviour, effort=EFFORT)


def on_streets(own: Scenario, map_file: Path | None) -> Scenario:
    if map_file is None:
        return own
    sites, modes = np.array([own.tasks.lat, own.tasks.lon]), np.unique(own.workers.modes)
    return replace(own, streets=streets_for(map_file, sites.tobytes(), tuple(modes.tolist())))


def check_worth_tuning(own: Scenario) -> None:
    """Refuses files on whose days prices would fade out, as training could learn nothing there."""
    for seed in range(TRIED_DAYS):
        day = Simulation(resampled(own, np.random.default_rng(seed)), effort=EFFORT)
        if (play_episode(day, lambda *_: action_of()).situations.sum(axis=1) > IN_FORCE).any():
            return
    raise ValueError(
        "there is nothing to fine-tune: prices matter only when tasks stay open for later shifts, "
        "or keep arriving at short notice while workers are scarce. Give the time at which each "
        "task appears as `published`"
    )


def varied_day(rng: np.random.Generator, map_file: Path | None = None) -> Scenario:
    tasks, window = round(log_uniform(rng, 150, 1200)), log_uniform(rng, 0.6, 2)
    minutes = log_uniform(rng, 3, 20) if rng.random() < 0.2 else log_uniform(rng, 20, 55)
    unevenness = 0 if rng.random() < 0.1 else rng.uniform(0.6, 0.8)
    notices = [(0, 0), (0, 120), (2 * 24 * 60, 4 * 24 * 60)]
    speeds = [(15,), (5,), (5, 15), (5, 15, 30)]
    shape = DayShape(
        duration_min=(minutes * (1 - unevenness), minutes * (1 + unevenness)),
        window_min=(30 * window, 120 * window),
        notice_min=notices[rng.choice(len(notices), p=[0.83, 0.15, 0.02])],
        value_per_reward=(1.5 - (spread := rng.uniform(0, 0.5)), 1.5 + spread),
        reward_deviation=rng.uniform(1, 5),
        shift_hours=(2, rng.uniform(4, 8)),
        speeds_kmh=speeds[rng.choice(len(speeds), p=[0.5, 0.2, 0.2, 0.1])],
        cost_per_km=log_uniform(rng, 0.4, 2),
    )
    # From a crew that has time to spare to one that can do a fifth of the work.
    workers = max(3, round(tasks * (minutes + 7) / 42 / log_uniform(rng, 3, 32)))
    venues, streets = venues_and_streets(map_file) if map_file else (None, None)
    city = synthetic_city(rng) if venues is None else city_at(venues, rng)
    day = replace(day_in(city, rng, tasks, workers, shape), streets=streets)
    if rng.random() < 0.05:
        return replace(day, rules=Rules(budget=rng.uniform(0.1, 0.6) * day.tasks.reward.sum()))
    return day


def field_week(booked: float, rng: np.random.Generator, map_file: Path | None) -> Scenario:
    return with_some_booked(field_campaign(rng, int(rng.integers(3, 9)), map_file), booked, rng)


KINDS: dict[str, Callable[[np.random.Generator, Path | None], Scenario]] = {
    "long tasks": varied_day,
    "field day": lambda rng, map_file: field_campaign(rng, 1, map_file),
    "week": partial(field_week, 0),
    "mixed week": partial(field_week, 0.6),
    "booked week": partial(field_week, 1),
}


def resampled(own: Scenario, rng: np.random.Generator) -> Scenario:
    """Draws a day around one shift, less some tasks and workers, so that it is not memorised.

    Where tasks stay open for days it draws a week, as one day would reward leaving nothing.
    """
    tasks, workers = own.tasks, own.workers
    span = 7 * DAY if np.median(tasks.closes - tasks.opens) > DAY / 2 else DAY
    noon = rng.choice((workers.start + workers.end) / 2)
    begins, ends = noon - span / 2, noon + span / 2
    open_then = (tasks.closes > begins) & (tasks.opens < ends) & (rng.random(len(tasks)) < 0.9)
    crew = workers[
        (workers.end > begins) & (workers.start < ends) & (rng.random(len(workers)) < 0.9)
    ]
    crew = replace(crew, start=np.maximum(crew.start, begins), end=np.minimum(crew.end, ends))
    return replace(Scenario.numbered(tasks[open_then], crew), rules=own.rules, streets=own.streets)
