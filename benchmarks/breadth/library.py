"""The entry points that the docs give to programs, other than those that talk to a server."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.breadth import costs
from benchmarks.breadth.costs import SCALES, SMALL
from benchmarks.breadth.report import report
from benchmarks.breadth.rows import Row, Timed, paired, time_rows
from benchmarks.harness import Bench

Case = tuple[str, Callable[[], object]]
Cases = Iterator[Case]
PAPERS_BASELINES = ("aco", "ddqn")  # there to be compared with, in `bench paper`
USERS = {"best-response": 500, "exact": 0.8}  # at a scale of one, to keep within their limits


def assigning(rng: np.random.Generator, scale: int) -> Cases:
    from assignment.cities import synthetic_day
    from assignment.comparison import compare
    from assignment.effort import Effort
    from assignment.plan_check import check_plan
    from assignment.planner.solve import plan
    from assignment.policies import load_policy, policy_names
    from assignment.pools import Pools
    from assignment.routing import timed_plan
    from assignment.score import score
    from assignment.simulator import simulate

    seed, tasks = int(rng.integers(2**31)), 100 * scale
    yield f"`synthetic_day`: {5000 * scale:,} tasks", partial(synthetic_day, seed, 5000 * scale, 99)
    day = synthetic_day(seed, tasks, 6 * scale)
    for name in (name for name in policy_names() if name not in PAPERS_BASELINES):
        yield (
            f"`simulate` and `score`, {name}: {tasks:,} tasks",
            partial(lambda policy: score(day, simulate(day, policy).visits), load_policy(name)),
        )
    days = partial(synthetic_day, tasks=100, workers=6)
    rivals = {name: partial(load_policy, name) for name in ("greedy", "matching")}
    seeds = range(seed, seed + 2 * scale)
    yield f"`compare`: two policies on {len(seeds)} days", partial(compare, days, rivals, seeds)
    crowd = synthetic_day(seed, 5000 * scale, 500 * scale)
    routes = plan(pools := Pools(crowd.tasks, crowd.workers), Effort(steps=0))
    yield f"`timed_plan`: {len(routes):,} stops", partial(timed_plan, pools, routes.pairs)
    yield f"`check_plan`: {len(routes):,} stops", partial(check_plan, pools, routes)


def street_maps(rng: np.random.Generator, scale: int) -> Cases:
    from benchmarks.breadth.inputs import map_km, street_map
    from streets import read_map

    seed, folder, km = int(rng.integers(2**31)), TemporaryDirectory(), map_km(scale)
    path, cache = street_map(Path(folder.name), seed, scale), Path(folder.name, "cache")
    city, count = read_map(path, cache=cache), 100 * scale
    network = city.network("bike")
    lat, lon = ((45, 7) + km * rng.uniform(-0.5, 0.5, (count, 2)) / (111.2, 78.6)).T
    places = network.snap(lat, lon)
    origins, targets = places[:100], places[-100:]

    def read() -> object:
        return read_map(path, cache=Path(folder.name, "empty")).network("car")

    yield f"`write_city`: {km:.0f} km square", partial(street_map, cache, seed, scale)
    yield "`read_map` and `network`", read
    yield "`read_map` and `network`, cached", lambda: read_map(path, cache=cache).network("bike")
    yield "`lines`", city.lines
    yield "`for_phones`", partial(city.for_phones, (lat, lon))
    yield f"`covers`: {count:,} places", partial(city.covers, lat, lon)
    yield f"`snap`: {count:,} places", partial(network.snap, lat, lon)
    yield f"`table`: 100 × {count:,} places", partial(network.table, origins, places)
    yield "`pairs`: 100 trips across it", partial(network.pairs, origins, targets[::-1])
    yield "`paths`: 100 trips across it", partial(network.paths, origins, targets[::-1])


def noise(rng: np.random.Generator, scale: int) -> Cases:
    from privacy import audit, perturb

    draws = 1000 * scale
    yield f"`perturb`: {draws:,} draws", lambda: [perturb(45, 7) for _ in range(draws)]
    if scale == SMALL:
        return
    points = [audit.sample(position, rng) for position in (audit.POSITION, audit.NEIGHBOUR)]
    yield "`audit`, whose size is fixed", partial(audit.audit, *points)


def solvers(rng: np.random.Generator, scale: int) -> Cases:
    from benchmarks.edge.game import random_game
    from offloading.binary.cell import random_slots
    from offloading.solvers import BINARY, GAME

    for name in sorted(GAME.built_in.keys() - {"d-drl"}):  # it trains for minutes, in `bench edge`
        game = random_game(rng, round(USERS.get(name, 50_000) * scale), spread=1.2)
        yield f"`{name}`: {len(game):,} users", partial(GAME.solve, name, game)
    for name in BINARY.built_in:
        jobs = random_slots(rng, 1, round(USERS.get(name, 25) * scale))[0]
        yield f"`{name}`: {len(jobs):,} jobs", partial(BINARY.solve, name, jobs)


def split_inference(rng: np.random.Generator, scale: int) -> Cases:
    from offloading.split import cuts, latency, thresholds, training, wire
    from offloading.split.network import ExitNetwork, photo_blocks

    count, network = 25 * scale, ExitNetwork(photo_blocks(8), (3, 32, 32), 10)
    photos, labels = rng.integers(256, size=(count, 3, 32, 32)), rng.integers(10, size=count)
    judged = rng.random((3, 20 * count)), rng.random((3, 20 * count)) < 0.8
    stages = cuts.Stages([0.1] * 3, [0.001] * 3, [3072, 2560, 2048], [1, 0.4, 0.2])

    def split(photo: np.ndarray) -> object:
        activations = network.run(photo, stop=1)
        assert isinstance(activations, np.ndarray)
        return network.finish(wire.unpack(wire.pack(activations), network.shapes[1]), 1)

    yield (
        f"`train_jointly`: {count:,} photos, one epoch",
        partial(training.train_jointly, network, photos, labels, training.Training(epochs=1)),
    )
    yield f"`judge_heads`: {count:,} photos", partial(training.judge_heads, network, photos, labels)
    yield (
        f"`choose_thresholds`: {20 * count:,} photos",
        partial(thresholds.choose_thresholds, *judged, np.ones(3), 0.01),
    )
    yield "`calibrate`", partial(latency.calibrate, network)
    yield f"`run`, `pack`, `unpack`, `finish`: {count:,} photos", lambda: list(map(split, photos))
    yield (
        f"`best_exit` and `best_cut`: {count:,} links",
        lambda: [cuts.best_exit(stages, [0.7, 0.8, 0.9], 0.2, 100 * n) for n in range(count)],
    )


PACKAGES = {
    "assignment": assigning,
    "streets": street_maps,
    "privacy": noise,
    "offloading.solvers": solvers,
    "offloading.split": split_inference,
}


def library(bench: Bench) -> None:
    rng, timed = np.random.default_rng(bench.seed), []
    for package, cases in PACKAGES.items():
        warming, small, large = (list(cases(rng, scale)) for scale in (SMALL, *SCALES))
        names = [feature for feature, _ in large]
        # Imports and compiling are not what is measured, so the first pass is left out.
        _, *both = (_time(bench, package, names, calls) for calls in (warming, small, large))
        timed += paired(*both)
    report(bench, "Libraries", timed, shown=3)


def _time(bench: Bench, package: str, names: list[str], cases: list[Case]) -> list[Timed]:
    """Times cases under the names of the large ones. Any of one size comes last, and only there."""
    rows = (
        Row(f"`{package}`", name, partial(costs.of_call, call))
        for name, (_, call) in zip(names, cases, strict=False)
    )
    return time_rows(bench, rows, package)
