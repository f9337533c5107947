"""From a file's bytes to a table. The content decides the format, whatever the file is called."""

import gzip
import io
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from crowdveil.pointfiles import limits
from crowdveil.pointfiles.errors import AmbiguityError, FileError
from crowdveil.pointfiles.fields import Field, recognised
from crowdveil.pointfiles.formats import binary
from crowdveil.pointfiles.formats.delimited import read_delimited
from crowdveil.pointfiles.formats.encodings import encoding_of, noting
from crowdveil.pointfiles.formats.geojson import read_json
from crowdveil.pointfiles.formats.lists import choose
from crowdveil.pointfiles.formats.markup import read_markup
from crowdveil.pointfiles.records import Answers
from crowdveil.pointfiles.table import Table

FORMATS = "CSV, TSV, xlsx, xls, ods, GeoJSON, KML, GPX, GeoPackage or a zipped Shapefile"
GZIP, ZIP, XLS = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
SHP, SQLITE = b"\0\0\x27\x0a", b"SQLite format 3\0"
GIS_JSON = re.compile(r'"type"\s*:\s*"Topology"|"geometryType"\s*:\s*"esri')
SUFFIXES = (".kml", ".csv", ".tsv", ".geojson", ".json", ".gpx", ".gpkg", ".shp")
# These are taken only where there are none of those, beside which they are the documentation.
SPARE_SUFFIXES = (".xlsx", ".xls", ".ods", ".txt")
DAMAGED_ARCHIVE = (BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError)


def read_bytes(path: Path | str) -> bytes:
    limits.check_bytes(Path(path).stat().st_size)
    with Path(path).open("rb") as file:
        return file.read(limits.MAX_BYTES + 1)  # a pipe has no size to check


def read_table(
    data: bytes, fields: Sequence[Field], answers: Answers | None = None, outermost: bool = True
) -> Table:
    """Reads a file of any format as a table.

    `fields` help to tell the header from a title, and the data's sheet from the others.
    """
    answers = answers or {}
    limits.check_bytes(len(data))
    try:
        if data.startswith(GZIP):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.MAX_BYTES + 1)
            limits.check_bytes(len(data), verb="unpacks to")
        members = unpacked(data) if data.startswith(ZIP) else None
    except DAMAGED_ARCHIVE:
        raise FileError("The file is damaged, cut short or locked with a password.") from None
    if members is None:
        return read_file(data, fields, answers)
    if "xl/workbook.xml" in members or "content.xml" in members:
        return unwrapped(binary.read_workbook(data, members, fields, answers), fields)
    if not outermost:
        raise FileError("The file is an archive within an archive. Unpack it first.")
    return read_archive(members, fields, answers)


def read_file(data: bytes, fields: Sequence[Field], answers: Answers) -> Table:
    if data.startswith(XLS):
        return unwrapped(binary.read_workbook(data, {}, fields, answers), fields)
    if data.startswith(SQLITE):
        return binary.read_gis(data, fields, answers)
    if data.startswith(SHP):
        raise FileError("This is one part of a Shapefile. Zip it with its .shx, .dbf and .prj.")
    encoding = encoding_of(data, answers)
    return noting(encoding, read_text(decode(data, encoding), fields, answers))


def read_archive(members: dict[str, bytes], fields: Sequence[Field], answers: Answers) -> Table:
    """Reads all the lists of a KMZ as one, or else the one data file in a zip."""
    files = [name for name in members if not name.startswith("__MACOSX")]
    names = [name for name in files if name.lower().endswith(SUFFIXES)]
    if not (names := names or [name for name in files if name.lower().endswith(SPARE_SUFFIXES)]):
        raise FileError(f"The file is an archive of another kind. Save it as {FORMATS}.")
    if len(names) > 1 and all(name.lower().endswith(".kml") for name in names):
        return read_markup({x: decode(members[x], encoding_of(members[x], answers)) for x in names})
    name = names[0] if len(names) == 1 else answers.get("sheet")
    if name not in names:
        fix = "Unpack the archive and choose one."
        raise AmbiguityError("sheet", "Which file holds the data?", {x: x for x in names}, fix)
    answers = {**answers, "sheet": ""} if len(names) > 1 else answers
    limits.check_bytes(len(members[name]), verb="unpacks to")
    if not name.lower().endswith(".shp"):
        return read_table(members[name], fields, answers, outermost=False)
    parts = {x[-3:].lower(): members[x] for x in members if x[:-3].lower() == name[:-3].lower()}
    table = binary.read_shapefile(parts, fields, answers)
    # GDAL could not open its tables of encodings, so it has passed each byte on as it is.
    columns = [[cell.encode("latin-1") for cell in x] for x in (table.names, *table.columns)]
    encoding = encoding_of(b"\n".join(map(b" ".join, columns)), answers, parts.get("cpg", b""))
    # A field's width may have cut its last letter in two.
    table.names, *table.columns = ([x.decode(encoding, "replace") for x in c] for c in columns)
    return noting(encoding, table)


def decode(data: bytes, encoding: str) -> str:
    try:
        if "\0" not in (text := data.decode(encoding)):
            return text
    except UnicodeError:
        if b"\0" not in data:
            raise FileError(f"The text is not in {encoding}. Save the file as UTF-8.") from None
    raise FileError(f"The file is not {FORMATS}: it holds binary data or NUL characters.")


def read_text(text: str, fields: Sequence[Field], answers: Answers) -> Table:
    start = re.match(r"[\s\ufeff]*(?:```\w*\s*)?", text)
    offset = start.end() if start else 0
    if offset == len(text):
        raise FileError("The file is empty.")
    if re.match(r"\{|\[\s*[\[{\]]|/[/*].*\s*[\[{]", text[offset : offset + 1000]):
        if GIS_JSON.search(text, 0, 2000):
            return binary.read_gis(text[offset:].encode(), fields, answers)
        lists = read_json(text[offset:].rstrip().removesuffix("```"))
        return choose(lists, fields, answers.get("sheet", ""), "list")
    if re.match(r"<([?!]|kml|gpx|html|Document|Folder)", text[offset : offset + 10]):
        return read_markup({"": text[offset:].rstrip().removesuffix("```")})
    return unwrapped(read_delimited(text.lstrip("\ufeff"), fields), fields)


def unwrapped(table: Table, fields: Sequence[Field]) -> Table:
    """Splits a table again that has only one column.

    A spreadsheet that expects another separator puts each whole line in its first column.
    """
    if len(table.names) == 1:
        lines = [*filter(None, table.names), *table.columns[0]]
        if lines and recognised(re.split("[,;\t]", lines[0]), fields) > 1:
            return read_delimited("\n".join(lines), fields)
    return table


def unpacked(data: bytes) -> dict[str, bytes]:
    if data.count(b"PK\x01\x02") > limits.MAX_ARCHIVE_MEMBERS:  # entries of the directory
        raise FileError(f"The archive is over the limit of {limits.MAX_ARCHIVE_MEMBERS:,} files.")
    try:
        archive = ZipFile(io.BytesIO(data))
        size = sum(member.file_size for member in archive.infolist())
        limits.check_bytes(size, limits.MAX_UNPACKED_BYTES, "unpacks to")
        # Each is read only as far as its stated size.
        return {x.filename: archive.open(x).read(x.file_size) for x in archive.infolist()}
    except FileError:
        raise
    except (ValueError, OSError):
        raise BadZipFile from None
