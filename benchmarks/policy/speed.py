"""What the network costs a round, and how long a simulated day takes."""

import time
from dataclasses import replace
from timeit import repeat

import numpy as np

from assignment.cities import DayShape, synthetic_day
from assignment.policies.learned import PPOPolicy
from assignment.pools import Pools
from assignment.pricing.market import Market
from assignment.simulator import Simulation
from benchmarks.days import FIRST_SEED, fixed_days, generated_days
from benchmarks.harness import Bench
from benchmarks.policy.baselines import play


def speed(bench: Bench) -> None:
    shape = DayShape(window_min=(2000, 3000))  # They outlast the shifts, so all are appraised.
    day, policy = synthetic_day(FIRST_SEED + bench.seed, 100_000, 10_000, shape), PPOPolicy()
    simulation = Simulation(day, privacy="off")
    simulation.now = float(np.median(day.tasks.opens))
    recent, history = day.tasks[30_000:50_000], simulation.history()
    pools = Pools(day.tasks, day.workers, now=simulation.now, recent=recent, history=history)

    def price() -> None:
        market = Market(replace(pools))
        policy.appraise(market, market.prices(policy.act(market.observation)))

    added = 1000 * float(np.median(repeat(price, number=1, repeat=7)))
    bench.target("the networks add at most 50 ms to 100,000 tasks", f"{added:.0f} ms", added <= 50)

    days = fixed_days(bench) | generated_days(bench, [(800, 30)])
    name = next(name for name in days if name.endswith("800x30"))
    began = time.perf_counter()
    play(days[name], policy, bench.seed)
    seconds = time.perf_counter() - began
    bench.target(f"simulating {name} takes under 10 s", f"{seconds:.1f} s", seconds < 10)
