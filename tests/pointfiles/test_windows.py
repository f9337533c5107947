"""A date, a midnight and a time of day mean the same in every format and for every command."""

import csv
import io
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import openpyxl
import pytest
import xlwt

from crowdveil import cli
from crowdveil.pointfiles.errors import FileError
from crowdveil.pointfiles.scenario import read_scenario
from crowdveil.pointfiles.writing import iso_times
from tests.pointfiles.reading import clean, open_document, problems, read, workbook

WORKER = (
    "id,lat,lon,start,end,speed_kmh,cost_per_km\n"
    "w,48.77,9.18,2027-03-13T08:00,2027-03-13T17:00,15,0.2"
)
PLACE = "48.775,9.183"


def windows(content, **options):
    rows = clean(content, **options)
    return spans(rows.opens, rows.closes)


def spans(opens, closes):
    return [
        f"{a[5:16]} {b[5:16]}" for a, b in zip(iso_times(opens), iso_times(closes), strict=True)
    ]


def old_workbook(rows):
    book = xlwt.Workbook()
    sheet, formats = (
        book.add_sheet("Sites"),
        {date: "dd.mm.yyyy", datetime: "dd.mm.yyyy hh:mm", time: "hh:mm"},
    )
    for r, row in enumerate(rows):
        for c, cell in enumerate(row):
            sheet.write(r, c, cell, xlwt.easyxf(num_format_str=formats.get(type(cell), "General")))
    book.save(out := io.BytesIO())
    return out.getvalue()


SAVERS = {
    "csv": lambda rows: "\n".join(",".join(map(str, row)) for row in rows),
    "xlsx": lambda rows: workbook(Sites=rows),
    "xls": old_workbook,
    "ods": open_document,
}
MIXED = [
    (date(2027, 3, 27), date(2027, 3, 27)),
    (date(2027, 3, 27), date(2027, 3, 29)),
    (datetime.fromisoformat("2027-03-26 18:00"), datetime.fromisoformat("2027-03-27 00:00")),
    (datetime.fromisoformat("2027-03-27 08:00"), time(12)),
    (datetime.fromisoformat("2027-03-27 22:00"), time(2)),
]
MEANT = [
    "03-27T00:00 03-28T00:00",
    "03-27T00:00 03-30T00:00",
    "03-26T18:00 03-27T00:00",
    "03-27T08:00 03-27T12:00",
    "03-27T22:00 03-28T02:00",
]


@pytest.mark.parametrize("save", SAVERS.values(), ids=SAVERS)
def test_each_cell_means_the_same_in_every_format(save):
    assert (
        windows(save([("lat", "lon", "opens", "closes"), *((1.5, 2.5, *x) for x in MIXED)]))
        == MEANT
    )


@pytest.mark.parametrize(("cells", "meant"), list(zip(MIXED, MEANT, strict=True)))
def test_each_cell_means_the_same_alone_and_in_a_scenario(cells, meant, day):
    text = "lat,lon,duration_min,reward,opens,closes\n1.5,2.5,5,5,{},{}".format(*cells)
    tasks = day(text).tasks
    assert windows(text) == spans(tasks.opens, tasks.closes) == [meant]


@pytest.mark.parametrize(("cell", "style"), [(1, "h:mm"), (timedelta(1), "[h]:mm"), ("24:00", "@")])
def test_a_cell_of_24_00_ends_the_day(cell, style):
    book = openpyxl.Workbook()
    book.active.append(["lat", "lon", "date", "opens", "closes"])
    book.active.append([1.5, 2.5, date(2027, 3, 26), time(18), cell])
    book.active["E2"].number_format = style
    book.save(out := io.BytesIO())
    assert windows(out.getvalue()) == ["03-26T18:00 03-27T00:00"]


@pytest.mark.parametrize(
    ("headings", "cells", "meant"),
    [
        ("Datum;Von;Bis", "27.03.2027;08:00;10:00", "03-27T08:00 03-27T10:00"),
        ("date", "27.03.2027", "03-27T00:00 03-28T00:00"),
        ("Data", "27 marca 2027", "03-27T00:00 03-28T00:00"),
        ("date;opens", "27.03.2027;09:00", "03-27T09:00 03-28T00:00"),
        ("Start;End", "2027-03-13 08:00;2027-03-13 10:00", "03-13T08:00 03-13T10:00"),
        ("FECHA_DESDE;FECHA_HASTA", "13/03/2027;14/03/2027", "03-13T00:00 03-15T00:00"),
        ("Date de début;Date de fin", "13 mars 2027;14 mars 2027", "03-13T00:00 03-15T00:00"),
        (
            "Start date;Start time;End date;End time",
            "3/13/2027;9am;3/15/2027;8am",
            "03-13T09:00 03-15T08:00",
        ),
    ],
)
def test_ways_to_lay_out_a_window(headings, cells, meant):
    assert windows(f"lat;lon;{headings}\n1.5;2.5;{cells}") == [meant]


def test_a_day_begins_where_the_clocks_skip_its_midnight():
    rows = clean("lat,lon,date\n1.5,2.5,2027-09-05", zone=ZoneInfo("America/Santiago"))
    assert rows.closes[0] - rows.opens[0] == 23 * 3600


def test_a_spreadsheets_serial_days_are_read_unless_they_could_be_midnights():
    assert windows("lat,lon,opens,closes\n1.5,2.5,46459,46459") == ["03-13T00:00 03-14T00:00"]
    assert windows("lat,lon,date\n1.5,2.5,46459") == ["03-13T00:00 03-14T00:00"]
    assert "or the midnight" in problems("lat,lon,opens,closes\n1.5,2.5,46459.75,46460")[0]


def test_hours_never_repeat_because_their_day_cannot_be_read():
    assert "day 'Monday' is not" in problems("lat,lon,day,from,to\n1.5,2.5,Monday,9:00,10:00")[0]


def test_half_of_a_window_with_no_date_is_a_problem():
    assert "the other end is missing" in problems("lat,lon,opens,closes\n1.5,2.5,09:00,")[0]


@pytest.mark.parametrize(
    ("headings", "cells", "meant"),
    [
        ("Päivä", "27.3.2027", "03-27T00:00 03-28T00:00"),
        ("日付", "2027年3月27日", "03-27T00:00 03-28T00:00"),
        ("x1", "27 марта 2027 г.", "03-27T00:00 03-28T00:00"),
        ("Alku;Loppu", "2027-03-13 08:00;2027-03-13 10:00", "03-13T08:00 03-13T10:00"),
        ("date;Alku;Loppu", "2027-03-13;08:00;10:00", "03-13T08:00 03-13T10:00"),
        ("Termin;von;bis", "2027-03-13;08:00;10:00", "03-13T08:00 03-13T10:00"),
    ],
)
def test_times_under_any_heading_are_noted_and_offered(headings, cells, meant):
    text = f"name;lat;lon;{headings}\nMill;1.5;2.5;{cells}"
    rows, records = read(text)
    assert len(records.suggestions) == len(rows.attributes) > 0
    assert windows(text, **records.suggestions[0].answers) == [meant]


@pytest.mark.parametrize(
    "cell", ["Mo-Fr 08:00-18:00", "13.03.", "13/03/2027 - 14/03/2027", "20270313", "27 March"]
)
def test_what_only_looks_like_a_time_is_noted_too(cell):
    assert (
        "holds dates or times" in read(f"name;lat;lon;x1\nA;1.5;2.5;{cell}")[1].suggestions[0].note
    )


@pytest.mark.parametrize("cell", ["1804932000", "1804932000000", "46459.375", "9.15", "0915"])
def test_figures_that_may_be_times_are_noted(cell):
    [suggestion] = read(f"name;lat;lon;x1\nA;1.5;2.5;{cell}")[1].suggestions
    assert "may hold dates or times" in suggestion.note


def test_a_pair_of_unix_times_is_offered_as_the_window():
    text = "name,lat,lon,t0,t1\nA,1.5,2.5,1804932000,1804935600"
    rows = clean(text, **read(text)[1].suggestions[0].answers)
    assert (rows.opens[0], rows.closes[0]) == (1804932000, 1804935600)


@pytest.mark.parametrize(
    "cell", ["46459", "16.6", "9.75", "4915123456789", "12 High Street", "1.2.3", "020 7946 0018"]
)
def test_other_cells_are_not(cell):
    assert read(f"name;lat;lon;x1\nA;1.5;2.5;{cell}")[1].suggestions == []


@pytest.fixture
def day(tmp_path):
    def day(tasks, workers=WORKER):
        (tmp_path / "t.csv").write_text(tasks)
        (tmp_path / "w.csv").write_text(workers)
        return read_scenario(tmp_path / "t.csv", tmp_path / "w.csv")

    return day


@pytest.fixture(params=["plan --steps 200", "simulate --policy planner --privacy light"])
def visits(request, day, tmp_path, monkeypatch):
    def visits(*files):
        day(*files)
        command, *options = request.param.split()
        paths = [str(tmp_path / name) for name in ("t.csv", "w.csv", "v.csv")]
        monkeypatch.setattr(
            "sys.argv", ["crowdveil", command, *options, *paths[:2], "--out", paths[2]]
        )
        assert cli.main() == 0
        rows = csv.DictReader((tmp_path / "v.csv").read_text().splitlines())
        return sorted(f"{row['worker']} {row['task']}" for row in rows)

    return visits


def task_file(heading, **cells):
    lines = (f"{name},{PLACE},5,5,{own}" for name, own in cells.items())
    return "\n".join([f"id,lat,lon,duration_min,reward,{heading}", *lines])


def test_whole_days_hours_and_no_window_are_all_visited(visits):
    tasks = task_file(
        "opens,closes",
        a="2027-03-13,2027-03-13",
        b="2027-03-12,2027-03-13",
        c=",",
        d="09:00,10:00",
        e="2027-03-12,2027-03-12",
    )
    assert visits(tasks) == ["w a", "w b", "w c", "w d"]


def test_priority_decides_between_two_tasks(visits):
    window = "2027-03-13T09:00,2027-03-13T09:03"
    tasks = task_file("opens,closes,priority", low=f"{window},1", high=f"{window},100")
    assert visits(tasks.replace(f"high,{PLACE}", "high,48.78,9.19")) == ["w high"]


def test_a_worker_has_several_shifts_and_gives_a_task_one_reading(visits):
    workers = WORKER + "\nw,48.77,9.18,2027-03-13T18:00,2027-03-13T20:00,15,0.2"
    tasks = task_file("opens,closes,readings", a="09:00,10:00,1", b="18:30,19:00,1", c=",,2")
    assert visits(tasks, workers) == ["w a", "w b", "w c"]


def test_what_a_scenario_cannot_mean_is_refused(day):
    tasks, second = task_file("opens,closes", a="09:00,10:00"), "\nw,1,2,{},{},15,0.2"
    with pytest.raises(FileError, match="whose shift it overlaps"):
        day(
            task_file("value", a="9"),
            WORKER + second.format("2027-03-13T16:00", "2027-03-13T18:00"),
        )
    with pytest.raises(FileError, match="needs a date"):
        day(tasks, WORKER + second.format("2027-03-14", "2027-03-14"))
    with pytest.raises(FileError, match="'alku' holds dates or times"):
        day(tasks.replace("opens,closes", "alku,loppu"))
