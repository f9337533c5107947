"""`crowdveil compare`: plays policies on paired seeds, and gives a table and a plot."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from assignment.policies import DEFAULT_POLICY, Policy
from assignment.scenario import Scenario
from crowdveil.commands import generated, playing, terminal
from crowdveil.commands.on_streets import read_day, street_travel
from crowdveil.pointfiles.writing import as_text, plain_numbers, write_files

if TYPE_CHECKING:
    from assignment.comparison import Comparison

USUAL_POLICIES = ["planner", DEFAULT_POLICY]
MOST_SEEDS = 100_000

logger = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        type=Path,
        metavar="TASKS WORKERS",
        help="the day to play. Without them, each seed has its own day, as from `scenario`",
    )
    parser.add_argument(
        "--policy",
        "--policies",
        action="extend",
        nargs="+",
        metavar="NAME",
        help=f"{playing.POLICY_HELP}; NAME=FILE gives other weights. The first is the baseline "
        f"(default: {' '.join(USUAL_POLICIES)})",
    )
    parser.add_argument("--seeds", type=terminal.whole, default=20, metavar="N", help="default 20")
    parser.add_argument("--seed", type=terminal.whole, default=0, metavar="N", help="the first")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("results/compare"),
        metavar="FOLDER",
        help="for compare.png and seeds.csv (default: results/compare)",
    )
    terminal.add_streets_argument(parser, "travel along the streets of this OpenStreetMap file")
    generated.add_arguments(parser)
    playing.add_day_arguments(parser)


def run(args: Namespace) -> int:
    from assignment.comparison import compare
    from assignment.comparison_plot import draw_comparison

    if not 2 <= args.seeds <= MOST_SEEDS:
        raise ValueError(f"--seeds must be from 2, which an interval needs, to {MOST_SEEDS:,}")
    options, policies = playing.day_options(args), policies_named(args.policy or USUAL_POLICIES)
    day_for, days = own_day(args) if args.files else generated_days(args)
    plot, table = args.out / "compare.png", args.out / "seeds.csv"
    args.out.mkdir(parents=True, exist_ok=True)
    terminal.check_outputs([*args.files, args.streets, args.checkins], [plot, table])

    seeds = range(args.seed, args.seed + args.seeds)
    with terminal.progress(f"Playing {len(policies) * len(seeds):,} days") as on_progress:
        comparison = compare(day_for, policies, seeds, on_progress=on_progress, **options)

    level = args.privacy if isinstance(args.privacy, str) else f"ε = {args.privacy:g} per km"
    streets = f" on {args.streets.name}" if args.streets else ""
    title = f"{days}{streets}, privacy {level}, seeds {seeds[0]} to {seeds[-1]}."
    print(f"{title} Means, with 95% intervals.\n\n{comparison.table()}\n")
    write_files({table: columns_of(comparison)})
    draw_comparison(comparison, plot, title)
    print(f"Plot: {plot}\nEach seed: {table}")
    return 0


def policies_named(specs: list[str]) -> dict[str, Callable[[], Policy]]:
    policies = {}
    for spec in specs:
        if spec in policies:
            raise ValueError(f"the policy {spec} is named twice")
        name, _, weights = spec.partition("=")
        policies[spec] = playing.policy_maker(name, Path(weights) if weights else None)
    return policies


def own_day(args: Namespace) -> tuple[Callable[[int], Scenario], str]:
    """Returns the day in the files for every seed, and words for it."""
    if len(args.files) != 2:
        raise ValueError("give two files, TASKS and WORKERS, or none. Policies follow --policy")
    if generated.any_given(args):
        raise ValueError("--tasks, --workers, --checkins and --week make days: leave out the files")
    day = read_day(args.files[0], args.files[1], args.streets)
    return lambda _: day, f"The one day in {args.files[0]}"


def generated_days(args: Namespace) -> tuple[Callable[[int], Scenario], str]:
    """Returns a new day for each seed, and words for them."""
    days = generated.GeneratedDays(args)

    def day_for(seed: int) -> Scenario:
        day, street_map = days.draw(seed), days.cities.map
        return day if street_map is None else replace(day, streets=street_travel(day, street_map))

    if days.week and not days.unbooked:
        logger.warning("Every policy but ppo gives booked shifts the same outings: try --unbooked.")
    kind = "unbooked weeks" if days.unbooked else "weeks" if days.week else "days"
    return day_for, f"{args.seeds:,} {kind} of {days.tasks:,} tasks and {days.workers:,} workers"


def columns_of(comparison: "Comparison") -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {"policy": [], "seed": []}
    for policy, results in comparison.results.items():
        columns["policy"] += [as_text(policy)] * len(comparison.seeds)
        columns["seed"] += map(str, comparison.seeds)
        for measure, values in results.items():
            columns.setdefault(measure, []).extend(plain_numbers(values.round(6)))
    return columns
