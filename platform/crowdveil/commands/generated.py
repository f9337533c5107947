"""The days that `scenario` writes and `compare` plays: one for each seed."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from assignment.checkins import city_of
from assignment.cities import City, DayShape, day_in, synthetic_city
from assignment.scenario import Scenario
from assignment.weeks import unbooked, week_in
from crowdveil.commands.terminal import progress, whole
from crowdveil.pointfiles.checkins import read_checkins

if TYPE_CHECKING:
    from streets import StreetMap

TASKS, WORKERS = 300, 15


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--tasks", type=whole, metavar="N", help=f"default {TASKS}")
    parser.add_argument("--workers", type=whole, metavar="N", help=f"default {WORKERS}")
    parser.add_argument(
        "--checkins", type=Path, metavar="FILE", help="take places and times from it"
    )
    parser.add_argument(
        "--week", action="store_true", help="a week of short tasks, for walkers who book ahead"
    )
    parser.add_argument("--unbooked", action="store_true", help="the week's walkers do not book")


def any_given(args: Namespace) -> bool:
    return args.week or args.unbooked or (args.tasks, args.workers, args.checkins) != (None,) * 3


class Cities:
    """Reads any check-ins and map once, and then draws cities from them."""

    def __init__(self, checkins_file: Path | None, map_file: Path | None) -> None:
        checkins = read_checkins(checkins_file) if checkins_file else None
        self.map: StreetMap | None = None
        if map_file:
            from assignment.street_days import checkins_on
            from streets import read_map
            from streets.arrays import unreported

            sites = None if checkins is None else (checkins.lat, checkins.lon)
            with progress("Reading the map") as report:
                self.map = read_map(map_file, sites=sites, on_progress=report or unreported)
                checkins = checkins and checkins_on(self.map, checkins)
        self.real_city = checkins and city_of(checkins)

    def draw(self, rng: np.random.Generator) -> City:
        if self.real_city:
            return self.real_city
        if self.map is None:
            return synthetic_city(rng)
        from assignment.street_days import city_at, venues_of

        with progress("Finding places on the map"):
            return city_at(venues_of(self.map, rng), rng)


class GeneratedDays:
    def __init__(self, args: Namespace) -> None:
        if args.unbooked and not args.week:
            raise ValueError("--unbooked goes with --week: in a day, nobody books")
        self.tasks = TASKS if args.tasks is None else args.tasks
        self.workers = WORKERS if args.workers is None else args.workers
        self.week, self.unbooked = args.week, args.unbooked
        self.cities = Cities(args.checkins, args.streets)

    def draw(self, seed: int) -> Scenario:
        rng, size = np.random.default_rng(seed), (self.tasks, self.workers)
        city = self.cities.draw(rng)
        day = week_in(city, rng, *size) if self.week else day_in(city, rng, *size, DayShape())
        if self.cities.map is not None:  # the files then name each worker's mode
            day = replace(day, workers=replace(day.workers, mode=day.workers.modes))
        return unbooked(day) if self.unbooked else day
