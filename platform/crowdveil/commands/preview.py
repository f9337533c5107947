"""`crowdveil preview`: prints the tasks in a file as they would be imported."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from crowdveil.pointfiles import tasks
from crowdveil.pointfiles.dates import DAY_FIRST, MONTH_FIRST
from crowdveil.pointfiles.errors import AmbiguityError, FileError
from crowdveil.pointfiles.formats import FORMATS, read_bytes, read_table
from crowdveil.pointfiles.formats.encodings import ENCODINGS
from crowdveil.pointfiles.position_columns import LAT_FIRST, LON_FIRST
from crowdveil.pointfiles.records import Records, Suggestion, naming
from crowdveil.pointfiles.writing import as_text, iso_times, plain_numbers, print_columns

PROBLEMS_SHOWN = 100


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help=FORMATS)
    columns = parser.add_argument_group(
        "columns", "By heading, or by number from 1. `none` leaves a column out."
    )
    for name in ("lat", "lon", *(field.name for field in tasks.DETAILS)):
        columns.add_argument(option(name), metavar="COLUMN")
    parser.add_argument("--sheet", help="the sheet, layer or list, where a file has several")
    parser.add_argument("--crs", metavar="EPSG:N", help="the coordinates' system")
    parser.add_argument("--encoding", choices=ENCODINGS, metavar="NAME", help="%(choices)s")
    parser.add_argument("--order", choices=[LAT_FIRST, LON_FIRST], help="within one cell")
    parser.add_argument("--dates", choices=[DAY_FIRST, MONTH_FIRST])
    parser.add_argument("--decimal", choices=["point", "comma"])
    parser.add_argument("--zone", default="UTC", help="for times with no offset (default: UTC)")
    parser.add_argument("--currency", default="", type=str.upper, help="that rewards must be in")


def option(name: str) -> str:
    return "--" + name.replace("_", "-")


def run(args: Namespace) -> int:
    answers = {name: value for name, value in vars(args).items() if isinstance(value, str)}
    try:
        zone = ZoneInfo(args.zone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{args.zone!r} is not a time zone, such as Europe/Paris") from None
    with naming(args.file):
        try:
            table = read_table(read_bytes(args.file), tasks.FIELDS, answers)
            records = Records(table, answers, zone, args.currency)
            rows = tasks.read_tasks(records)
        except AmbiguityError as doubt:
            raise FileError(asking(doubt)) from None
    if len(rows):
        print_rows(rows, set(records.used))
    for line in [
        *records.notes,
        *map(suggesting, records.suggestions),
        *records.problems(PROBLEMS_SHOWN),
    ]:
        print(line, file=sys.stderr)
    if records.faults:
        count = f"{len(records.faults):,} of {len(records):,} {table.noun}s"
        print(f"{count} cannot be read.", file=sys.stderr)
    return 1 if records.faults else 0


def asking(doubt: AmbiguityError) -> str:
    lines = [
        f"  {option(doubt.key)} {shlex.quote(answer):<12} {label}"
        for answer, label in doubt.options.items()
    ]
    if doubt.key == "crs":
        lines.append(
            "  --crs EPSG:N       any system, by its code" + "; --zone suggests some" * (not lines)
        )
    return "\n".join([f"{doubt.question} Answer with one of:", *lines])


def suggesting(suggestion: Suggestion) -> str:
    options = " ".join(f"{option(name)} {answer}" for name, answer in suggestion.answers.items())
    return suggestion.note + (options and f" To use it: {options}")


def window_ends(rows: tasks.TaskRows, end: int) -> list[str]:
    instants = iso_times((rows.opens, rows.closes)[end])
    return [
        str(hours[end]) if hours else at for hours, at in zip(rows.hours, instants, strict=True)
    ]


def print_rows(rows: tasks.TaskRows, given: set[str]) -> None:
    if given & {"date", "end_date"}:
        given |= {"opens", "closes"}
    optional = {
        "name": lambda: list(map(as_text, rows.names)),
        "opens": lambda: window_ends(rows, 0),
        "closes": lambda: window_ends(rows, 1),
        "duration_min": lambda: plain_numbers(rows.duration_min),
        "reward": lambda: plain_numbers(rows.reward),
        "value": lambda: plain_numbers(rows.value),
        "priority": lambda: plain_numbers(rows.priority),
        "readings": lambda: plain_numbers(rows.readings),
        "skills": lambda: [as_text(";".join(names)) for names in rows.skills],
        "instructions": lambda: list(map(as_text, rows.instructions)),
    }
    columns = {
        "id": [as_text(name) or str(place) for place, name in enumerate(rows.ids, 1)],
        "lat": plain_numbers(rows.lat.round(10)),
        "lon": plain_numbers(rows.lon.round(10)),
    } | {name: cells() for name, cells in optional.items() if name in given}
    for name, cells in rows.attributes.items():
        name = as_text(name)
        while name in columns:
            name += " (2)"
        columns[name] = list(map(as_text, cells))
    print_columns(columns)
