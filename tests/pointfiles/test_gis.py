"""The formats of GIS, projected coordinates, and what GDAL is kept from."""

import json
import socket
import sqlite3
import struct
from contextlib import closing
from zoneinfo import ZoneInfo

import numpy as np
import pyogrio
import pytest
import shapely

from crowdveil.core.confined import ExhaustedError, call_confined
from crowdveil.pointfiles import limits
from crowdveil.pointfiles.errors import AmbiguityError, FileError
from crowdveil.pointfiles.formats.binary import skipped_drivers
from crowdveil.pointfiles.native import confined
from crowdveil.pointfiles.native.layers import DRIVERS, read_layers
from tests.pointfiles.confined_calls import read_then_open
from tests.pointfiles.reading import clean, open_document, places, problems, read, zipped

ON_GRID, LONDON = shapely.Point(530034, 180381), [(51.50741, -0.12772)]
# Its centroid lies outside it.
HORSESHOE = shapely.box(2.1, 48.1, 2.4, 48.4) - shapely.box(2.15, 48.15, 2.35, 48.5)


def write(path, shape=ON_GRID, crs="EPSG:27700", **options):
    fields = [np.array(["Łódź Kaliska"], object), np.array([7]), np.array(["2027-03-13"], "M8[D]")]
    geometry = np.array([shape.wkb], object)
    pyogrio.raw.write(
        path,
        geometry,
        fields,
        ["name", "trees", "date"],
        crs=crs,
        geometry_type=shape.geom_type,
        **options,
    )
    return path


def shapefile(folder, without="", **options):
    write(folder / "a.shp", **options)
    return {
        f"export/Sites{x.suffix}": x.read_bytes() for x in folder.glob("a.*") if x.suffix != without
    }


def test_a_shapefile_is_converted_and_keeps_its_fields(tmp_path):
    rows = clean(data := zipped(**shapefile(tmp_path, encoding="cp1250")))
    assert (rows.names, rows.attributes) == (["Łódź Kaliska"], {"trees": ["7"]})
    assert rows.closes[0] - rows.opens[0] == 86_400
    assert places(data) == LONDON


def test_a_shapefile_that_lacks_a_part_says_which(tmp_path):
    with pytest.raises(FileError, match=r"lacks its \.dbf"):
        read(zipped(**shapefile(tmp_path, ".dbf")))
    with pytest.raises(FileError, match="one part of a Shapefile"):
        read((tmp_path / "a.shp").read_bytes())
    with pytest.raises(AmbiguityError, match="Which system"):
        read(data := zipped(**shapefile(tmp_path, ".prj")))
    assert places(data, crs="27700") == LONDON


def test_a_geopackage_of_two_layers_is_asked_about(tmp_path):
    write(path := tmp_path / "a.gpkg", layer="tubes")
    write(path, HORSESHOE, "EPSG:4326", layer="parks")
    with pytest.raises(AmbiguityError, match="Which layer") as asked:
        read(path.read_bytes())
    assert set(asked.value.options) == {"tubes", "parks"}
    rows, records = read(path.read_bytes(), sheet="parks")
    assert shapely.contains_xy(HORSESHOE, rows.lon[0], rows.lat[0])
    assert "become one point" in records.notes[0]


def test_the_json_of_arcgis_is_read():
    feature = {"attributes": {"NAME": "Mill"}, "geometry": {"x": 530034, "y": 180381}}
    layer = {"geometryType": "esriGeometryPoint", "spatialReference": {"wkid": 27700}}
    assert places(json.dumps(layer | {"features": [feature]})) == LONDON


def kml(*placemarks, start="<kml>"):
    return f"{start}<Document>{''.join(placemarks)}</Document></kml>"


def placemark(name, shape="<Point><coordinates>2.5,1.5</coordinates></Point>"):
    return f"<Placemark><name>{name}</name>{shape}</Placemark>"


RING = " ".join(f"{x},{y},0" for x, y in HORSESHOE.exterior.coords)
OUTLINE = (
    f"<outerBoundaryIs><LinearRing><coordinates>{RING}</coordinates></LinearRing></outerBoundaryIs>"
)
AREAS = {
    "WKT": f"name\tgeometry\nPark\t{shapely.MultiPolygon([HORSESHOE]).wkt}",
    "WKB": f"name\tthe_geom\nPark\t{HORSESHOE.wkb_hex}",
    "GeoJSON in a cell": f"name\tx1\nPark\t{shapely.to_geojson(HORSESHOE)}",
    "GeoJSON in a record": f'[{{"name": "Park", "outline": {shapely.to_geojson(HORSESHOE)}}}]',
    "GeoJSON": json.dumps(
        {"type": "Feature", "properties": {"name": "Park"}, "geometry": HORSESHOE.__geo_interface__}
    ),
    "KML": kml(placemark("Park", f"<Polygon>{OUTLINE}</Polygon>")),
    "a long outline": f"name\twkt\nPark\t{HORSESHOE.segmentize(0.001).wkt}",
}


@pytest.mark.parametrize("text", AREAS.values(), ids=AREAS)
def test_an_area_becomes_a_point_inside_it(text):
    rows, records = read(text)
    assert shapely.contains_xy(HORSESHOE, rows.lon[0], rows.lat[0])
    assert (rows.names, rows.attributes) == (["Park"], {})
    assert "Lines and areas that become one point on them: 1." in records.notes


def test_a_kmz_of_several_lists_is_read_whole():
    members = {
        "doc.kml": kml("<NetworkLink/>"),
        "a.kml": kml(placemark("Mill")),
        "b.kml": kml(f"<Folder><name>Wells</name>{placemark('Well')}</Folder>"),
    }
    rows = clean(zipped(**members))
    assert rows.names == ["Mill", "Well"]
    assert rows.attributes == {"list": ["a.kml", "b.kml"], "folder": ["", "Wells"]}


@pytest.mark.parametrize(("encoding", "name"), [("ISO-8859-2", "Łąka"), ("KOI8-R", "Мост")])
def test_a_kml_is_in_the_encoding_that_it_declares(encoding, name):
    text = kml(placemark(name), start=f'<?xml version="1.0" encoding="{encoding}"?><kml>')
    assert clean(text.encode(encoding)).names == clean(text).names == [name]


@pytest.mark.parametrize(
    "text",
    [
        "Tube ID,X OS Grid Ref (Easting),Y OS Grid Ref (Northing)\nDT1,530034,180381",
        'Tube ID,Easting,Northing,height\nDT1,"530,034","180,381",2.5',
        "Tube ID,lat,lon,x,y\nDT1,51.5,-0.1,530034,180381",
        "Tube ID;geom\nDT1;POINT (530034 180381)",
    ],
)
def test_a_system_that_is_chosen_is_converted(text):
    assert places(text, crs="EPSG:27700") == LONDON
    assert clean(text, crs="EPSG:27700").ids == ["DT1"]


@pytest.mark.parametrize(
    "cell",
    [
        f"SRID=27700;{ON_GRID}",
        shapely.to_wkb(shapely.set_srid(ON_GRID, 27700), hex=True, include_srid=True),
    ],
)
def test_a_system_that_a_cell_declares_is_converted(cell):
    assert places(f"id\tgeom\n1\t{cell}") == LONDON


@pytest.mark.parametrize(
    ("zone", "x", "y", "place"),
    [
        ("Europe/London", 430000, 433500, (53.8, -1.55)),
        ("Europe/Berlin", 513000, 5403000, (48.78, 9.18)),
        ("Asia/Calcutta", 777000, 1435000, (12.97, 77.55)),
    ],
)
@pytest.mark.slow
def test_systems_that_put_the_sites_in_the_time_zone_are_suggested(zone, x, y, place):
    with pytest.raises(AmbiguityError, match="Which system") as asked:
        read(text := f"x,y\n{x},{y}", ZoneInfo(zone))
    found = [places(text, crs=answer)[0] for answer in asked.value.options]
    assert pytest.approx(place, abs=0.02) in found


def test_shapes_nested_without_end_crash_nothing():
    deep = (b"\1" + struct.pack("<II", 7, 1)) * 200_000 + shapely.Point(1, 2).wkb
    try:
        (outcome,) = problems(f"id,geom\n1,{deep.hex()}")
    except FileError as error:  # where GEOS has no limit of its own, and does crash
        outcome = str(error)
    assert "not a valid point" in outcome or "damaged" in outcome


@pytest.mark.parametrize("cell", ["POINT (nan 1e999)", "POLYGON ((1 2, nan 3, 1e999 4, 1 2))"])
def test_a_shape_with_no_finite_place_is_a_problem(cell):
    assert "not a valid point" in problems(f"id\tgeom\n1\t{cell}")[0]


def altered(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)
    return path.read_bytes()


def with_layer(tmp_path, script):
    """A GeoPackage with a second layer, `extra`."""
    register = "INSERT INTO gpkg_contents (table_name, data_type) VALUES ('extra', 'attributes');"
    return altered(write(tmp_path / "a.gpkg"), register + script)


COUNTING = "CREATE VIEW extra AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n {})"
SWOLLEN = {
    "rows": (COUNTING.format("LIMIT 1100000") + " SELECT i FROM n", "1,000,000 rows"),
    "time": (COUNTING.format("") + " SELECT i FROM n", "2 s"),
    "memory": (
        COUNTING.format("LIMIT 900")
        + " SELECT CAST(printf('%.1000000c', 'x') AS TEXT) AS t FROM n",
        "MB of memory|damaged",
    ),
}


@pytest.mark.parametrize(("view", "cause"), SWOLLEN.values(), ids=SWOLLEN)
@pytest.mark.slow
def test_a_small_geopackage_that_swells_is_refused(tmp_path, monkeypatch, view, cause):
    if cause == "2 s":
        monkeypatch.setattr(limits, "BASE_SECONDS", 2)
    with pytest.raises(FileError, match=cause):
        read(with_layer(tmp_path, view))


def test_a_small_ods_that_swells_is_refused():
    with pytest.raises(FileError, match="limit"):
        read(open_document([("lat", "lon"), (1.5,) * 90], repeated=1_000_000))


def test_a_shapefile_that_claims_too_many_rows_is_refused(tmp_path):
    parts = shapefile(tmp_path)
    index = parts["export/Sites.shx"]
    size = struct.pack(">i", 50 + 4 * 1_100_000)
    parts["export/Sites.shx"] = index[:24] + size + index[28:100] + index[100:] * 1_100_000
    with pytest.raises(FileError, match="1,000,000 rows"):
        read(zipped(**parts))


def test_a_confined_call_is_held_to_its_memory():
    assert len(call_confined(bytearray, 10**6, memory=10**8, seconds=5)) == 10**6
    with pytest.raises(ExhaustedError):
        call_confined(bytearray, 10**9, memory=10**8, seconds=5)


def test_gdal_has_only_the_drivers_that_are_allowed():
    assert set(confined(pyogrio.list_drivers, 0, OGR_SKIP=skipped_drivers())) == DRIVERS
    with pytest.raises(RuntimeError, match="not allowed"):
        confined(read_layers, 0, b"", True, None)


@pytest.mark.slow
def test_no_upload_makes_gdal_read_another_file_or_an_address(tmp_path):
    (other := tmp_path / "other.csv").write_text("name,lat,lon\nPrivate,1.5,2.5\n")

    def pointing_at(source):
        layer = f'<OGRVRTLayer name="other"><SrcDataSource>{source}</SrcDataSource></OGRVRTLayer>'
        return f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>".encode()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/other.csv"
        linked = {
            "type": "FeatureCollection",
            "features": [],
            "crs": {"type": "link", "properties": {"href": address}},
        }
        virtual = with_layer(
            tmp_path,
            "PRAGMA writable_schema = ON; INSERT INTO sqlite_master "
            "VALUES ('table', 'extra', 'extra', 0, "
            f"'CREATE VIRTUAL TABLE extra USING "
            f'VirtualText("{other}", "UTF-8", 1, POINT, DOUBLEQUOTE, ",")\')',
        )
        plain = [
            pointing_at(other),
            pointing_at(f"/vsicurl/{address}"),
            json.dumps(linked).encode(),
            virtual,
        ]
        plain.append(
            kml(f"<NetworkLink><Link><href>{address}</href></Link></NetworkLink>").encode()
        )
        # Left to itself, GDAL does follow such a file.
        assert pyogrio.raw.read(plain[0])[3][0].tolist() == ["Private"]
        disguised = [zipped(**shapefile(tmp_path) | {"export/Sites.shp": x}) for x in plain[:2]]
        attempts = [(read, x) for x in plain + disguised]
        attempts += [
            (lambda x: confined(read_layers, 0, x, True, None, OGR_SKIP=skipped_drivers()), x)
            for x in plain[:3]
        ]
        for attempt, data in attempts:
            try:
                outcome = attempt(data)
            except FileError as error:
                outcome = error
            assert "Private" not in repr(outcome)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_the_process_that_runs_gdal_can_open_nothing(tmp_path):
    (other := tmp_path / "other.csv").write_text("Private")
    data = write(tmp_path / "a.gpkg").read_bytes()
    with pytest.raises(OSError, match="Too many open files"):
        confined(read_then_open, 0, data, other, OGR_SKIP=skipped_drivers())


@pytest.mark.parametrize("suffix", ["shp", "gpkg"])
@pytest.mark.parametrize("gap", [False, True])
@pytest.mark.slow
def test_long_integers_keep_every_digit(tmp_path, suffix, gap):
    numbers = np.array([1234567890123456789, 7, 9007199254740993])
    pyogrio.raw.write(
        tmp_path / f"a.{suffix}",
        np.array([ON_GRID.wkb] * 3, object),
        [numbers],
        ["Zähler"],
        field_mask=[np.array([False, gap, False])],
        crs="EPSG:27700",
        geometry_type="Point",
    )
    rows = clean(zipped(**{x.name: x.read_bytes() for x in tmp_path.iterdir()}))
    assert rows.attributes == {"Zähler": [str(numbers[0]), "" if gap else "7", str(numbers[2])]}


@pytest.mark.parametrize(
    "curve",
    [
        "CURVEPOLYGON(CIRCULARSTRING(9.1 48.1, 9.3 48.1, 9.1 48.1))",
        "MULTISURFACE Z (((9.1 48.1 0,9.3 48.1 0,9.2 48.1 0,9.1 48.1 0)))",
        "GEOMETRYCOLLECTION(COMPOUNDCURVE((9.1 48.1,9.3 48.1)))",
        "TIN (((9.1 48.1,9.3 48.1,9.2 48.1,9.1 48.1)))",
    ],
)
def test_a_curve_becomes_one_of_its_vertices(curve):
    [place] = places(f"name\tSurface (m2)\tgeom\nA\t5\t{curve}")
    assert place in [(48.1, 9.1), (48.1, 9.2), (48.1, 9.3)]


def test_a_curve_in_wkb_spoils_only_its_row():
    arc = struct.pack("<BII6d", 1, 8, 3, 9.1, 48.1, 9.2, 48.2, 9.3, 48.1)
    collection = struct.pack("<BII", 1, 7, 1) + arc
    rows, records = read(f"geom\n{arc.hex()}\n{collection.hex()}\n{HORSESHOE.wkb_hex}")
    assert (len(rows), ["curve in WKT" in x for x in records.problems()]) == (1, [True, True])
