"""Finds which columns give each row's place, and reads them as degrees."""

import re

import numpy as np

from assignment.pools import Floats
from crowdveil.pointfiles.angles import REPROJECT, parse_angle, split_point
from crowdveil.pointfiles.errors import AmbiguityError, FileError, quoted
from crowdveil.pointfiles.fields import HINT, LAT, LON, POINT, WORD, Field, key, words
from crowdveil.pointfiles.numbers import CellError, plain_floats
from crowdveil.pointfiles.records import Records
from crowdveil.pointfiles.table import Table

LAT_FIRST, LON_FIRST = "lat,lon", "lon,lat"
NAME_THEM = "Name the columns lat and lon in a header."
PRECISE = re.compile(r"[.,]\d{3}|[°º'NSEW]|\d[ :-]\d+[ :-]\d")


def read_positions(records: Records) -> tuple[Floats, Floats]:
    lat_column, lon_column = find_columns(records)
    records.used |= {LAT.name: lat_column, LON.name: lon_column}
    if lat_column == lon_column:
        lat, lon = read_pairs(records, lat_column)
    else:
        lat, lon = read_degrees(records, LAT, lat_column), read_degrees(records, LON, lon_column)
    check_degrees(records, lat, lon)
    return records.bounded(lat, LAT, lat_column), records.bounded(lon, LON, lon_column)


def find_columns(records: Records) -> tuple[int, int]:
    table = records.table
    lat, lon = (records.column(f) if records.answers.get(f.name) else None for f in (LAT, LON))
    if lat is not None and lon is not None:
        return lat, lon
    if table.placed:
        return 0 if lat is None else lat, 1 if lon is None else lon
    if lat is not None or lon is not None:
        return other_column(records, lat, lon)
    if named := named_columns(table, WORD):
        return named
    if (pairs := pair_column(table)) is not None:
        return pairs, pairs
    if named := named_columns(table, HINT):
        lat_name, lon_name = (quoted(table.label(column)) for column in named)
        records.notes.append(f"Took {lat_name} as the latitude and {lon_name} as the longitude.")
        return named
    # Headings that are right above cells that are all wrong: each row then says what is wrong.
    if named := named_columns(table, WORD, False) or named_columns(table, HINT, False):
        return named
    return unnamed_columns(records)


def angles_in(table: Table, column: int) -> list[tuple[float, str]]:
    """A sample of the column as angles, if that is what most of it is."""
    cells, angles = table.sample(column), []
    for cell in cells:
        try:
            angles.append(parse_angle(cell))
        except CellError:
            continue
    return angles if 2 * len(angles) > len(cells) else []


def in_degrees(table: Table, column: int) -> bool:
    angles = angles_in(table, column)
    return 2 * sum(abs(value) <= 360 for value, _ in angles) > len(angles)


def degree_columns(table: Table) -> list[int]:
    """Columns whose cells look like coordinates, whatever their headings."""
    found = []
    for column in range(len(table.names)):
        cells = table.sample(column)
        precise = sum(PRECISE.search(cell) is not None for cell in cells)
        if 2 * precise > len(cells) and in_degrees(table, column):
            found.append(column)
    return found


def candidates(table: Table, field: Field, least: int, checked: bool = True) -> list[int]:
    """The columns that are best named for one coordinate, without copies of each other."""
    other = LON if field is LAT else LAT
    fits = {
        column: fit
        for column, name in enumerate(table.names)
        if (fit := int(field.fit(name))) >= least
        and fit > other.fit(name)
        and (not checked or in_degrees(table, column))
    }
    # "Latitude" is as plain a name as "lat", and plainer than "end_lat".
    ranks = {column: (fit, len(words(table.names[column])) == 1) for column, fit in fits.items()}
    best = [column for column, rank in ranks.items() if rank == max(ranks.values())]
    if len(best) > 1 and checked and all(agree(table, best[0], other) for other in best[1:]):
        return best[:1]
    return best


def agree(table: Table, one: int, other: int) -> bool:
    """Whether two columns give the same angles to a second of arc, in whichever notation."""
    first, second = ([value for value, _ in angles_in(table, column)] for column in (one, other))
    return len(first) == len(second) and np.allclose(first, second, rtol=0, atol=1 / 3600)


def named_columns(table: Table, least: int, checked: bool = True) -> tuple[int, int] | None:
    lats, lons = candidates(table, LAT, least, checked), candidates(table, LON, least, checked)
    if not (lats and lons):
        return None
    if len(lats) > 1 and checked:
        raise which(table, LAT, lats)
    if len(lons) > 1 and checked:
        raise which(table, LON, lons)
    return lats[0], lons[0]


def which(table: Table, field: Field, columns: list[int], reason: str = "") -> AmbiguityError:
    question = f"{reason}Which column is the {'latitude' if field is LAT else 'longitude'}?"
    return AmbiguityError(field.name, question, table.choices(columns), NAME_THEM)


def other_column(records: Records, lat: int | None, lon: int | None) -> tuple[int, int]:
    """Given one coordinate's column, finds the other's."""
    table, given = records.table, lat if lat is not None else lon
    assert given is not None
    field = LON if lon is None else LAT
    if pair_share(table, given):
        return given, given
    everything = list(range(len(table.names)))
    for found in (candidates(table, field, HINT), degree_columns(table), everything):
        if found := [column for column in found if column != given]:
            if len(found) > 1:
                raise which(table, field, found)
            return (given, found[0]) if field is LON else (found[0], given)
    return given, given


def unnamed_columns(records: Records) -> tuple[int, int]:
    table = records.table
    found = degree_columns(table)
    if len(found) == 2 and (order := proven_order(*(angles_in(table, c) for c in found))):
        lat, lon = found if order == LAT_FIRST else found[::-1]
        if abs(lat - lon) == 1 or not any(table.names):
            label = table.label(lat)
            records.notes.append(f"Took {label} as the latitude: {table.label(lon)} cannot be.")
            return lat, lon
    if len(found) < 2:
        found = [column for column in range(len(table.names)) if in_degrees(table, column)]
    if len(found) >= 2:
        raise which(table, LAT, found)
    raise FileError(
        f"No latitude and longitude in degrees were found. {records.listing()} "
        f"Addresses and projected coordinates, such as UTM, cannot be read. {NAME_THEM}"
    )


def proven_order(first: list[tuple[float, str]], second: list[tuple[float, str]]) -> str:
    """Hemispheres prove which is the latitude, and so do values past 90 that are no stray few."""

    def is_lon(angles: list[tuple[float, str]]) -> bool:
        return 10 * sum(axis == "lon" or abs(value) > 90 for value, axis in angles) > len(angles)

    if is_lon(first) == is_lon(second):
        return ""
    return LON_FIRST if is_lon(first) else LAT_FIRST


def pair_share(table: Table, column: int) -> tuple[bool, bool] | None:
    """If most cells hold a point: whether all of them do, and whether the notation has an order."""
    cells, ordered = table.sample(column, 50), []
    for cell in cells:
        try:
            first, second, known = split_point(cell)
            parse_angle(first), parse_angle(second)
            ordered.append(known)
        except CellError:
            continue
    return (len(ordered) == len(cells), all(ordered)) if 2 * len(ordered) > len(cells) else None


def pair_column(table: Table) -> int | None:
    merits = {
        column: (*share, POINT.fit(name) > 0)
        for column, name in enumerate(table.names)
        if (share := pair_share(table, column))
    }
    best = [column for column, merit in merits.items() if merit == max(merits.values())]
    if any(table.columns[other] != table.columns[best[0]] for other in best[1:]):
        raise AmbiguityError(LAT.name, "Which column is the place?", table.choices(best), NAME_THEM)
    return best[0] if best else None


def read_degrees(records: Records, field: Field, column: int) -> Floats:
    cells = records.table.columns[column]
    values = plain_floats(cells)
    if values is None:
        values = plain_floats([cell.replace(",", ".") for cell in cells])
    if values is None:
        values = records.each(field, column, lambda cell: on_axis(cell, field))
    return values * hemisphere_signs(records.table, field, column, values)


def on_axis(cell: str, field: Field) -> float:
    value, axis = parse_angle(cell)
    if axis and not field.name.endswith(axis):
        raise CellError(f"is a {'latitude' if axis == 'lat' else 'longitude'}")
    return value


def hemisphere_signs(table: Table, field: Field, column: int, values: Floats) -> Floats | int:
    """Some files give the hemisphere in the heading, as in `Longitude (°W)`, or the next column."""
    plus, minus = ("n north", "s south") if field.high == LAT.high else ("e east", "w west")
    flip = np.where(values > 0, -1.0, 1.0)
    if set(words(table.names[column])) & set(minus.split()):
        return flip
    if column + 1 < len(table.names):
        sides = {cell.strip().lower() for cell in table.sample(column + 1)}
        if sides and sides <= set(f"{plus} {minus}".split()):
            cells = table.columns[column + 1]
            return np.where([cell.strip().lower() in minus.split() for cell in cells], flip, 1.0)
    return 1


def read_pairs(records: Records, column: int) -> tuple[Floats, Floats]:
    order: list[str] = []

    def coordinate(cell: str, field: Field) -> float:
        first, second, known = split_point(cell)
        if not known and not order:
            order.append(pair_order(records, column))
        lat_first = known or order[0] == LAT_FIRST
        return on_axis(first if lat_first == (field is LAT) else second, field)

    lat = records.each(LAT, column, lambda cell: coordinate(cell, LAT))
    return lat, records.each(LON, column, lambda cell: coordinate(cell, LON))


def pair_order(records: Records, column: int) -> str:
    table = records.table
    if answer := records.answers.get("order"):
        return answer
    heading = key(table.names[column])
    # Opendatasoft's portals, and ODK's forms, put the latitude first in a "geo point".
    if re.search("lat.*(lon|lng)|geopoint", heading):
        return LAT_FIRST
    if re.search("(lon|lng).*lat", heading):
        return LON_FIRST
    firsts, seconds = [], []
    for cell in table.sample(column):
        try:
            first, second = map(parse_angle, split_point(cell)[:2])
        except CellError:
            continue
        firsts.append(first)
        seconds.append(second)
    if any(abs(value) > 360 for value, _ in firsts[:1]):
        return LAT_FIRST  # not degrees in either order, as the caller will say
    if proven := proven_order(firsts, seconds):
        return proven
    raise AmbiguityError(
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
    if 2 * (np.minimum(north, east) > 360).sum() > len(north):
        row = np.flatnonzero(read)[np.argmax(north > 360)]
        raise FileError(
            f"Coordinates such as {lat[row]:.12g}, {lon[row]:.12g} ({table.noun} "
            f"{table.numbers[row]}) are not degrees. They are projected, as in UTM or a national "
            f"grid, or have lost their decimal point. {REPROJECT}"
        )
    swapped = (north > 90) & (north <= 180) & (east <= 90)
    if len(north) > 1 and 2 * swapped.sum() > len(north) and not records.answers.get(LAT.name):
        reason = f"Most of {table.label(columns[0])} is past 90, so the two look swapped. "
        if columns[0] != columns[1]:
            raise which(table, LAT, columns[::-1], reason)
    if len(north) > 1 and (nowhere := int(((north == 0) & (east == 0)).sum())):
        records.notes.append(f"{nowhere:,} at 0, 0 in the Atlantic: is the position missing?")
