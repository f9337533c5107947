"""The files of `plan` and `simulate`: tasks and workers in, visits out."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC
from pathlib import Path

import numpy as np

from assignment.pools import (
    DAY,
    MAX_SKILLS,
    UNLIMITED,
    VALUE_PER_REWARD,
    Floats,
    Ints,
    Tasks,
    Workers,
)
from assignment.scenario import Scenario, Visits
from assignment.travel import MODES
from crowdveil.pointfiles import tasks as task
from crowdveil.pointfiles.errors import FileError, quoted
from crowdveil.pointfiles.fields import LAT, LON, POINT, Field
from crowdveil.pointfiles.formats import read_bytes, read_table
from crowdveil.pointfiles.positions import read_degrees, read_positions, reject_missing_places
from crowdveil.pointfiles.records import Answers, Records, finish, naming, require_one_clock
from crowdveil.pointfiles.window_columns import find_window, suggest_times, unused_note
from crowdveil.pointfiles.windows import CLOSES, OPENS, combine, read_window
from crowdveil.pointfiles.writing import iso_times, plain_numbers, write_files

PUBLISHED = Field("published", "published_at")
DURATION, REWARD = (replace(field, required=True) for field in (task.DURATION, task.REWARD))
TASK_FIELDS = (
    *(LAT, LON, POINT, task.ID, PUBLISHED, OPENS, CLOSES, DURATION, REWARD),
    *(task.VALUE, task.PRIORITY, task.READINGS, task.SKILLS),
)

KILOMETRES = {"km": 1.0, "m": 0.001, "mi": 1.609344, "miles": 1.609344}
WORKER_ID = Field("id", "worker_id worker name")
START = Field("start", "shift_start start_time starts")
END = Field("end", "shift_end end_time ends")
SPEED = Field(
    "speed_kmh",
    "speed speed_kph speed_mph",
    required=True,
    low=0.01,
    high=2000,
    units={"kmh": 1, "kph": 1, "mph": 1.609344, "ms": 3.6},
)
COST = Field("cost_per_km", "cost_km", required=True, low=0, high=1e9, money=True)
MAX_TASKS = Field("max_tasks", low=0, high=UNLIMITED, whole=True)
MAX_LEG = Field("max_leg_km", "max_leg", low=0, units=KILOMETRES)
END_LAT = Field("end_lat", "end_latitude", low=-90, high=90)
END_LON = Field("end_lon", "end_longitude end_lng end_long", low=-180, high=180)
MODE = Field("mode", "travel_mode transport")
BOOKED = Field("booked", "booked_at")
MODE_NAMES = {
    name: mode
    for mode, names in enumerate(("walking foot", "bicycle cycle cycling", "drive driving"))
    for name in (MODES[mode], *names.split())
} | {"": -1}
WORKER_FIELDS = (
    *(LAT, LON, POINT, WORKER_ID, START, END, SPEED, COST),
    *(MAX_TASKS, MAX_LEG, END_LAT, END_LON, task.SKILLS, MODE, BOOKED),
)


def read_scenario(
    tasks_path: Path | str,
    workers_path: Path | str,
    answers: Answers | None = None,
    *,
    modes: bool = False,
    may_be_empty: bool = False,
) -> Scenario:
    """Raises FileError, which names the file, the row and the cause, unless all is readable.

    Only streets need the `mode` column, so it is read only with `modes`.
    """
    skills: dict[str, int] = {}
    with naming(workers_path):
        worker_records = open_records(workers_path, WORKER_FIELDS, answers, may_be_empty)
        shifts = read_shifts(worker_records)
    with naming(tasks_path):
        task_records = open_records(tasks_path, TASK_FIELDS, answers, may_be_empty)
        tasks, task_ids = read_task_pool(task_records, skills, *shifts)
    with naming(workers_path):
        workers, worker_ids = read_worker_pool(worker_records, skills, modes, *shifts)
        if is_elsewhere(tasks):
            reject_missing_places(worker_records, workers.lat, workers.lon)
            nowhere = (workers.end_lat == 0) & (workers.end_lon == 0)
            worker_records.reject(nowhere, "ends at 0, 0: leave the cells empty to end anywhere")
        finish(workers_path, worker_records)
    with naming(tasks_path):
        if is_elsewhere(workers):
            reject_missing_places(task_records, tasks.lat, tasks.lon)
        finish(tasks_path, task_records)
    require_one_clock(task_records, worker_records)
    return Scenario(tasks, workers, task_ids, worker_ids)


def is_elsewhere(pool: Tasks | Workers) -> bool:
    """Tells a real day from a made-up one, which may well be laid out around 0, 0."""
    return 2 * int((np.hypot(pool.lat, pool.lon) > 5).sum()) > len(pool)


def open_records(
    path: Path | str, fields: Sequence[Field], answers: Answers | None, may_be_empty: bool
) -> Records:
    records = Records(read_table(read_bytes(path), fields, answers), answers)
    if not may_be_empty:
        records.require_rows()
    return records


def read_shifts(records: Records) -> tuple[Floats, Floats]:
    find_window(records, START, END)
    if missing := [x.name for x in (START, END) if x.name not in records.used]:
        raise FileError(f"There is no column {missing[0]}. {records.listing()}")
    start, end, _ = read_window(records, START, END, "the shift ends before it starts")
    records.reject(np.isnan(start + end), "the shift needs a start and an end, with a date")
    records.require_sound()
    return start, end


def read_task_windows(records: Records, start: Floats, end: Floats) -> tuple[Floats, Floats]:
    """Reads the windows. The shifts give the day for times of day, and any end that is missing."""
    find_window(records)
    opens, closes, hours = read_window(records)
    if (unused := suggest_times(records)) and np.isnan(opens).all() and np.isnan(closes).all():
        advice = "Head the window's columns date, opens and closes, or remove this one."
        raise FileError(f"{unused_note(records.table, unused[0], 'holds')} {advice}")
    first, last = (start.min(), end.max()) if len(start) else (0, 0)
    for row in np.flatnonzero([x is not None for x in hours] if any(hours) else []).tolist():
        if first // DAY < start.max(initial=0) // DAY:
            records.faults.setdefault(row, "its window needs a date: shifts start on several days")
        clocks = (3600 * x.hour + 60 * x.minute + x.second for x in hours[row] or ())
        opens[row], closes[row], _ = combine(UTC, *clocks, first // DAY * DAY, None, None, None)
        if closes[row] <= first and opens[row] + DAY < last:  # the small hours of a night shift
            opens[row], closes[row] = opens[row] + DAY, closes[row] + DAY
    return filled(opens, np.fmin(first, closes)), filled(closes, np.fmax(last, opens))


def read_task_pool(
    records: Records, skills: dict[str, int], start: Floats, end: Floats
) -> tuple[Tasks, list[str]]:
    """Gives each skill that a task needs a bit in `skills`."""
    lat, lon = read_positions(records)
    task.prefer_first(records, task.ID)
    ids = read_ids(records, task.ID)
    published, minutes = records.times(PUBLISHED), records.numbers(DURATION)
    task.leave_out_namesakes(records, [task.PRIORITY])
    priority = filled(records.numbers(task.PRIORITY), 1)
    reward, value = records.numbers(REWARD), records.numbers(task.VALUE)
    readings, needed = records.numbers(replace(task.READINGS, low=0)), task.read_skills(records)
    opens, closes = read_task_windows(records, start, end)
    records.require_sound()
    names = sorted(set().union(*needed or ()))
    if len(names) > MAX_SKILLS:
        raise FileError(f"The tasks need {len(names)} different skills. The limit is {MAX_SKILLS}.")
    skills |= {name: 1 << bit for bit, name in enumerate(names)}
    return Tasks.of(
        lat=lat,
        lon=lon,
        published=filled(published, 0),
        opens=opens,
        closes=closes,
        duration=60 * minutes,
        reward=reward,
        value=priority * filled(value, VALUE_PER_REWARD * reward),
        slots=filled(readings, 1),
        skills=skill_bits(needed, skills),
    ), ids


def read_worker_pool(
    records: Records, skills: dict[str, int], modes: bool, start: Floats, end: Floats
) -> tuple[Workers, list[str]]:
    end_lat, end_lon = read_end(records, END_LAT), read_end(records, END_LON)
    records.reject(np.isnan(end_lat) != np.isnan(end_lon), "end_lat and end_lon go together")
    lat, lon = read_positions(records)
    ids = read_ids(records, WORKER_ID, (start, end))
    booked = records.times(BOOKED)
    records.reject(booked > start, "the shift is booked after it starts")
    speed, cost = records.numbers(SPEED), records.numbers(COST)
    max_tasks, max_leg = records.numbers(MAX_TASKS), records.numbers(MAX_LEG)
    held, mode = task.read_skills(records), read_modes(records) if modes else -1
    records.require_sound()
    return Workers.of(
        lat=lat,
        lon=lon,
        start=start,
        end=end,
        speed_kmh=speed,
        cost_per_km=cost,
        max_tasks=filled(max_tasks, UNLIMITED),
        max_leg_km=filled(max_leg, math.inf),
        end_lat=end_lat,
        end_lon=end_lon,
        skills=skill_bits(held, skills),
        mode=mode,
        booked=booked,
    ), ids


def read_modes(records: Records) -> list[int]:
    names = [name.casefold() for name in records.texts(MODE) or [""] * len(records)]
    unknown = np.array([name not in MODE_NAMES for name in names], bool)
    records.reject(unknown, f"is not one of {', '.join(MODES)}", records.column(MODE))
    return [MODE_NAMES.get(name, -1) for name in names]


def read_end(records: Records, field: Field) -> Floats:
    if (column := records.column(field)) is None:
        return np.full(len(records), math.nan)
    return records.bounded(read_degrees(records, field, column), field, column)


def read_ids(
    records: Records, field: Field, shifts: tuple[Floats, Floats] | None = None
) -> list[str]:
    """Reads the rows' ids, or numbers them from 1. Shifts that do not overlap may share one."""
    if records.column(field) is None:
        return [str(row + 1) for row in range(len(records))]
    ids = records.texts(replace(field, required=True)) or []
    if len(set(ids)) < len(ids):
        previous: dict[str, int] = {}
        for row in np.argsort(shifts[0], kind="stable").tolist() if shifts else range(len(ids)):
            other, previous[ids[row]] = previous.get(ids[row]), row
            if other is not None and not (shifts and shifts[1][other] <= shifts[0][row]):
                earlier = f"{records.table.noun} {records.table.numbers[other]}"
                fault = f"the id {quoted(ids[row])} is also that of {earlier}"
                records.faults.setdefault(row, fault + ", whose shift it overlaps" * bool(shifts))
    return ids


def filled(values: Floats, default: Floats | float) -> Floats:
    return np.where(np.isnan(values), default, values)


def skill_bits(rows: list[tuple[str, ...]] | None, skills: dict[str, int]) -> list[int] | int:
    if rows is None:
        return 0
    bits = {names: sum(skills.get(name, 0) for name in names) for names in set(rows)}
    return [bits[names] for names in rows]


def write_scenario(scenario: Scenario, folder: Path | str) -> None:
    """Writes tasks.csv and workers.csv. Optional columns appear only if some row uses them."""
    tasks, workers = scenario.tasks, scenario.workers
    task_columns: dict[str, Sequence[str]] = {
        "id": scenario.task_ids,
        "lat": plain_numbers(tasks.lat),
        "lon": plain_numbers(tasks.lon),
        "published": iso_times(tasks.published),
        "opens": iso_times(tasks.opens),
        "closes": iso_times(tasks.closes),
        "duration_min": plain_numbers(tasks.duration / 60),
        "reward": plain_numbers(tasks.reward),
        "value": plain_numbers(tasks.value),
    }
    task_columns |= in_use(
        readings=plain_numbers(tasks.slots) if (tasks.slots != 1).any() else [],
        skills=skill_names(tasks.skills),
    )
    worker_columns: dict[str, Sequence[str]] = {
        "id": scenario.worker_ids,
        "lat": plain_numbers(workers.lat),
        "lon": plain_numbers(workers.lon),
        "start": iso_times(workers.start),
        "end": iso_times(workers.end),
        "speed_kmh": plain_numbers(workers.speed_kmh),
        "cost_per_km": plain_numbers(workers.cost_per_km),
    }
    limited = workers.max_tasks < UNLIMITED
    worker_columns |= in_use(
        max_tasks=plain_numbers(np.where(limited, workers.max_tasks, math.nan)),
        end_lat=plain_numbers(workers.end_lat),
        end_lon=plain_numbers(workers.end_lon),
        max_leg_km=plain_numbers(workers.max_leg_km),
        skills=skill_names(workers.skills),
        mode=[MODES[mode] if mode >= 0 else "" for mode in workers.mode.tolist()],
        booked=iso_times(workers.booked),
    )
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    write_files({folder / "tasks.csv": task_columns, folder / "workers.csv": worker_columns})


def in_use(**columns: list[str]) -> dict[str, list[str]]:
    return {name: cells for name, cells in columns.items() if any(cells)}


def skill_names(masks: Ints) -> list[str]:
    names = {
        mask: ";".join(f"skill{bit:02}" for bit in range(MAX_SKILLS) if mask >> bit & 1)
        for mask in set(masks.tolist())
    }
    return [names[mask] for mask in masks.tolist()]


def write_visits(path: Path | str, scenario: Scenario, visits: Visits) -> None:
    """Writes visits in whole seconds. Stops that start in the same second keep their order."""
    columns = {
        "worker": [scenario.worker_ids[row] for row in visits.worker.tolist()],
        "task": [scenario.task_ids[row] for row in visits.task.tolist()],
        "offered": iso_times(visits.offered),
        "started": iso_times(visits.started),
    }
    if scenario.streets and visits.planned is not None:
        columns["planned"] = iso_times(visits.planned)
    write_files({Path(path): columns})
