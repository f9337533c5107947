"""Searches for the one action that does best on all days, as was done for the policy `rule`.

Each day is played at the centre of the search, and at a random step to either side. A quadratic
surface is fitted to all the differences so far, and the centre moves towards its top.
"""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from assignment.pools import Floats
from assignment.pricing.spaces import ACTIONS, action_of
from assignment.training.days import DaySampler
from assignment.training.episodes import play_episode
from assignment.training.run import Row, TrainingSettings, parallel_map

STEP = 0.5  # the deviation of each weight's random step
LONGEST_MOVE = 0.1  # of a weight in an iteration
RIDGE = 10.0
LEAST_CURVATURE = 0.05  # in percent: a flatter fit would send a weight far on little evidence
LARGEST_GAIN = 10.0  # in percent


def search_rule(settings: TrainingSettings, folder: Path) -> Iterator[list[Row]]:
    """Searches from no prices. After each iteration it saves the action and yields the curves."""
    centre, curves = action_of(), list[Row]()
    terms: list[Floats] = []
    gains: list[float] = []
    with parallel_map(settings.processes) as play:
        for iteration in range(settings.iterations):
            rng = np.random.default_rng([settings.seed, iteration])
            seeds = settings.day_seeds(rng)
            tried = centre + rng.normal(0, STEP, (len(seeds), 1, len(ACTIONS))) * [[1], [-1]]
            terms += list(quadratic(np.concatenate(tried)) - quadratic(centre))
            for pair in play(partial(gains_over, settings.days, centre), seeds, tried):
                gains += pair
            move = top_of_surface(np.array(terms), np.array(gains), centre) - centre
            centre = centre + np.clip(move, -LONGEST_MOVE, LONGEST_MOVE)
            [gain] = gains_over(settings.days, action_of(), seeds[0], centre[None])
            curves.append({"days": (3 * len(seeds) + 2) * (iteration + 1), "gain_percent": gain})
            found = dict(zip(ACTIONS, centre.round(2).tolist(), strict=True))
            (folder / "rule.json").write_text(json.dumps(found, indent=2))
            yield curves


def quadratic(actions: Floats) -> Floats:
    return np.concatenate([actions, -(actions**2) / 2], axis=-1)


def top_of_surface(terms: Floats, gains: Floats, centre: Floats) -> Floats:
    """Fits a slope and a curvature for each weight, and takes Newton's step from the centre."""
    normal = terms.T @ terms + RIDGE * np.eye(terms.shape[1])
    fit = np.linalg.solve(normal, terms.T @ np.clip(gains, -LARGEST_GAIN, LARGEST_GAIN))
    slope, curvature = np.split(fit, 2)
    return centre + (slope - curvature * centre) / np.maximum(curvature, LEAST_CURVATURE)


def gains_over(days: DaySampler, base: Floats, seed: int, actions: Floats) -> list[float]:
    """Returns each action's gain over the base on one day, in percent."""
    plain, *others = (
        play_episode(days.start(seed), partial(constant, action)) for action in (base, *actions)
    )
    return [episode.gain_over(plain) for episode in others]


def constant(action: Floats, period: int, observation: Floats) -> Floats:
    return action
