"""`--streets`: reads a map for a day's files, and says what lies beyond its streets."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from assignment.pools import Bools
from assignment.scenario import Scenario
from assignment.travel import MODES
from crowdveil.commands.terminal import progress
from crowdveil.core.osrm_url import osrm_urls
from crowdveil.pointfiles.errors import quoted
from crowdveil.pointfiles.scenario import read_scenario

if TYPE_CHECKING:
    from assignment.travel.on_streets import StreetTravel
    from streets import StreetMap

NAMED = 5  # ids in one note

logger = logging.getLogger(__name__)


def read_day(tasks: Path, workers: Path, map_file: Path | None) -> Scenario:
    """Reads a day. With a map, it also prepares the table of the day's sites."""
    day = read_scenario(tasks, workers, modes=map_file is not None)
    if map_file is None:
        return day
    # Imported here so that a day without a map does not wait for them.
    from streets import read_map
    from streets.arrays import unreported
    from streets.cache import default_folder

    sites, modes = (day.tasks.lat, day.tasks.lon), np.unique(day.workers.modes)
    with progress("Reading the map") as on_progress:
        street_map = read_map(map_file, sites=sites, on_progress=on_progress or unreported)
    for mode in [MODES[mode] for mode in modes if MODES[mode] not in osrm_urls()]:
        with progress(f"Preparing the ways for {mode}") as on_progress:
            street_map.network(mode, on_progress=on_progress or unreported)
    with progress("Measuring the trips between sites") as on_progress:
        report = on_progress or unreported
        streets = street_travel(day, street_map, cache=default_folder(), on_progress=report)
    day = replace(day, streets=streets)
    note_what_is_beyond(day, street_map.covers(*sites))
    return day


def street_travel(day: Scenario, street_map: "StreetMap", **options: Any) -> "StreetTravel":
    """Measures the trips between the day's sites, on the map or by OSRM."""
    from assignment.travel.on_streets import StreetTravel
    from crowdveil.maps.osrm import servers

    sites, modes = (day.tasks.lat, day.tasks.lon), np.unique(day.workers.modes)
    return StreetTravel(street_map, *sites, modes, servers=servers(osrm_urls()), **options)


def note_what_is_beyond(day: Scenario, on_map: Bools) -> None:
    from streets import SNAP_KM

    assert day.streets
    tasks, workers, near = day.tasks, day.workers, f"within {SNAP_KM * 1000:.0f} m"
    note(f"Tasks left out, as the map has no street {near}", day.task_ids, ~on_map)
    stranded = np.zeros(len(workers), bool)
    for mode in day.streets.modes:
        beyond = on_map & ~day.streets.reaches(mode, tasks.lat, tasks.lon)
        note(f"Tasks out of reach for {MODES[mode]}, with no open way {near}", day.task_ids, beyond)
        stranded |= (workers.modes == mode) & ~day.streets.reaches(mode, workers.lat, workers.lon)
    note(
        f"Workers who go straight to the nearest open way, as none is {near}",
        day.worker_ids,
        stranded,
    )


def note(what: str, ids: list[str], rows: Bools) -> None:
    if count := int(rows.sum()):
        names = ", ".join(quoted(ids[row]) for row in np.flatnonzero(rows)[:NAMED])
        more = f" and {count - NAMED:,} more" if count > NAMED else ""
        logger.warning("%s: %s%s.", what, names, more)
