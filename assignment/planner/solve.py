"""The planner's way in: pools, prices and an effort go in, and a plan comes out."""

import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from assignment.effort import Effort
from assignment.plan import Plan
from assignment.planner.build import build_problem
from assignment.planner.layout import Part, Problem
from assignment.planner.pairs import as_plan, lay_pairs
from assignment.planner.parts import K, new_part, share_out
from assignment.planner.search import anneal, construct
from assignment.pools import Ints, Pools, Tasks, Workers, no_pairs
from assignment.prices import Prices

SLOTS_PER_THREAD = 500  # below this, a part has too few neighbours to trade with
SLICE_STEPS = 20_000  # per thread, between looks at the clock or at Ctrl-C
FIRST_SLICE_STEPS = 40
READ_OUT_SECONDS_PER_SLOT = 2e-7


@dataclass
class Clock:
    """How far through its effort the search is."""

    step_limit: float
    deadline: float
    steps: int = 0
    rate: float = 0.0  # steps per second, as last seen

    def steps_left(self) -> float:
        left = self.step_limit - self.steps
        if self.deadline == math.inf:
            return left
        seconds = self.deadline - time.perf_counter()
        if seconds <= 0:
            return 0
        return min(left, seconds * self.rate if self.rate else 25 * FIRST_SLICE_STEPS)

    def next_slice(self, left: float, threads: int) -> int:
        """Under a deadline slices grow, as the rate becomes known, and then shrink."""
        if self.deadline < math.inf:
            left = min(left, max(FIRST_SLICE_STEPS, min(left / 3, 3 * self.steps)))
        return math.ceil(min(left / threads, SLICE_STEPS))


def plan(
    pools: Pools,
    effort: Effort = Effort(),
    *,
    seed: int = 0,
    prices: Prices = Prices(),
    previous: Ints | None = None,
    on_progress: Callable[[float], None] | None = None,
) -> Plan:
    """The best routes found. `previous` holds (worker, task) pairs to start from, in order."""
    began = time.perf_counter()
    if pools.empty:
        return Plan.empty()
    rng = np.random.default_rng(seed)
    threads = min(effort.threads, max(1, len(pools.tasks) // SLOTS_PER_THREAD), len(pools.workers))
    problem = build_problem(pools, prices, rng, threads)
    parts = [new_part(problem, index, rng) for index in range(threads)]
    slots = len(problem.crew)
    make_first_plan(problem, parts[0], pools, no_pairs() if previous is None else previous)

    seconds = math.inf if effort.seconds is None else effort.seconds
    clock = Clock(effort.step_limit(slots), began + seconds - READ_OUT_SECONDS_PER_SLOT * slots)
    links = improve(problem, parts, clock, rng, on_progress)
    return as_plan(problem, pools, links, clock.steps)


def warm_up() -> None:
    """Loads the kernels, or compiles them, so that no deadline pays for it."""
    tasks = Tasks.of(lat=[0], lon=0, opens=0, closes=1, duration=1, reward=1, value=1)
    workers = Workers.of(lat=[0], lon=0, start=0, end=2, speed_kmh=1, cost_per_km=1)
    plan(Pools(tasks, workers), Effort(steps=1))


def make_first_plan(problem: Problem, part: Part, pools: Pools, previous: Ints) -> None:
    slots = problem.nodes[: len(problem.crew)]
    # Tasks go in by what they yield for the scarce thing: money if it is short, or else time.
    usual_duration = slots["duration"].mean() + 1
    short_of_money = slots["reward"].sum() > pools.rules.spendable
    use = slots["reward"] + 1e-9 if short_of_money else slots["duration"] + 0.3 * usual_duration
    work = part.work
    work["setback"] = 0.05 * np.abs(slots["prize"]).mean() + 1e-9
    work["haste"] = 1 / usual_duration
    lay_pairs(problem, part, pools, previous)
    construct(problem, part, np.argsort(-slots["prize"] / use))


def heat_at(progress: float, steps_per_slot: float) -> float:
    """A short search cannot afford to melt the plan that it starts from."""
    first = min(K[23] * (steps_per_slot / 100) ** K[26], K[27])
    last = min(K[24], first)
    return first * (last / first) ** progress


K[26] = 0.3
K[27] = 1


def improve(
    problem: Problem,
    parts: list[Part],
    clock: Clock,
    rng: np.random.Generator,
    on_progress: Callable[[float], None] | None,
) -> np.ndarray:
    """Anneals in slices until the effort is spent. Returns the links of the best plan."""
    haste, threads = float(parts[0].work["haste"][0]), len(parts)
    best_links, best_value = problem.best_next, -math.inf
    for part in parts[1:]:
        part.work["setback"] = parts[0].work["setback"]
    with ThreadPoolExecutor(threads) as pool:
        while True:
            if threads > 1 and (value := sum(part.work["best"][0] for part in parts)) > best_value:
                best_links, best_value = problem.best_next.copy(), value
            if (left := clock.steps_left()) < 1:
                return best_links
            began, steps, total = (
                time.perf_counter(),
                clock.next_slice(left, threads),
                clock.steps + left,
            )
            heat, next_heat = (
                heat_at(done / total, total / len(problem.crew))
                for done in (clock.steps, clock.steps + steps * threads)
            )
            schedule = (steps, heat, (next_heat / heat) ** (1 / steps), haste)
            if threads > 1:
                parts = share_out(problem, parts, rng)
            busy = [part for part in parts if len(part.slots) and len(part.workers)]
            others = [pool.submit(anneal, problem, part, *schedule) for part in busy[1:]]
            for part in busy[:1]:
                anneal(problem, part, *schedule)
            for other in others:
                other.result()
            clock.steps += steps * max(1, len(busy))
            clock.rate = steps * threads / (time.perf_counter() - began)
            if on_progress:
                on_progress(min(1, clock.steps / total))
