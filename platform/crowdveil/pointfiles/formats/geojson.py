"""GeoJSON, and plain JSON that lists records."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from crowdveil.pointfiles import limits
from crowdveil.pointfiles.errors import FileError
from crowdveil.pointfiles.fields import LAT, LON, WORD, words
from crowdveil.pointfiles.formats.features import Features, as_text
from crowdveil.pointfiles.formats.lists import fitness
from crowdveil.pointfiles.table import Table

WRAPPERS = ("properties", "attributes", "fields", "tags")  # these add nothing to a column's name
PLACE = (LAT, LON)
BETWEEN_DOCUMENTS = re.compile(r"[\s\x1e]*")
# The group holds the escapes to keep: a backslash, and a whole surrogate pair.
SURROGATES = re.compile(
    r"(\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w)|\\u[dD][89a-fA-F][0-9a-fA-F]{2}"
)


def read_json(text: str) -> list[Table]:
    """Returns a table for each list of features or records in the file."""
    found = documents(text)
    lists = list(lists_in(found[0])) if len(found) == 1 else []
    if len(lists) > limits.MAX_ARCHIVE_MEMBERS:
        raise limits.over(limits.MAX_ARCHIVE_MEMBERS, "lists")
    if not lists:
        lists = [("", [item for document in found for item in items_of(document)], "")]
    tables = [replace(as_table(items), sheet=name, crs=crs) for name, items, crs in lists]
    return as_one_place(found, tables) or tables


def as_one_place(documents: list[Any], lists: list[Table]) -> list[Table]:
    """Reads a lone record, whose lists hold such things as its photos and no places."""
    top = lowered(documents[0]) if len(documents) == 1 else {}
    if not top or top.get("type") == "FeatureCollection" or any(fitness(x, PLACE) for x in lists):
        return []
    table = as_table(documents)
    # A mere centre for a list of addresses has no name.
    is_place = names_place(top) or any("name" in words(name) for name in table.names)
    table.notes.append("Read the file as one place, since none of its lists has coordinates.")
    return [table] if is_place and fitness(table, PLACE) > 1 else []


def items_of(document: Any) -> list[Any]:
    items = document if isinstance(document, list) else lowered(document).get("features")
    return items if isinstance(items, list) else [document]


def as_table(items: list[Any]) -> Table:
    features = Features("feature" if any(map(is_spatial, items)) else "record")
    for item in items:
        if features.noun == "record":
            features.add(flattened(item if isinstance(item, dict) else {"values": item}), [], "")
            continue
        feature = lowered(item)
        geometry = feature.pop("geometry") if "geometry" in feature else dict(feature)
        for name in ("type", "bbox", "crs", "coordinates", "geometries"):
            feature.pop(name, None)
        if isinstance(feature.get("properties"), dict):  # its own id comes before the feature's
            feature = {"properties": feature.pop("properties")} | feature
        points = points_of(geometry)
        features.add(flattened(feature), points, "" if points else as_text(geometry))
    return features.table()


def documents(text: str) -> list[Any]:
    """Parses one document, or one on each line. Numbers stay as they were written."""
    # Each value costs far more memory than its few characters.
    values = text.count(",") + text.count("[") + text.count("{")
    limits.check_cells(values)
    if "\\ud" in text or "\\uD" in text:  # half of a pair can be neither shown nor stored
        text = SURROGATES.sub(lambda found: found[1] or r"\ufffd", text)
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)
    found, position = [], 0
    try:
        while position < len(text):
            document, position = decoder.raw_decode(text, position)
            found.append(document)
            gap = BETWEEN_DOCUMENTS.match(text, position)
            position = gap.end() if gap else position
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise FileError(f"The file is not valid JSON: {error.msg} ({where}).") from None
    except RecursionError:
        raise limits.too_deep() from None
    return found


def lowered(item: Any) -> dict[str, Any]:
    return {name.lower(): value for name, value in item.items()} if isinstance(item, dict) else {}


def lists_in(value: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, list[Any], str]]:
    """Yields each list of objects, with its name and the coordinate system that it declares."""
    top = lowered(value)
    if isinstance(top.get("features"), list):
        system = lowered(lowered(top.get("crs")).get("properties"))
        yield path, top["features"], as_text(system.get("name") or system.get("code"))
    elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
        yield path, ungrouped(value), ""
    elif records := as_records(value):
        yield path, records, ""
    elif top and depth < 4 and not is_spatial(value):
        for name, inner in value.items():
            yield from lists_in(inner, f"{path} {name[:40]}".strip(), depth + 1)


def names_place(names: Any) -> bool:
    """Tells whether some names, or an object's keys, include a latitude and a longitude."""
    texts = [x for x in names if isinstance(x, str)] if isinstance(names, list | dict) else []
    return all(any(field.fit(x) >= WORD for x in texts[:200]) for field in PLACE)


def as_records(value: Any) -> list[dict[str, Any]]:
    """Reads places that are not written as a list of objects, or returns none.

    They may be rows under a header, a list for each column, or objects under their keys.
    """
    parts = list(value.values()) if isinstance(value, dict) else value
    if not (isinstance(parts, list) and parts):
        return []
    if isinstance(value, dict) and isinstance(rows := value.get("data", value.get("rows")), list):
        parts = [value.get("columns", value.get("fields")), *rows]
    if all(isinstance(row, list) and len(row) == len(parts[0]) for row in parts):
        if names_place(parts[0]) and len(set(map(as_text, parts[0]))) == len(parts[0]):
            return [dict(zip(map(as_text, parts[0]), row, strict=True)) for row in parts[1:]]
        if isinstance(value, dict) and names_place(value):
            return [dict(zip(value, row, strict=False)) for row in zip(*parts, strict=True)]
    if isinstance(value, dict) and all(isinstance(x, dict) for x in parts):
        if len(parts) > 1 and all(map(names_place, parts[:20])):
            return [{"key": name} | record for name, record in value.items()]
        if names_place(value) and all(x.keys() == parts[0].keys() for x in parts):
            return [{"key": at} | {name: x[at] for name, x in value.items()} for at in parts[0]]
    return []


def ungrouped(records: list[Any]) -> list[Any]:
    """Lists the places within records that have none of their own, such as districts."""

    def lists(record: dict[str, Any]) -> list[str]:
        found = {name: x[0] for name, x in record.items() if isinstance(x, list) and x}
        return [name for name, x in found.items() if isinstance(x, dict) and names_place(x)]

    head = [x for x in records[:20] if isinstance(x, dict)]
    names = {name for record in head for name in lists(record)} - {"geometry"}
    if len(names) != 1 or any(is_spatial(x) or names_place(flattened(x)) for x in head):
        return records
    name, places, repeated = names.pop(), [], 0
    for record in records:
        inner = record.get(name) if isinstance(record, dict) else None
        if not (isinstance(inner, list) and inner and all(isinstance(x, dict) for x in inner)):
            places.append(record)
            continue
        group = {label: cell for label, cell in record.items() if label != name}
        limits.check_characters(repeated := repeated + len(inner) * len(as_text(group)))
        places += [place | {"group": group} for place in inner]
    return places


def is_spatial(item: Any) -> bool:
    item = lowered(item)
    kind = as_text(item.get("type")).lower()
    return kind == "feature" or ("geometry" not in item and is_geometry(item))


def is_geometry(item: dict[str, Any]) -> bool:
    kind = as_text(item.get("type")).lower()
    shaped = kind.endswith(("point", "linestring", "polygon", "collection"))
    return shaped and ("coordinates" in item or "geometries" in item)


def flattened(record: dict[str, Any], prefix: str = "", depth: int = 0) -> dict[str, Any]:
    """Lifts inner objects, so that {"location": {"lat": 1}} has the column `location lat`."""
    flat: dict[str, Any] = {}
    for name, value in record.items():
        cells = {prefix + name: value}
        if isinstance(value, dict) and depth < 4 and not is_geometry(value):
            inner = prefix if name in WRAPPERS else f"{prefix}{name[:200]} "
            cells = flattened(value, inner, depth + 1)
        for label, cell in cells.items():
            while label in flat and flat[label] != cell:
                label = f"{name} {label}"
            if cell is not None or name not in WRAPPERS:
                flat[label] = cell
    return flat


def points_of(geometry: Any, depth: int = 0) -> list[Any]:
    """Returns the points that a geometry consists of or holds."""
    if depth > limits.MAX_DEPTH:
        raise limits.too_deep()
    geometry = lowered(geometry)
    if isinstance(parts := geometry.get("geometries"), list):
        return [point for part in parts for point in points_of(part, depth + 1)]
    shape, coordinates = as_text(geometry.get("type")).lower(), geometry.get("coordinates")
    points = {"point": [coordinates], "multipoint": coordinates}.get(shape)
    valid = isinstance(points, list) and all(isinstance(p, list) and len(p) > 1 for p in points)
    return points if valid and points else []
