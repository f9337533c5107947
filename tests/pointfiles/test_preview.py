"""The `preview` command, also on files as their publishers saved them."""

import csv
import io

import pytest

from crowdveil import cli


@pytest.fixture
def preview(monkeypatch, capsys):
    def preview(*arguments):
        monkeypatch.setattr("sys.argv", ["crowdveil", "preview", *map(str, arguments)])
        status, (out, err) = cli.main(), capsys.readouterr()
        return status, list(csv.DictReader(io.StringIO(out))), err

    return preview


def test_readable_rows_are_printed_and_the_others_reported(preview, tmp_path):
    path = tmp_path / "sites.csv"
    path.write_text("Name;Lat;Lon;Opens\n=1+1;-3,7;2,5;13.03.2027 08:00\nBad;91;2,5;\n")
    status, rows, err = preview(path, "--zone", "Europe/Paris")
    assert rows == [
        {"id": "1", "lat": "-3.7", "lon": "2.5", "name": "'=1+1", "opens": "2027-03-13T07:00:00Z"}
    ]
    assert (status, err) == (1, "Row 3: Lat '91' is more than 90.\n1 of 2 rows cannot be read.\n")


def test_a_question_says_how_to_answer_it(preview, tmp_path):
    (path := tmp_path / "sites.csv").write_text("A;9,3824;48,7203\n")
    status, rows, err = preview(path)
    assert (status, rows) == (1, [])
    assert "--lat 3" in err
    status, rows, _ = preview(path, "--lat", "3", "--lon", "2")
    assert (status, rows[0]["lat"]) == (0, "48.7203")


def test_a_missing_file_is_one_line(preview, tmp_path):
    status, _, err = preview(tmp_path / "none.csv")
    assert status == 1
    assert err.endswith("none.csv: No such file or directory\n")


@pytest.mark.parametrize(
    ("name", "options", "count", "city"),
    [
        ("hongkong_air_stations.csv", (), 16, (22.4, 114.1)),
        ("xian_air_stations.csv", (), 13, (34.3, 108.9)),
        ("toulouse_defibrillators.csv", (), 93, (43.6, 1.4)),
        ("stuttgart_stops.csv", ("--lat", "3"), 76, (48.8, 9.2)),
        ("maceio_schools.xlsx", (), 105, (-9.6, -35.7)),
        ("grenoble_trees.geojson", (), 5447, (45.2, 5.7)),
        ("singapore_stations.kml", (), 213, (1.35, 103.8)),
        ("lakeland_waypoints.gpx", (), 144, (54.5, -3.1)),
    ],
)
def test_published_lists_land_in_their_city(preview, shared, name, options, count, city):
    status, rows, _ = preview(shared / "data/points" / name, *options)
    assert (status, len(rows)) == (0, count)
    for row in rows:
        assert (float(row["lat"]), float(row["lon"])) == pytest.approx(city, abs=0.6)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("stuttgart_stops.csv", "Which column is the latitude?"),
        ("dortmund_bus_stops.csv", "Row 2: STOP_POS_Y '51.493.613' was damaged by a spreadsheet"),
    ],
)
def test_published_lists_that_cannot_be_read_say_why(preview, shared, name, message):
    status, rows, err = preview(shared / "data/points" / name)
    assert (status, rows) == (1, [])
    assert message in err


def test_a_mistyped_command_is_answered_with_the_nearest_of_ours(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["crowdveil", "serv"])
    assert cli.main() == 1
    assert "Did you mean serve?" in capsys.readouterr().err
