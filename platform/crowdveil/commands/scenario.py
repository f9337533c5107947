"""`crowdveil scenario`: writes tasks.csv and workers.csv for `plan` and `simulate`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from assignment.checkins import day_from_checkins
from assignment.cities import synthetic_day
from crowdveil.commands.terminal import whole
from crowdveil.pointfiles.checkins import read_checkins
from crowdveil.pointfiles.scenario import write_scenario


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--tasks", type=whole, default=300)
    parser.add_argument("--workers", type=whole, default=15)
    parser.add_argument(
        "--checkins", type=Path, metavar="FILE", help="take places and times from it"
    )
    parser.add_argument("--seed", type=whole, default=0)


def run(args: Namespace) -> int:
    for name in ("tasks.csv", "workers.csv"):
        if (args.folder / name).exists():
            raise ValueError(f"{args.folder / name} exists already; choose another folder")
    size = args.seed, args.tasks, args.workers
    checkins = read_checkins(args.checkins) if args.checkins else None
    day = synthetic_day(*size) if checkins is None else day_from_checkins(checkins, *size)
    args.folder.mkdir(parents=True, exist_ok=True)
    write_scenario(day, args.folder)
    print(f"Wrote {args.tasks:,} tasks and {args.workers:,} workers to {args.folder}")
    return 0
