"""`crowdveil check-form`: prints a form as it would be imported, and what it makes of answers."""

import json
from argparse import ArgumentParser, Namespace
from datetime import datetime
from pathlib import Path
from typing import Any

from crowdveil.forms.answers import work_out
from crowdveil.forms.compiling import compile_form
from crowdveil.forms.files import MAX_BYTES, read_form, read_json
from crowdveil.forms.parts import Field
from crowdveil.forms.structure import walk
from crowdveil.forms.xlsform import UnsupportedFormError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="an XLSForm (.xlsx or .xls), or a form in JSON")
    parser.add_argument(
        "--skip-unsupported", action="store_true", help="leave out what cannot be done"
    )
    parser.add_argument("--answers", type=Path, metavar="FILE", help="a JSON object, by key")
    parser.add_argument(
        "--site",
        action="append",
        default=[],
        metavar="NAME=TEXT",
        help="an attribute of the site, for the logic to read",
    )


def run(args: Namespace) -> int:
    try:
        imported = read_form(_start_of(args.file), skip_unsupported=args.skip_unsupported)
    except UnsupportedFormError as error:
        raise ValueError(f"{error}\nTo leave these out, add --skip-unsupported.") from None
    report = {"questions": questions(imported.fields), **imported.report()}
    if args.answers:
        answers = read_json(_start_of(args.answers), f"{args.answers} is not JSON")
        site = dict(pair.partition("=")[::2] for pair in args.site)
        report |= verdict(imported.fields, answers, site)
    print(json.dumps(report, indent=2))
    return 0


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_BYTES + 1)


def questions(fields: list[Field]) -> list[Field]:
    return [
        {part: value for part, value in placed.field.items() if part != "fields"}
        | ({"repeat": placed.repeats[-1]} if placed.repeats else {})
        for placed in walk(fields)
        if placed.field["type"] != "section"
    ]


def verdict(fields: list[Field], answers: Any, site: dict[str, str]) -> dict[str, Any]:
    now = datetime.now().astimezone().isoformat()[:19]
    outcome = work_out(compile_form(fields), answers, now, site)
    asked = (slot.question for slot in outcome.shown)
    shown = (field["key"] for field in asked if field["type"] not in ("section", "calculation"))
    return {
        "shown": list(dict.fromkeys(shown)),
        "values": outcome.values,
        "errors": {path: fault.cause for path, fault in outcome.faults.items()},
    }
