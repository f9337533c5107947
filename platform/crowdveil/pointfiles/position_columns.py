"""Finds which columns give each row's place. What could go either way is asked."""

import re

from crowdveil.pointfiles.angles import LINK, SHAPE, parse_angle, parse_point
from crowdveil.pointfiles.errors import AmbiguityError, FileError, quoted
from crowdveil.pointfiles.fields import HINT, LAT, LON, POINT, WORD, Field, words
from crowdveil.pointfiles.numbers import CellError, readable
from crowdveil.pointfiles.records import Records
from crowdveil.pointfiles.table import Table

LAT_FIRST, LON_FIRST = "lat,lon", "lon,lat"
NAME_THEM = "Name the columns lat and lon in a header."
PRECISE = re.compile(r"[.,]\d{3}|[°º'NSEW]|\d[ :-]\d+[ :-]\d")
# The British and Irish grids' squares, the military grid's, and plus codes.
GRID_REFERENCE = re.compile(
    r"(\d\d? ?[C-X] ?[A-Z]{2}|[HNOST][A-Z]) ?\d{3,5} ?\d{3,5}|\w{4,8}\+\w\w.*"
)
ADDRESS = re.compile(r"(?=.*[^\W\d]{2})(?=.*\d).*\S[ ,].*")


def find_columns(records: Records, projected: bool) -> tuple[int, int]:
    table = records.table
    lat, lon = (records.column(f) if records.answers.get(f.name) else None for f in (LAT, LON))
    if lat is not None and lon is not None:
        return lat, lon
    if table.placed and {lat, lon} <= {None, 0, 1}:
        return (1, 0) if lat == 1 or lon == 0 else (0, 1)
    if lat is not None or lon is not None:
        return other_column(records, lat, lon)
    if projected and (named := named_metres(table)):
        return named
    if named := named_columns(table, WORD):
        return named
    pairs = pair_column(table)
    if pairs is not None and is_points(table, pairs):
        return pairs, pairs
    named = named_columns(table, HINT)
    if pairs is not None and not named:
        return pairs, pairs
    if named and not all(has_fractions(table, column) for column in named):
        raise which(table, LAT, list(named), "Whole numbers may not be degrees at all. ")
    if named:
        lat_name, lon_name = (quoted(table.label(column)) for column in named)
        records.notes.append(f"Took {lat_name} as the latitude and {lon_name} as the longitude.")
        return named
    # Headings that are right above cells that are all wrong: each row then says what is wrong.
    named = named_columns(table, WORD, False) or named_columns(table, HINT, False)
    if named and (any(map(table.sample, named)) or not len(table) or len(table.names) == 2):
        return named
    return named_metres(table) or unnamed_columns(records, projected)


def named_metres(table: Table) -> tuple[int, int] | None:
    found = [
        [
            at
            for at, name in enumerate(table.names)
            if own.fit(name) > other.fit(name)
            and angles_in(table, at)
            and not in_degrees(table, at)
        ]
        for own, other in ((LAT, LON), (LON, LAT))
    ]
    return (found[0][0], found[1][0]) if all(found) else None


def fill_gaps(records: Records, lat: int, lon: int) -> None:
    """Gives the rows that have no place the one in another pair of columns, if the pairs agree."""
    table, columns = records.table, list(records.table.columns)
    if "" not in columns[lat]:
        return
    spares = [
        [
            at
            for at in records.unused
            if own.fit(table.names[at])
            and in_degrees(table, at)
            and agree(table, column, at, own.fit(table.names[at]) >= WORD)
        ]
        for own, column in ((LAT, lat), (LON, lon))
    ]
    for north, east in zip(*spares, strict=False):
        gaps = {
            row
            for row, cell in enumerate(columns[lat])
            if not (cell or columns[lon][row]) and columns[north][row]
        }
        for own, spare in ((lat, north), (lon, east)):
            columns[own] = [
                columns[spare if row in gaps else own][row] for row in range(len(table))
            ]
        if gaps:
            names = f"{quoted(table.label(north))} and {quoted(table.label(east))}"
            records.notes.append(f"Places that were missing, and come from {names}: {len(gaps):,}.")
    table.columns = columns


def angles_in(table: Table, column: int) -> list[tuple[float, str]]:
    """Reads a sample of the column as angles, if that is what most of it is."""
    angles = readable(cells := table.sample(column), parse_angle)
    return angles if 2 * len(angles) > len(cells) else []


def in_degrees(table: Table, column: int) -> bool:
    angles = angles_in(table, column)
    return 2 * sum(abs(value) <= 360 for value, _ in angles) > len(angles)


def has_fractions(table: Table, column: int) -> bool:
    return any(value % 1 for value, _ in angles_in(table, column))


def subdivision(table: Table, column: int) -> int:
    """Returns 60 or 3600 for a column of minutes or seconds of the degrees on its left, else 0."""
    for divisor, back, names in ((60, 1, "m mm min minutes"), (3600, 2, "s ss sec seconds")):
        if back <= column < len(table.names):
            own, degrees = words(table.names[column]), words(table.names[column - back])
            if len(own) > 1 and own[-1] in names.split() and own[:-1] == degrees[: len(own) - 1]:
                return 0 if has_fractions(table, column - back) else divisor  # lat_min is a bound
    return 0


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
    """Returns the columns that are best named for one coordinate, without copies of each other."""
    other = LON if field is LAT else LAT
    fits = {
        column: fit
        for column, name in enumerate(table.names)
        if (fit := int(field.fit(name))) >= least
        and fit > other.fit(name)
        and not subdivision(table, column)
        and (not checked or in_degrees(table, column))
    }
    best = [column for column, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1 and checked and all(agree(table, best[0], other) for other in best[1:]):
        return best[:1]
    return best


def agree(table: Table, one: int, other: int, if_apart: bool = True) -> bool:
    """Tells whether two columns give the same angles to a second of arc, in whichever notation.

    `if_apart` is the answer when no row fills both.
    """
    both = [x for x in zip(table.columns[one], table.columns[other], strict=True) if all(x)]
    try:
        gaps = [parse_angle(a)[0] - parse_angle(b)[0] for a, b in both[:: len(both) // 200 + 1]]
    except CellError:
        return False
    return max(map(abs, gaps)) <= 1 / 3600 if gaps else if_apart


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
    """Finds one coordinate's column, given the other's."""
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


def unnamed_columns(records: Records, projected: bool) -> tuple[int, int]:
    table = records.table
    found = degree_columns(table)
    if len(found) == 2 and (order := proven_order(*(angles_in(table, c) for c in found))):
        lat, lon = found if order == LAT_FIRST else found[::-1]
        if abs(lat - lon) == 1 or not any(table.names):
            label = table.label(lat)
            records.notes.append(f"Took {label} as the latitude: {table.label(lon)} cannot be.")
            return lat, lon
    everything = range(len(table.names))
    worded = {
        pattern: at
        for pattern in (GRID_REFERENCE, ADDRESS)
        for at in reversed(everything)
        if 2 * sum(bool(pattern.fullmatch(x[:200].strip())) for x in table.sample(at))
        > len(table.sample(at))
    }
    if len(found) < 2 and (projected or not worded):
        numeric = [at for at in everything if angles_in(table, at)]
        found = [
            at
            for at in numeric
            if has_fractions(table, at)
            or (projected and not in_degrees(table, at))
            or all(10_000 < value < 10_000_000 for value, _ in angles_in(table, at))
        ]
    if len(found) >= 2:
        metres = not all(in_degrees(table, at) for at in found)
        reason = "No heading names coordinates, and addresses are not looked up. "
        reason *= any(table.names)
        reason += "In projected coordinates the latitude is the northing. " * metres
        raise which(table, LAT, found, reason)
    cause = "If its coordinates are projected, choose their columns and their system."
    if worded:
        column = next(iter(worded.values()))
        what = "grid references" if GRID_REFERENCE in worded else "addresses or names"
        example = quoted(table.sample(column)[0])
        cause = f"{quoted(table.label(column))} holds {what}, such as {example}."
    if any(LINK.match(cell) for at in everything for cell in table.sample(at, 3)):
        cause += " Its links hold no coordinates."
    advice = (
        "Convert them to latitude and longitude, or to eastings and northings"
        if GRID_REFERENCE in worded
        else "Addresses are not looked up. Add columns lat and lon with a geocoder, as QGIS has"
    )
    raise FileError(
        f"No latitude and longitude were found. {cause} {advice}, or click the places on the "
        f"dashboard's map. {records.listing()}"
    )


def proven_order(first: list[tuple[float, str]], second: list[tuple[float, str]]) -> str:
    """Hemispheres prove which is the latitude, and so do values past 90 that are no stray few."""

    def is_lon(angles: list[tuple[float, str]]) -> bool:
        return 10 * sum(axis == "lon" or abs(value) > 90 for value, axis in angles) > len(angles)

    if is_lon(first) == is_lon(second):
        return ""
    return LON_FIRST if is_lon(first) else LAT_FIRST


def pair_share(table: Table, column: int) -> tuple[bool, bool] | None:
    """Tells, if most cells hold a point, whether all do and whether the notation has an order."""
    cells = table.sample(column, 50)
    ordered = readable(cells, lambda cell: bool(SHAPE.match(cell)) or parse_point(cell)[2])
    return (len(ordered) == len(cells), all(ordered)) if 2 * len(ordered) > len(cells) else None


def is_points(table: Table, column: int) -> bool:
    """Tells points from lines and areas, for which a file may give a point of its own too."""
    return not any(
        re.search("(?i)polygon|linestring", x[:60] + x[-60:]) for x in table.sample(column)
    )


def pair_column(table: Table) -> int | None:
    merits = {
        column: (is_points(table, column), *share, POINT.fit(name) > 0)
        for column, name in enumerate(table.names)
        if (share := pair_share(table, column))
    }
    best = [column for column, merit in merits.items() if merit == max(merits.values())]
    if any(table.columns[other] != table.columns[best[0]] for other in best[1:]):
        raise AmbiguityError(LAT.name, "Which column is the place?", table.choices(best), NAME_THEM)
    return best[0] if best else None
