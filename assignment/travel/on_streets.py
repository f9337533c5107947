"""Travel along the streets of a map, to and from a set of sites that is known ahead."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import KDTree

from assignment.geo import distance_km, to_space
from assignment.pools import Bools, Floats, Ints, Tasks, Workers
from assignment.travel import MODES, NO_WAY_KM, Cells, LegTable, Point, Travel, Trips, noisy
from assignment.travel.site_table import SiteTable, dense_table, zoned_table, zones_of
from privacy.posterior import ARRIVAL_MARGIN
from streets import SNAP_KM, Router, SnappedPlaces, StreetMap
from streets.arrays import Progress, unreported
from streets.cache import cached, code_version, latest
from streets.routers import StraightLines

MAX_FIRST_LEGS = 50_000_000  # workers times sites, at 12 bytes each
EXACT_FIRST_LEGS = 2048  # from one point, to the nearest sites
# Each trip is given this much longer, so that it still fits when times are rounded to seconds.
ROUNDING_SECONDS = 1.0
SAMPLED_SITES, NEAR_SITES = 200, 10  # over which the usual detour is measured
REMEMBERED_TRIPS = 100_000

Start = tuple[int, float, float, float]  # mode, latitude, longitude and the noise in metres


class StreetTravel(Travel):
    """Holds the table of the sites for each mode, and remembers the legs of other points.

    Making one is slow, and using it is quick, so one serves all the rounds of a campaign. A site
    with no street of a mode within SNAP_KM is out of that mode's reach. A worker who is so far
    from one goes straight to the nearest, and that line is lengthened by `off_map_detour`.
    """

    scale, spread = 1.0, 0.0  # the table has true lengths, and a noisy point's mean already

    def __init__(
        self,
        street_map: StreetMap | None,
        lat: ArrayLike,
        lon: ArrayLike,
        modes: Iterable[int] = range(len(MODES)),
        *,
        off_map_detour: float = 1.0,
        servers: Mapping[str, Router] | None = None,
        cache: Path | None = None,
        on_progress: Progress = unreported,
    ) -> None:
        """Prepares the tables. A mode that `servers` names gets its trips from there.

        With a `cache` folder they are kept, and only new sites are measured the next time.
        """
        self.map, self.off_map_detour = street_map, off_map_detour
        self.places = neighbours_together(np.column_stack([lat, lon]).astype(float))
        self.lat, self.lon = self.places.T
        self.rows = {(north, east): row for row, (north, east) in enumerate(self.places.tolist())}
        self.modes = sorted({int(mode) for mode in modes})
        count, layers = len(self.places), len(self.modes)
        self.site_table = SiteTable(zones_of(to_space(self.lat, self.lon), layers), count, layers)
        self.every_site = np.arange(count)
        self.networks: dict[int, Router] = {}
        self.sites: dict[int, SnappedPlaces] = {}
        for layer, mode in enumerate(self.modes):

            def report(share: float, layer: int = layer) -> None:
                on_progress((layer + share) / layers)

            self.networks[mode], self.sites[mode] = self.choose_router(MODES[mode], servers or {})
            self.site_table.fill(layer, self.measure_sites(mode, cache, report))
        self.exact_modes = set(filter(self.has_exact_rows, self.modes))
        self.detour = self.usual_detour()
        remembered = lru_cache(MAX_FIRST_LEGS // max(1, count))
        self.near_legs, self.legs_to = remembered(self.search_from), remembered(self.search_to)
        self.lone_trip = lru_cache(REMEMBERED_TRIPS)(self.search_trip)
        self.first_legs = lru_cache(1)(self.stack_first_legs)  # a round asks several times

    def trips(self, modes: Ints, origins: Floats, targets: Floats) -> Trips:
        rows = zip(modes.tolist(), origins.tolist(), targets.tolist(), strict=True)
        return Trips(*np.reshape([self.trip(*row) for row in rows], (-1, 2)).T)

    def trip(self, mode: int, origin: Point, target: Point) -> tuple[float, float]:
        """Measures a trip exactly, even where the planner's table only bounds it."""
        start, end = self.site_at(mode, *origin), self.site_at(mode, *target)
        cell = None
        if start is not None and end is not None:
            cell = self.site_table.exact(self.modes.index(mode), start, end)
        elif end is not None and mode in self.exact_modes:
            cell = self.legs_from(mode, *origin, 0.0)[end]
        elif start is not None and mode in self.exact_modes:
            cell = self.legs_to(mode, *target)[start]
        if cell is None:
            cell = self.lone_trip(mode, *origin, *target)
        return float(cell[0]), float(cell[1])

    def check_crew(self, workers: int) -> None:
        if workers * len(self.places) > MAX_FIRST_LEGS:
            raise ValueError(f"on streets, workers times sites may be at most {MAX_FIRST_LEGS:,}")

    def table(self, tasks: Tasks, workers: Workers) -> LegTable:
        sites = list(map(self.rows.get, zip(tasks.lat.tolist(), tasks.lon.tolist(), strict=True)))
        modes = workers.modes
        if None in sites:
            raise ValueError("a task is at a place that the table of streets was not made for")
        if not np.isin(modes, self.modes).all():
            raise ValueError("a worker has a mode that the table of streets was not made for")
        self.check_crew(len(workers))
        columns = modes, workers.lat, workers.lon, workers.noise_m
        starts = tuple(zip(*(column.tolist() for column in columns), strict=True))
        goes_home = ~np.isnan(workers.end_lat)
        to_end = np.zeros((1 + goes_home.sum(), len(self.places), 2), np.float32)
        direct_km = np.zeros(len(workers))
        for row, worker in enumerate(np.flatnonzero(goes_home), 1):
            (mode, lat, lon, _), home = (
                starts[worker],
                (workers.end_lat[worker], workers.end_lon[worker]),
            )
            to_end[row] = self.legs_to(mode, *home)
            if workers.homebound[worker]:
                direct_km[worker], _ = self.trip(mode, (lat, lon), home)
        return LegTable(
            np.array(sites, np.uint32),
            np.searchsorted(self.modes, modes).astype(np.uint32),
            self.site_table.between,
            self.site_table.zones.of_site,
            self.site_table.column,
            self.site_table.to_hub,
            self.site_table.from_hub,
            self.first_legs(starts),
            (goes_home.cumsum() * goes_home).astype(np.uint32),
            to_end,
            direct_km,
        )

    def reaches(self, mode: int, lat: ArrayLike, lon: ArrayLike) -> Bools:
        """Returns whether each place has a street near it that is open to the mode."""
        return self.networks[mode].snap(lat, lon).reached

    def out_of_reach(self, tasks: Tasks) -> Bools:
        """Marks the tasks that none of the modes reaches."""
        return ~np.any([self.reaches(mode, tasks.lat, tasks.lon) for mode in self.modes], axis=0)

    def paths(self, mode: int, origins: Floats, targets: Floats) -> list[NDArray[Any]]:
        """Returns rows of latitude and longitude along each trip."""
        assert self.map, "only a map has the shapes of its streets"
        network = self.map.network(MODES[mode])
        starts, ends = (network.snap(at[:, 0], at[:, 1], np.inf) for at in (origins, targets))
        return network.paths(starts, ends)

    def example(self) -> tuple[float, float, int]:
        """Returns a site and a mode that the tables hold."""
        return self.lat[0], self.lon[0], self.modes[0]

    def site_at(self, mode: int, lat: float, lon: float) -> int | None:
        """Finds the site at a place. One out of reach counts as any place where a worker may be."""
        site = self.rows.get((lat, lon))
        return site if site is not None and self.sites[mode].node[site] >= 0 else None

    def has_exact_rows(self, mode: int) -> bool:
        """Returns whether all sites count as near to any point, so that no first leg is a bound."""
        router, anywhere = self.networks[mode], self.sites[mode].points[:1]
        return len(self.places) <= EXACT_FIRST_LEGS and all(
            np.isinf(router.quick_radius_km(point)) for point in anywhere
        )

    def join(self, mode: int, lat: Any, lon: Any) -> SnappedPlaces:
        """Joins a worker's places to the streets, however far away those are."""
        places = self.networks[mode].snap(lat, lon, within_km=np.inf)
        factor = np.where(places.off_km > SNAP_KM, self.off_map_detour, 1)
        return replace(places, off_km=factor * places.off_km)

    def cells(
        self,
        mode: int,
        origins: SnappedPlaces,
        targets: SnappedPlaces,
        on_progress: Progress = unreported,
    ) -> Cells:
        """Returns the km and timed km from each origin to each target."""
        network = self.networks[mode]
        km, seconds = network.table(origins, targets, on_progress=on_progress)
        np.add(seconds, ROUNDING_SECONDS, out=seconds, where=km > 0)
        seconds *= network.speed_kmh / 3600
        cells = np.stack([km, seconds], axis=-1, dtype=np.float32)
        return np.minimum(cells, NO_WAY_KM, out=cells)

    def choose_router(
        self, mode: str, servers: Mapping[str, Router]
    ) -> tuple[Router, SnappedPlaces]:
        """Returns the mode's server if that knows the area, else the map, else straight lines."""
        router = servers.get(mode)
        if router and (sites := router.snap(self.lat, self.lon)).reached.any():
            return router, sites
        router = self.map.network(mode) if self.map else StraightLines(mode, self.off_map_detour)
        return router, router.snap(self.lat, self.lon)

    def measure_sites(self, mode: int, cache: Path | None, on_progress: Progress) -> dict[str, Any]:
        sites, zones, measure = self.sites[mode], self.site_table.zones, partial(self.cells, mode)
        layout, version = "dense" if zones.dense else "zoned", code_version(Path(__file__).parent)
        kind = f"{self.networks[mode].name}-{layout}-{version}"

        def prepare() -> dict[str, Any]:
            if zones.dense:
                earlier = latest(cache, kind) if cache else None
                return dense_table(sites, measure, earlier, on_progress)
            return zoned_table(sites, zones, measure, on_progress)

        if cache is None:
            return prepare()
        return cached(cache, f"{kind}-{hashlib.sha256(self.places.tobytes()).hexdigest()}", prepare)

    def search_trip(self, mode: int, *ends: float) -> Cells:
        return self.cells(mode, self.join(mode, *ends[:2]), self.join(mode, *ends[2:]))[0, 0]

    def legs_from(self, mode: int, lat: float, lon: float, noise_m: float) -> Cells:
        """Returns a row of `LegTable.from_start`. A far site is reached through a near one."""
        layer = self.modes.index(mode)
        if noise_m == 0 and (site := self.site_at(mode, lat, lon)) is not None:
            return self.site_table.row(layer, site)[:, [0, 1, 1]]
        near, exact = self.near_legs(mode, lat, lon, noise_m)
        if len(near) == len(self.places):
            return exact
        via = exact[:, 2].argmin()
        legs = exact[via] + self.site_table.row(layer, near[via])[:, [0, 1, 1]]
        legs[near] = exact
        return np.minimum(legs, NO_WAY_KM, out=legs)

    def search_from(self, mode: int, lat: float, lon: float, noise_m: float) -> tuple[Ints, Cells]:
        """Returns the sites near a point, and their cells of `LegTable.from_start`."""
        near = self.sites_near(mode, lat, lon)
        sites = self.sites[mode][near]
        if noise_m == 0:
            return near, self.cells(mode, self.join(mode, lat, lon), sites)[0][:, [0, 1, 1]]
        area = self.join(mode, *noisy.area_around(lat, lon, noise_m))
        km, timed_km = self.cells(mode, area, sites).astype(float).transpose(2, 0, 1)
        # `Pools.margin` allows this much for any first stop. A river may ask for more.
        margin_km = ARRIVAL_MARGIN / 1000 * noise_m * self.detour
        allowed = np.maximum(0, noisy.high_quantile(timed_km) - margin_km)
        columns = [noisy.expected(km), allowed, noisy.expected(timed_km)]
        return near, np.stack(columns, axis=-1, dtype=np.float32)

    def sites_near(self, mode: int, lat: float, lon: float) -> Ints:
        """Lists the sites that a round has time to search for from a point, and at least one."""
        point, sites = to_space(lat, lon).ravel(), self.sites[mode]
        if mode in self.exact_modes:
            return self.every_site
        km = np.where(sites.reached, np.linalg.norm(sites.points - point, axis=1), np.inf)
        within = np.count_nonzero(km < self.networks[mode].quick_radius_km(point))
        count = min(max(1, int(within)), EXACT_FIRST_LEGS)
        return np.sort(np.argpartition(km, count - 1)[:count])

    def search_to(self, mode: int, lat: float, lon: float) -> Cells:
        """Returns a row of `LegTable.to_end`."""
        return self.cells(mode, self.sites[mode], self.join(mode, lat, lon))[:, 0]

    def stack_first_legs(self, starts: tuple[Start, ...]) -> Cells:
        self.first_legs.cache_clear()  # so that the last round's are freed first
        legs = np.empty((len(starts), len(self.places), 3), np.float32)
        for row, start in enumerate(starts):
            legs[row] = self.legs_from(*start)
        return legs

    def usual_detour(self) -> float:
        """Measures the detour of trips between near sites, which is what most legs are."""
        detours = [np.empty(0)]
        for site in range(0, len(self.places), 1 + len(self.places) // SAMPLED_SITES):
            straight = distance_km(self.lat[site], self.lon[site], self.lat, self.lon)
            near = np.argsort(straight)[1 : 1 + NEAR_SITES]
            for layer in range(len(self.modes)):
                km = self.site_table.row(layer, site)[near, 0]
                found = (km < NO_WAY_KM) & (straight[near] > 0)
                detours.append(km[found] / straight[near][found])
        found = np.concatenate(detours)
        return float(np.clip(np.median(found), 1, 10)) if len(found) else 1.0


def neighbours_together(places: Floats) -> Floats:
    """Lists each place once, near ones side by side, so that a search reads few lines of memory."""
    places = np.unique(places, axis=0)
    return places[KDTree(to_space(places[:, 0], places[:, 1]), leafsize=4).indices]
