"""The planner's way in: pools, prices and an effort go in, and a plan comes out."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from assignment.effort import Effort
from assignment.plan import Plan
from assignment.planner.annealing import anneal, heat_at
from assignment.planner.build import build_problem
from assignment.planner.clock import Clock
from assignment.planner.first_plan import make_first_plan
from assignment.planner.layout import Part, Problem
from assignment.planner.pairs import as_plan
from assignment.planner.parts import new_part, share_out
from assignment.planner.step import set_habits
from assignment.pools import Ints, Pools, Tasks, Workers, no_pairs
from assignment.prices import Prices

TASKS_PER_THREAD = 500  # with fewer, a part has too few neighbours to trade with
READ_OUT_SECONDS_PER_SLOT = 1e-7
MOST_STOPS_PER_ROUTE = 40  # beyond this, longer routes get no more heat

Progress = Callable[[float], None]


def plan(
    pools: Pools,
    effort: Effort = Effort(),
    *,
    seed: int = 0,
    prices: Prices = Prices(),
    previous: Ints | None = None,
    on_progress: Progress | None = None,
) -> Plan:
    """The best routes found. `previous` holds (worker, task) pairs to start from, in order."""
    deadline = time.perf_counter() + (math.inf if effort.seconds is None else effort.seconds)
    if pools.empty:
        return Plan.empty()
    rng = np.random.default_rng(seed)
    threads = min(effort.threads, max(1, len(pools.tasks) // TASKS_PER_THREAD), len(pools.workers))
    problem = build_problem(pools, prices, rng, threads)
    parts, slots = [new_part(problem, index, rng) for index in range(threads)], len(problem.crew)
    make_first_plan(problem, parts[0], pools, no_pairs() if previous is None else previous)
    set_habits(problem, parts, live=math.isfinite(pools.now))
    clock = Clock(effort.step_limit(slots), deadline - READ_OUT_SECONDS_PER_SLOT * slots)
    stops = pools.workers.max_tasks - problem.routes["room"]
    length = min(max(1, stops.sum() / max(1, np.count_nonzero(stops))), MOST_STOPS_PER_ROUTE)
    links = improve(problem, parts, clock, length, rng, on_progress)
    return as_plan(problem, pools, links, clock.steps)


def improve(
    problem: Problem,
    parts: list[Part],
    clock: Clock,
    stops_per_route: float,
    rng: np.random.Generator,
    on_progress: Progress | None,
) -> NDArray[np.uint32]:
    """Anneals in slices until the effort is spent. Returns the links of the best plan."""
    threads, best_links, best_value = len(parts), problem.best_next, -math.inf
    with ThreadPoolExecutor(threads) as pool:
        while True:
            # Sharing out afresh forgets the best plan, so with threads it is kept here.
            if threads > 1 and (value := sum(part.work["best"][0] for part in parts)) > best_value:
                best_links, best_value = problem.best_next.copy(), value
            if (left := clock.steps_left()) < 1:
                return best_links
            steps, total = clock.next_slice(left, threads), clock.steps + left
            heat, next_heat = (
                heat_at(done / total, total / len(problem.crew), stops_per_route)
                for done in (clock.steps, clock.steps + steps * threads)
            )
            began, schedule = time.perf_counter(), (steps, heat, (next_heat / heat) ** (1 / steps))
            first, *rest = share_out(problem, parts, rng) if threads > 1 else parts
            others = [pool.submit(anneal, problem, part, *schedule) for part in rest]
            anneal(problem, first, *schedule)
            for other in others:
                other.result()
            clock.record(steps * (1 + len(rest)), time.perf_counter() - began)
            if on_progress:
                on_progress(min(1, clock.steps / total))


def warm_up() -> None:
    """Loads the kernels, or compiles them, so that no deadline pays for it."""
    tasks = Tasks.of(lat=[0], lon=0, opens=0, closes=1, duration=1, reward=1, value=1)
    workers = Workers.of(lat=[0], lon=0, start=0, end=2, speed_kmh=1, cost_per_km=1)
    plan(Pools(tasks, workers), Effort(steps=1))
