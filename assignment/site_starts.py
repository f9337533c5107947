"""Simulated workers who go to an open site by themselves, and say "I am here"."""

from typing import TYPE_CHECKING

import numpy as np

from assignment.behaviour import OfferedStop
from assignment.geo import distance_km
from assignment.pools import Floats, Ints
from privacy.posterior import SHUFFLED_WITHIN_M, SITES_SHUFFLED

if TYPE_CHECKING:
    from assignment.simulator import Simulation

SITES_READ = SITES_SHUFFLED  # how far down the list somebody looks


def shuffled_count(km: Floats) -> Ints:
    """Counts the sites that a phone shuffles, given the distances of its list's top, in order."""
    return np.sum(km <= km[..., :1] + SHUFFLED_WITHIN_M / 1000, axis=-1)


class SiteStart:
    """One worker's way to their first site. The server hears of them only when they get there."""

    def __init__(self, simulation: "Simulation", row: int) -> None:
        self.simulation, self.row, self.person = simulation, row, simulation.people[row]
        # The phone orders the list from the saved place's noisy point, and later from the site.
        self.vantage = simulation.workers.lat[row], simulation.workers.lon[row]
        self.shuffles = bool(simulation.workers.noise_m[row])
        self.heading_for: tuple[int, float] | None = None  # a task, and the time of arrival
        self.chose_at = np.nan

    def arrival(self) -> float:
        """Returns when the worker will reach a site, choosing one if they have not yet."""
        heading_for = self.heading_for or self.choose()
        return heading_for[1] if heading_for else np.inf

    def advance(self, until: float) -> bool:
        """Plays the way up to a time. Returns whether the worker has taken a slot."""
        simulation, person = self.simulation, self.person
        while self.heading_for and self.heading_for[1] < until:
            (task, arrival), self.heading_for = self.heading_for, None
            stop, cost = self.stop_for(task), person.travel_cost
            if simulation.tasks.slots[task] > 0 and stop.reward <= simulation.spendable:
                person.take(stop, arrival)
                simulation.bar(self.row, task)
                simulation.visits.append((self.row, task, arrival, self.chose_at, arrival))
                simulation.book(self.row, task, arrival, person.travel_cost - cost)
                return True
            person.go_to(stop, arrival)  # somebody was quicker
            self.vantage, self.shuffles = (stop.lat, stop.lon), False
            self.choose()
        return False

    def listed(self) -> Ints:
        """Returns the tasks on the phone's list: those that are open, and open to this worker."""
        tasks, now = self.simulation.tasks, self.simulation.now
        is_open = (np.maximum(tasks.published, tasks.opens) <= now) & (now <= tasks.closes)
        skilled = tasks.skills & ~self.simulation.workers.skills[self.row] == 0
        funded = tasks.reward <= self.simulation.spendable
        return np.flatnonzero(is_open & skilled & funded & (tasks.slots > 0))

    def choose(self) -> tuple[int, float] | None:
        """Picks the first site on the list that the worker can and will go to."""
        tasks, now, listed = self.simulation.tasks, self.simulation.now, self.listed()
        km = distance_km(*self.vantage, tasks.lat[listed], tasks.lon[listed])
        top = np.argsort(km, kind="stable")[:SITES_READ]
        if self.shuffles:
            self.person.rng.shuffle(top[: shuffled_count(km[top])])
        for task in listed[top].tolist():
            if (arrival := self.person.would_start(self.stop_for(task), now)) is not None:
                self.heading_for, self.chose_at = (task, arrival), np.fmin(self.chose_at, now)
                break
        return self.heading_for

    def stop_for(self, task: int) -> OfferedStop:
        return self.simulation.stop_for(task, self.simulation.tasks.opens[task])
