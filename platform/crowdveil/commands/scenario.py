"""`crowdveil scenario`: writes tasks.csv and workers.csv for `plan` and `simulate`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from crowdveil.commands import generated
from crowdveil.commands.terminal import add_streets_argument, whole
from crowdveil.pointfiles.scenario import write_scenario


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    generated.add_arguments(parser)
    parser.add_argument("--seed", type=whole, default=0)
    add_streets_argument(parser, "put the day on the streets of this OpenStreetMap file")


def run(args: Namespace) -> int:
    for name in ("tasks.csv", "workers.csv"):
        if (args.folder / name).exists():
            raise ValueError(f"{args.folder / name} exists already; choose another folder")
    days = generated.GeneratedDays(args)
    write_scenario(days.draw(args.seed), args.folder)
    print(f"Wrote {days.tasks:,} tasks and {days.workers:,} workers to {args.folder}")
    return 0
