"""Sharing a problem out among threads."""

import numpy as np

from assignment.planner.layout import BLINKS, HUGE, LANES, NODE, NOWHERE, WORK, Part, Problem

# Now and then a bid is marked down, so that a slot tries its second-best gap.
BLINK_RATE = 0.03
K = np.zeros(32)
K[:26] = [
    2.5,
    4,
    0.1,
    10,
    0.1,
    3,
    0.1,
    0.3,
    0.05,
    0.2,
    0.2,
    8,
    4,
    18,
    0.5,
    3,
    6,
    1,
    0.03,
    0.1,
    0.7,
    16,
    0.03,
    0.25,
    0.02,
    0.0,
]


def new_part(problem: Problem, index: int, rng: np.random.Generator) -> Part:
    """A part that holds everything, until `share_out` says otherwise."""
    nodes, workers = len(problem.nodes), len(problem.routes)
    work = np.zeros(1, WORK)
    work["part"], work["random"] = index, rng.integers(2**63)
    work["k"] = K
    work["blinks"] = np.where(rng.random(BLINKS + LANES) < K[22], 0.5, 1.0) * (
        1 - K[25] * rng.random(BLINKS + LANES)
    )
    log = nodes + 2 * LANES  # untouched pages of it cost no memory
    return Part(
        work,
        np.arange(nodes - 2 * workers, dtype=np.uint32),
        np.arange(workers, dtype=np.uint32),
        np.empty(log, np.uint32),
        np.empty(log, NODE),
        np.empty((workers, 2), np.int64),
        np.empty(workers, np.uint32),
    )


def share_out(problem: Problem, parts: list[Part], rng: np.random.Generator) -> list[Part]:
    """Slices the map in a new direction. Routes stay whole, and the current plan becomes the best."""
    nodes, routes, count = problem.nodes, problem.routes, len(parts)
    slots = len(problem.crew)
    east, north, up = rng.normal(size=3)
    along = nodes["x"] * east + nodes["y"] * north + nodes["z"] * up
    sample = along[: slots : 1 + slots // 2000]
    side = np.searchsorted(np.quantile(sample, np.arange(1, count) / count), along)
    worker_side = side[nodes["next"][routes["start"]]]
    route = nodes["route"].copy()
    taken = route != NOWHERE
    side[taken] = worker_side[route[taken]]
    nodes["part"], problem.best_next[:], routes["unkept"] = side, nodes["next"], 0

    works = np.concatenate([part.work for part in parts])
    budgets = np.zeros(count)
    # One part gets all that is left: shares of a nearly spent budget would buy nothing.
    budgets[rng.integers(count)] = left = works["budget"].sum()
    if left > 100 * count * nodes["reward"][: slots : 1 + slots // 2000].max():
        budgets[:] = min(left / count, HUGE)
    for part, budget in zip(parts, budgets, strict=True):
        work = part.work
        work["budget"], work["stamp"], work["unkept_count"] = budget, works["stamp"].max(), 0
        work["value"] = work["best"] = works["value"].sum() / count
    return [
        part._replace(
            slots=np.flatnonzero(side[:slots] == index).astype(np.uint32),
            workers=np.flatnonzero(worker_side == index).astype(np.uint32),
        )
        for index, part in enumerate(parts)
    ]
