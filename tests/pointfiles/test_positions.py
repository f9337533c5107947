import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdveil.pointfiles.errors import AmbiguityError, FileError
from tests.pointfiles.reading import places, problems, read

LIMA = [(-12.0425, -77.03)]


@pytest.mark.parametrize(
    ("lat", "lon"),
    [
        ("-12,0425", "-77,03"),
        ("−12.0425", "–77.03"),
        ("-1.20425e1", "(77.03)"),
        ("12.0425 S", "77.03°W"),
        ("S12.0425", "W 77.03"),
        ("12°02'33\"S", "77°1'48''W"),
        ("12º 2′ 33″ S", "-77° 01’ 48”"),
        ("S 12° 2.55'", "W77°1,8'"),
        ("-12-2-33", "-77:01:48"),
        ("12 2 33 S", "77d 1m 48s W"),
        ("'-12.0425", "－７７.０３"),
    ],
)
def test_spellings_of_a_coordinate(lat, lon):
    assert places(f"lat\tlon\n{lat}\t{lon}") == LIMA


def test_less_than_a_degree_west_keeps_its_sign():
    assert places("lat;lon\n51°30';-0°7'30\"") == [(51.5, -0.125)]


@given(st.integers(-90 * 3600, 90 * 3600), st.sampled_from(["{}°{}'{}''{}", "{3} {0} {1} {2}"]))
def test_degrees_with_minutes_round_trip(arc, spelling):
    parts = abs(arc) // 3600, abs(arc) // 60 % 60, abs(arc) % 60, "S" if arc < 0 else "N"
    rows, _ = read(f"lat;lon\n{spelling.format(*parts)};10.5")
    assert rows.lat.tolist() == [pytest.approx(arc / 3600)]


@pytest.mark.parametrize(
    "text",
    [
        "X;Y\n-77.03;-12.0425",
        "id;wkt\n1;POINT (-77.03 -12.0425)",
        "id\tgeom\n1\tSRID=4326;POINT Z(-77.03 -12.0425 150)",
        'id;shape\n1;{"type": "Point", "coordinates": [-77.03, -12.0425]}',
        "id;lat/lon\n1;-12.0425, -77.03",
        "id;lon,lat\n1;-77.03,-12.0425,150",
        "id;geo_point_2d\n1;-12.0425 -77.03 150 5",
        "id;where\n1;12°2'33''S 77°1'48''W",
        "Latitude (°S);Longitude (W)\n12.0425;77.03",
        "Latitude (N/S);Longitude (E/W)\n-12.0425;-77.03",
        "lat;NS;lon;EW\n12.0425;S;77.03;W",
        "LatD;LatM;LatS;NS;LonD;LonM;LonS;EW\n12;2;33;S;77;1;48;W",
        "lat;lat_min;lon;lon_min\n-12;2,55;-77;1,8",
        "lat;lat_min;lon;lon_min\n-12.0425;-13.5;-77.03;-78.5",
        "Länge;Breite;lat;lon\n12.5;3.25;-12.0425;-77.03",
        "long_name;easting;northing;lat;long\nMill;279000.5;8667000.5;-12.0425;-77.03",
        "lat_dms;lat_dd;lon_dms;lon_dd\n12°2'33''S;-12.0425;77°1'48''W;-77.03",
        "Mill;77.03 W;12.0425 S",
    ],
)
def test_ways_to_lay_out_a_place(text):
    assert places(text) == LIMA


def test_a_yes_or_no_beside_the_latitude_is_no_hemisphere():
    assert places("lon;lat;ativo\n-9.1;38.7;S\n-9.2;38.8;N") == [(38.7, -9.1), (38.8, -9.2)]


def test_without_a_header_only_a_value_past_90_settles_the_order():
    assert places("A,108.882,34.2749\nB,108.993,34.2629")[0] == (34.2749, 108.882)
    text = "A;9,3824;48,7203\nB;9,1479;48,9072"
    with pytest.raises(AmbiguityError) as asked:
        read(text)
    assert (asked.value.key, list(asked.value.options)) == ("lat", ["2", "3"])
    assert places(text, lat="3")[0] == (48.7203, 9.3824)
    assert places(text, lat="column 2", lon="3")[0] == (9.3824, 48.7203)


@pytest.mark.parametrize(
    ("text", "key", "answer"),
    [
        ("id;coordinates\n1;-77.03, -12.0425", "order", "lon,lat"),
        ("from_lat,to_lat,lon\n-11.5,-12.0425,-77.03", "lat", "TO LAT"),
        ("a,b\n-77.030,-12.0425", "lat", "b"),
    ],
)
def test_what_could_go_either_way_is_asked(text, key, answer):
    with pytest.raises(AmbiguityError) as asked:
        read(text)
    assert asked.value.key == key
    assert places(text, **{key: answer}) == LIMA


def test_swapped_headings_are_asked_about():
    text = "lat,lon\n151.2,-33.8\n151.3,-33.9"
    with pytest.raises(AmbiguityError, match="look swapped"):
        read(text)
    assert places(text, lat="2") == [(-33.8, 151.2), (-33.9, 151.3)]


def test_whole_x_and_y_are_not_taken_for_degrees():
    with pytest.raises(AmbiguityError, match="may not be degrees"):
        read("id,x,y\n1,40,50\n2,45,68")


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n513000.5,5403000.25",
        "Easting;Northing\n530047;180422",
        "lat;lon\n5.403.000,25;513.000,50",
        "lat,lon\n51493613,7351004",
        "id,wkt\n1,POINT (513000.5 5403000.25)",
        "id\tgeom\n1\tSRID=25832;POINT (51.5 54.5)",
        "A,1,2,513000.5,5403000.25\nB,2,2,513100.5,5403100.25",
    ],
)
def test_projected_coordinates_are_asked_about(text):
    with pytest.raises(AmbiguityError, match="projected"):
        read(text)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("91", "is more than 90"),
        ("NaN", "is not a coordinate"),
        ("inf", "is not a coordinate"),
        ("1_0", "is not a coordinate"),
        ("#REF!", "is not a coordinate"),
        ("51.493.613", "was damaged by a spreadsheet"),
        ("48°75'", "has more than 60 minutes"),
        ("-48.5 N", "has signs that contradict"),
        ("48.5 E", "is a longitude"),
    ],
)
def test_a_bad_coordinate_names_its_row_and_spares_the_others(cell, cause):
    rows, records = read(f"lat;lon\n1.5;2.5\n{cell};2.5\n3.5;4.5")
    (problem,) = records.problems()
    assert problem.startswith(f"Row 3: lat {cell!r} {cause}")
    assert rows.lat.tolist() == [1.5, 3.5]


def test_a_very_long_cell_is_judged_by_its_start():
    text = "id;wkt\n1;POINT (1.5 2.5)\n2;POINT (1.5 3.5)\n3;POINT" + " " * 1_000_000 + "x"
    assert problems(text)[0].startswith("Row 4: wkt")


def test_a_broken_shape_among_good_ones_is_reported():
    text = "id;wkt\n1;POINT (1.5 2.5)\n2;LINESTRING (1 2, 3 4)\n3;LINESTRING (1 2, 3"
    assert problems(text) == [
        "Row 4: wkt 'LINESTRING (1 2, 3' is not a valid point, line or polygon, nor a curve in WKT."
    ]


def test_an_unknown_column_lists_the_real_ones():
    with pytest.raises(FileError, match=r"no column 'north'.*'lat', 'lon'"):
        read("lat,lon\n1.5,2.5", lat="north")


def test_a_row_at_zero_zero_has_lost_its_place_unless_the_others_are_near():
    assert "unknown place" in problems("lat,lon\n48.87,2.33\n0,0")[0]
    assert places("lat,lon\n0.01,0.02\n0,0") == [(0.01, 0.02), (0, 0)]
    assert places("lat,lon\n0,32.5\n51.48,0") == [(0, 32.5), (51.48, 0)]
