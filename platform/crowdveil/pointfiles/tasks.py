"""A publisher's file of places, with whatever it says about the task at each."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from assignment.pools import Floats
from crowdveil.pointfiles.angles import LINK, labelled
from crowdveil.pointfiles.errors import quoted
from crowdveil.pointfiles.fields import LAT, LON, POINT, Field, key, words
from crowdveil.pointfiles.positions import read_positions, reject_missing_places
from crowdveil.pointfiles.records import NO_COLUMN, Records, Suggestion, clean
from crowdveil.pointfiles.window_columns import find_window, suggest_times
from crowdveil.pointfiles.windows import CLOSES, DATE, END_DATE, OPENS, Hours, read_window

MINUTES = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1 / 60),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 1.0),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], 60.0),
}
ID = Field(
    "id",
    "task_id site_id point_id station_id stop_id location_id ref code identifier "
    "identifiant objectid fid task",
)
NAME = Field(
    "name",
    "site_name task_name station_name stop_name place_name title label nom nome nombre naam navn "
    "namn nazwa název nimi bezeichnung denominazione название 名称 名稱 名前 이름 "
    "site station place",
    words="name nom nome nombre naam",
)
DURATION = Field(
    "duration_min",
    " ".join(["duration", *(f"duration_{unit}" for unit in MINUTES), "minutes"]),
    low=0,
    high=7 * 24 * 60,
    units=MINUTES,
)
REWARD = Field("reward", "pay payment", low=0, high=1e9, money=True)
VALUE = Field("value", low=0, high=1e9, money=True)
PRIORITY = Field("priority", low=0.01, high=100)
READINGS = Field("readings", "slots readings_wanted", low=1, high=1000, whole=True)
SKILLS = Field("skills", "skill required_skills")
INSTRUCTIONS = Field("instructions", "instruction")
AMOUNTS = (DURATION, REWARD, VALUE, PRIORITY, READINGS)
DETAILS = (ID, NAME, DATE, END_DATE, OPENS, CLOSES, *AMOUNTS, SKILLS, INSTRUCTIONS)
LONGEST = {"id": 150, "name": 200, "instructions": 2000}
MAX_SKILLS, LONGEST_SKILL = 20, 40
FIELDS = (LAT, LON, POINT, *DETAILS)


@dataclass(frozen=True)
class TaskRows:
    """The rows that could be read. NaN and empty text stand for what the file does not say."""

    numbers: list[int]  # as the file counts them
    ids: list[str]
    names: list[str]
    lat: Floats
    lon: Floats
    opens: Floats
    closes: Floats
    duration_min: Floats
    reward: Floats
    value: Floats
    priority: Floats
    readings: Floats
    skills: list[tuple[str, ...]]
    instructions: list[str]
    hours: list[Hours | None]  # of a window that has no date, and so repeats
    attributes: dict[str, list[Any]]  # every other column: text, or None where a row is silent

    def __len__(self) -> int:
        return len(self.lat)

    @classmethod
    def of(cls, lat: ArrayLike, lon: ArrayLike, **given: Any) -> Self:
        """Builds rows that come from no file. None in a column of numbers becomes NaN."""
        count = np.size(lat)
        lists = {"ids": "", "names": "", "instructions": "", "skills": (), "hours": None}
        columns = {name: given.get(name, [empty] * count) for name, empty in lists.items()}
        for field in (OPENS, CLOSES, *AMOUNTS):
            columns[field.name] = np.array(given.get(field.name, [None] * count), float)
        columns["attributes"] = given.get("attributes", {})
        return cls(
            list(range(count)), lat=np.array(lat, float), lon=np.array(lon, float), **columns
        )


def read_tasks(records: Records) -> TaskRows:
    """Reads the sound rows as tasks. The faults of the other rows are left in `records`."""
    records.require_rows()
    lat, lon = read_positions(records)
    reject_missing_places(records, lat, lon)
    wants_name = not records.answers.get(NAME.name)
    for field in DETAILS:  # a column that was chosen is taken before any is guessed
        if records.answers.get(field.name):
            records.column(field)
    for field in (ID, NAME):
        prefer_first(records, field)
    ids, names, instructions = (read_text(records, field) for field in (ID, NAME, INSTRUCTIONS))
    leave_out_namesakes(records, (OPENS, CLOSES, *AMOUNTS))
    find_window(records)
    opens, closes, hours = read_window(records)
    amounts = {field.name: records.numbers(field) for field in AMOUNTS}
    skills = read_skills(records)
    times = suggest_times(records)
    if wants_name and names is None:
        suggest_name(records, [column for column in records.unused if column not in times])
    kept = np.flatnonzero(records.sound)

    def keep(cells: Sequence | None, missing: object = "") -> list:
        if cells is None:
            return [missing] * len(kept)
        if records.faults:
            return [cells[row] for row in kept.tolist()]
        return cells if isinstance(cells, list) else list(cells)

    amounts |= {"lat": lat, "lon": lon, "opens": opens, "closes": closes}
    columns = records.table.columns
    return TaskRows(
        numbers=keep(records.table.numbers),
        ids=keep(ids),
        names=keep(names),
        skills=keep(skills, ()),
        instructions=keep(instructions),
        hours=keep(hours, None),
        attributes={x: clean(keep(columns[at])) for x, at in attribute_columns(records).items()},
        **{name: values[kept] for name, values in amounts.items()},
    )


def attribute_columns(records: Records) -> dict[str, int]:
    """Names each column that no field has used up."""
    table = records.table
    columns = [at for at in records.unused if table.names[at] or table.sample(at)]
    place = records.used[LAT.name]
    # A link, an address above its coordinates, or a longer record says more than the place.
    if any(
        LINK.match(x) or "\n(" in x or (labelled(x) and x.count(":") > 2)
        for x in table.sample(place)
    ):
        columns = sorted([*columns, place])
    named: dict[str, int] = {}
    for column, label in zip(
        columns, clean([table.label(at)[:190] for at in columns]), strict=True
    ):
        while not label or label in named:
            label = f"{label} ({column + 1})".strip()
        named[label[-200:]] = column
    return named


def suggest_name(records: Records, columns: list[int]) -> None:
    """Offers the column that is most like names: words, which differ from row to row."""

    def likeness(column: int) -> float:
        cells = [x for x in records.table.sample(column) if len(x) <= 200 and not LINK.match(x)]
        letters, size = sum(map(str.isalpha, "".join(cells))), len("".join(cells).replace(" ", ""))
        return len(set(cells)) * letters / (size + 2 * len(cells) + 1) if letters else 0

    if columns and likeness(best := max(columns, key=likeness)):
        label, example = records.table.label(best), quoted(records.table.sample(best)[0])
        note = (
            f"The sites have no names. The column {quoted(label)} may hold them, such as {example}."
        )
        records.suggestions.append(
            Suggestion(note, f"Use {label} as the name", {NAME.name: str(best + 1)})
        )


def read_text(records: Records, field: Field) -> list[str] | None:
    cells, longest = records.texts(field), LONGEST[field.name]
    if cells and max(map(len, cells)) > longest:
        too_long = np.array([len(cell) > longest for cell in cells])
        records.reject(too_long, f"is over {longest:,} characters", records.used[field.name])
    return cells


def leave_out_namesakes(records: Records, fields: Sequence[Field]) -> None:
    """Leaves out columns that only share a field's name.

    A list of places made for another purpose may use our headings for other things.
    """
    table = records.table
    for field in fields:
        if (column := records.column(field)) is None or records.answers.get(field.name):
            continue
        cells = table.sample(column)
        if field is VALUE:  # with no reward beside it, more likely a measurement than a worth
            foreign = REWARD.name not in records.used
        elif field is PRIORITY or not key(table.names[column]).startswith(key(field.name)[:6]):
            foreign = bool(cells) and not any(re.search(r"\d", cell) for cell in cells)
        else:
            foreign = False
        if foreign:
            records.notes.append(
                f"Did not use the column {quoted(table.label(column))} as {field.name}."
            )
            records.answers[field.name] = NO_COLUMN
            del records.used[field.name]


def prefer_first(records: Records, field: Field) -> None:
    """Picks one of several columns that name a place.

    Which of several names labels a place is a matter of taste, and not worth a question.
    """
    table = records.table
    if records.answers.get(field.name):
        return
    free = records.unused
    fits = {column: field.fit(table.names[column]) for column in free}
    if field is NAME and not any(table.names):  # the column with the most letters
        fits = {
            column: sum(map(str.isalpha, "".join(set(table.sample(column))))) for column in free
        }
    elif field is ID and not any(fits.values()):  # such as "Tube ID", if no two rows share one
        cells = {at: table.columns[at] for at in free if "id" in words(table.names[at])}
        fits = {
            at: len(set(x)) == len(x) and all(0 < len(cell) <= LONGEST["id"] for cell in x)
            for at, x in cells.items()
        }
    best = max(fits, key=lambda column: fits[column], default=None)
    records.answers[field.name] = str(best + 1) if best is not None and fits[best] else NO_COLUMN


def read_skills(records: Records) -> list[tuple[str, ...]] | None:
    if (cells := records.texts(SKILLS)) is None:
        return None
    parsed = {cell: split_skills(cell) for cell in set(cells)}
    if excessive := {cell for cell, names in parsed.items() if too_many(names)}:
        fault = f"is not a list of at most {MAX_SKILLS} skills of {LONGEST_SKILL} characters"
        records.reject(np.array([x in excessive for x in cells]), fault, records.used[SKILLS.name])
    return [parsed[cell] for cell in cells]


def too_many(skills: tuple[str, ...]) -> bool:
    return len(skills) > MAX_SKILLS or any(len(name) > LONGEST_SKILL for name in skills)


def split_skills(text: str) -> tuple[str, ...]:
    """Splits a list of skills into their plain spellings.

    A task and an invitation must spell a skill alike, however it was typed.
    """
    plain = unicodedata.normalize("NFKC", text).lower()
    names = {" ".join(name.split()).rstrip(". ") for name in re.split("[,;|、]", plain)}
    return tuple(sorted(names - {"", "-", "none"}))
