"""The `crowdveil` command.

Only the chosen command's module is imported, so that none waits for Django, numba or torch
unless it uses them. Any other name goes to Django's management commands.
"""

import argparse
import os
import sys
from difflib import get_close_matches
from importlib import import_module

from crowdveil import __version__

COMMANDS = {
    "demo": "Play a day of the whole system with simulated phones",
    "serve": "Run the web server, the Celery workers and the schedule",
    "api-key": "Make a key for the publisher API, and print it",
    "reset-second-factor": "Let a publisher sign in with their password alone",
    "backup": "Write the database and the photos to one file",
    "restore": "Put a backup into an empty installation",
    "plan": "Make one plan for tasks and workers that are all known",
    "simulate": "Play a live day under a policy",
    "compare": "Play policies on paired seeds, and give a table with intervals and a plot",
    "scenario": "Write a day of tasks and workers, from a synthetic city or from check-ins",
    "train": "Train a pricing policy",
    "export-logs": "Write a campaign's finished days as files to learn from",
    "what-if": "Replay exported days under another policy, crew size or privacy level",
    "improve": "Learn a candidate policy from exported days",
    "preview": "Print the tasks in a file as they would be imported",
    "check-form": "Print a form as it would be imported, and what it makes of some answers",
    "offload": "Solve one slot of the offloading game, or of binary offloading",
    "train-exits": "Train an early-exit network on a folder of labelled photos",
    "bench": "Run a benchmark (checkout only)",
    "test": "Run the tests (checkout only)",
}


def main() -> int:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "crowdveil.settings")
    name, *arguments = sys.argv[1:] or ["--help"]
    if name in ("-h", "--help"):
        print(overview())
        return 0
    if name in ("version", "--version"):
        print(f"crowdveil {__version__}")
        return 0
    try:
        return run_own(name, arguments) if name in COMMANDS else run_django(name)
    except BrokenPipeError:
        # Whoever read our output, such as `head`, has enough. Keep the final flush quiet too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except ValueError as error:
        cause = "\n".join([str(error), *getattr(error, "__notes__", ())])
    except KeyboardInterrupt:
        return 130
    print(f"crowdveil {name}: {cause}", file=sys.stderr)
    return 1


def overview() -> str:
    width = max(map(len, COMMANDS))
    lines = [f"  {name:<{width}}  {summary}" for name, summary in COMMANDS.items()]
    return "\n".join(
        [
            "usage: crowdveil COMMAND [--help]\n",
            *lines,
            "\nDjango's commands, such as migrate and changepassword, work too: `help` lists them.",
        ]
    )


def run_own(name: str, arguments: list[str]) -> int:
    command = import_module(f"crowdveil.commands.{name.replace('-', '_')}")
    parser = argparse.ArgumentParser(prog=f"crowdveil {name}", description=COMMANDS[name])
    command.configure(parser)
    if name == "test":  # its options are pytest's
        return command.run(argparse.Namespace(pytest=arguments))
    return command.run(parser.parse_args(arguments))


def run_django(name: str) -> int:
    import django
    from django.core.management import execute_from_command_line, get_commands

    django.setup()
    if name not in (*get_commands(), "help"):
        # Django would suggest only its own, such as `runserver` for `serv`.
        near = get_close_matches(name, [*COMMANDS, *get_commands()], n=1)
        advice = f"Did you mean {near[0]}?" if near else "--help lists them."
        raise ValueError(f"there is no such command. {advice}")
    execute_from_command_line(["crowdveil", *sys.argv[1:]])
    return 0
