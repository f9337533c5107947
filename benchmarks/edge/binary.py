"""PERDDQN against the other binary solvers, and against DDQN under its paper's settings."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import safetensors.torch
import torch

from assignment.intervals import Interval
from benchmarks.edge.traces import available
from benchmarks.harness import Bench
from learning.dqn import DQNSettings
from offloading.binary import learned, rules
from offloading.binary.cell import random_slots
from offloading.binary.problem import Jobs, Queue, play
from offloading.columns import Bools

SLOTS, RUNS = 1000, 3
USERS, GIGAHERTZ = range(5, 31, 5), range(1, 6)
NO_LOOK_AHEAD = "perddqn, no look ahead"
PAPER = DQNSettings(
    rate=(0.01, 0.01), exploration=(0.1, 0.1), discount=0.9, memory=1000, batch=32, schedule=4000
)

Runs = list[Callable[[Jobs], Bools]]


def train_all(bench: Bench) -> dict[str, Runs]:
    """Trains every learner and saves its first run. With seed 0, those are the shipped weights."""
    solvers: dict[str, Runs] = {}
    runs = [(name, run) for name in learned.LEARNERS for run in range(RUNS)] + [(NO_LOOK_AHEAD, 0)]
    bench.out.mkdir(parents=True, exist_ok=True)
    for name, run in bench.progress(runs, "Training"):
        learner, look_ahead = name.split(",")[0], name != NO_LOOK_AHEAD
        *_, (_, network) = learned.train(learner, RUNS * bench.seed + run, look_ahead=look_ahead)
        solvers.setdefault(name, []).append(partial(learned.decide, network, look_ahead=look_ahead))
        if look_ahead and run == 0:
            safetensors.torch.save_file(network.state_dict(), bench.out / f"{name}.safetensors")
    return solvers


def cases(bench: Bench) -> dict[str, Jobs]:
    rng = np.random.default_rng([bench.seed, 1])  # a stream that no training draws from
    found = {f"{users} users": random_slots(rng, SLOTS, users) for users in (12, *USERS)}
    found |= {f"{ghz} GHz": random_slots(rng, SLOTS, 20, ghz * 1e9) for ghz in GIGAHERTZ}
    for network, trace in available(bench).items():
        found[network] = replace(found["12 users"], bandwidth=rng.choice(trace, (SLOTS, 12)))
    return found


def exact(slots: Jobs) -> Bools:
    return np.array([rules.exact(slots[row]) for row in range(len(slots.data))])


def comparison(bench: Bench) -> None:
    torch.set_num_threads(1)
    solvers: dict[str, Runs] = {"exact": [exact], **train_all(bench)}
    solvers |= {"surcharge": [rules.with_surcharge], "greedy": [rules.greedy]}
    solvers |= {"random": [partial(rules.at_random, seed=bench.seed)]}
    solvers |= {"all-local": [rules.all_local], "all-offload": [rules.all_offload]}

    queues: dict[str, dict[str, list[Queue]]] = {}
    for case, slots in bench.progress(list(cases(bench).items()), "Solving"):
        able = [name for name in solvers if name != "exact" or len(slots) <= 12]
        queues[case] = {name: [play(slots, run(slots)) for run in solvers[name]] for name in able}
    cost = {
        case: {name: np.mean([queue.cost for queue in runs]) for name, runs in results.items()}
        for case, results in queues.items()
    }
    rows = [
        [case, *(f"{costs[name]:.3f}" if name in costs else "" for name in solvers)]
        for case, costs in cost.items()
    ]
    title = f"Mean cost of {SLOTS} slots (3 GHz; the GHz rows have 20 users, the traces 12)"
    bench.table(title, ["Case", *solvers], rows)

    twelve = cost["12 users"]
    worst = max(queue.cost.mean() for queue in queues["12 users"]["perddqn"])
    saved, gap = 1 - worst / twelve["greedy"], worst / twelve["exact"] - 1
    bench.target("PERDDQN beats greedy at 12 users", f"by {saved:.1%} in its worst run", saved > 0)
    bench.target("and is within 10% of the optimum", f"{gap:.1%} in its worst run", gap <= 0.1)

    with bench.plot("edge-binary", columns=2) as (by_users, by_speed):
        # The learners' lines coincide, so their markers must tell them apart.
        shown = [*learned.LEARNERS, "surcharge", "greedy", "all-local"]
        for name, marker in zip(shown, "ox+...", strict=True):
            style = {"label": name, "marker": marker, "fillstyle": "none", "linewidth": 1}
            by_users.plot(USERS, [cost[f"{users} users"][name] for users in USERS], **style)
            delays = [[queue.delay for queue in queues[f"{ghz} GHz"][name]] for ghz in GIGAHERTZ]
            by_speed.plot(GIGAHERTZ, 1000 * np.mean(delays, axis=(1, 2)) / 20, **style)
        by_users.set(xlabel="users, at 3 GHz", ylabel="cost of a slot")
        by_speed.set(xlabel="GHz of each edge server, 20 users", ylabel="mean delay (ms)")
        by_speed.set_xticks(GIGAHERTZ)
        by_users.legend()


def priority(bench: Bench, runs: int = 10) -> None:
    """Compares prioritised with uniform replay, training on one slot at a time.

    The paper reports a cost 17.6% below DDQN's at 20 users.
    """
    torch.set_num_threads(1)
    slots = random_slots(np.random.default_rng([bench.seed, 2]), 300, 20)
    checkpoints, names = (25, 50, 100, 200), ("perddqn", "ddqn")
    costs: dict[str, list[list[float]]] = {name: [] for name in names}
    for run, name in bench.progress([(r, name) for r in range(runs) for name in names], "Training"):
        steps = learned.train(
            name, runs * bench.seed + run, PAPER, lambda rng: random_slots(rng, 1, 20)
        )
        costs[name].append(
            [
                play(slots, learned.decide(network, slots)).cost.mean()
                for episode, (_, network) in enumerate(steps, 1)
                if episode in checkpoints
            ]
        )
    prioritised, uniform = (np.array(costs[name]) for name in names)
    saved = (uniform - prioritised) / uniform.mean(axis=0)
    means = zip(checkpoints, prioritised.mean(0), uniform.mean(0), saved.T, strict=True)
    bench.table(
        f"Cost at 20 users under the paper's learning settings, {runs} paired seeds",
        ["Slots trained on", "perddqn", "ddqn", "Saved by priority (95% interval)"],
        [[n, f"{a:.2f}", f"{b:.2f}", f"{Interval.over(gains):+.1%}"] for n, a, b, gains in means],
    )
