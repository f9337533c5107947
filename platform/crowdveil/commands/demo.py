"""`crowdveil demo`: a day of the whole system, with simulated phones."""

import json
import math
from argparse import ArgumentParser, Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from crowdveil.commands.terminal import add_streets_argument
from crowdveil.operations.processes import Processes, address, listen


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--checkins",
        type=Path,
        metavar="FILE",
        help="take places and times from these check-ins, not from a generated city",
    )
    add_streets_argument(parser, "play the day on the streets of this OpenStreetMap file")
    parser.add_argument(
        "--day-seconds",
        type=float,
        default=180,
        metavar="N",
        help="how long the day takes (default: 180)",
    )
    parser.add_argument("--port", type=int, default=0, metavar="N", help="by default, a free one")
    parser.add_argument("--tasks", type=int, default=300, metavar="N", help="default: 300")
    parser.add_argument("--workers", type=int, default=40, metavar="N", help="phones (default: 40)")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="for the city and the day")
    parser.add_argument(
        "--exit", action="store_true", help="stop when the day ends, and print its totals as JSON"
    )


def run(args: Namespace) -> int:
    from crowdveil.demo.scenario import generate_city

    if not 0 < args.day_seconds < math.inf:
        raise ValueError("--day-seconds must be a number above zero")
    if args.seed < 0:
        raise ValueError("--seed must be zero or more")
    if not (1 <= args.tasks <= 10_000 and 1 <= args.workers <= 1000):
        raise ValueError("a demo has from 1 to 10,000 tasks, and from 1 to 1,000 workers")
    if args.streets or args.checkins:
        return play(args, args.streets)
    with TemporaryDirectory(prefix="crowdveil-city-") as folder:
        return play(args, generate_city(Path(folder), args.seed))


def play(args: Namespace, map_file: Path | None) -> int:
    import numpy as np

    from crowdveil.commands.generated import Cities
    from crowdveil.demo.sandbox import sandbox
    from crowdveil.demo.scenario import demo_day
    from crowdveil.operations.first_run import ADMINISTRATOR, prepare

    rng = np.random.default_rng(args.seed)
    city = Cities(args.checkins, map_file).draw(rng)
    scenario = demo_day(city, rng, args.tasks, args.workers)
    with listen("127.0.0.1", args.port) as listener, sandbox(url := address(listener)):
        password = prepare()
        from crowdveil.demo.day import DemoDay  # needs Django to be set up

        day = DemoDay(scenario, url)
        if map_file:
            day.use_map(map_file, generated=not args.streets)
        with Processes(listener) as processes:
            print(f"Dashboard: {url}/campaigns/{day.campaign.pk}/live/")
            print(f"Sign in as {ADMINISTRATOR} with the password {password}", flush=True)
            try:
                day.play(args.day_seconds, processes.check)
            except KeyboardInterrupt:
                return 130 if args.exit else 0
            totals = day.totals()
            if not args.exit:
                print(
                    f"The day is over, with {totals['readings']} readings from "
                    f"{totals['offers']} offers. The dashboard stays up until Ctrl-C.",
                    flush=True,
                )
                processes.watch()
    if args.exit:
        print(json.dumps(totals))
    return 0
