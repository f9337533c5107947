"""Reads a table's columns as fields, and keeps what is wrong with each row."""

import logging
import math
import re
import unicodedata
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from assignment.pools import Bools, Floats
from crowdveil.pointfiles import dates, times
from crowdveil.pointfiles.currencies import currency_codes, currency_in, currency_named, signs_of
from crowdveil.pointfiles.errors import AmbiguityError, FileError, quoted
from crowdveil.pointfiles.fields import Field, key, split_unit, words
from crowdveil.pointfiles.numbers import (
    TWO_WAYS,
    CellError,
    decimal_marks,
    parse_number,
    plain_floats,
)
from crowdveil.pointfiles.table import Table

# By a field's name, its column's heading or number, or NO_COLUMN. Also `encoding`, and the
# keys of the questions `sheet`, `order`, `crs`, `dates` and `decimal`.
Answers = Mapping[str, str]
NO_COLUMN = "none"
CONTROL_BYTES = bytes([*range(32), 127])
CONTROLS = dict.fromkeys(CONTROL_BYTES, " ") | dict.fromkeys(range(0xD800, 0xE000), "\ufffd")

logger = logging.getLogger(__name__)


class Suggestion(NamedTuple):
    """Something to check, with the answers that would mend it if any are known."""

    note: str
    action: str = ""
    answers: Answers = {}


class Records:
    def __init__(
        self,
        table: Table,
        answers: Answers | None = None,
        zone: tzinfo = UTC,
        currency: str = "",
        now: float = -math.inf,
    ) -> None:
        self.table = table
        self.answers = dict(answers or {})
        self.zone, self.currency, self.now = zone, currency, now  # the campaign's, if there is one
        self.order = ""  # of the two coordinates, where they are read from one cell
        self.suggestions: list[Suggestion] = []
        self.faults = dict(table.faults)  # the first of each row
        self.notes = list(table.notes)
        self.used: dict[str, int] = {}  # the column that each field was read from
        self.offsets: set[tzinfo | None] = set()  # of the times that were read

    def __len__(self) -> int:
        return len(self.table)

    @property
    def sound(self) -> Bools:
        sound = np.ones(len(self), bool)
        sound[list(self.faults)] = False
        return sound

    @property
    def unused(self) -> list[int]:
        taken = set(self.used.values())
        return [column for column in range(len(self.table.names)) if column not in taken]

    def problems(self, limit: int | None = None) -> list[str]:
        noun, numbers = self.table.noun.capitalize(), self.table.numbers
        return [
            f"{noun} {numbers[row]}: {self.faults[row]}." for row in sorted(self.faults)[:limit]
        ]

    def require_rows(self) -> None:
        if not len(self):
            raise FileError(f"The file has no {self.table.noun}s of data.")

    def require_sound(self) -> None:
        if self.faults:
            more = [f"And {len(self.faults) - 5:,} more rows."] if len(self.faults) > 5 else []
            raise FileError("\n".join(self.problems(5) + more))

    def reject(self, rows: Bools, fault: str, column: int | None = None) -> None:
        for row in np.flatnonzero(rows).tolist():
            if row not in self.faults:
                self.faults[row] = fault if column is None else self.about(row, column, fault)

    def about(self, row: int, column: int, fault: str) -> str:
        cell = self.table.columns[column][row].strip()
        return " ".join(filter(None, [self.table.label(column), cell and quoted(cell), fault]))

    def column(self, field: Field) -> int | None:
        column = self.answered(field) if self.answers.get(field.name) else self.named(field)
        if column is not None:
            self.used[field.name] = column
        elif field.required:
            raise FileError(f"There is no column {field.name}. {self.listing()}")
        return column

    def listing(self) -> str:
        if not any(self.table.names):
            return "The file has no header."
        return f"The columns are: {', '.join(quoted(x) for x in self.table.names[:40] if x)}."

    def answered(self, field: Field) -> int | None:
        answer, count = self.answers[field.name].strip(), len(self.table.names)
        if answer.isdecimal() and len(answer) < 6 and 1 <= int(answer) <= count:
            return int(answer) - 1
        labels = [self.table.label(column) for column in range(count)]
        for spelling in (str, key):
            if spelling(answer) in (spelled := list(map(spelling, labels))):
                return spelled.index(spelling(answer))
        if answer == NO_COLUMN:
            return None
        raise FileError(f"There is no column {quoted(answer)}. {self.listing()}")

    def named(self, field: Field) -> int | None:
        """Returns the column whose heading fits best.

        Equals that differ in content are asked about.
        """
        if field.name in self.used:
            return self.used[field.name]
        free = set(self.unused)
        fits = [field.fit(name) if i in free else 0 for i, name in enumerate(self.table.names)]
        top = max(fits, default=0)
        best = [column for column, fit in enumerate(fits) if fit == top > 0]
        best = [column for column in best if self.table.sample(column)] or best
        if any(self.table.columns[other] != self.table.columns[best[0]] for other in best[1:]):
            question = f"Several columns could be {field.name}. Which is it?"
            fix = f"Name only that one {field.name}."
            raise AmbiguityError(field.name, question, self.table.choices(best), fix)
        return best[0] if best else None

    def texts(self, field: Field) -> list[str] | None:
        if (column := self.column(field)) is None:
            return None
        cells = clean(self.table.columns[column])
        if field.required and "" in cells:
            self.reject(np.array([not cell for cell in cells]), "is empty", column)
        return cells

    def numbers(self, field: Field) -> Floats:
        """Reads a field's numbers, with NaN where the column or the cell is missing or faulty."""
        if (column := self.column(field)) is None:
            return np.full(len(self), math.nan)
        return self.numbers_in(field, column)

    def numbers_in(self, field: Field, column: int) -> Floats:
        cells, scale = self.table.columns[column], self.scale(field, column)
        values = plain_floats(cells) if self.uses_points else None
        if values is None:
            decimal = cache(lambda mark: self.decimal_mark(column, mark))
            values = self.each(field, column, lambda x: parse_number(x, field, decimal, scale))
        else:
            values *= scale
        if field.money:
            self.check_currency(field, column)
        if field.whole:
            self.reject(np.nan_to_num(values) % 1 != 0, "is not a whole number", column)
        return self.bounded(values, field, column)

    def check_currency(self, field: Field, column: int) -> None:
        """Rejects amounts in another currency than the campaign's or, with none, than the first."""
        cells, heading = self.table.columns[column], self.table.names[column]
        unit = split_unit(heading)[1] or heading.rpartition(" ")[2][-1:]
        usual = currency_in(unit) or currency_named(unit) or field.currency_of(heading)
        if codes := self.currencies_beside(column):
            cells = [
                x and (currency_in(x) or code.upper() or x)
                for x, code in zip(cells, codes, strict=True)
            ]
        signs = {cell: currency_in(cell) or usual for cell in dict.fromkeys(cells) if cell.strip()}
        if named := list(dict.fromkeys(filter(None, signs.values()))):
            own = self.currency or next((x for x in named if re.fullmatch("[A-Z]{3}", x)), named[0])
            foreign = {cell for cell, sign in signs.items() if sign and sign not in signs_of(own)}
            self.reject(np.array([x in foreign for x in cells]), f"is not in {own}", column)

    def currencies_beside(self, column: int) -> Sequence[str]:
        """Returns each row's currency, if a column gives it for these amounts."""
        for at in self.unused:
            if abs(at - column) == 1 or key(self.table.names[at]).startswith("currency"):
                codes = {cell.strip().upper() for cell in self.table.sample(at)}
                if set(map(len, codes)) == {3} and codes <= currency_codes():
                    return self.table.columns[at]
        return []

    def scale(self, field: Field, column: int) -> float:
        """Returns what to multiply by for the unit in the column's heading."""
        name = self.table.names[column]
        if unit := key(split_unit(name)[1]):
            if field.units and unit not in field.units:
                raise FileError(f"The column {quoted(name)} is in a unit that is not known.")
            return field.units.get(unit, 1)
        endings = [unit for unit in field.units if key(name).endswith(unit)]
        return field.units[max(endings, key=len)] if endings else 1

    @cached_property
    def marks(self) -> set[str]:
        """Returns the decimal marks that the first rows show."""
        return decimal_marks(cell for column in self.table.columns[:100] for cell in column[:20])

    @property
    def uses_points(self) -> bool:
        if answer := self.answers.get("decimal"):
            return answer == "point"
        # Semicolons are how spreadsheets save where the comma is the decimal mark.
        return self.marks == {"."} or not (self.marks or self.table.separator == ";")

    def decimal_mark(self, column: int, found: str) -> str:
        """Decides the decimal mark of cells such as 1.234, by the column and then the file."""
        if answer := self.answers.get("decimal"):
            return "," if answer == "comma" else "."
        cells = self.table.columns[column]
        marks = decimal_marks(set(cells)) or self.marks
        if marks == {"."} or (found == "." and not marks and self.uses_points):
            return "."
        # Where numbers are stored as such, or commas separate cells, points are rarely thousands.
        if marks == {","} and (found == "," or self.table.separator not in ("", ",")):
            return ","
        digits = next((x[0] for cell in cells if (x := TWO_WAYS.search(cell))), f"1{found}234")
        small, large = digits.replace(",", "."), digits.replace(",", "").replace(".", "")
        meanings = (small, large) if "." in digits else (large, small)
        raise AmbiguityError(
            "decimal",
            f"Does {quoted(digits)} in {self.table.label(column)} mean {small} or {large}?",
            dict(zip(("point", "comma"), meanings, strict=True)),
            "Write numbers without thousands separators, and with decimal points.",
        )

    def bounded(self, values: Floats, field: Field, column: int) -> Floats:
        self.reject(values < field.low, f"is less than {field.low:,.15g}", column)
        self.reject(values > field.high, f"is more than {field.high:,.15g}", column)
        return values

    def each(self, field: Field, column: int, parse: Callable[[str], float]) -> Floats:
        """Parses each different cell of a column once."""
        cells = self.table.columns[column]
        values: dict[str, float] = dict.fromkeys(cells, math.nan)
        faults = {}
        for cell in values:
            try:
                if cell.strip():
                    values[cell] = parse(cell)
                elif field.required:
                    faults[cell] = "is empty"
            except CellError as error:
                faults[cell] = str(error)
        for row, cell in enumerate(cells if faults else ()):
            if cell in faults and row not in self.faults:
                self.faults[row] = self.about(row, column, faults[cell])
        return np.fromiter(map(values.__getitem__, cells), float, len(cells))

    def zone_of(self, *fields: Field) -> tzinfo:
        """Returns the zone of times that have no offset: UTC if a heading of theirs says so."""
        headings = [self.table.names[self.used[x.name]] for x in fields if x.name in self.used]
        return UTC if any(words(x)[-1:] in (("utc",), ("gmt",)) for x in headings) else self.zone

    def times(
        self,
        field: Field,
        closing: bool = False,
        clocks: Container[str] = (),
        zone: tzinfo | None = None,
        days: bool = False,
    ) -> Floats:
        """Reads a field's times as seconds since the epoch, or NaN if missing or faulty.

        A `closing` date includes its day. The cells in `clocks` are left to the caller. In a
        column of `days`, a midnight is how a database writes the day itself.
        """
        if (column := self.column(field)) is None:
            return np.full(len(self), math.nan)
        zone = zone or self.zone_of(field)
        if not days and (whole := times.iso_seconds(self.table.columns[column])):
            self.offsets |= whole[1]
            return whole[0]

        def seconds(cell: str) -> float:
            if cell in clocks:
                return math.nan
            moment = times.parse_time(cell, self.date_order)
            if days and isinstance(moment, datetime) and moment.time() == time():
                moment = moment.date()
            self.offsets.add(getattr(moment, "tzinfo", None))
            if closing and not isinstance(moment, datetime):
                moment = min(moment, date(9000, 1, 1)) + timedelta(days=1)
            return times.to_seconds(moment, zone)

        return self.each(field, column, seconds)

    def date_order(self, example: str) -> str:
        if not self.answers.get("dates"):
            dated = [
                column
                for index, column in enumerate(self.table.columns)
                if any(dates.STARTS_YEAR_LAST.match(cell) for cell in self.table.sample(index))
            ]
            orders = dates.date_orders(example, {cell for column in dated for cell in column})
            if len(orders) != 1:
                raise AmbiguityError(
                    "dates",
                    f"Does the day or the month come first in dates such as {quoted(example)}?",
                    {dates.DAY_FIRST: "The day", dates.MONTH_FIRST: "The month"},
                    "Write dates as 2027-03-01.",
                )
            self.answers["dates"] = orders.pop()
        return self.answers["dates"]


def clean(cells: Sequence[str]) -> list[str]:
    """Makes cells fit to show and to store."""
    joined = "".join(cells)
    if joined.isascii():  # bytes are checked several times faster
        plain = len(joined.encode().translate(None, CONTROL_BYTES)) == len(joined)
    else:
        plain = joined.isprintable() and unicodedata.is_normalized("NFC", joined)
    if plain:
        return list(map(str.strip, cells))
    return [unicodedata.normalize("NFC", cell.translate(CONTROLS)).strip() for cell in cells]


def require_one_clock(*files: Records) -> None:
    """Refuses files that mix times with and without an offset.

    With no campaign to give a zone, a bare time is UTC, unless others suggest that it is not.
    """
    offsets = set().union(*(records.offsets for records in files))
    if None in offsets and any(zone and zone.utcoffset(None) != timedelta() for zone in offsets):
        raise FileError("Some times have an offset from UTC and others have none. Give all one.")


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """Puts the file's name before whatever is wrong with it."""
    try:
        yield
    except FileError as error:
        error.args = (f"{path}: {error}",)
        raise


def finish(path: Path | str, records: Records) -> None:
    """Refuses a file that has faults, and logs its notes. It is for files that are used whole."""
    records.require_sound()
    for note in records.notes + [suggestion.note for suggestion in records.suggestions]:
        logger.warning("%s: %s", path, note)
