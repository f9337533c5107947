"""A table as people save it gives the same tasks as a clean one."""

import pytest

from crowdveil.pointfiles.errors import FileError
from tests.pointfiles.reading import clean, places, problems, read

HEADER, ONE, TWO = "name,lat,lon", "Long Point,48.87071,2.33184", "North Gate,-33.86123,151.20929"
CLEAN = f"{HEADER}\n{ONE}\n{TWO}\n"
PLACES = [(48.87071, 2.33184), (-33.86123, 151.20929)]


def lines(*rows):
    return "\n".join(rows)


SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces after separators": CLEAN.replace(",", " , "),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "capitals": lines("NAME,Latitude,LONGITUDE", ONE, TWO),
    "french": lines("Nom,Latitude (WGS84),Longitude (WGS84)", ONE, TWO),
    "german": lines("Bezeichnung,Breitengrad,Längengrad", ONE, TWO),
    "chinese": lines("名称,站点纬度,站点经度", ONE, TWO),
    "transit feed": lines("stop_name,stop_lat,stop_lon", ONE, TWO),
    "title": lines("Noise survey, spring", "", CLEAN),
    "export details": lines("Exported,2027-01-01,12:00", "Rows,2", CLEAN),
    "long preamble": lines(*(f"# line {n}; of, many" for n in range(300)), CLEAN),
    "empty rows": lines(HEADER, "", ONE, " ", ",,", TWO, ",,", ""),
    "separator line": lines("sep=;", CLEAN.replace(",", ";")),
    "units": lines(HEADER, ",(deg),(deg)", ONE, TWO),
    "merged headings": lines("name,Position,", ",lat,lon", ONE, TWO),
    "header again": lines(HEADER, ONE, HEADER, TWO),
    "comment": lines(HEADER, ONE, "# moved in May", TWO),
    "total": lines(HEADER, ONE, TWO, "Total,2,"),
    "source": lines(HEADER, ONE, TWO, "", "From the city's register"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "leading separator": lines(*(f",{line}" for line in (HEADER, ONE, TWO))),
    "whole lines in quotes": lines(*(f'"{line}"' for line in (HEADER, ONE, TWO))),
    "a third coordinate": lines(f"{HEADER},alt", f"{ONE},35.125", f"{TWO},-2.500"),
    "code fence": lines("```csv", HEADER, ONE, TWO, "```"),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_table_as_saved_reads_like_the_clean_one(text):
    assert places(text) == PLACES
    assert clean(text).names == ["Long Point", "North Gate"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_western_encodings(encoding):
    names = ["Café de l'Opéra", "Plaza España", "Münster Straße"]
    text = lines(HEADER, *(f"{name},48.87071,2.33184" for name in names))
    assert clean(text.encode(encoding)).names == names


@pytest.mark.parametrize("name", ["Roë Dôdô", "Naë Tîbä-Vaçlâfü", "Numi ✅", "小寨", "−"])
def test_a_little_utf8_is_never_taken_for_another_encoding(name):
    assert clean(lines(HEADER, f"{name},1.5,2.5")).names == [name]


def test_degree_signs_as_typed_in_brazil_survive_cp1252():
    rows = (f"São José {n};23º{n + 10}'12''S;46º3'{n}''W" for n in range(30))
    assert len(clean(lines("Estação;Latitude;Longitude", *rows).encode("cp1252"))) == 30


def test_a_guessed_encoding_is_told_and_can_be_corrected():
    data = lines(HEADER, "Łódź,51.75925,19.45598").encode("cp1250")
    assert "encoding" in " ".join(read(data)[1].notes)
    assert clean(data, encoding="cp1250").names == ["Łódź"]
    with pytest.raises(FileError, match="not in utf-8"):
        read(data, encoding="utf-8")


def test_problems_count_rows_as_a_spreadsheet_does():
    text = lines("Title", "", HEADER, '"Two\nlines",1.5,2.5', "", "Bad,x,2.5", "Empty,,")
    assert problems(text) == [
        "Row 6: lat 'x' is not a coordinate in degrees.",
        "Row 7: lat is empty.",
    ]


def test_an_unquoted_separator_is_not_allowed_to_shift_a_row():
    (problem,) = problems(lines(HEADER, ONE, "Mill,48,5,2,3", TWO))
    assert problem.startswith("Row 3: has more cells than the table's 3 columns")


@pytest.mark.parametrize("rows", [(f'"{ONE}', TWO), (ONE, f'"{TWO}'), (f'"{ONE}', f'"{TWO}', ONE)])
def test_a_stray_quote_does_not_swallow_rows(rows):
    with pytest.raises(FileError, match="opens a quotation mark"):
        read(lines(HEADER, *rows))


def test_a_last_row_without_a_place_is_reported_not_dropped():
    assert problems(lines(HEADER, ONE, "Forgotten")) == ["Row 3: lat is empty."]


def test_a_filling_station_called_total_is_kept():
    assert clean(lines(HEADER, ONE, TWO, "Total,45.5,5.5")).names[-1] == "Total"


def test_a_faulty_row_of_direction_words_is_not_taken_for_the_header():
    rows, records = read(lines("a,b,lat,lon", "x,y,1.5,2.5", "North,East,,Point", "x,y,3.5,4.5"))
    assert (len(rows), len(records.faults)) == (2, 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b" \n\n", "is empty"),
        (b"name,lat,lon\n", "no rows of data"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "binary data"),
        (b"name,address\nMill,4 High Street\n", "No latitude and longitude"),
        (b"<html><body>Not found</body></html>", "neither KML nor GPX"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "locked with a password"),
        (b"PK\x03\x04 cut short", "damaged"),
    ],
)
def test_what_is_no_list_of_places_is_refused_with_the_cause(content, cause):
    with pytest.raises(FileError, match=cause):
        read(content)


@pytest.mark.parametrize("name", ["Crèche", "Tromsø", "Größe", "Fußweg", "Öland", "Mühle"])
def test_one_western_name_is_not_taken_for_a_rarer_encoding(name):
    assert clean(lines(HEADER, f"{name},48.1,9.2").encode("cp1252")).names == [name]
