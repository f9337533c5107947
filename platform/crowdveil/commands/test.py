"""`crowdveil test`: pytest with the arguments given, on every core unless they name tests."""

import os
import subprocess
import sys
from argparse import ArgumentParser, Namespace

from crowdveil.commands.checkout import checkout_root

EVERY_CORE = [
    "--numprocesses=auto",
    "--maxprocesses=4",
    "--dist=loadfile",
    "--no-loadscope-reorder",
]


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("pytest", nargs="*", help="arguments for pytest")


def run(args: Namespace) -> int:
    names_tests = any(argument.startswith(("tests", "./tests")) for argument in args.pytest)
    arguments = args.pytest if names_tests else [*EVERY_CORE, *args.pytest]
    return subprocess.call(
        [sys.executable, "-m", "pytest", *arguments],
        cwd=checkout_root(),
        env=os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings"},
    )
