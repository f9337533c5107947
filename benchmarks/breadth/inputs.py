"""The files that commands read. Each function writes one in a folder, at a scale."""

import json
import math
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from pathlib import Path

import numpy as np

from assignment.cities import DayShape, day_in, synthetic_city, synthetic_day
from assignment.offline.arms import load_arm
from assignment.offline.log import Log, UnsupportedError
from assignment.offline.recording import record_day
from assignment.offline.trials import EXPLORATION, draw_for
from assignment.scenario import Scenario
from assignment.street_days import city_at, venues_of
from assignment.weeks import week_in
from benchmarks.edge.game import random_game
from benchmarks.files.reading import WRITERS, places
from benchmarks.forms.long_form import long_xlsform
from crowdveil.commands.offload import COLUMNS
from crowdveil.demo.scenes import LABELS, draw_scene
from crowdveil.pointfiles.scenario import write_scenario
from crowdveil.pointfiles.writing import plain_numbers, write_files
from crowdveil.studies.folder import write_folder
from streets import read_map, write_city

MAP_KM, QUESTIONS = 5, 30  # at a scale of one
TRIAL_DAYS, MOST_TRIALS = 6, 50


def day(folder: Path, seed: int, tasks: int, workers: int) -> list[Path]:
    return _written(synthetic_day(seed, tasks, workers), folder / "day")


def week(folder: Path, seed: int, tasks: int, workers: int) -> list[Path]:
    rng = np.random.default_rng(seed)
    return _written(week_in(synthetic_city(rng), rng, tasks, workers), folder / "week")


def street_map(folder: Path, seed: int, scale: int) -> Path:
    write_city(path := folder / "city.osm.pbf", 45, 7, map_km(scale), seed)
    return path


def map_km(scale: int) -> float:
    return MAP_KM * math.sqrt(scale)


def day_on_streets(folder: Path, seed: int, scale: int, tasks: int, workers: int) -> list[object]:
    """Returns the two files and the option for the map, which is not yet in the cache."""
    rng, path = np.random.default_rng(seed), street_map(folder, seed, scale)
    city = city_at(venues_of(read_map(path, cache=folder / "elsewhere"), rng), rng)
    day = day_in(city, rng, tasks, workers, DayShape())
    return [*_written(day, folder / "day"), "--streets", path]


def _written(scenario: Scenario, folder: Path) -> list[Path]:
    write_scenario(scenario, folder)
    return [folder / "tasks.csv", folder / "workers.csv"]


def xlsform(seed: int, scale: int) -> bytes:
    return long_xlsform(seed, sections=scale, questions=QUESTIONS * scale)


def answers(scale: int) -> dict[str, object]:
    """Answers `xlsform` so that every question is shown."""
    given = {"open": "yes", "count": 3, "price": 2.5, "code": "AB1234", "goods": ["item1"]}
    tens = range(QUESTIONS * scale // 10)
    return {f"{name}{number}": answer for number in tens for name, answer in given.items()}


def answered_form(folder: Path, seed: int, scale: int) -> list[object]:
    (folder / "form.xlsx").write_bytes(xlsform(seed, scale))
    (folder / "answers.json").write_text(json.dumps(answers(scale)))
    return [folder / "form.xlsx", "--answers", folder / "answers.json"]


def sites(folder: Path, seed: int, count: int, kind: str = "CSV") -> Path:
    (path := folder / "sites").write_bytes(WRITERS[kind](places(seed, count)))
    return path


def users(folder: Path, seed: int, count: int) -> Path:
    game = random_game(np.random.default_rng(seed), count, spread=2)
    columns = {name: plain_numbers(getattr(game, name).round(4)) for name in COLUMNS}
    write_files({folder / "users.csv": {"id": [f"u{n}" for n in range(count)], **columns}})
    return folder / "users.csv"


def photos(folder: Path, seed: int, count: int) -> Path:
    rng = np.random.default_rng(seed)
    for label in LABELS:
        (own := folder / "photos" / label).mkdir(parents=True)
        for number in range(count // len(LABELS)):
            (own / f"{number}.jpg").write_bytes(draw_scene(label, rng))
    return folder / "photos"


def logs(
    folder: Path, seed: int, tasks: int, policies: list[str], require: Callable[[Log], object]
) -> Path:
    """Writes the logs of a trial. One that has too little to learn from is drawn again."""
    rng = np.random.default_rng(seed)
    for _ in range(MOST_TRIALS):
        log = _trial(rng, seed, tasks, policies)
        with suppress(UnsupportedError):
            require(log)
            break
    write_folder(log, folder / "logs", date(2030, 2, 1))
    return folder / "logs"


def _trial(rng: np.random.Generator, seed: int, tasks: int, policies: list[str]) -> Log:
    days = []
    city, shape = synthetic_city(rng), DayShape(speeds_kmh=(14,))
    for number in range(TRIAL_DAYS):
        draw = draw_for(number, policies, trial=1, seed=seed, exploration=EXPLORATION)
        scenario = day_in(city, rng, tasks, tasks // 8, shape)
        seconds = np.outer(scenario.tasks.duration * rng.lognormal(0, 0.2, tasks), [1, 1, 1])
        name = date(2030, 1, 1 + number).isoformat()
        days.append(
            record_day(scenario, load_arm(draw.policy), draw, date=name, form_seconds=seconds)
        )
    return Log(days)
