"""Finds the columns of a window by what they hold, and points out the times that go unused."""

import math
import re
from functools import partial
from typing import NamedTuple

from crowdveil.pointfiles.dates import DAY_FIRST, date_orders
from crowdveil.pointfiles.errors import quoted
from crowdveil.pointfiles.fields import Field, key, split_unit
from crowdveil.pointfiles.numbers import readable
from crowdveil.pointfiles.records import Records, Suggestion
from crowdveil.pointfiles.table import Table
from crowdveil.pointfiles.times import parse_time, to_seconds
from crowdveil.pointfiles.windows import CLOSES, DATE, END_DATE, OPENS, read_clocks, read_ranges

# Lists made for other purposes have dates too, such as a permit's. So a column is taken only if
# its heading says no more than "from", "to" or "date". Any other is offered.
DAY_WORDS = "date|day|datum|fecha|data|dato|jour|dia|tag"
FILLER = f"(?:{DAY_WORDS}|time|hour|zeit|uhrzeit|hora|heure|ora|at|de|di|of|window|shift)*"
FROM = f"{FILLER}(?:from|start|begin|open|von|beginn|debut|desde|inicio|inizio|van|fra|od){FILLER}"
TO = f"{FILLER}(?:to|end|until|till|close|bis|ende|fin|hasta|fim|fine|tot|til|do){FILLER}"
TIME_LIKE = re.compile(
    r"\b(?:[012]?\d[:h][0-5]\d|\d{4}-[01]\d\b|\d\d?/\d\d?/\d\d|\d\d?\.\d\d?\.(?:\d\d|$))"
    r"|^\d\d-\d\d-\d\d$|^(?:19|20)\d\d\. ?\w+\.? ?\d\d?\b|\d[時时시]"
    r"|(?i:\b\d\d? ?(?:[ap]\.?m|Uhr|uur)\b|^\d\d?h? ?[-–] ?\d\d? ?h$)"
    r"|(?i:^\d\d?\W+(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*$)"
)
ZONE_NAME = re.compile(r"(?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific)/\S+")
DATE_LIKE = re.compile(r"\d\D+\d+\D+\d|[^\W\d]\W+\d{2}|^(19|20)\d{6}$")
# Unix time in our own decades, a spreadsheet's day with its hour, 9.15 or 0915. Ids and prices
# look the same, so all of a column must.
MAYBE_TIME = re.compile(
    r"(?:1[5-9]|2[01])\d{8}(?:\d{3}|\.\d+)?|4[3-9]\d{3}[.,]\d+|(?:[01]?\d|2[0-4])\.[0-5]\d|0\d[0-5][05]"
)
COUNT = re.compile(r"[45]\d{4}([.,]\d+)?|[12]\d{9}(\d{3})?")


class Times(NamedTuple):
    dated: bool  # or else times of day
    latest: float


def times_in(records: Records, column: int, counts: bool = False) -> Times | None:
    """Describes a column, if most of it reads as dates or as times of day.

    A plain number can be a spreadsheet's day or Unix seconds, but is one only with `counts`.
    """
    cells = records.table.sample(column, 30)
    if 2 * len(read_clocks(set(cells))) > len(set(cells)) and re.search(r"[^\d.]", "".join(cells)):
        return Times(False, math.inf)
    parse = partial(parse_time, order=lambda text: min(date_orders(text, ()) or {DAY_FIRST}))
    dated = [
        x
        for x in map(str.strip, cells)
        if DATE_LIKE.search(x[:60]) or (counts and COUNT.fullmatch(x))
    ]
    moments = readable(dated, lambda cell: to_seconds(parse(cell), records.zone))
    return Times(True, max(moments)) if 2 * len(moments) > len(cells) else None


def clocks_in(records: Records, column: int) -> Times | None:
    return Times(False, math.inf) if read_clocks(set(records.table.sample(column))) else None


def holds_ranges(records: Records, column: int) -> bool:
    cells = set(records.table.sample(column, 30))
    return 2 * len(read_ranges(cells)) > len(cells)


def bare_heading(records: Records, column: int) -> str:
    return key(split_unit(records.table.names[column])[0]).removesuffix("utc")


def find_window(records: Records, start: Field = OPENS, end: Field = CLOSES) -> None:
    """Adds to `records.used` the columns of a window, for those that no answer has settled."""
    table, used = records.table, records.used
    for field in (start, end, *(day for day in (DATE, END_DATE) if records.answers.get(day.name))):
        records.column(field)

    def headed(pattern: str, field: Field, dated: bool, since: float = -math.inf) -> list[int]:
        """Finds the one column of this kind that is free for the field, if there is just one."""
        columns = [at for at in records.unused if re.fullmatch(pattern, bare_heading(records, at))]
        kinds = {at: times_in(records, at, True) or clocks_in(records, at) for at in columns}
        found = [at for at, x in kinds.items() if x and x.dated == dated and x.latest >= since]
        settled = field.name in used or records.answers.get(field.name)
        return found if len(found) == 1 and not settled else []

    # Days that have all passed would make no task, so they are more likely a record of something.
    lately = records.now - 86_400
    starts = headed(FROM, start, False) or headed(FROM, start, True)
    ends = headed(TO, end, False) or headed(TO, end, True, lately)
    if (starts or start.name in used) and (ends or end.name in used):
        used |= {field.name: at for field, found in ((start, starts), (end, ends)) for at in found}
    clocked = [
        x.name in used and clocks_in(records, used[x.name]) is not None for x in (start, end)
    ]
    if not any(x.name in used or records.answers.get(x.name) for x in (start, end)):
        plain = [
            at for at in records.unused if re.fullmatch(FILLER, bare_heading(records, at) or "?")
        ]
        if len(ranges := [at for at in plain if holds_ranges(records, at)]) == 1:
            used |= dict.fromkeys((start.name, end.name), ranges[0])
    if start.name in used and used[start.name] == used.get(end.name):
        clocked[0] = holds_ranges(records, used[start.name])
    for day, pattern, wanted in ((DATE, FROM, clocked[0]), (END_DATE, TO, clocked[1])):
        used |= zip([day.name], headed(pattern, day, True) if wanted else [], strict=False)
    if any(clocked) and DATE.name not in used and not records.answers.get(DATE.name):
        # A day that cannot be read must be a problem, or its hours would repeat on every day.
        days = [at for at in records.unused if re.fullmatch(DAY_WORDS, key(table.names[at]))]
        days = headed(f"(?:{DAY_WORDS})+", DATE, True) or days
        used |= zip([DATE.name], filter(table.sample, days), strict=False)
    elif not {*used, *filter(records.answers.get, records.answers)} & {start.name, end.name}:
        used |= zip([DATE.name], headed(f"(?:{DAY_WORDS})+", DATE, True, lately), strict=False)


def suggest_times(records: Records) -> list[int]:
    """Notes each unused column that looks like dates or times, and returns the sure ones."""
    table, used, found, doubtful = records.table, records.used, {}, set()
    for column in records.unused:
        cells = table.sample(column, 30)
        alike = sum(len(cell) < 60 and TIME_LIKE.search(cell) is not None for cell in cells)
        # Under a window's heading, figures such as 0900 or 9 are times too, if none that we read.
        headed = re.fullmatch(f"{FROM}|{TO}|{DAY_WORDS}|time", bare_heading(records, column))
        figures = headed and any(re.fullmatch(r"\d[\d\W]*", cell.strip()) for cell in cells)
        if (times := times_in(records, column)) or figures or 2 * alike > len(cells):
            found[column] = times
        elif cells and all(MAYBE_TIME.fullmatch(cell.strip()) for cell in table.sample(column)):
            found[column] = times_in(records, column, True) or clocks_in(records, column)
            doubtful.add(column)
    for column, times in found.items():
        peers = [at for at in found if (at in doubtful) == (column in doubtful)]
        alike_ones = [at for at in peers if (x := found[at]) and times and x.dated == times.dated]
        free = [field.name for field in (OPENS, CLOSES) if field.name not in used]
        if len(free) == 2 and holds_ranges(records, column):
            answers = dict.fromkeys(free, column)
        elif len(alike_ones) == 2 == len(free):
            answers = dict(zip(free, alike_ones, strict=True))
        elif times and times.dated and len(free) != 1 and DATE.name not in used:
            answers = {DATE.name: column}
        else:
            answers = dict.fromkeys(free[:1] if times else [], column)
        note = unused_note(table, column, "may hold" if column in doubtful else "holds")
        action = " and ".join(f"{table.label(at)} as “{name}”" for name, at in answers.items())
        numbered = {name: str(at + 1) for name, at in answers.items()}
        records.suggestions.append(Suggestion(note, action and f"Use {action}", numbered))
    for column in records.unused if None in records.offsets else ():
        note_other_zone(records, column)
    return [column for column in found if column not in doubtful]


def unused_note(table: Table, column: int, verb: str) -> str:
    label, example = quoted(table.label(column)), quoted(table.sample(column)[0])
    seen = f"The column {label} {verb} dates or times, such as {example}"
    return f"{seen}, and is not used for the window."


def note_other_zone(records: Records, column: int) -> None:
    cells = records.table.sample(column, 30)
    others = [cell for cell in cells if ZONE_NAME.fullmatch(cell) and cell != str(records.zone)]
    if others:
        label = quoted(records.table.label(column))
        note = f"Times are read in {records.zone}, though {label} says {quoted(others[0])}."
        records.suggestions.append(Suggestion(f"{note} If that is meant, add their offsets."))
