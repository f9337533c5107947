"""A logged day played again, with what the log cannot know filled in by sampling."""

from dataclasses import replace

import numpy as np

from assignment.behaviour import Behaviour
from assignment.effort import Effort
from assignment.geo import moved
from assignment.offline.log import LoggedDay
from assignment.policies import Policy
from assignment.pools import Floats, Ints, Tasks, Workers
from assignment.scenario import Scenario
from assignment.score import score
from assignment.simulator import Simulation, as_checked_in

EFFORT = Effort(share=0.3)
MEASURES = ("coverage", "spending", "welfare")


class TimedSimulation(Simulation):
    """A simulation in which a stop overruns its planned duration while its form stays open."""

    form_seconds: Floats | None = None  # by task and mode
    modes: Ints  # of each worker

    def book(self, row: int, task: int, planned: float, cost: float) -> None:
        super().book(row, task, planned, cost)
        if self.form_seconds is not None:
            overrun = max(0, self.form_seconds[task, self.modes[row]] - self.tasks.duration[task])
            self.people[row].free_at += overrun
            self.workers.start[row] += overrun

    def finish(self, policy: Policy) -> Floats:
        """Plays the rest of the day. Returns its MEASURES."""
        while self.next_round():
            self.play(policy)
        visits = self.day().visits
        result = score(self.scenario, visits)
        spending = self.scenario.tasks.reward[visits.task].sum()
        return np.array([result.coverage, spending, result.welfare])


def replay(
    day: LoggedDay,
    policy: Policy,
    seed: int,
    *,
    crew: float = 1.0,
    privacy: str = "",
    form_seconds: Floats | None = None,
) -> Floats:
    """Plays a logged day again and returns its MEASURES.

    Replays with one seed are paired: they share the true starts and the workers' random choices.
    """
    picking, placing, noising = np.random.default_rng([seed, 4]).spawn(3)
    logged = day.scenario.workers
    size = int(len(logged) * crew + picking.random())
    rows = np.resize(picking.permutation(len(logged)), size if len(logged) else 0)
    seen = logged[rows]
    true = true_starts(logged[rows], placing)  # a copy, as bookings are written into `seen`
    if privacy:
        seen = as_checked_in(true, privacy, noising)

    scenario = Scenario.numbered(until_the_day_ends(day.scenario), true)
    scenario = replace(scenario, rules=day.scenario.rules, streets=day.scenario.streets)
    simulation = TimedSimulation(
        scenario, privacy="off", seed=seed, behaviour=Behaviour(day.decline_rate), effort=EFFORT
    )
    simulation.workers, simulation.modes = seen, day.modes[rows]
    simulation.form_seconds = form_seconds
    return simulation.finish(policy)


def until_the_day_ends(day: Scenario) -> Tasks:
    """Closes every window by the last shift's end.

    A replay counts one day. A policy that saw later days would save work for them, and look worse.
    """
    tasks, ends = day.tasks, day.workers.end.max(initial=-np.inf)
    return replace(tasks, closes=np.clip(ends, tasks.opens, tasks.closes))


def true_starts(seen: Workers, rng: np.random.Generator) -> Workers:
    """Samples true positions from the posterior: a density of exp(−d / b) around each point."""
    uniforms = 1 - rng.random((len(seen), 3))
    km = -seen.noise_m / 1000 * np.log(uniforms[:, 0] * uniforms[:, 1])
    bearing = 2 * np.pi * uniforms[:, 2]
    lat, lon = moved(seen.lat, seen.lon, km * np.cos(bearing), km * np.sin(bearing))
    return replace(seen, lat=lat, lon=lon, noise_m=np.zeros(len(seen)))
