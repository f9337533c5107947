"""Dates and times as people write them."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from operator import attrgetter

import numpy as np

from assignment.pools import Floats
from crowdveil.pointfiles.numbers import CellError, tidy

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"
CLOCK = re.compile(
    r"(?:^|(?<=[\sT,]))(?P<hour>\d{1,2})"
    r"(?:[:h](?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?|(?= ?[ap]\.?m))"
    r"(?: ?(?P<half>[ap])\.?m\b\.?)?"
    r" ?(?P<utc>Z|UTC|GMT)? ?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?",
    re.IGNORECASE,
)
YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)[.日일]?")
YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)(?:[-/.] ?(\d{4})|[/.](\d\d))(?!\d)")
SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")
EARLIEST, LATEST = -86_400, 7_258_118_400  # the years 1970 to 2199, in seconds
NOT_A_TIME = "is not a date and time, such as 2027-03-01 08:30"


def iso_seconds(cells: Sequence[str]) -> tuple[Floats, set[tzinfo]] | None:
    """The whole column at once, with its offsets, if every cell is ISO 8601 with an offset."""
    try:
        moments = list(map(datetime.fromisoformat, cells))
    except ValueError:
        return None
    offsets = set(map(attrgetter("tzinfo"), moments))
    if None in offsets:
        return None
    values = np.fromiter(map(datetime.timestamp, moments), float, len(cells))
    return (values, offsets) if ((values >= EARLIEST) & (values < LATEST)).all() else None


def date_orders(cells: Iterable[str]) -> set[str]:
    """The orders of day and month that these cells prove."""
    orders = set()
    for cell in cells:
        if parts := YEAR_LAST.match(cell.strip()):
            first, second = int(parts[1]), int(parts[2])
            if min(first, second) <= 12 < max(first, second):
                orders.add(DAY_FIRST if first > 12 else MONTH_FIRST)
    return orders


def parse_time(cell: str, order: Callable[[str], str]) -> datetime:
    """`order` is asked whether the day comes first only if this cell reads two ways."""
    text = tidy(cell)
    if re.fullmatch(r"\d{5}([.,]\d+)?|(\d{9,10}|\d{13})(\.\d+)?", text):
        return from_count(float(text.replace(",", ".")))
    if compact := re.fullmatch(r"(\d{8})[T ]?(\d{4}[\d.Z:+-]*)", text):
        return checked(lambda: datetime.fromisoformat(f"{compact[1]}T{compact[2]}"))
    if text[10:11] in "T ":  # the library would take any character there, even an offset's sign
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    if not (clock := CLOCK.search(text)):
        return datetime.combine(parse_date(text, order), time())
    before, after = text[: clock.start()], text[clock.end() :].strip()
    if after.isalpha() and before:
        raise CellError(f"has the zone {after}, a name that several share: write it as +01:00")
    day = re.sub(r"(?<=\d)T$| at $", "", before).strip(" ,") + f" {after}".rstrip()
    if not day:
        raise CellError("has no date")
    midnight = datetime.combine(parse_date(day.strip(), order), time())
    return checked(lambda: at_clock(midnight, clock))


def parse_clock(cell: str) -> float:
    """Seconds from midnight, of a time of day with no date and no offset."""
    if not (clock := CLOCK.fullmatch(tidy(cell))) or clock["utc"] or clock["sign"]:
        raise CellError("is not a time of day, such as 08:30")
    return (checked(lambda: at_clock(SPREADSHEET_EPOCH, clock)) - SPREADSHEET_EPOCH).total_seconds()


def checked(build: Callable[[], datetime]) -> datetime:
    try:
        return build()
    except (ValueError, OverflowError):
        raise CellError(NOT_A_TIME) from None


def from_count(count: float) -> datetime:
    if count < 100_000:  # a spreadsheet's days
        return SPREADSHEET_EPOCH + timedelta(seconds=round(count * 86_400))
    return datetime.fromtimestamp(count / 1000 if count > 1e11 else count, UTC)


def at_clock(midnight: datetime, clock: re.Match[str]) -> datetime:
    hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
    second = float((clock["second"] or "0").replace(",", "."))
    if minute > 59 or second >= 61 or (hour, minute) > (24, 0) or (clock["half"] and hour > 12):
        raise ValueError(clock[0])
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"].lower() == "p")
    moment = midnight + timedelta(hours=hour, minutes=minute, seconds=second)
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        return moment.replace(tzinfo=timezone(-offset if clock["sign"] == "-" else offset))
    return moment.replace(tzinfo=UTC) if clock["utc"] else moment


def parse_date(text: str, order: Callable[[str], str]) -> date:
    if parts := YEAR_FIRST.fullmatch(text):
        year, month, day = map(int, parts.groups())
    elif parts := YEAR_LAST.fullmatch(text):
        day, month, year = int(parts[1]), int(parts[2]), int(parts[3] or f"20{parts[4]}")
        if day != month and order(text) == MONTH_FIRST:
            day, month = month, day
    else:
        return worded_date(text)
    try:
        return date(year, month, day)
    except ValueError:
        raise CellError("is not a day of the calendar") from None


@lru_cache(maxsize=4096)
def worded_date(text: str) -> date:
    """A date with its month's English name."""
    from dateutil.parser import parse

    if not re.search("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", text, re.IGNORECASE):
        raise CellError(NOT_A_TIME)
    # The parser fills in what is missing, which shows as a difference between two defaults.
    one, other = (datetime.fromisoformat(day) for day in ("2000-01-01", "2004-03-03"))
    moment = checked(lambda: parse(text, default=one, ignoretz=True))
    if moment != checked(lambda: parse(text, default=other, ignoretz=True)):
        raise CellError("lacks its day or its year")
    if moment.time() != time():
        raise CellError(NOT_A_TIME)
    return moment.date()


def to_seconds(moment: datetime, zone: tzinfo) -> float:
    """Seconds since the epoch. A time with no offset is on the clocks of `zone`."""
    if not 1970 <= moment.year < 2200:
        raise CellError("is not within the years 1970 to 2199")
    if moment.tzinfo:
        return moment.timestamp()
    first, second = zone.utcoffset(moment), zone.utcoffset(moment.replace(fold=1))
    if first is not None and second is not None and first != second:
        fault = "comes twice" if first > second else "does not exist"
        raise CellError(f"{fault} in {zone}, where the clocks change then: add its offset")
    return moment.replace(tzinfo=zone).timestamp()
