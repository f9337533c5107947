"""Workbooks, map files and archives."""

import csv
import gzip
import io
import json
from datetime import datetime
from zipfile import ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdveil.pointfiles import limits
from crowdveil.pointfiles.errors import AmbiguityError, FileError
from crowdveil.pointfiles.writing import write_columns
from tests.pointfiles.reading import clean, places, read, seconds, workbook, zipped

SITES = [("ID", "Name", "Lat", "Lon"), (7, "Mill", 48.871, 2.331)]
KML = """<?xml version="1.0"?><kml xmlns="http://www.opengis.net/kml/2.2"><Document><name>All</name>
<Folder><Placemark><name><![CDATA[Mill & <b>]]></name><LookAt><latitude>1</latitude></LookAt>
<ExtendedData><Data name="reward"><displayName>Pay</displayName><value>4.5</value></Data>
</ExtendedData><Point><coordinates> 2.331, 48.871,35 </coordinates></Point></Placemark>
{}</Folder></Document></kml>"""


def collection(*geometries, properties=None, **more):
    features = [{"type": "Feature", "properties": properties, "geometry": g} for g in geometries]
    return json.dumps({"type": "FeatureCollection", "features": features, **more})


def point(*coordinates):
    return {"type": "Point", "coordinates": coordinates}


def test_a_workbook_is_read_from_the_sheet_with_the_places():
    opens = datetime.fromisoformat("2027-03-13 08:30")
    sites = [("Survey",), (), (*SITES[0], "Opens", "Reward"), (*SITES[1], opens, 1.125)]
    rows = clean(workbook(Notes=[("Read me",)], Sites=sites, Costs=[("a", "b"), (1, 2)]))
    assert (rows.numbers, rows.ids, rows.lat[0], rows.reward[0]) == ([4], ["7"], 48.871, 1.125)
    assert rows.opens[0] == seconds("2027-03-13T08:30Z")


def test_two_sheets_of_places_are_asked_about():
    data = workbook(North=SITES, South=[SITES[0], (8, "Weir", -1.5, 2.5)])
    with pytest.raises(AmbiguityError, match="Which sheet") as asked:
        read(data)
    assert list(asked.value.options) == ["North", "South"]
    assert places(data, sheet="South") == [(-1.5, 2.5)]


def test_geojson_points_are_longitude_first_and_other_shapes_become_points():
    line = {"type": "LineString", "coordinates": [[0, 1], [2, 3]]}
    many = {"type": "MultiPoint", "coordinates": [[3, 4], [5, 6]]}
    text = collection(
        point(1, 2, 35), line, None, many, point(1), properties={"lat": 9, "name": "A"}
    )
    rows, records = read(text)
    assert (rows.lat.tolist(), rows.names) == ([2, 1, 4, 6], ["A"] * 4)
    assert [problem[:32] for problem in records.problems()] == [
        "Feature 3: latitude is empty.",
        "Feature 5: its geometry is not a",
    ]


def test_geojson_written_latitude_first_is_asked_about():
    text = collection(point(-33.8, 151.2), point(-33.9, 151.3))
    with pytest.raises(AmbiguityError, match="swapped") as asked:
        read(text)
    assert places(text, lat=next(iter(asked.value.options)))[0] == (-33.8, 151.2)


def test_a_declared_system_is_converted():
    def crs(name, *coordinates):
        return collection(point(*coordinates), crs={"type": "name", "properties": {"name": name}})

    assert places(crs("urn:ogc:def:crs:OGC:1.3:CRS84", 1.5, 2.5)) == [(2.5, 1.5)]
    assert places(crs("urn:ogc:def:crs:EPSG::27700", 530034, 180381)) == [(51.50741, -0.12772)]
    with pytest.raises(AmbiguityError, match="look like degrees"):
        read(crs("urn:ogc:def:crs:EPSG::27700", 1.5, 2.5))
    with pytest.raises(FileError, match="no map's coordinate system"):
        read(crs("+proj=longlat +nadgrids=some.gsb", 1.5, 2.5))


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(point(2.331, 48.871)),
        json.dumps({"type": "Feature", "geometry": point(2.331, 48.871)}) + "\n",
        collection(None, properties={"lat": 48.871, "lng": "2.331"}),
        '[{"lat": 48.871, "lon": 2.331}]',
        '{"elements": [{"type": "node", "position": {"lat": 48.871, "lng": 2.331}}]}',
        KML.format(""),
        zipped(**{"doc.kml": KML.format(""), "files/icon.png": "x"}),
        gzip.compress(b"lat,lon\n48.871,2.331", mtime=0),
        '<gpx><wpt lat="48.871" lon="2.331"/><trk><trkpt lat="1" lon="2"/></trk></gpx>',
        '<gpx><rte><rtept lon="2.331" lat="48.871"><ele>35</ele></rtept></rte></gpx>',
    ],
    ids=range(10),
)
def test_other_forms_of_one_place(content):
    assert places(content) == [(48.871, 2.331)]


def test_kml_gives_names_and_data_and_a_point_on_a_path():
    path = "<Placemark><LineString><coordinates>1,2 3,4</coordinates></LineString></Placemark>"
    rows, records = read(KML.format(path))
    assert (rows.names, rows.reward[0], rows.lat.tolist()) == (["Mill & <b>", ""], 4.5, [48.871, 2])
    assert records.notes == ["Lines and areas that become one point on them: 1."]


def with_sheet(rows):
    archive = ZipFile(io.BytesIO(workbook(Sites=SITES)))
    members = {name: archive.read(name) for name in archive.namelist()}
    name = "xl/worksheets/sheet1.xml"
    return zipped(
        **members | {name: members[name].replace(b"</sheetData>", rows + b"</sheetData>")}
    )


def with_shared_strings(*strings, uses):
    """A workbook whose further rows each hold the shared string of the given number."""
    rows = "".join(
        f'<row r="{row}"><c r="B{row}" t="s"><v>{number}</v></c></row>'
        for row, number in enumerate(uses, 3)
    )
    archive = ZipFile(io.BytesIO(with_sheet(rows.encode())))
    members = {name: archive.read(name) for name in archive.namelist()}
    shared = "".join(f"<si><t>{text}</t></si>" for text in ("ID", "Name", "Lat", "Lon", *strings))
    return zipped(**members | {"xl/sharedStrings.xml": f"<sst>{shared}</sst>"})


def test_one_long_text_among_many_short_ones_is_within_the_limit():
    _, records = read(with_shared_strings("Mill", "x" * 300_000, uses=[5] + [4] * 1000))
    assert len(records) == 1002


def test_records_wrapped_as_ckan_serves_them():
    fields = [{"id": name} for name in ("lat", "lon")]
    answer = {"result": {"fields": fields, "records": [{"lat": 48.871, "lon": 2.331}]}}
    assert places(json.dumps(answer)) == [(48.871, 2.331)]


REFUSED = {
    "MB of memory": lambda: with_shared_strings("x" * 300_000, uses=[4] * 1000),
    "characters in its cells": lambda: json.dumps(
        {
            "type": "Feature",
            "properties": {"name": "x" * 300_000},
            "geometry": {"type": "MultiPoint", "coordinates": [[2.3, 48.8]] * 1000},
        }
    ),
    "not valid JSON.*line 1": lambda: '{"type": "Feature",}',
    "not valid XML.*line 5": lambda: KML.format("<Placemark>"),
    "XML entities": lambda: '<!DOCTYPE kml [<!ENTITY a "aaaa">]><kml>&a;</kml>',
    "nested deeper": lambda: "[" * 100_000,
    "limit of 64 levels": lambda: "<kml>" + "<Folder>" * 100,
    "only links": lambda: "<kml><NetworkLink/></kml>",
    "1,000,000 rows": lambda: "lat,lon\n" + "1,2\n" * 1_000_200,
    "2,000 columns": lambda: "lat,lon" + ",x" * 2000,
    "20,000,000 cells": lambda: "lat,lon" + "," * 1000 + "\n1,2" * 30_000,
    "over a limit": lambda: with_sheet(b'<row r="99999"><c r="BAA99999"><v>1</v></c></row>'),
    "cells far outside": lambda: with_sheet(
        b'<row r="99999">' + b"<c><v>1</v></c>" * 900 + b"</row>"
    ),
    "damaged": lambda: (data := workbook(Sites=SITES))[:100] + data[120:],
    "Which file": lambda: zipped(**{"a.csv": "", "b.csv": ""}),
}


@pytest.mark.parametrize("cause", REFUSED)
@pytest.mark.slow
def test_what_is_broken_or_past_a_limit_is_refused_with_the_cause(cause):
    with pytest.raises(FileError, match=cause):
        read(REFUSED[cause]())


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: zipped(**{"a.csv": data})])
def test_size_is_limited_packed_or_not(pack, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", limits.MEGABYTE)
    with pytest.raises(FileError, match="over the limit of 1 MB"):
        read(pack(b"lat,lon\n" + b"1,2\n" * 300_000))


def test_wkt_under_a_heading_that_says_latitude_first_is_asked_about():
    text = "name,WKT_LAT_LNG\nA,POINT (52.37 4.89)\nB,POINT (52.38 4.9)\n"
    with pytest.raises(AmbiguityError, match="Which comes first"):
        read(text)
    assert places(text, order="lat,lon")[0] == (52.37, 4.89)
    assert places(text, order="lon,lat")[0] == (4.89, 52.37)
    assert places(text.replace("LAT_LNG", "LNG_LAT"))[0] == (4.89, 52.37)


@given(st.lists(st.lists(st.text('ab ,"\n\r', max_size=2), min_size=2, max_size=2), min_size=1))
def test_columns_are_written_as_the_csv_module_writes_them(rows):
    written, expected = io.StringIO(), io.StringIO()
    write_columns(written, dict(zip("xy", zip(*rows, strict=True), strict=True)))
    csv.writer(expected, lineterminator="\n").writerows(["xy", *rows])
    assert written.getvalue() == expected.getvalue()


def test_a_file_of_several_blocks_keeps_its_order():
    lines = (f"{number},1.5,2.5" for number in range(2500))
    assert clean("\n".join(["id,lat,lon", *lines])).ids == list(map(str, range(2500)))
