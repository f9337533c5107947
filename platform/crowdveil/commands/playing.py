"""What `simulate` and `compare` share: naming a policy, and the options of a live day."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from assignment.behaviour import Behaviour
from assignment.effort import Effort
from assignment.policies import Choice, Policy, RoundContext, load_policy, policy_names
from assignment.pools import Pools
from assignment.simulator import PRIVACY_LEVELS, Privacy, noise_scale_m
from crowdveil.commands.own_code import blamed_on, load_own
from crowdveil.commands.terminal import whole

POLICY_HELP = f"{', '.join(policy_names())}, or your own as module:Class"


class OwnPolicy:
    """A user's class or function, whose failures are reported by their own lines."""

    version = ""

    def __init__(self, name: str, code: Any) -> None:
        self.name = name
        with blamed_on(f"making {name}"):
            self.policy = code() if isinstance(code, type) else code
        if not callable(self.policy):
            raise ValueError(f"{name} needs a method __call__(self, pools, context)")

    def __call__(self, pools: Pools, context: RoundContext) -> Choice:
        with blamed_on(f"the policy {self.name}"):
            return self.policy(pools, context)


def policy_maker(name: str, weights: Path | None = None) -> Callable[[], Policy]:
    """Returns a function that makes the policy, which is one of ours or `module:Class`."""
    if ":" in name:
        if weights:
            raise ValueError(f"weights are for our own policies: {name} must load its own")
        return partial(OwnPolicy, name, load_own(name))
    if name not in policy_names():
        raise ValueError(f"no policy named {name!r}; choose from {POLICY_HELP}")
    return partial(load_policy, name, weights.read_bytes() if weights else None)


def privacy(text: str) -> Privacy:
    try:
        level: Privacy = float(text)
    except ValueError:
        level = text
    try:
        noise_scale_m(level)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None
    return level


def add_day_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--privacy",
        "--epsilon",
        type=privacy,
        default="standard",
        metavar="LEVEL",
        help=f"{', '.join(PRIVACY_LEVELS)}, or any ε per kilometre (default: standard, which is 4)",
    )
    parser.add_argument("--steps", type=whole, help="per round (default: by the pools' size)")
    for name, meaning in {
        "--decline-rate": "of offers, turned down at random",
        "--dropout-rate": "of workers, who go home early",
        "--no-show-rate": "of booked workers",
        "--site-rate": "of the others, who start at a site and do not check in",
    }.items():
        parser.add_argument(name, type=float, default=0.0, metavar="SHARE", help=meaning)


def day_options(args: Namespace) -> dict[str, Any]:
    """Returns the keyword arguments of `simulate`."""
    behaviour = Behaviour(args.decline_rate, args.dropout_rate, args.no_show_rate, args.site_rate)
    return {"privacy": args.privacy, "behaviour": behaviour, "effort": Effort(args.steps)}
