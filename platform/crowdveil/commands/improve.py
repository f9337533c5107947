"""`crowdveil improve`: a candidate for the ppo policy, learned from exported days."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from crowdveil.commands import terminal
from crowdveil.studies.folder import read_folder


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("logs", type=Path, metavar="LOGS", help="a folder from export-logs")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="WEIGHTS", help="a new .safetensors file"
    )
    parser.add_argument("--seed", type=terminal.whole, default=0)
    parser.add_argument("--json", action="store_true", help="print the verdict as JSON")


def run(args: Namespace) -> int:
    terminal.check_outputs([], [args.out])
    if args.out.exists():
        raise ValueError(f"will not write over {args.out}")
    log = read_folder(args.logs)
    from assignment.offline.improve import improve

    with terminal.progress("Learning, then checking") as on_progress:
        weights, verdict = improve(log, seed=args.seed, on_progress=on_progress)
    args.out.write_bytes(weights)
    if args.json:
        print(json.dumps(asdict(verdict)))
    else:
        print(f"Learned from {verdict.spells} hours of {verdict.days} days. {verdict}")
        print("The gains are modelled: the logged days were simulated under each policy.")
        print(f"Nothing has changed. To use {args.out}, upload it on the campaign's Policy page.")
    return 0
