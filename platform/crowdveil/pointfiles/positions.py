"""Reads each row's place as degrees."""

import math
import re
from functools import cache

import numpy as np

from assignment.pools import Floats
from crowdveil.pointfiles.angles import (
    NO_SHAPE,
    SHAPE,
    parse_angle,
    parse_point,
    read_shapes,
    split_point,
)
from crowdveil.pointfiles.errors import AmbiguityError, FileError, quoted
from crowdveil.pointfiles.fields import LAT, LON, Field, key
from crowdveil.pointfiles.numbers import CellError, plain_floats, readable
from crowdveil.pointfiles.position_columns import (
    LAT_FIRST,
    LON_FIRST,
    fill_gaps,
    find_columns,
    proven_order,
    subdivision,
    which,
)
from crowdveil.pointfiles.records import Records
from crowdveil.pointfiles.systems import system_named, to_degrees, which_system
from crowdveil.pointfiles.table import Table

METRES = Field("metres", required=True)
SIXTIETHS = Field("minutes", required=True, low=0, high=60)
UTM_ZONE = re.compile(r"(\d\d?) ?[C-X]?")
SIDE_HEADING = re.compile("^(|ns|ew|we)$|lat|lon|hem|dir|ref|card|north|east")


def read_positions(records: Records) -> tuple[Floats, Floats]:
    table, chosen = records.table, records.answers.get("crs", "")
    system = system_named(chosen or table.crs)
    projected = system is not None and system.is_projected
    columns = lat_column, lon_column = find_columns(records, projected)
    records.used |= {LAT.name: lat_column, LON.name: lon_column}
    if lat_column == lon_column:
        lat, lon = read_pairs(records, lat_column)
        system = system_named(chosen or table.crs)
    elif projected:
        lat, lon = (records.numbers_in(METRES, column) for column in columns)
    else:
        fill_gaps(records, *columns)
        lat, lon = read_degrees(records, LAT, lat_column), read_degrees(records, LON, lon_column)
    if system is not None:
        size = np.fmax(np.abs(lat), np.abs(lon))
        if system.is_projected and (size <= 180).any() and not (size > 180).any():
            question = f"{system.name} is projected, yet these look like degrees. Are they?"
            raise AmbiguityError("crs", question, {"EPSG:4326": "Degrees"}, "Export it again.")
        lat, lon = to_degrees(system, lat, lon)
        records.reject(~np.isfinite(lat + lon), f"its place lies outside {system.name}")
        reject_other_zones(records, system.utm_zone or "")
        records.notes.append(f"Converted from {system.name}.")
    check_degrees(records, lat, lon)
    return records.bounded(lat, LAT, lat_column), records.bounded(lon, LON, lon_column)


def reject_other_zones(records: Records, zone: str) -> None:
    """Rejects rows that name a neighbouring UTM zone, which would land 6 degrees from their place.

    A column gives zones if it holds this one and none that is far from it.
    """
    for column in records.unused:
        if not (zone and re.search("zon|utm|[fh]us[oe]", key(records.table.names[column]))):
            continue
        found = [UTM_ZONE.fullmatch(cell.strip()) for cell in records.table.columns[column]]
        gaps = [abs(int(x[1]) - int(zone[:-1])) if x else math.nan for x in found]
        if 0 in gaps and np.nanmax(gaps) <= 4:
            fault = f"is not UTM zone {zone[:-1]}: import each zone's rows by themselves"
            records.reject(np.array(gaps) > 0, fault, column)


def read_degrees(records: Records, field: Field, column: int) -> Floats:
    cells = records.table.columns[column]
    values = plain_floats(cells)
    if values is None:
        values = plain_floats([cell.replace(",", ".") for cell in cells])
    if values is None:
        values = records.each(field, column, lambda cell: on_axis(cell, field))
    while divisor := subdivision(records.table, column + 1):
        column += 1
        records.used[f"{field.name}_{'minutes' if divisor == 60 else 'seconds'}"] = column
        part = records.each(SIXTIETHS, column, lambda cell: parse_angle(cell)[0])
        values += np.copysign(records.bounded(part, SIXTIETHS, column) / divisor, values)
    return np.where(in_far_hemisphere(records, field, column), -np.abs(values), values)


def on_axis(cell: str, field: Field) -> float:
    value, axis = parse_angle(cell)
    if axis and not field.name.endswith(axis):
        raise CellError(f"is a {'latitude' if axis == 'lat' else 'longitude'}")
    return value


def in_far_hemisphere(records: Records, field: Field, column: int) -> list[bool] | bool:
    """Finds the rows that lie south or west.

    Some files say south or west in the heading, as in `Longitude (°W)`, or the next column.
    """
    table = records.table
    near, far = ("n|north", "s|south") if field.high == LAT.high else ("e|east", "w|west")
    if re.search(rf"(?i)(?:[(\[°º]|deg\w*) ?(?:{far})[)\]]?$", table.names[column][:200]):
        return True
    if column + 1 < len(table.names) and SIDE_HEADING.search(key(table.names[column + 1])):
        sample = "".join(table.sample(column + 1))
        if re.fullmatch(rf"(?i)(\s|{near}|{far})+", sample[:2000]):
            records.used[f"{field.name}_hemisphere"] = column + 1
            return [cell.strip().lower() in far.split("|") for cell in table.columns[column + 1]]
    return False


def read_pairs(records: Records, column: int) -> tuple[Floats, Floats]:
    table, shapes = records.table, {}
    if cells := list(filter(SHAPE.match, dict.fromkeys(table.columns[column]))):
        x, y, notes, systems = read_shapes(cells)
        shapes = dict(zip(cells, zip(x, y, strict=True), strict=True))
        if len(systems) > 1:
            raise FileError(f"The column {table.label(column)} mixes coordinate systems.")
        table.crs = f"EPSG:{systems.pop()}" if systems else table.crs
        records.notes += notes
    answer, guess = records.answers.get("order"), cache(lambda: pair_order(records, column))
    # Geometries put the longitude first, yet some portals do not and say so in the heading.
    if shapes and not answer and re.search("lat.*(lon|lng)", key(table.names[column])):
        raise which_comes_first(table, column)

    def coordinate(cell: str, field: Field) -> float:
        if cell in shapes:
            if math.isnan(shapes[cell][0]):
                raise CellError(NO_SHAPE)
            records.order = answer or LON_FIRST
            return shapes[cell][(records.order == LAT_FIRST) != (field is LAT)]
        first, second, known = split_point(cell)
        records.order = answer or (LAT_FIRST if known else guess())
        return on_axis(first if (records.order == LAT_FIRST) == (field is LAT) else second, field)

    lat = records.each(LAT, column, lambda cell: coordinate(cell, LAT))
    return lat, records.each(LON, column, lambda cell: coordinate(cell, LON))


def pair_order(records: Records, column: int) -> str:
    table = records.table
    heading = key(table.names[column])
    # Opendatasoft's portals, and ODK's forms, put the latitude first in a "geo point".
    if re.search("lat.*(lon|lng)|geopoint", heading):
        return LAT_FIRST
    if re.search("(lon|lng).*lat", heading):
        return LON_FIRST
    points = readable(table.sample(column), parse_point)
    firsts, seconds = [x[0] for x in points], [x[1] for x in points]
    if any(abs(value) > 360 for value, _ in firsts[:1]):
        return LON_FIRST  # projected, where the easting comes first
    if proven := proven_order(firsts, seconds):
        return proven
    raise which_comes_first(table, column)


def which_comes_first(table: Table, column: int) -> AmbiguityError:
    return AmbiguityError(
        "order",
        f"Which comes first in {table.label(column)}, as in {quoted(table.sample(column)[0])}?",
        {LAT_FIRST: "The latitude", LON_FIRST: "The longitude"},
        "Put them in two columns, named lat and lon.",
    )


def check_degrees(records: Records, lat: Floats, lon: Floats) -> None:
    """Refuses what is wrong with the columns as a whole, rather than row by row."""
    table, read = records.table, ~np.isnan(lat + lon)
    north, east = np.abs(lat[read]), np.abs(lon[read])
    columns = [records.used[LAT.name], records.used[LON.name]]
    if 2 * (np.maximum(north, east) > 360).sum() > len(north):
        row = np.flatnonzero(read)[np.argsort(north + east)[len(north) // 2]]
        raise which_system(lat[row], lon[row], str(records.zone))
    swapped = (north > 90) & (north <= 180) & (east <= 90)
    if len(north) > 1 and 2 * swapped.sum() > len(north) and not records.answers.get(LAT.name):
        reason = f"Most of {table.label(columns[0])} is past 90, so the two look swapped. "
        if columns[0] != columns[1]:
            raise which(table, LAT, columns[::-1], reason)


def reject_missing_places(records: Records, lat: Floats, lon: Floats) -> None:
    """Geocoders give 0, 0 for an address that they cannot find. It is open sea."""
    nowhere = (lat == 0) & (lon == 0)
    if not (~nowhere & (np.abs(lat) < 1) & (np.abs(lon) < 1)).any():  # unless the work is there
        records.reject(nowhere, "is at 0, 0, which stands for an unknown place: give its position")
