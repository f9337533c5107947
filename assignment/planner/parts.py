"""Sharing a problem out among threads."""

import numpy as np
from numpy.typing import NDArray

from assignment.planner.compiler import entry
from assignment.planner.layout import BLINKS, LANES, NODE, NOWHERE, WORK, Part, Problem
from assignment.pools import Floats

BLINK_RATE = 0.015  # now and then a bid is marked down, so that a slot tries its second-best gap
SAMPLE = 2000


def new_part(problem: Problem, index: int, rng: np.random.Generator) -> Part:
    """A part that holds everything, until `share_out` says otherwise."""
    slots, workers = len(problem.crew), len(problem.routes)
    work = np.zeros(1, WORK)
    work["part"], work["random"] = index, (seed := rng.integers(2**63))
    work["sweep"] = seed % slots
    work["blinks"] = np.where(rng.random(BLINKS + LANES) < BLINK_RATE, 0.5, 1.0)
    log = len(problem.nodes) + slots + 4 * LANES  # pages that are never touched cost no memory
    return Part(
        work,
        np.arange(slots, dtype=np.uint32),
        np.arange(workers, dtype=np.uint32),
        np.empty(log, np.uint32),
        np.empty(log, NODE),
        np.empty((workers, 2), np.int64),
        np.empty(workers, np.uint32),
    )


def share_out(problem: Problem, parts: list[Part], rng: np.random.Generator) -> list[Part]:
    """Slices the map in a new direction, and returns the parts that have something to do.

    Routes stay whole, and the current plan becomes the best.
    """
    slots, count, direction = len(problem.crew), len(parts), rng.normal(size=3)
    sample = problem.nodes[: slots : 1 + slots // SAMPLE]
    along = np.column_stack([sample["x"], sample["y"], sample["z"]]) @ direction
    sides = np.empty(slots + len(problem.routes), np.uint8)
    take_sides(problem, direction, np.quantile(along, np.arange(1, count) / count), sides)
    shares = [
        part._replace(slots=members(sides[:slots], index), workers=members(sides[slots:], index))
        for index, part in enumerate(parts)
    ]
    busy = [part for part in shares if len(part.slots) and len(part.workers)]
    if not busy:  # all the slots lie on one side and all the workers on another
        take_sides(problem, direction, np.empty(0), sides)
        busy = parts[:1]

    works = np.concatenate([part.work for part in parts])
    for part in parts:
        work = part.work
        work["stamp"], work["unkept_count"], work["budget"] = works["stamp"].max(), 0, 0
        work["setback"] = work["setback"] or works["setback"].max()
        work["value"] = work["best"] = works["value"].sum() / count
    # Shares of a nearly spent budget would buy nothing, so then one part gets it all.
    left = works["budget"].sum()
    plenty = left > 100 * count * sample["reward"].max()
    for part in (spenders := busy if plenty else [busy[rng.integers(len(busy))]]):
        part.work["budget"] = left / len(spenders)
    return busy


def members(sides: NDArray[np.uint8], side: int) -> NDArray[np.uint32]:
    return np.flatnonzero(sides == side).astype(np.uint32)


@entry
def take_sides(problem: Problem, direction: Floats, cuts: Floats, sides: NDArray[np.uint8]) -> None:
    """Marks each node with its part, and writes those of the slots, then of the workers."""
    nodes, slots = problem.nodes, len(problem.crew)
    for index in range(len(nodes)):
        node, side = nodes[index], 0
        along = node.x * direction[0] + node.y * direction[1] + node.z * direction[2]
        for cut in cuts:
            side += along > cut
        node.part, problem.best_next[index] = side, node.next
    for worker in range(len(problem.routes)):
        route = problem.routes[worker]
        sides[slots + worker], route.unkept = nodes[nodes[route.start].next].part, 0
    for index in range(len(nodes)):
        node = nodes[index]
        if node.route != NOWHERE:
            node.part = sides[slots + node.route]
        if index < slots:
            sides[index] = node.part
