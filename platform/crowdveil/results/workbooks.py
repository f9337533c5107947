"""Writes tables as an Excel workbook, with real dates and numbers, and text that stays text."""

import re
from collections.abc import Callable, Iterable
from datetime import date, datetime, time
from itertools import chain, islice
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Any

from crowdveil.results.reading_tables import Table

if TYPE_CHECKING:
    from xlsxwriter import Workbook
    from xlsxwriter.worksheet import Worksheet

MAX_COLUMNS, MAX_ROWS, MAX_SHEET_NAME = 16_384, 1_048_575, 31  # Excel's own limits
MOMENTS: dict[str, tuple[Callable[[str], Any], str]] = {
    "date": (date.fromisoformat, "yyyy-mm-dd"),
    "time": (time.fromisoformat, "hh:mm:ss"),
    "datetime": (datetime.fromisoformat, "yyyy-mm-dd hh:mm:ss"),
}
FIRST_YEAR = 1900  # Excel has no earlier dates


def write_workbook(tables: Iterable[Table]) -> IO[bytes]:
    """Returns a temporary file. A table too long for one sheet goes on in the next."""
    from xlsxwriter import Workbook

    file = TemporaryFile()  # noqa: SIM115 (the response closes it)
    with Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        for table in tables:
            rows = iter(table.rows)
            _write_sheet(book, table, islice(rows, MAX_ROWS))
            for first in rows:
                _write_sheet(book, table, chain([first], islice(rows, MAX_ROWS - 1)))
    file.seek(0)
    return file


def _write_sheet(book: "Workbook", table: Table, rows: Iterable[list[Any]]) -> None:
    sheet = book.add_worksheet(_free_name(book, table.name))
    bold, moments = book.add_format({"bold": True}), {}
    for column, heading in enumerate(table.header):
        if heading in table.moments:
            read, layout = MOMENTS[table.moments[heading]]
            moments[column] = read, book.add_format({"num_format": layout})
        sheet.set_column(column, column, 19 if column in moments else min(len(heading) + 4, 30))
        sheet.write_string(0, column, heading, bold)
    sheet.freeze_panes(1, 0)
    for number, row in enumerate(rows, 1):
        for column, cell in enumerate(row):
            if cell is not None and cell != "":
                _write_cell(sheet, number, column, cell, moments.get(column))


def _write_cell(sheet: "Worksheet", row: int, column: int, cell: Any, moment: Any) -> None:
    if moment and (value := _as_moment(cell, moment[0])) is not None:
        sheet.write_datetime(row, column, value, moment[1])
    elif isinstance(cell, str):
        # The library takes text of this one shape for its own markup, and would not escape it.
        is_markup = cell.startswith("<r>") and cell.endswith("</r>")
        sheet.write_string(row, column, cell + " " * is_markup)
    elif isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    else:
        sheet.write_number(row, column, cell)


def _as_moment(cell: Any, read: Callable[[str], Any]) -> Any:
    """A calculation may have given something else, in an earlier form or on a client's word."""
    try:
        value = read(cell)
    except (TypeError, ValueError):
        return None
    fits = getattr(value, "year", FIRST_YEAR) >= FIRST_YEAR and not getattr(value, "tzinfo", None)
    return value if fits else None


def _free_name(book: "Workbook", wanted: str) -> str:
    taken = {"history", *(sheet.name.lower() for sheet in book.worksheets())}  # Excel keeps History
    name, number = re.sub(":", "_", wanted)[:MAX_SHEET_NAME], 1
    stem = name[: MAX_SHEET_NAME - 5]
    while name.lower() in taken:
        number += 1
        name = f"{stem} {number}"
    return name
