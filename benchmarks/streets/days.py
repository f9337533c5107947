"""Days on street maps: those in the data folder, and one on a generated city."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from assignment.cities import DayShape, day_in
from assignment.pools import Pools
from assignment.scenario import Scenario
from assignment.street_days import city_at, venues_of
from assignment.travel.on_streets import StreetTravel
from benchmarks.harness import Bench
from crowdveil.pointfiles.scenario import read_scenario
from streets import read_map, write_city

# Short readings and mixed modes, so that travel decides most.
SHAPE = DayShape(duration_min=(3, 10), shift_hours=(2, 4), speeds_kmh=(5, 15, 25))
CITY_KM = 6


class StreetDay(NamedTuple):
    name: str
    map_file: Path
    day: Scenario

    @property
    def pools(self) -> Pools:
        return Pools(self.day.tasks, self.day.workers, streets=self.day.streets)


def on_map(name: str, map_file: Path, day: Scenario) -> StreetDay:
    streets = StreetTravel(read_map(map_file), day.tasks.lat, day.tasks.lon, day.workers.modes)
    return StreetDay(name, map_file, replace(day, streets=streets))


def drawn_on(name: str, map_file: Path, seed: int, tasks: int, workers: int) -> StreetDay:
    rng = np.random.default_rng(seed)
    city = city_at(venues_of(read_map(map_file), rng), rng)
    return on_map(name, map_file, day_in(city, rng, tasks, workers, SHAPE))


def generated_map(folder: str, seed: int) -> Path:
    write_city(path := Path(folder, "city.osm.pbf"), 45, 7, CITY_KM, seed)
    return path


def street_days(bench: Bench) -> Iterator[StreetDay]:
    """Yields a day drawn on each map, and then the data folder's, which are named after theirs."""
    with TemporaryDirectory() as folder:
        yield drawn_on("generated, drawn", generated_map(folder, bench.seed), bench.seed, 400, 12)
    for path in bench.find("streets/maps/*.osm.pbf"):
        yield drawn_on(f"{path.name.partition('.')[0]}, drawn", path, bench.seed, 400, 12)
    yield from given_days(bench, "days/*/workers.csv")
    yield from given_days(bench, "weeks/*/workers.csv")


def given_days(bench: Bench, workers: str) -> Iterator[StreetDay]:
    """Yields the data folder's days or weeks whose files of workers match the pattern."""
    for path in bench.find(f"streets/{workers}"):
        day = read_scenario(path.with_name("tasks.csv"), path, modes=True)
        map_file = bench.need(f"streets/maps/{path.parent.name.partition('-')[0]}.osm.pbf")
        yield on_map(str(path.parent.relative_to(path.parents[2])), map_file, day)
