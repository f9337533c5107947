"""Numbers as people write them: either decimal mark, grouped thousands, units and odd signs."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TypeVar

import numpy as np

from assignment.pools import Floats
from crowdveil.pointfiles.currencies import is_currency
from crowdveil.pointfiles.fields import Field, key

MINUS = str.maketrans(dict.fromkeys("−–—‐‑", "-") | dict.fromkeys("\u200b\u200e\u200f\ufeff"))
# 1.234 and 1,234 are a little over one or a little over a thousand.
TWO_WAYS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
GROUPED = re.compile(r"[1-9]\d{0,2}([., '’])(?:\d{2,3}\1)*\d{3}(?:(?!\1)([.,])\d*)?")
PLAIN = re.compile(r"(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?")
PARTS = re.compile(
    r"(?P<sign>[-+]?) ?(?P<before>[^\d.,+-]*)(?P<inner>-?)"
    r"(?P<digits>[.,]?\d(?:[\d., '’]*\d)?(?:[eE][-+]?\d+)?)\.?(?P<after>[^\d-]*)(?P<last>-?)"
)
LONGEST = 100  # characters in a number, an angle or a time
Value = TypeVar("Value")


class CellError(ValueError):
    """Completes a sentence that starts with the column and the cell."""


def readable(cells: Iterable[str], parse: Callable[[str], Value]) -> list[Value]:
    """Returns the values of those cells that can be read."""
    values = []
    for cell in cells:
        with suppress(CellError):
            values.append(parse(cell))
    return values


def tidy(cell: str) -> str:
    if len(cell := cell.strip()) > LONGEST:
        raise CellError("is too long")
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).translate(MINUS)
    return cell.lstrip("'").strip()  # the apostrophe that keeps a cell text in a spreadsheet


def plain_floats(cells: Sequence[str]) -> Floats | None:
    """Reads the whole column at once, if every cell is a finite number as a program writes it."""
    try:
        values = np.fromiter(map(float, cells), float, len(cells))
    except ValueError:
        return None
    return values if np.isfinite(values).all() and "_" not in "".join(cells) else None


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """Returns the marks that these cells prove to be decimal ones."""
    marks = set()
    for cell in cells:
        if len(cell) > LONGEST or not (parts := PARTS.fullmatch(cell.strip().translate(MINUS))):
            continue
        digits = parts["digits"]
        if TWO_WAYS.fullmatch(digits) or len(parts["before"] + parts["after"]) > 5:
            continue
        if grouped := GROUPED.fullmatch(digits):
            marks.add(grouped[2] or {".": ",", ",": "."}.get(grouped[1], ""))
        elif PLAIN.fullmatch(digits):
            marks.update(mark for mark in ".," if mark in digits)
    return marks - {""}


def parse_number(cell: str, field: Field, decimal: Callable[[str], str], scale: float = 1) -> float:
    """Reads a cell as a number.

    `decimal` is given the cell's mark and asked for the decimal one, if it reads two ways. `scale`
    is for a cell that names no unit of its own.
    """
    text = re.sub(r"(?<=\d)[.,]--?(?!\d)", "", tidy(cell))  # 5,- is a round amount
    if bracketed := text.startswith("(") and text.endswith(")"):  # an accountant's minus
        text = text[1:-1]
    if "h" in field.units and (clock := re.fullmatch(r"(\d+):([0-5]\d)(?::([0-5]\d))?", text)):
        hours, minutes, seconds = (int(part or 0) for part in clock.groups())
        if clock[3] is None and hours:
            raise CellError("could be hours or minutes: write it in minutes")
        return (hours + minutes / 60 + seconds / 3600) * field.units["h"]
    if not (parts := PARTS.fullmatch(text)):
        raise CellError("is not a number")
    before, after = parts["before"].strip(), parts["after"].strip()
    if key(after) in field.units and not before:
        scale = field.units[key(after)]
    elif (before or after) and not (field.money and is_currency(before + after)):
        raise CellError("is not a number")
    value = unsigned(parts["digits"], decimal) * scale
    if not math.isfinite(value):
        raise CellError("is too large")
    return -value if bracketed or "-" in (parts["sign"], parts["inner"], parts["last"]) else value


def unsigned(digits: str, decimal: Callable[[str], str]) -> float:
    grouped = GROUPED.fullmatch(digits)
    if grouped and not (TWO_WAYS.fullmatch(digits) and decimal(grouped[1]) == grouped[1]):
        digits = digits.replace(grouped[1], "")
    if not PLAIN.fullmatch(digits):
        raise CellError("is not a number")
    return float(digits.replace(",", "."))
