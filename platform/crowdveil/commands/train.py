"""`crowdveil train`: trains a pricing network in the simulator."""

import math
import os
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from assignment.pricing.weights import check_weights, shipped_weights
from crowdveil.commands.on_streets import read_day
from crowdveil.commands.terminal import add_streets_argument, whole

if TYPE_CHECKING:
    from assignment.training.days import DaySampler

IMITATED = "imitated.safetensors"
RESULTS = {"ppo": "ppo.safetensors", "ddqn": "ddqn.safetensors", "rule": "rule.json"}
IMITATION_SHARE = 0.6  # its iterations, for each of PPO's
RECENT = 20  # iterations that the gain shown is a mean of


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--policy", choices=list(RESULTS), default="ppo")
    parser.add_argument("--out", type=Path, default=Path("results/training"), metavar="FOLDER")
    parser.add_argument("--iterations", type=whole, default=200, help="of 26 days or weeks each")
    parser.add_argument("--seed", type=whole, default=0)
    parser.add_argument("--processes", type=whole, default=min(12, os.cpu_count() or 1))
    parser.add_argument("--resume", action="store_true", help="carry on from FOLDER's checkpoint")
    parser.add_argument(
        "--on",
        nargs=2,
        type=Path,
        metavar=("TASKS", "WORKERS"),
        help="fine-tune the shipped weights on days drawn from these files",
    )
    parser.add_argument("--weights", type=Path, metavar="FILE", help="start from these weights")
    add_streets_argument(parser, "play the days on the streets of this OpenStreetMap file")


def run(args: Namespace) -> int:
    check(args)
    own = read_day(args.on[0], args.on[1], args.streets) if args.on else None
    if own and not (len(own.tasks) and len(own.workers)):
        raise ValueError("fine-tuning needs at least one task and one worker")
    start = args.weights.read_bytes() if args.weights else shipped_weights("ppo") if own else None
    if start is not None:
        check_weights("ppo", start)

    from assignment.street_days import venues_and_streets
    from assignment.training.days import MIX, DaySampler, check_worth_tuning
    from assignment.training.ddqn import train_ddqn
    from assignment.training.ppo import train_ppo
    from assignment.training.rule import search_rule
    from assignment.training.run import TrainingSettings, save_curves

    if own:
        check_worth_tuning(own)
    elif args.streets:
        venues_and_streets(args.streets)  # here first, so that a bad map is refused before any work
    # The other two have no appraisers, and were made for days of long tasks.
    kinds = MIX if args.policy == "ppo" else ("long tasks",)
    days = DaySampler(own=own and replace(own, streets=None), streets=args.streets, kinds=kinds)
    args.out.mkdir(parents=True, exist_ok=True)
    console = Console(stderr=True)
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console) as bar:
        settings = TrainingSettings(
            args.iterations, seed=args.seed, processes=args.processes, days=days
        )
        if args.policy == "ppo":
            start = start or imitated(args, days, bar)
            loop = train_ppo(replace(settings, start=start), args.out, args.resume)
        else:
            loop = (train_ddqn if args.policy == "ddqn" else search_rule)(settings, args.out)
        line = bar.add_task("Training", total=args.iterations)
        for curves in loop:
            done, gain = len(curves), fmean(row["gain_percent"] for row in curves[-RECENT:])
            bar.update(line, completed=done)
            if done % 10 == 0 or done == args.iterations:
                console.print(f"Iteration {done}: lately {gain:+.1f}% over no prices")
                save_curves(curves, args.out)
    print(f"Weights: {args.out / RESULTS[args.policy]}\nLearning curves: {args.out / 'curves.png'}")
    return 0


def imitated(args: Namespace, days: "DaySampler", bar: Progress) -> bytes:
    """Returns the weights that PPO starts from. They are kept, to resume or to compare with."""
    from assignment.training.imitation import imitate
    from assignment.training.run import save_weights

    path, iterations = args.out / IMITATED, math.ceil(IMITATION_SHARE * args.iterations)
    if not (args.resume and path.exists()):
        line = bar.add_task("Imitating hindsight", total=iterations)
        steps = imitate(days, iterations, args.seed)
        for done, (weights, agreement) in enumerate(steps, 1):
            bar.update(line, completed=done)
            if done % 10 == 0:
                bar.console.print(f"Imitation {done}: plans {agreement:.0%} of hindsight's stops")
            if done == iterations:
                save_weights(weights, path)
    return path.read_bytes()


def check(args: Namespace) -> None:
    if not args.iterations or not args.processes:
        raise ValueError("--iterations and --processes must be at least 1")
    if args.policy != "ppo" and (args.resume or args.on or args.weights):
        raise ValueError("--resume, --on and --weights are for the policy ppo")
    if args.resume and not any((args.out / name).exists() for name in ("checkpoint.pt", IMITATED)):
        raise ValueError(f"there is no checkpoint in {args.out} to resume from")
    made = (args.out / name for name in (*RESULTS.values(), IMITATED))
    if (earlier := next(filter(Path.exists, made), None)) and not args.resume:
        raise ValueError(f"{earlier} exists already: pass --resume, or choose another --out")
