"""CSV and its kin: finds the separator and cuts the text into columns."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, repeat

from crowdveil.pointfiles import limits
from crowdveil.pointfiles.angles import labelled
from crowdveil.pointfiles.errors import FileError
from crowdveil.pointfiles.fields import Field, recognised
from crowdveil.pointfiles.formats.layout import HEAD_ROWS, find_table
from crowdveil.pointfiles.table import Table

SEPARATORS = "\t;|,"  # on a tie the comma loses, as it may be the decimal mark
BLOCK_LINES = 1000

csv.field_size_limit(limits.MAX_BYTES)  # a cell may hold a district's whole outline


def read_delimited(text: str, fields: Sequence[Field]) -> Table:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.rstrip("\n\x1a")
    limits.check_shape(text.count("\n"))
    lines = text.split("\n")
    if declared := re.fullmatch(r'"?sep=(.)"?[,;\s]*', lines[0], re.IGNORECASE):
        separator, lines[0] = declared[1], ""
    else:
        separator = find_separator(lines, fields)
    limits.check_cells(text.count(separator))
    counts = set(map(str.count, lines, repeat(separator)))
    if len(counts) == 1 and '"' not in text and separator != " ":
        # With no quotes and no ragged row, one split does it, several times faster.
        width = counts.pop() + 1
        limits.check_shape(len(lines), width)
        widths, columns = [width] * len(lines), split_plainly(lines, separator, width)
    else:
        cells, widths = read_cells(lines, separator)
        width = max(widths)
        columns = [cells[column::width] for column in range(width)]
    table = find_table(columns, fields, widths)
    table.separator = separator
    return table


def split_plainly(lines: list[str], separator: str, width: int) -> list[list[str]]:
    """Splits lines in blocks that fit the processor's cache.

    It empties `lines` to reuse their memory.
    """
    columns: list[list[str]] = [[] for _ in range(width)]
    lines.reverse()
    while block := lines[: -BLOCK_LINES - 1 : -1]:
        del lines[-BLOCK_LINES:]
        cells = separator.join(block).split(separator)
        for index, column in enumerate(columns):
            column += cells[index::width]
    return columns


def find_separator(lines: list[str], fields: Sequence[Field]) -> str:
    content = (line[:20_000] for line in lines if line.strip() and line[:2] not in ("#", "# "))
    head = list(islice(content, HEAD_ROWS))

    def merit(separator: str) -> tuple[int, int]:
        rows = list(csv.reader(head, delimiter=separator, skipinitialspace=True))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            return 0, 0
        named = max(recognised(x, fields) * (not labelled(separator.join(x))) for x in rows[:20])
        return named if named > 1 else 0, max(widths.values())

    best = max(SEPARATORS, key=merit)
    if merit(best)[1]:
        return best
    return " " if merit(" ")[1] == len(head) else ","


def read_cells(lines: list[str], separator: str) -> tuple[list[str], list[int]]:
    """Returns every cell, with rows padded to one width, and each row's own width."""
    ended = [f"{line.strip() if separator == ' ' else line}\n" for line in lines]
    reader = csv.reader([*ended, "\n"], delimiter=separator, skipinitialspace=True)
    cells: list[str] = []
    widths: list[int] = []
    line = 0
    for row in reader:
        if reader.line_num > line + 1:
            check_quotes(ended[line : reader.line_num], separator, len(widths) + 1)
        line = reader.line_num
        cells += row
        widths.append(len(row))
    width = max(widths)
    limits.check_shape(len(widths), width)
    padded: list[str] = []
    start = 0
    for own in widths:
        padded += cells[start : start + own] + [""] * (width - own)
        start += own
    return padded, widths


def check_quotes(lines: list[str], separator: str, row: int) -> None:
    """Refuses a row whose quotes are wrong.

    A stray quote would swallow the rows below it, so a row of several lines must be exact.
    """
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        raise FileError(f"Row {row} opens a quotation mark that is never closed.") from None
