"""`crowdveil backup`: the database and the photos, in one file, while the server runs."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="the zip file to write; it must not exist")


def run(args: Namespace) -> int:
    from crowdveil.first_run import database

    with database():
        from crowdveil.operations.backups import write_backup

        count, lost = write_backup(args.file)
    print(f"Wrote the database and {count} stored files to {args.file}")
    for name in lost:
        print(f"Missing from storage: {name}", file=sys.stderr)
    return 1 if lost else 0
