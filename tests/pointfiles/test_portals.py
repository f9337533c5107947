"""Files as portals, databases and other countries' spreadsheets save them."""

import json
from zoneinfo import ZoneInfo

import numpy as np
import pyogrio
import pytest
import shapely

from crowdveil.pointfiles import tasks
from crowdveil.pointfiles.errors import AmbiguityError, FileError
from crowdveil.pointfiles.formats import read_table
from crowdveil.pointfiles.records import Records
from crowdveil.pointfiles.scenario import read_scenario
from crowdveil.pointfiles.writing import iso_times
from tests.pointfiles.reading import clean, places, problems, read, workbook, zipped

NEW_YORK = ZoneInfo("America/New_York")
A, B = {"name": "A", "lat": 48.1, "lon": 2.1}, {"name": "B", "lat": 48.2, "lon": 2.2}


def sites(headings, *rows):
    return "\n".join([f"lat,lon,{headings}", *(f"48.7701,9.1801,{row}" for row in rows)])


def span(rows):
    return " ".join(iso_times(end)[0][8:16] for end in (rows.opens, rows.closes))


@pytest.mark.parametrize(
    ("headings", "row"),
    [
        ("date,opens,closes", "2027-03-10T00:00:00+01:00,09:00,11:00"),
        ("date,opens,closes", "2027/03/10 00:00:00+00,09:00,11:00"),
        ("opens (UTC),closes (UTC)", "2027-03-10 14:00,2027-03-10 16:00"),
        ("date,start_utc,end_utc", "2027-03-10,14:00,16:00"),
        ("Date,Time", "2027-03-10,09:00-11:00"),
        ("Datum,Uhrzeit", "10. März 2027,9 Uhr bis 11 Uhr"),
        ("date,début,fin", "10 mars 2027,9 h 00,11 h"),
        ("date,start,end", "2027-03-10,9:00 a. m.,11:00 a. m."),
        ("date,start,end", "2027年3月10日,9時00分,11時00分"),
    ],
)
def test_one_window_in_many_spellings(headings, row):
    assert span(clean(sites(headings, row), zone=NEW_YORK)) == "10T14:00 10T16:00"


def test_both_times_in_one_cell_are_offered_under_any_heading():
    content = sites("name,date,Slot", "A,2027-03-10,10pm – 2am", "B,2027-03-10,9am-11am", "C,,9am")
    rows, records = read(content, **read(content)[1].suggestions[0].answers)
    assert (span(rows), rows.names) == ("10T22:00 11T02:00", ["A", "B"])
    assert "'9am' has no date" in records.problems()[0]


def test_one_pm_for_two_times_is_not_guessed_at():
    assert len(problems(sites("time", "2:00-4:00pm", "9am-1pm"), opens="3", closes="3")) == 1


def test_an_end_date_written_as_a_midnight_keeps_its_day():
    content = sites(
        "Start date,Start time,End date,End time", "2027-03-10 00:00,09:00,2027-03-12 00:00,11:00"
    )
    assert span(clean(content)) == "10T09:00 12T11:00"


def test_hours_in_utc_are_not_repeated_as_local_ones():
    assert "in UTC" in problems(sites("opens (UTC),closes (UTC)", "09:00,11:00"), zone=NEW_YORK)[0]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Slot", "9am-11am"),
        ("Zeitraum", "9-11 Uhr"),
        ("Survey", "13-03-27"),
        ("Nap", "2027. március 13."),
        ("start", "0900"),
        ("from", "9"),
        ("end", "0.375"),
    ],
)
def test_times_that_cannot_be_read_still_get_a_note(heading, cell):
    _, records = read(sites(f"name,{heading}", f"A,{cell}"))
    assert "is not used for the window" in records.suggestions[0].note


def test_a_column_that_names_another_time_zone_gets_a_note():
    content = sites("name,opens,tz", "A,2027-03-10 09:00,America/New_York")
    assert "Times are read in UTC" in read(content)[1].suggestions[0].note
    assert read(content, NEW_YORK)[1].suggestions == []


@pytest.mark.parametrize(
    ("headings", "row", "rewards"),
    [
        ("reward,Währung", "5,USD", []),
        ("currency,name,reward", "usd,A,5", []),
        ("reward (usd)", "5", []),
        ("reward (US dollars)", "5", []),
        ("reward (cents)", "500", []),
        ("reward_usd", "5", []),
        ("GBP pay", "5", []),
        ("reward_inr", "5", []),
        ("Reward in dollars", "5", []),
        ("rewardEUR", "5", [5]),
        ("reward_usd,reward", "6,5", [5]),
        ("reward,currency", "5,EUR", [5]),
        ("reward (euros)", "5", [5]),
        ("reward (per reading)", "5", [5]),
        ("reward", '"5,- €"', [5]),
    ],
)
def test_a_currency_counts_wherever_it_is_named(headings, row, rewards):
    records = Records(read_table(sites(headings, row).encode(), tasks.FIELDS), currency="EUR")
    assert tasks.read_tasks(records).reward.tolist() == rewards
    assert ["is not in EUR" in x for x in records.problems()] == [True] * (not rewards)


def test_a_row_in_another_utm_zone_is_a_problem():
    content = "zone,easting,northing\n{},513000,5404000\n{},391000,5820000"
    assert "not UTM zone 32" in problems(content.format("32U", "33U"), crs="32632")[0]
    assert len(places(content.format(1, 2), crs="32632")) == 2


def test_whole_metres_under_unknown_headings_are_asked_about():
    with pytest.raises(AmbiguityError, match="northing"):
        read("Standort;E;N\nBern;2600000;1200000")


def test_an_empty_geometry_spoils_only_its_row():
    rows, records = read("geom,name\nPOINT (2.1 48.1),A\nPOINT EMPTY,B\nPOINT (2.2 48.2),C")
    assert rows.names == ["A", "C"]
    assert "not a valid point" in records.problems()[0]


def test_a_layer_keeps_short_floats_and_says_which_feature_has_no_place(tmp_path):
    shapes = np.array([shapely.Point(121000, 487000).wkb, None], object)
    heights, path = [np.array([1.1, 2], "f4")], tmp_path / "a.gpkg"
    pyogrio.raw.write(path, shapes, heights, ["height"], crs="EPSG:28992", geometry_type="Point")
    rows, records = read(path.read_bytes())
    assert rows.attributes == {"height": ["1.1"]}
    assert records.problems() == ["Feature 2: latitude is empty."]


@pytest.mark.parametrize(
    "document",
    [
        {"a": A, "b": B},
        [list(A), list(A.values()), list(B.values())],
        {"columns": list(A), "data": [list(A.values()), list(B.values())]},
        {name: [A[name], B[name]] for name in A},
        {name: {"0": A[name], "1": B[name]} for name in A},
        {"districts": [{"name": "North", "sites": [A]}, {"name": "South", "sites": [B]}]},
    ],
)
def test_json_in_other_layouts(document):
    rows = clean(json.dumps(document))
    assert (rows.names, rows.lat.tolist()) == (["A", "B"], [48.1, 48.2])


def test_a_placemark_after_an_inner_folder_keeps_its_own():
    mark = "<Placemark><Point><coordinates>9.1,48.1</coordinates></Point></Placemark>"
    inner = f"<Folder><name>Inner</name>{mark}</Folder>"
    rows = clean(f"<kml><Folder><name>Outer</name>{inner}{mark}</Folder></kml>")
    assert rows.attributes == {"folder": ["Inner", "Outer"]}


def test_a_zip_may_hold_a_workbook_or_text_but_no_other_zip():
    book = workbook(Sites=[list(A), list(A.values())])
    assert places(zipped(**{"sites.xlsx": book})) == [(48.1, 2.1)]
    inner = zipped(**{"stops.txt": "stop_lat,stop_lon\n48.1,2.1"})
    assert places(inner) == [(48.1, 2.1)]
    with pytest.raises(FileError, match="within an archive"):
        read(zipped(**{"sites.xlsx": inner}))


def planned(folder, headings, row):
    shift = "2027-03-10T22:00,2027-03-11T06:00,15,0"
    (folder / "w").write_text(sites("start,end,speed_kmh,cost_per_km", shift))
    (folder / "t").write_text(sites(f"duration_min,reward,{headings}", f"5,2,{row}"))
    return read_scenario(folder / "t", folder / "w")


def test_plan_takes_the_id_that_preview_does_and_the_small_hours_of_a_night_shift(tmp_path):
    scenario = planned(tmp_path, "Tube ID,opens,closes", "DT1,01:00,02:00")
    assert (scenario.task_ids, span(scenario.tasks)) == (["DT1"], "11T01:00 11T02:00")


def test_plan_puts_no_hours_on_the_shifts_day_while_a_date_goes_unused(tmp_path):
    with pytest.raises(FileError, match="Visit date"):
        planned(tmp_path, "Visit date,opens,closes", "2027-03-14,09:00,11:00")


@pytest.mark.parametrize(
    "cell",
    [
        '{"lat": 48.1, "lng": 9.2}',
        "{'longitude': '9.2', 'latitude': '48.1'}",
        '{"x":9.2,"y":48.1}',
        '{"_latitude":48.1,"_longitude":9.2}',
        "lon=9.2 lat=48.1",
        "Lat 48,1; Long 9,2",
    ],
)
def test_coordinates_that_are_named_in_their_cell(cell):
    assert places(f"name\twhere\nA\t{cell}") == [(48.1, 9.2)]


def test_a_cell_that_names_more_than_its_coordinates_is_kept():
    cell = "{'latitude': '48.1', 'longitude': '9.2', 'human_address': '1 Long Street'}"
    assert clean(f'name,where\nA,"{cell}"').attributes == {"where": [cell]}


@pytest.mark.parametrize("cell", ["lat 48,1 S lon 9.2", "lat=1.5 lon=2.5 lat=3.5 lon=4.5"])
def test_named_coordinates_are_never_read_in_part(cell):
    assert len(problems(f"latlon\tname\nlat=1 lon=2\tA\nlat=1 lon=3\tB\n{cell}\tC")) == 1


@pytest.mark.parametrize(
    "record",
    [
        A | {"photos": [{"url": "a.jpg"}]},
        A | {"features": ["wifi"]},
        {"result": {"name": "A", "at": {"lat": 48.1, "lng": 2.1}, "hours": [{"day": 1}]}},
    ],
)
def test_a_lone_record_is_a_place_whatever_lists_it_holds(record):
    assert places(json.dumps(record)) == [(48.1, 2.1)]


def test_the_centre_of_a_list_of_addresses_is_no_place():
    document = {"centre": {"lat": 48.1, "lon": 2.1}, "stops": [{"address": "1 Mill Lane"}]}
    with pytest.raises(FileError, match="holds addresses"):
        read(json.dumps(document))
