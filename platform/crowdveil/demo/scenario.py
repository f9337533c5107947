"""The day that the demo plays."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from assignment.cities import City, DayShape, day_in
from assignment.pools import DAY
from assignment.scenario import Scenario

CENTRE, WIDTH_KM = (48.86, 2.35), 6


def generate_city(folder: Path, seed: int) -> Path:
    """Writes the map of the demo's own city, which has a river with few bridges."""
    from streets import write_city

    write_city(path := folder / "A generated city", *CENTRE, WIDTH_KM, seed)
    return path


def demo_day(city: City, rng: np.random.Generator, tasks: int, workers: int) -> Scenario:
    return _yesterday(day_in(city, rng, tasks, workers, DayShape()))


def _yesterday(day: Scenario) -> Scenario:
    shift = DAY * (time.time() // DAY - 1 - day.tasks.opens.min() // DAY)

    def moved(rows: Any, *times: str) -> Any:
        return replace(rows, **{name: getattr(rows, name) + shift for name in times})

    tasks = moved(day.tasks, "published", "opens", "closes")
    return replace(day, tasks=tasks, workers=moved(day.workers, "start", "end"))
