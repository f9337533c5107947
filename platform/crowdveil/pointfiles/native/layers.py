"""Reads the layers of a GIS file with GDAL."""

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from crowdveil.core.confined import forbid_opening
from crowdveil.pointfiles import limits
from crowdveil.pointfiles.errors import FileError
from crowdveil.pointfiles.native.shapes import points_on
from crowdveil.pointfiles.table import Table

# Other drivers follow paths and addresses that a file names.
DRIVERS = {"ESRI Shapefile", "GPKG", "ESRIJSON", "TopoJSON"}
SMALLEST_LAYER = (
    b'{"geometryType":"esriGeometryPoint","spatialReference":{"wkid":27700},"features":[]}'
)


def other_drivers() -> str:
    sys.modules["pandas"] = None  # type: ignore[assignment]  # pyogrio would load it for nothing
    import pyogrio

    return ",".join(pyogrio.list_drivers().keys() - DRIVERS)


def read_layers(data: bytes, convert: bool, encoding: str | None) -> list[Table]:
    """Returns a table for each layer, in degrees if `convert` and it declares its system.

    A GeoPackage's SQL and a system's definition can name files too, so none may be opened.
    """
    if others := other_drivers():
        raise RuntimeError(f"GDAL has drivers that are not allowed: {others}")
    import pyogrio
    import pyproj

    # Both libraries open their database of systems when they first need it.
    pyogrio.read_info(SMALLEST_LAYER)
    pyproj.Transformer.from_crs(27700, 4326).transform(0, 0)
    forbid_opening()
    try:
        tables, cells, characters = [], 0, 0
        for index, (name, _) in enumerate(pyogrio.list_layers(data)):
            about = pyogrio.read_info(data, index, force_feature_count=True)
            limits.check_shape(about["features"], len(about["fields"]))
            limits.check_cells(cells := cells + about["features"] * len(about["fields"]))
            # Unless told to adjust, GDAL takes a Shapefile's longest integers for floats.
            read = partial(pyogrio.raw.read, data, index, encoding, ADJUST_TYPE="YES")
            about, _, shapes, fields = read(force_2d=True, datetime_as_string=True)
            fields = list(map(partial(in_full, read), about["fields"], about["dtypes"], fields))
            tables.append(as_table(name, about, shapes, fields, convert))
            characters += sum(sum(map(len, column)) for column in tables[-1].columns)
            limits.check_characters(characters)
    except (FileError, MemoryError):
        raise
    except pyproj.exceptions.ProjError:
        raise FileError(
            "Its coordinate system cannot be converted. Name it by its EPSG code."
        ) from None
    except Exception:  # GDAL, GEOS and numpy each have errors of their own
        raise FileError("The file is damaged, cut short, or refers to other files.") from None
    return tables


def in_full(read: Callable[..., Any], name: str, kind: str, column: Any) -> Any:
    """Gives a field's numbers the digits that they have in the file, no more and no fewer."""
    if kind == "float32":  # widened as it is, 1.1 would gain digits
        return column.astype(str).astype(float)
    if kind == "int64" and column.dtype != kind:  # an empty cell has made floats of them all
        filled, column = column == column, column.astype(object)
        where = '"{}" IS NOT NULL'.format(name.replace('"', '""'))
        column[filled] = read([name], read_geometry=False, where=where)[3][0]
    return column


def as_table(name: str, about: dict[str, Any], shapes: Any, fields: Any, convert: bool) -> Table:
    import pyproj
    import shapely

    columns = [list(map(as_text, column.tolist())) for column in fields]
    numbers = range(1, 1 + len(columns[0] if columns else shapes))
    table = Table(list(about["fields"]), columns, numbers, "feature", sheet=name)
    if shapes is not None:
        x, y, notes, _ = points_on(shapely.from_wkb(shapes, on_invalid="fix"))
        system = pyproj.CRS(about["crs"]) if convert and about["crs"] else None
        if system and not system.is_engineering and not system.name.startswith("Undefined"):
            x, y = pyproj.Transformer.from_crs(system, 4326, always_xy=True).transform(x, y)
            notes += [f"Converted from {system.name}."] * system.is_projected
        table.place(list(map(as_text, y)), list(map(as_text, x)), notes)
    return table


def as_text(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0") if math.isfinite(value) else ""
    return "" if value is None else value.hex() if isinstance(value, bytes) else str(value)
