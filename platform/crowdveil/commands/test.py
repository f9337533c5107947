"""`crowdveil test`: the whole suite on every core, or pytest with the arguments given."""

import os
import subprocess
import sys
from argparse import ArgumentParser, Namespace

from crowdveil.commands.checkout import checkout_root


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("pytest", nargs="*", help="arguments for pytest")


def run(args: Namespace) -> int:
    arguments = args.pytest or ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"]
    return subprocess.call(
        [sys.executable, "-m", "pytest", *arguments],
        cwd=checkout_root(),
        env=os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings"},
    )
