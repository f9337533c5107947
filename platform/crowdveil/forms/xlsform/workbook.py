"""Hands a workbook to pyxform, and gets back its survey as JSON with a row number on each part.

The sheets are read here, because pyxform's own reader stops without a word at a long gap between
rows, and has no limit on its memory.
"""

import re
from typing import Any

from pyxform.constants import SUPPORTED_SHEET_NAMES
from pyxform.errors import PyXFormError
from pyxform.xls2json import workbook_to_json
from pyxform.xls2json_backends import get_xlsform

from crowdveil.core.confined import ExhaustedError, call_confined
from crowdveil.core.problems import Code, Problem
from crowdveil.forms import limits
from crowdveil.forms.sheets import Row, read_sheets
from crowdveil.forms.xlsform.tables import as_groups

MAX_MEMORY, MAX_SECONDS = 500_000_000, 10  # to read the cells
ROW = "sheet_row"  # pyxform passes on a column that it does not know
HEADINGS = {"survey": "type", "choices": "name", "external_choices": "name"}  # that mark the header
PYXFORMS_OWN = ("children", "columns")  # A column of such a name would overwrite its structure.
UNTRANSLATABLE = re.compile(
    r"(type|name|default|relevant|required|constraint|calculation|read.only|appearance|parameters"
    r"|choice_filter|repeat_count|trigger) ?:",
    re.I,
)
KEYWORDS = re.compile(r"(begin|end)[ _](group|repeat)$|select[ _](one|multiple)\w*", re.I)


def read_survey(data: bytes) -> dict[str, Any]:
    sheets = _sheets_of(data)
    book: dict[str, Any] = {"sheet_names": list(sheets)}
    for name in SUPPORTED_SHEET_NAMES & sheets.keys():
        header, book[name] = _table(name, sheets[name])
        book[f"{name}_header"] = [dict.fromkeys(header)] if header else []
    as_groups(book.get("survey", []))
    external = [dict(row) for row in book.get("external_choices", [])]
    try:
        survey = workbook_to_json(get_xlsform(book))
    except PyXFormError as error:
        raise _refusal(str(error)) from None
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
        raise _refusal("The workbook is not laid out as an XLSForm. Check its headings.") from None
    if not any(book["survey"]):
        raise _refusal("The survey sheet has no questions.")
    return survey | {"external_choices": external}


def _sheets_of(data: bytes) -> dict[str, list[Row]]:
    try:
        sheets = call_confined(
            read_sheets, data, SUPPORTED_SHEET_NAMES, memory=MAX_MEMORY, seconds=MAX_SECONDS
        )
    except ExhaustedError:
        raise _refusal("The workbook is damaged, or has cells far outside its tables.") from None
    if sheets is None:
        raise _refusal("The workbook is damaged, or is not an Excel file.")
    if len(sheets) == 1 and sheets.keys().isdisjoint(SUPPORTED_SHEET_NAMES):
        sheets = {"survey": sheets.popitem()[1]}
    if len(sheets.get("survey", [])) > 2 * limits.MAX_FIELDS:
        raise _refusal(f"A form can have at most {limits.MAX_FIELDS:,} fields.")
    if any(len(rows) > 2 * limits.MAX_CHOICES for rows in sheets.values()):
        raise _refusal(f"A form can have at most {limits.MAX_CHOICES:,} choices.")
    return sheets


def _table(sheet: str, rows: list[Row]) -> tuple[list[str], list[dict[str, str]]]:
    """Returns a sheet's header, which may stand below a title, and its rows by heading."""
    marked = (at for at, (_, row) in enumerate(rows) if HEADINGS[sheet] in map(str.lower, row))
    start = next(marked, 0) if sheet in HEADINGS else 0
    header = [" ".join(cell.split()) for cell in rows[start][1]] if rows else []
    named = list(filter(None, header))
    if twice := [heading for heading in named if named.count(heading) > 1]:
        raise _refusal(f"The {sheet} sheet has two columns named {twice[0]}.")
    if sheet == "survey" and (translated := list(filter(UNTRANSLATABLE.match, named))):
        raise _refusal(f"The column {translated[0]} cannot have a language. Only texts can.")
    header = ["" if heading.lower() in PYXFORMS_OWN else heading for heading in header]
    records: list[dict[str, str]] = []
    for number, row in rows[start + 1 :]:
        record = {
            heading: cell for heading, cell in zip(header, row, strict=True) if heading and cell
        }
        if sheet in HEADINGS:  # pyxform's messages count rows from the second.
            records += [{} for _ in range(number - 2 - len(records))]
        records.append(_in_survey(record, number) if sheet == "survey" and record else record)
    return named + [ROW] * (sheet == "survey" and bool(named)), records


def _in_survey(record: dict[str, str], number: int) -> dict[str, str]:
    for heading, cell in record.items():
        if heading.lower() == "type" and (keyword := KEYWORDS.match(cell)):
            record[heading] = keyword[0].lower() + cell[keyword.end() :]
    return record | {ROW: str(number)}


def _refusal(cause: str) -> Problem:
    return Problem(Code.INVALID, cause, field="file")
