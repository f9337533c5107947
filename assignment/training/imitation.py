"""Teaches the appraisers to make the planner's routes like those of hindsight.

The method is that of Baty, Jungel, Klein, Parmentier and Schiffer, "Combinatorial Optimization-
Enriched Machine Learning to Solve the Dynamic Vehicle Routing Problem with Time Windows" (2024).
A plan's score is linear in the prices. So the gradient of the Fenchel-Young loss is what the
planner uses under perturbed prices, less what hindsight used, and the planner needs no derivative.
"""

from collections import deque
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from assignment.effort import Effort
from assignment.planner.prices import Prices
from assignment.planner.solve import plan
from assignment.pools import Pools
from assignment.pricing.appraisers import Appraisal, Appraisers
from assignment.pricing.spaces import STARTING_RULE, STARTING_TRUST
from assignment.routing import first_stops
from assignment.solution import Plan
from assignment.training.days import DaySampler
from assignment.training.hindsight import Lesson, lessons_from
from assignment.training.tuned import starting_weights

CAMPAIGNS, STEPS, BATCH = 5, 15, 12  # in an iteration: new campaigns, and updates of that size
MEMORY = 5000  # lessons
RATE, WEIGHT_DECAY, MAX_GRADIENT = 3e-3, 0.05, 2.0
PERTURBATION = 0.2  # of each task's prize, in usual prizes
SEARCH = Effort(steps=250)


def imitate(days: DaySampler, iterations: int, seed: int) -> Iterator[tuple[bytes, float]]:
    """Yields after each iteration weights for `ppo`, and the share of hindsight's stops planned."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    appraisers, lessons = Appraisers(), deque[Lesson](maxlen=MEMORY)
    rng = np.random.default_rng([seed, 7])
    optimiser = torch.optim.AdamW(appraisers.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    appraisers.trust[:] = torch.from_numpy(STARTING_TRUST)
    for iteration in range(iterations):
        for day in rng.integers(2**31, 2**62, CAMPAIGNS).tolist():
            lessons += lessons_from(days.start(day), day)
        optimiser.param_groups[0]["lr"] = RATE * min(1, 1.5 * (1 - iteration / iterations))
        agreements: list[float] = []
        for rows in rng.integers(len(lessons), size=(STEPS, BATCH)):
            losses, shares = zip(*(loss(appraisers, lessons[r], rng) for r in rows), strict=True)
            optimiser.zero_grad()
            torch.stack(losses).mean().backward()
            torch.nn.utils.clip_grad_norm_(appraisers.parameters(), MAX_GRADIENT)
            optimiser.step()
            agreements += shares
        yield starting_weights(STARTING_RULE, appraisers), float(np.mean(agreements))


def loss(appraisers: Appraisers, lesson: Lesson, rng: np.random.Generator) -> tuple[Tensor, float]:
    """Returns by how much the plan outscores hindsight's at these prices, and how they agree."""
    market, features, target = lesson
    outputs, units = appraisers(features), Appraisal.units(market)
    appraisal = Appraisal(*(o.detach().numpy() * u for o, u in zip(outputs, units, strict=True)))
    perturbed = Prices(bonus=rng.normal(0, PERTURBATION * market.prize, len(market.pools.tasks)))
    routes = plan(
        market.pools, SEARCH, seed=int(rng.integers(2**31)), prices=appraisal.added_to(perturbed)
    )
    ours, theirs = usage(routes, market.pools), usage(target, market.pools)
    scores = [
        (output * torch.from_numpy((used - wanted) * unit / market.prize)).sum()
        for output, unit, used, wanted in zip(outputs, units, ours, theirs, strict=True)
    ]
    agreement = np.isin(target.task, routes.task).mean() if len(target) else 1.0
    # The errors of a plan's stops partly cancel, so a long plan counts as the root of its length.
    return torch.stack(scores).sum() / np.sqrt(4 + len(target)), float(agreement)


def usage(routes: Plan, pools: Pools) -> Appraisal:
    """Returns how much the plan's score rises for a unit of each price."""
    first, speed = first_stops(routes.worker), pools.workers.speed_kmh[routes.worker]
    busy = pools.tasks.duration[routes.task] + 3600 * routes.timed_km / speed
    by_task = np.ones(len(routes)), first
    by_worker = -busy, -routes.km / pools.travel.scale, first
    return Appraisal(
        np.array([np.bincount(routes.task, part, len(pools.tasks)) for part in by_task]),
        np.array([np.bincount(routes.worker, part, len(pools.workers)) for part in by_worker]),
    )
