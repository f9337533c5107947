"""An operator's best guess at a home: Bayes' rule over the town's houses.

The operator knows the streets, where houses stand, and the true model of the worker.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.special import log_ndtr, logsumexp, roots_sh_legendre

from assignment.geo import distance_km
from assignment.pools import Floats, Ints
from assignment.site_starts import SITES_READ, shuffled_count
from assignment.travel import mode_at
from benchmarks.privacy.month import Answer, Habits, Trace
from benchmarks.privacy.town import Town, trips_km
from privacy import PRESETS
from privacy.sampler import CELLS_PER_DEGREE

SCALE_KM = PRESETS["standard"] / 1000
SLACK_SECONDS = 5.0  # so that rounding never rules the true house out
UNLIKELY, RULED_OUT = 1e-9, -1e6  # a chance, and a log-likelihood
UNFORESEEN_SHARE = 0.2  # the chance that a forgotten offer was none of those that replays make
GUESSED_CELLS = 9  # to each side of the sites' middle, among which an unsent point is sought
SHARES, SHARE_WEIGHTS = roots_sh_legendre(SITES_READ)  # which integrate over u exactly
RING_KM, RINGS, RARE_SHARE = 0.075, 30, 1e-3


def usual_offers(town: Town, traces: Sequence[Trace]) -> Floats:
    """Returns how often each worker, by row, can expect each site as a first stop.

    That is the site's popularity times a factor for its ring around the noisy point. Both are
    fitted in turn to all the workers' offers.
    """
    points = town.flat(np.array([trace.point for trace in traces]))
    ring = np.minimum(np.abs(town.flat(town.sites) - points[:, None]) // RING_KM, RINGS).astype(int)
    offers = np.zeros(ring.shape)
    for row, trace in enumerate(traces):
        np.add.at(offers[row], [answer.site for answer in trace.answers], 1)

    def by_ring(counts: Floats) -> Floats:
        return np.bincount(ring.ravel(), counts.ravel())[ring] + UNLIKELY

    popularity, nearness = np.ones(len(town.sites)), np.ones(ring.shape)
    for _ in range(8):
        scale = (offers.sum(axis=1) / (nearness @ popularity))[:, None]
        nearness = by_ring(offers) / by_ring(scale * popularity)
        popularity = (1 + offers.sum(axis=0)) / (1 + (scale * nearness).sum(axis=0))
    return nearness * popularity


class Operator:
    """Weighs the evidence on one worker. Each method gives a log-likelihood for every house."""

    def __init__(self, town: Town, habits: Habits, speed_kmh: float) -> None:
        self.town, self.habits, self.houses = town, habits, town.flat(town.houses)
        mode = int(mode_at(np.array(speed_kmh)))
        self.trips = trips_km(town, mode).astype(float) * 3600 / speed_kmh

    def points(self, points: Sequence[tuple[float, float]] | Floats) -> Floats:
        noisy = self.town.flat(np.array(points))
        return -np.abs(self.houses - noisy[:, None]).sum(axis=0) / SCALE_KM

    def arrivals(self, answers: Sequence[Answer]) -> Floats:
        """A late start tells the time of arrival. A punctual one only says that it was no later."""
        total = np.zeros(len(self.houses))
        for answer in answers:
            if answer.started is not None:
                trip_s = self.trips[answer.site]
                deviation = np.hypot(self.habits.trip_model.deviation(trip_s), SLACK_SECONDS)
                z_score = (answer.started - self.habits.arrival(answer, trip_s)) / deviation
                late = answer.started > answer.earliest
                total += -(z_score**2) / 2 - np.log(deviation) if late else log_ndtr(z_score)
        return total

    def accepts(self, sites: Ints | list[int], longest_s: float = np.inf) -> Floats:
        """Returns the chance that each site, by row, would be accepted from each house."""
        trip_s = self.trips[sites]
        possible = trip_s <= longest_s + SLACK_SECONDS
        chance = possible * self.habits.trip_model.willingness(trip_s)
        return np.clip(chance, UNLIKELY, 1 - UNLIKELY)

    def answers(self, answers: Sequence[Answer], forgotten_before: int = 0) -> Floats:
        """Weighs accepts and declines, of which the database has lost those before some day.

        The operator can still count those from the rounds that passed, and guesses their sites from
        replays of the rounds, and from the worker's other offers.
        """
        total = np.zeros(len(self.houses))
        seen = [site for answer in answers for site in answer.replayed]
        seen += [a.site for a in answers if a.started is not None or a.day >= forgotten_before]
        usual = self.accepts(seen).mean(axis=0) if seen else 0.5
        for answer in answers:
            if answer.started is not None or answer.day >= forgotten_before:
                chance = self.accepts([answer.site], answer.longest_s)[0]
            elif answer.replayed:
                chance = self.accepts(answer.replayed, answer.longest_s).mean(axis=0)
                chance += UNFORESEEN_SHARE * (usual - chance)
            else:
                chance = usual
            total += np.log(1 - chance if answer.started is None else chance)
        return total

    def first_stops(self, sites: list[int], offered: Floats) -> Floats:
        """Weighs first stops of which only the site is known, given how often each is offered."""
        near = np.flatnonzero(offered > RARE_SHARE * offered.max())
        anything = offered[near] @ self.accepts(near)
        return np.log(self.accepts(sites) / anything).sum(axis=0)

    def picks(self, trace: Trace, vantages: Floats) -> Floats:
        """Weighs the sites picked, with a row for each place that the list may have started from.

        The top of the list is shuffled, so any of the others there may have been passed over.
        """
        picked = {answer.day: answer.site for answer in trace.answers if answer.started is not None}
        weights, fits = np.zeros((len(vantages), len(self.houses))), np.ones(len(vantages), bool)
        for day, listed in enumerate(trace.lists):
            if not len(listed):
                continue
            rows = np.flatnonzero(fits)  # most places are ruled out within days
            tops, counts = self.top_of_list(listed, vantages[rows])
            alike = defaultdict(list)
            for row, top, count in zip(rows, tops.tolist(), counts, strict=True):
                alike[tuple(sorted(top[:count])), tuple(top[count:])].append(row)
            for (shuffled, rest), same in alike.items():
                if day in picked and picked[day] not in shuffled + rest:
                    fits[same] = False
                else:
                    weights[same] += np.log(self.pick_among([*shuffled], [*rest], picked.get(day)))
        return np.where(fits[:, None], weights, RULED_OUT)

    def pick_among(self, shuffled: list[int], rest: list[int], picked: int | None) -> Floats:
        """Returns the chance of picking that site, or none, over all the orders of the shuffled."""
        sites = shuffled + rest
        chances = self.accepts(sites)
        if picked is None:
            return (1 - chances).prod(axis=0)
        if (row := sites.index(picked)) >= len(shuffled):
            return chances[row] * (1 - chances[:row]).prod(axis=0)
        # If the pick is a share u down the list, each other site is before it with the chance u.
        others = np.delete(chances[: len(shuffled)], row, axis=0)
        return chances[row] * (SHARE_WEIGHTS @ (1 - SHARES[:, None, None] * others).prod(axis=1))

    def top_of_list(self, listed: Ints, vantages: Floats) -> tuple[Ints, Ints]:
        """Returns the sites that are read from each place, and how many of them are shuffled."""
        km = distance_km(*vantages.T[:, :, None], *self.town.sites[listed].T)
        top = np.argsort(km, axis=1, kind="stable")[:, :SITES_READ]
        return listed[top], shuffled_count(np.take_along_axis(km, top, axis=1))

    def picks_in_order(self, trace: Trace, vantages: Floats) -> Floats:
        """As `picks`, for a worker who goes through the sites strictly by distance.

        One who starts at the third site on the list was not willing to go to the first two.
        """
        picked = {answer.day: answer.site for answer in trace.answers if answer.started is not None}
        passed_over = np.zeros((len(vantages), len(self.town.sites)), np.float32)
        fits = np.ones(len(vantages), bool)
        for day, listed in enumerate(trace.lists):
            if not len(listed):
                continue
            rows = np.flatnonzero(fits)  # most places are ruled out within days
            top, _ = self.top_of_list(listed, vantages[rows])
            before = ~np.logical_or.accumulate(top == picked.get(day, -1), axis=1)
            np.add.at(passed_over, (rows[np.nonzero(before)[0]], top[before]), 1)
            fits[rows] = ~before.all(axis=1) if day in picked else True
        used = np.flatnonzero(passed_over[fits].any(axis=0))
        weights = np.full((len(vantages), len(self.houses)), RULED_OUT)
        weights[fits] = passed_over[fits][:, used] @ np.log(1 - self.accepts(used))
        return weights + np.log(self.accepts(list(picked.values()))).sum(axis=0)

    def picks_from_an_unsent_point(self, trace: Trace) -> Floats:
        if not (picked := self.picked_places(trace)).size:
            return np.zeros(len(self.houses))
        steps = np.arange(-GUESSED_CELLS, GUESSED_CELLS + 1)
        grid = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
        cells = (np.round(np.median(picked, axis=0) * CELLS_PER_DEGREE) + grid) / CELLS_PER_DEGREE
        noise = -np.abs(self.houses - self.town.flat(cells)[:, None]) / SCALE_KM
        return logsumexp(self.picks(trace, cells) + noise, axis=0)

    def picks_from_home(self, trace: Trace) -> Floats:
        total = np.full(len(self.houses), 2 * RULED_OUT)
        if (picked := self.picked_places(trace)).size:
            middle = self.town.flat(np.median(picked, axis=0))
            near = np.argsort(np.abs(self.houses - middle))[: (2 * GUESSED_CELLS) ** 2]
            weights = self.picks_in_order(trace, self.town.houses[near])
            total[near] = weights[np.arange(len(near)), near]
        return total

    def picked_places(self, trace: Trace) -> Floats:
        return self.town.sites[[a.site for a in trace.answers if a.started is not None]]

    def error_m(self, house: int, log_likelihood: Floats) -> float:
        """Guesses the place whose expected distance from the home is least (Weiszfeld's method)."""
        weights = np.exp(log_likelihood - log_likelihood.max())
        guess = weights @ self.houses / weights.sum()
        for _ in range(30):
            pull = weights / (np.abs(self.houses - guess) + 1e-3)
            guess = pull @ self.houses / pull.sum()
        return float(1000 * abs(guess - self.houses[house]))
