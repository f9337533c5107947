"""Finds the table on a sheet: its header, and its rows among titles, notes and totals."""

import re
from collections import Counter
from collections.abc import Sequence

from crowdveil.pointfiles.errors import quoted
from crowdveil.pointfiles.fields import Field, key, keys, recognised
from crowdveil.pointfiles.table import Table

HEAD_ROWS = 60  # the header is among this many rows that are not empty
FIGURE = re.compile(r"[\s'(\[]*[-+−]?[NSEW]? ?[.,]?\d[\d\s.,:/°º'\"′″()\]TZNSEWe+−-]*|POINT.*")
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
    """`widths` counts the cells in each row of a text file, where one too many shifts the rest."""
    height = len(columns[0]) if columns else 0
    head: dict[int, list[str]] = {}
    for row in range(height):
        if any(cells := row_at(columns, row)):
            head[row] = cells
            if len(head) == HEAD_ROWS:
                break
    if not head:
        return Table([], [], [])
    header, start = find_header(head, fields)
    names = [""] * len(columns) if header is None else head[header]
    if header is not None:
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
    if header is None and (titles := sum(row < start for row in head)):
        notes.append(f"Left out {titles} row(s) above row {start + 1}, where the table starts.")
    if widths and rows:
        usual = Counter(widths[row] for row in rows[:1000]).most_common(1)[0][0]
        mark_overflows(table, usual if header is None else widths[header])
    return table


def row_at(columns: Columns, row: int) -> list[str]:
    return [column[row].strip() for column in columns]


def filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def figures(cells: Sequence[str]) -> int:
    return sum(FIGURE.fullmatch(cell[:80]) is not None for cell in cells)


def find_header(head: dict[int, list[str]], fields: Sequence[Field]) -> tuple[int | None, int]:
    """The header's row, if there is one, and the row at which the data starts."""
    named = {row: recognised(cells, fields) for row, cells in head.items()}
    best = max(named, key=named.__getitem__)
    usual = Counter(filter(None, map(figures, head.values()))).most_common(1)
    least = min(2, usual[0][0]) if usual else 0
    data = next((row for row, cells in head.items() if figures(cells) >= least), min(head))
    # A place may be called "Long Point" or "North Gate", but then its row holds figures too.
    if named[best] > 1 and (best < data or not usual or named[best] > figures(head[best])):
        return best, best + 1
    above = [row for row in head if row < data]
    # A title fills fewer cells than a header does. A row with a figure is data, if faulty.
    wide = [row for row in above if 2 * filled(head[row]) > filled(head[data])]
    if headers := [row for row in wide if not figures(head[row])]:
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
    """Where the data ends, above any totals and remarks."""
    notes: list[str] = []
    while end > start:
        cells = list(filter(None, row_at(columns, end - 1)))
        if cells:
            apart = end - 2 > start and not any(row_at(columns, end - 2))
            remark = len(cells) == 1 < len(columns) and (apart or REMARK.match(cells[0]))
            # A filling station may be called Total, but it has a place and fills its row.
            total = key(cells[0]) in keys(TOTALS) and (
                apart or len(cells) < min(filled(row_at(columns, row)) for row in (start, end - 2))
            )
            if not (remark or total):
                break
            notes.insert(0, f"Left out row {end}, below the table: {quoted(cells[0])}.")
        end -= 1
    return end, notes[:10]


def fillers(columns: Columns, names: list[str], start: int, end: int) -> set[int]:
    """Rows within the table that are empty, are comments or repeat the header."""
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
