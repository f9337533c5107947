"""`crowdveil simulate`: a live day, in which tasks and workers become known as time passes."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from assignment.policies import DEFAULT_POLICY
from assignment.simulator import simulate
from crowdveil.commands import playing, terminal
from crowdveil.commands.on_streets import read_day
from crowdveil.pointfiles.scenario import write_visits


def configure(parser: ArgumentParser) -> None:
    terminal.add_scenario_arguments(parser)
    parser.add_argument(
        "--policy", default=DEFAULT_POLICY, metavar="NAME", help=playing.POLICY_HELP
    )
    parser.add_argument("--weights", type=Path, metavar="FILE", help="in place of the shipped ones")
    playing.add_day_arguments(parser)


def run(args: Namespace) -> int:
    options = playing.day_options(args)
    terminal.check_outputs([args.tasks, args.workers, args.streets], [args.out])
    make_policy = playing.policy_maker(args.policy, args.weights)
    scenario = read_day(args.tasks, args.workers, args.streets)
    policy = make_policy()
    with terminal.progress("Simulating") as on_progress:
        day = simulate(scenario, policy, seed=args.seed, on_progress=on_progress, **options)
    write_visits(args.out, scenario, day.visits)
    terminal.print_summary(
        scenario, day.visits, policy=policy.name, rounds=day.rounds, offers=day.offers
    )
    return 0
