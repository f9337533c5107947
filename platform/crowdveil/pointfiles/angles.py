"""Coordinates as people write them: in degrees, with minutes, or as a place in one cell."""

import re
from typing import TYPE_CHECKING
from urllib.parse import unquote_plus

from crowdveil.pointfiles.native import confined
from crowdveil.pointfiles.numbers import GROUPED, MINUS, PLAIN, CellError, tidy

if TYPE_CHECKING:
    from crowdveil.pointfiles.native.shapes import Points

# Marked before Unicode normalisation, which would turn º into a letter.
MARKS = str.maketrans(
    dict.fromkeys("º˚度", "°") | dict.fromkeys("′’‘´`分", "'") | dict.fromkeys("″”“秒", '"')
)
AMOUNT = r"\d+(?:[.,]\d+)?"
SEXAGESIMAL = re.compile(
    rf"({AMOUNT})(?:(?: ?(?:°|deg|d) ?|[ :-])({AMOUNT})"
    rf"(?:(?: ?(?:'|m) ?|[ :-])({AMOUNT}) ?(?:\"|''|')?| ?['m])?| ?(?:°|deg|degrees))?"
)
HEMISPHERE = re.compile(
    r"(?:(north|south|east|west|[nsew])\.? ?)?(.*?)(?: ?(north|south|east|west|[nsew])\.?)?"
)
# The start of WKT, of WKB in hexadecimal, or of GeoJSON.
SHAPE = re.compile(
    r"\s*+(?:(?:SRID=\d+; ?)?(?:(?:MULTI)?(?:POINT|LINESTRING|POLYGON)|GEOMETRYCOLLECTION"
    r"|CIRCULARSTRING|CURVEPOLYGON|(?:MULTI|COMPOUND|POLYHEDRAL)(?:CURVE|SURFACE)"
    r"|(?:TIN|TRIANGLE)(?=[\sZM]*\(\())"
    r"[\sZM]*+(?:\(|EMPTY\s*$)|(?:\\x|0x)?0[01][\da-f]{40}"
    r"""|\{\s*+["'](?:coordinates|type\W++(?:Multi|Point|Line|Polygon|Geometry|Feature)))""",
    re.IGNORECASE,
)
NO_SHAPE = "is not a valid point, line or polygon, nor a curve in WKT"
SAFE_SHAPE = 20_000  # characters: a longer one could be nested deeply enough to crash GEOS
LINK = re.compile(r"https?://|geo:|www\.", re.IGNORECASE)
DEGREES = r"(-?\d{1,3}\.\d+)"
# A link's marker comes before the middle of its view.
IN_LINK = (
    rf"!3d{DEGREES}!4d{DEGREES}",
    rf"lat={DEGREES}&\w*(?:lon|lng)={DEGREES}",
    rf"[=/:]{DEGREES} ?[,~] ?{DEGREES}",
    rf"@{DEGREES},{DEGREES}",
    rf"#map=[\d.]+/{DEGREES}/{DEGREES}",
)
ODK_POINT = re.compile(rf"{DEGREES} {DEGREES} -?[\d.]+ [\d.]+(?:;.*)?")  # then height, accuracy
# Each coordinate after its own name, as in {"lat": 48.1, "lng": 9.2} or lat=48.1 lon=9.2.
LABELLED = [
    re.compile(
        rf"""(?i)(?<![^\W_])(?:{name})[\s"':=]++((?>-?{AMOUNT}))(?=["'\s]*+(?:[,;}})lxy]|$))"""
    )
    for name in ("lat(?:itude)?|y(?=.?[:=])", "lo?ng?|longitude|x(?=.?[:=])")
]


def read_shapes(cells: list[str]) -> "Points":
    from crowdveil.pointfiles.native.shapes import parse_shapes

    if max(map(len, cells)) <= SAFE_SHAPE:
        return parse_shapes(cells)
    return confined(parse_shapes, sum(map(len, cells)), cells)


def parse_angle(cell: str) -> tuple[float, str]:
    """Degrees, and "lat" or "lon" if the cell names its hemisphere."""
    text = " ".join(tidy(cell.translate(MARKS)).lower().split())
    parts = HEMISPHERE.fullmatch(text)
    assert parts is not None  # every group is optional
    before, text, after = parts.groups()
    if after == "s" and re.search(r"\dm ?[\d.,]+$", text):  # the seconds of 48d 43m 13s
        after = None
    elif re.search(r"\dm ?[\d.,]+s$", text):
        text = text[:-1]
    side = (before or after or " ")[0]
    signed = re.fullmatch(r"\((.*)\)|- ?(.*)|(.*)-", text)
    degrees = magnitude(signed[signed.lastindex or 0] if signed else text.removeprefix("+"))
    if (before and after) or (signed and side in "ne"):
        raise CellError("has signs that contradict each other")
    axis = "lat" if side in "ns" else "lon" if side in "ew" else ""
    return -degrees if signed or side in "sw" else degrees, axis


def magnitude(text: str) -> float:
    if PLAIN.fullmatch(text):
        return float(text.replace(",", "."))
    if (grouped := GROUPED.fullmatch(text)) and not grouped[2]:
        raise CellError(
            "was damaged by a spreadsheet, which took its decimal point for a thousands separator: "
            "export it again from its source"
        )
    if grouped and len(text) > 8 and " " not in text:
        return float(text.replace(grouped[1], "").replace(",", "."))  # metres
    if not (parts := SEXAGESIMAL.fullmatch(text)):
        raise CellError("is not a coordinate in degrees")
    amounts = [float(part.replace(",", ".")) for part in parts.groups() if part]
    if any(amount % 1 for amount in amounts[:-1]):
        raise CellError("is not a coordinate in degrees")
    if any(amount > 60 for amount in amounts[1:]):  # programs round 59.996 up to 60
        raise CellError("has more than 60 minutes or seconds")
    return sum(amount / 60**place for place, amount in enumerate(amounts))


def parse_point(cell: str) -> tuple[tuple[float, str], tuple[float, str], bool]:
    first, second, known = split_point(cell)
    return parse_angle(first), parse_angle(second), known


def labelled(cell: str) -> list[str]:
    """Returns a cell's latitude and longitude if it names each once, or else nothing."""
    found = [pattern.findall(cell[:1000]) for pattern in LABELLED]
    return found[0] + found[1] if len(found[0]) == len(found[1]) == 1 else []


def split_point(cell: str) -> tuple[str, str, bool]:
    """Splits a cell into two coordinates, and tells if its notation puts the latitude first."""
    text = cell.strip().translate(MINUS)
    if LINK.match(text):
        link = unquote_plus(text[:2000])
        if not (found := next(filter(None, (re.search(x, link) for x in IN_LINK)), None)):
            raise CellError("is a link with no coordinates in it: open it, and copy them")
        return found[1], found[2], not re.search("yandex|2gis", link)  # these two put it second
    if named := labelled(text):
        return named[0], named[1], True
    if point := ODK_POINT.fullmatch(text):
        return point[1], point[2], True
    # Open-data portals put the point in brackets on the line below an address.
    text = tidy(text.rpartition("\n")[2].translate(MARKS)).strip("()[] ")
    for separator in (r"[;/|]", r", ", r"(?<=[NS])[ ,]+|[ ,]+(?=[EW] ?\d)", r"\s+", ","):
        parts = re.split(separator, text)
        # Only a decimal point or a mark tells two coordinates from 48,72 or 48 43.
        if 2 <= len(parts) <= 4 and all(re.search("[.,°NSEW]", part) for part in parts[:2]):
            return parts[0], parts[1], False
    raise CellError("is not a pair of coordinates")
