"""`crowdveil offload`: one slot of the offloading game, from a table of users."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from crowdveil.pointfiles.columns import read_columns
from crowdveil.pointfiles.fields import Field
from crowdveil.pointfiles.writing import as_text, print_columns
from offloading.columns import ColumnError
from offloading.game.problem import Game
from offloading.solvers import GAME

COLUMNS = ("data", "bandwidth", "transmit_cost", "local_cost", "weight", "local_speed")
FIELDS = [Field(name, required=True, low=0, money=name.endswith("cost")) for name in COLUMNS]


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("users", type=Path, help=f"a table of id, {', '.join(COLUMNS)}")
    parser.add_argument(
        "--capacity",
        type=float,
        required=True,
        metavar="R",
        help="the data that the server processes in a unit of time",
    )
    parser.add_argument(
        "--solver", default="nash", metavar="NAME", help=f"one of {', '.join(GAME.names())}"
    )
    parser.add_argument("--seed", type=int, default=0, help="for a solver that draws at random")


def run(args: Namespace) -> int:
    ids, columns = read_columns(args.users, FIELDS)
    try:
        game = Game.of(args.capacity, **columns)
    except ColumnError as error:
        raise ValueError(f"{args.users}: user {ids[error.row]}: {error.problem}") from None
    if args.solver == "d-drl":
        print("Training an agent for each user, which takes up to two minutes.", file=sys.stderr)
    uploads = GAME.solve(args.solver, game, args.seed)
    if game.degenerate and args.solver in ("nash", "best-response"):
        print(
            "The game is degenerate: one user plays alone, and any upload at all wins the whole "
            "server. That user is given a millionth of their data.",
            file=sys.stderr,
        )
    utility, latency = game.utility(uploads), game.latency(uploads)
    results = {"upload": uploads, "utility": utility, "latency": latency}
    numbers = {name: map(repr, values.data) for name, values in results.items()}
    print_columns({"id": map(as_text, ids), **numbers})
    return 0
