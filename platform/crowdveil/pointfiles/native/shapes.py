"""Finds a point on each of some geometries."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import shapely

CURVED = re.compile("CIRCULAR|CURVE|SURFACE|TIN|TRIANGLE", re.IGNORECASE)
VERTEX = re.compile(r"(?<=[(,])\s*+[-+\d.][^(),]*")


class Points(NamedTuple):
    x: list[float]  # NaN for a geometry that is invalid or empty
    y: list[float]
    notes: list[str]
    systems: set[int]  # the EPSG codes that the geometries name


def points_on(geometries: Any) -> Points:
    corners, owners = shapely.get_coordinates(geometries, return_index=True)
    geometries[owners[~np.isfinite(corners).all(axis=1)]] = None
    points = shapely.point_on_surface(geometries)
    points[shapely.is_empty(points)] = None
    count = (shapely.get_num_coordinates(geometries) > 1).sum()
    notes = [f"Lines and areas that become one point on them: {count:,}."] if count else []
    systems = set(shapely.get_srid(geometries).tolist()) - {0, -1}
    return Points(shapely.get_x(points).tolist(), shapely.get_y(points).tolist(), notes, systems)


@np.errstate(all="ignore")
def parse_shapes(cells: Sequence[str]) -> Points:
    geometries = np.full(len(cells), None, object)
    for row, cell in enumerate(cells):
        with suppress(NotImplementedError, shapely.errors.GEOSException):  # curves in WKB
            shapely.get_coordinates(shape := parse_shape(cell.strip()))
            geometries[row] = shape
    return points_on(geometries)


def parse_shape(cell: str) -> Any:
    """Reads GeoJSON, WKB in hexadecimal, or WKT, each as PostGIS writes it too."""
    if cell.startswith("{"):
        return shapely.from_geojson(cell.replace("'", '"'), on_invalid="ignore")
    if cell[0] in "0\\":
        return shapely.from_wkb(cell.rpartition("x")[2], on_invalid="fix")
    system, _, text = cell.rpartition(";")
    if CURVED.search(text):  # shapely has no curves, but each passes through its vertices
        text = f"MULTIPOINT ({','.join(VERTEX.findall(text))})"
    code = int(system[5:]) if system[5:].isdecimal() and len(system) < 14 else 0
    return shapely.set_srid(shapely.from_wkt(text, on_invalid="fix"), code)
