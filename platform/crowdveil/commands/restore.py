"""`crowdveil restore`: puts a backup into an empty installation."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a file that `crowdveil backup` wrote")


def run(args: Namespace) -> int:
    from crowdveil.first_run import database

    with database():
        from crowdveil.operations.backups import restore_backup

        count = restore_backup(args.file)
    print(f"Restored the database and {count} stored files")
    return 0
