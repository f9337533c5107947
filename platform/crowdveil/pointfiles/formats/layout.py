"""Finds the table on a sheet: its header, and its rows among titles, notes and totals."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from crowdveil.pointfiles.angles import SHAPE, labelled
from crowdveil.pointfiles.errors import quoted
from crowdveil.pointfiles.fields import Field, key, keys, recognised, words
from crowdveil.pointfiles.numbers import plain_floats
from crowdveil.pointfiles.table import Table

HEAD_ROWS = 60  # the header is among this many rows that are not empty
FIGURE = re.compile(r"[\s'(\[]*[-+−]?[NSEW]? ?[.,]?\d[\d\s.,:/°º'\"′″()\]TZNSEWe+−-]*")
UNIT = re.compile(
    r"[(\[].*[)\]]|#[a-z].*|[-–°%$€£]|(decimal )?deg(rees?)?(_?(north|east))?|dd|°[NE]|wgs ?84|utc"
    r"|k?m|km/h|s|sec(onds)?|min(utes)?|h(ours)?|eur|usd|gbp|units?|text|:?-+:?",
    re.IGNORECASE,
)
TOTALS = (
    "total totals grand_total sum summe gesamt totale totaal итого 合计 合計 average mean count"
)
REMARK = re.compile(r"[`#*©]|(source|notes?|quelle|fuente|fonte)\s*:|\(\d+ rows", re.IGNORECASE)

Columns = Sequence[Sequence[str]]


def find_table(columns: Columns, fields: Sequence[Field], widths: Sequence[int] = ()) -> Table:
    """Finds the header and the data among a file's rows.

    `widths` counts the cells in each row of a text file, where one too many shifts the rest.
    """
    height = len(columns[0]) if columns else 0
    head = first_rows(columns)
    if not head:
        return Table([], [], [])
    header, start = find_header(head, fields)
    names = [""] * len(columns) if header is None else head[header]
    if header is not None:
        above = head.get(header - 1, [])
        if filled(above) > 1 and not figures(above):  # headings merged over two rows
            names = [name or upper for name, upper in zip(names, above, strict=True)]
        names, start = with_units(names, head, start)
    end, notes = find_end(columns, start, height)
    skipped = fillers(columns, names, start, end)
    if skipped:
        rows: Sequence[int] = [row for row in range(start, end) if row not in skipped]
        body: Columns = [[column[row] for row in rows] for column in columns]
        numbers: Sequence[int] = [row + 1 for row in rows]
    else:
        rows, numbers = range(start, end), range(start + 1, end + 1)
        body = [column[start:end] for column in columns]
    table = Table(names, body, numbers, notes=notes)
    if any(figures(cells) > 1 for row, cells in head.items() if row < start and row != header):
        notes.append(f"Left out the rows above row {start + 1}, where the data starts.")
    elif header is not None and not recognised(names, fields):
        notes.append(f"Took row {header + 1} as the header.")
    if widths and rows:
        usual = Counter(widths[row] for row in rows[:1000]).most_common(1)[0][0]
        mark_overflows(table, usual if header is None else widths[header])
    while table.names and not table.names[-1] and not table.sample(len(table.names) - 1):
        table.names, table.columns = table.names[:-1], table.columns[:-1]
    return table


def first_rows(columns: Columns) -> dict[int, list[str]]:
    """Returns the first rows that are not empty.

    Prose counts for less, as some files have hundreds of lines of it.
    """
    head, weight = {}, 0.0
    for row in range(len(columns[0]) if columns else 0):
        if any(cells := row_at(columns, row)):
            head[row] = cells
            weight += 0.1 if filled(cells) == 1 or cells[0].startswith("# ") else 1
            if weight >= HEAD_ROWS:
                break
    return head


def row_at(columns: Columns, row: int) -> list[str]:
    return [column[row].strip() for column in columns]


def filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def figures(cells: Sequence[str]) -> int:
    return sum(bool(FIGURE.fullmatch(x[:80]) or SHAPE.match(x) or labelled(x)) for x in cells)


def find_header(head: dict[int, list[str]], fields: Sequence[Field]) -> tuple[int | None, int]:
    """Returns the header's row, if there is one, and the row at which the data starts."""
    named = {row: recognised(cells, fields) for row, cells in head.items()}
    counts = {row: figures(cells) for row, cells in head.items()}
    usual = Counter(filter(None, counts.values())).most_common(1)
    if usual:
        data = next(row for row in head if counts[row] >= min(2, usual[0][0]))
    else:  # all is text, such as addresses or links, under the first row that is as wide as any
        widest = max(head, key=lambda row: filled(head[row]))
        data = next((row for row in head if row > widest), widest)
    # A place may be called "Long Point" or "North Gate", but then its row holds figures too.
    headers = [row for row in head if named[row] > 1 and not counts[row]]
    # Of equals, the nearest above the data. Failing that the first, as a header may be repeated.
    if headers := [row for row in reversed(headers) if row < data] or headers:
        header = max(headers, key=lambda row: (named[row], filled(head[row])))
        return header, header + 1
    # Some headings are years or dates.
    for row, cells in head.items():
        if (
            recognised([cell for cell in cells if len(words(cell)) == 1], fields) > 1
            and row <= data
        ):
            return row, row + 1
    above = [row for row in head if row < data]
    # A title fills fewer cells than a header does. A row with a figure is data, if faulty.
    wide = [row for row in above if 2 * filled(head[row]) > filled(head[data])]
    if headers := [row for row in wide if not counts[row]]:
        header = max(headers, key=lambda row: (named[row], filled(head[row])))
        return header, header + 1
    return None, min(wide, default=data)


def with_units(names: list[str], head: dict[int, list[str]], start: int) -> tuple[list[str], int]:
    """Moves a row of units from under the header into it."""
    units = head.get(start, [])
    if not any(units) or figures(units):
        return names, start
    if 2 * sum(UNIT.fullmatch(unit[:80]) is not None for unit in units) <= filled(units):
        return names, start
    return [
        f"{name} ({unit.strip('()[]')})" if key(unit) and unit[0] != "#" else name
        for name, unit in zip(names, units, strict=True)
    ], start + 1


def find_end(columns: Columns, start: int, end: int) -> tuple[int, list[str]]:
    """Finds where the data ends, above any totals and remarks."""
    notes: list[str] = []
    while end > start:
        cells = list(filter(None, row_at(columns, end - 1)))
        if cells:
            apart = end - 2 > start and not any(row_at(columns, end - 2))
            remark = len(cells) == 1 < len(columns) and (apart or REMARK.match(cells[0]))
            total = key(cells[0]) in keys(TOTALS) and (apart or is_total(columns, start, end - 1))
            if not (remark or total):
                break
            notes.insert(0, f"Left out row {end}, below the table: {quoted(cells[0])}.")
        end -= 1
    return end, notes[:10]


def is_total(columns: Columns, start: int, row: int) -> bool:
    """Tells whether a row is a total.

    A filling station may be called Total, but it fills its row and is no sum of the others.
    """
    if row == start:
        return False
    if filled(row_at(columns, row)) < min(filled(row_at(columns, at)) for at in (start, row - 1)):
        return True
    for column in columns:
        values = plain_floats([cell.replace(",", ".") for cell in column[start : row + 1] if cell])
        if values is None or len(values) < 3 or not values[-1]:
            continue
        if math.isclose(values[-1], values[:-1].sum(), rel_tol=1e-3):  # it may have been rounded
            return True
    return False


def fillers(columns: Columns, names: list[str], start: int, end: int) -> set[int]:
    """Finds the rows within the table that are empty, are comments or repeat the header."""
    suspects = [
        row
        for row, cell in enumerate(columns[0][start:end], start)
        if cell == names[0] or cell[:1] in " \t\xa0#"
    ]
    found = set()
    for row in suspects:
        cells = row_at(columns, row)
        if not any(cells) or cells == names or (cells[0][:2] == "# " and not figures(cells)):
            found.add(row)
    return found


def mark_overflows(table: Table, width: int) -> None:
    for column in table.columns[width:]:
        for index, cell in enumerate(column):
            if cell.strip():
                table.faults[index] = (
                    f"has more cells than the table's {width} columns: "
                    "put quotes around a cell that holds the separator or a decimal comma"
                )
    table.names, table.columns = table.names[:width], table.columns[:width]
