"""`crowdveil bench`: runs `benchmarks/NAME` and fails if it misses a target or lacks data."""

from argparse import ArgumentParser, Namespace
from importlib import import_module
from pathlib import Path

from crowdveil.commands.checkout import checkout_root


def configure(parser: ArgumentParser) -> None:
    root = checkout_root()
    names = sorted(path.parent.name for path in root.glob("benchmarks/*/__init__.py"))
    parser.add_argument("name", choices=names)
    parser.add_argument("--seed", type=int, default=0, help="only its last six digits count")
    parser.add_argument(
        "--data",
        type=Path,
        default=root.parent / "shared",
        metavar="FOLDER",
        help="holds scenarios/, streets/ and data/; a run that lacks any that it uses fails",
    )
    parser.add_argument(
        "--out", type=Path, default=root / "results", metavar="FOLDER", help="for plots and tables"
    )
    parser.add_argument("--only", nargs="+", metavar="PART", help="run just these parts")
    parser.add_argument(
        "--rows",
        nargs="+",
        default=(),
        metavar="TEXT",
        help="in breadth, time just the rows whose names contain one of these",
    )


def run(args: Namespace) -> int:
    from benchmarks.harness import Bench

    parts = import_module(f"benchmarks.{args.name}").PARTS
    bench = Bench(seed=args.seed, data=args.data, out=args.out, rows=args.rows)
    return 0 if bench.run(parts, args.only) else 1
