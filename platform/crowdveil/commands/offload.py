"""`crowdveil offload`: one slot of the offloading game, or of binary offloading, from a table."""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from crowdveil.commands.own_code import load_own
from crowdveil.commands.terminal import whole
from crowdveil.pointfiles.columns import read_columns
from crowdveil.pointfiles.fields import Field
from crowdveil.pointfiles.writing import as_text, print_columns
from offloading.binary.problem import DEFAULTS, Jobs, outcomes
from offloading.columns import LARGEST, SMALLEST, ColumnError, Floats, range_message
from offloading.game.problem import Game
from offloading.solvers import BINARY, GAME, Solver

COLUMNS = ("data", "bandwidth", "transmit_cost", "local_cost", "weight", "local_speed")
FIELDS = [Field(name, required=True, low=0, money=name.endswith("cost")) for name in COLUMNS]
SECONDS = {"s": 1, "sec": 1, "seconds": 1, "ms": 1e-3, "min": 60}
JOB_FIELDS = [
    *FIELDS[:2],
    replace(FIELDS[-1], required=False),
    *(Field(name, low=0, units=SECONDS) for name in ("local_time", "edge_time", "deadline")),
    *(Field(name, low=0, units={"j": 1, "mj": 1e-3}) for name in ("local_energy", "edge_energy")),
    Field("transmit_power", low=0, units={"w": 1, "mw": 1e-3}),
    Field("must_offload", low=0, high=1, whole=True),
]
MOST_SERVERS = 10_000


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "users",
        type=Path,
        help=f"a table of id, {', '.join(COLUMNS)}; "
        "or, for a binary solver, of id, data, bandwidth, local_time, edge_time",
    )
    parser.add_argument(
        "--capacity",
        type=float,
        metavar="R",
        help="the data that the server processes in a unit of time; not needed with edge_time",
    )
    parser.add_argument(
        "--solver",
        default="nash",
        metavar="NAME",
        help=f"for the game: {', '.join(GAME.names())}. Binary: {', '.join(BINARY.names())}. "
        "Or your own, as module:function",
    )
    parser.add_argument("--binary", action="store_true", help="your own solver is a binary one")
    parser.add_argument(
        "--servers", type=whole, metavar="N", help="for a binary solver (default 1)"
    )
    parser.add_argument("--seed", type=int, default=0, help="for a solver that draws at random")


def run(args: Namespace) -> int:
    own, names = ":" in args.solver, GAME.names() + BINARY.names()
    if not own and args.solver not in names:
        raise ValueError(f"no solver named {args.solver!r}; choose from {', '.join(names)}")
    binary = args.binary or not (own or args.solver in GAME.names())
    solver = load_own(args.solver) if own else args.solver
    ids, columns = read_columns(args.users, JOB_FIELDS if binary else FIELDS)
    try:
        results = (solve_jobs if binary else solve_game)(solver, columns, args)
    except ColumnError as error:
        raise ValueError(f"{args.users}: user {ids[error.row]}: {error.problem}") from None
    numbers = {name: map(repr, values.data) for name, values in results.items()}
    print_columns({"id": map(as_text, ids), **numbers})
    return 0


def solve_game(
    solver: Solver[Game], columns: dict[str, Floats], args: Namespace
) -> dict[str, Floats]:
    if args.capacity is None:
        raise ValueError("the game needs --capacity")
    if args.servers is not None:
        raise ValueError("--servers is for a binary solver: the game has one server")
    game = Game.of(args.capacity, **columns)
    if solver == "d-drl":
        print("Training an agent for each user, which takes up to two minutes.", file=sys.stderr)
    uploads = GAME.solve(solver, game, args.seed)
    if game.degenerate and solver in ("nash", "best-response"):
        print(
            "The game is degenerate: one user plays alone, and any upload at all wins the whole "
            "server. That user is given a millionth of their data.",
            file=sys.stderr,
        )
    return {"upload": uploads, "utility": game.utility(uploads), "latency": game.latency(uploads)}


def solve_jobs(
    solver: Solver[Jobs], columns: dict[str, Floats], args: Namespace
) -> dict[str, Floats]:
    servers = 1 if args.servers is None else args.servers
    if not 1 <= servers <= MOST_SERVERS:
        raise ValueError(f"--servers must be from 1 to {MOST_SERVERS:,}")
    jobs = Jobs.of(servers, **with_times(columns, args.capacity))
    goes = BINARY.solve(solver, jobs, args.seed).astype(bool)
    cost, latency = outcomes(jobs, goes)
    return {
        "offload": goes.astype(int),
        "upload": goes * jobs.data,
        "cost": cost,
        "latency": latency,
    }


def with_times(columns: dict[str, Floats], capacity: float | None) -> dict[str, Any]:
    """Fills in what the jobs leave out. A time is then the data over a speed."""
    if capacity is not None and not SMALLEST <= capacity <= LARGEST:
        raise ValueError(range_message("capacity", capacity, positive=True))
    data, speed = columns["data"], columns.pop("local_speed")
    usual = DEFAULTS | {
        "local_time": data / np.where(speed > 0, speed, np.nan),
        "edge_time": data / (capacity or np.nan),
    }
    for name, values in usual.items():
        columns[name] = np.where(np.isnan(columns[name]), values, columns[name])
    for name, other in (("local_time", "a local_speed above zero"), ("edge_time", "--capacity")):
        if (missing := np.isnan(columns[name])).any():
            raise ColumnError(int(missing.argmax()), f"the job needs its {name}, or {other}")
    return columns
