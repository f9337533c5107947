"""From a file's bytes to a table. The content decides the format, whatever the file is called."""

import gzip
import io
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from charset_normalizer import from_bytes

from crowdveil.pointfiles import limits
from crowdveil.pointfiles.errors import FileError
from crowdveil.pointfiles.fields import Field
from crowdveil.pointfiles.formats.delimited import read_delimited
from crowdveil.pointfiles.formats.geojson import read_json
from crowdveil.pointfiles.table import Table

FORMATS = "CSV, TSV, xlsx, GeoJSON, KML or GPX"
GZIP, ZIP, OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
DAMAGED_ARCHIVE = (BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError)
# What spreadsheets save in. Left to choose among all, the detector picks museum pieces.
ENCODINGS = [
    *("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1250", "cp1251"),
    *("cp1253", "cp1254", "cp1255", "cp1256", "cp874", "cp932", "cp949", "gb18030", "big5"),
]


def read_bytes(path: Path | str) -> bytes:
    limits.check_bytes(Path(path).stat().st_size)
    with Path(path).open("rb") as file:
        return file.read(limits.MAX_BYTES + 1)  # a pipe has no size to check


def read_table(data: bytes, fields: Sequence[Field], sheet: str = "") -> Table:
    """`fields` help to tell the header from a title, and the data's sheet from the others."""
    limits.check_bytes(len(data))
    try:
        if data.startswith(GZIP):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.MAX_BYTES + 1)
            limits.check_bytes(len(data), verb="unpacks to")
        if data.startswith(ZIP):
            archive = open_archive(data)
            if "xl/workbook.xml" in archive.namelist():
                from crowdveil.pointfiles.formats.workbook import read_workbook

                return read_workbook(data, archive, fields, sheet)
            data = only_member(archive)
    except DAMAGED_ARCHIVE:
        raise FileError("The file is damaged, cut short or locked with a password.") from None
    if data.startswith(OLD_EXCEL):
        raise FileError("This is an old or password-protected workbook. Save it as plain xlsx.")
    return read_text(decode(data), fields)


def decode(data: bytes) -> str:
    match = from_bytes(data, cp_isolation=ENCODINGS, threshold=1).best()
    if match is None or "\0" in str(match)[:1000]:
        raise FileError(f"The file is not {FORMATS}: it holds binary data or NUL characters.")
    return str(match)


def read_text(text: str, fields: Sequence[Field]) -> Table:
    start = re.match(r"[\s\ufeff]*(?:```\w*\s*)?", text)
    offset = start.end() if start else 0
    if offset == len(text):
        raise FileError("The file is empty.")
    if re.match(r"\{|\[\s*[\[{\]]", text[offset : offset + 1000]):
        return read_json(text[offset:].rstrip().removesuffix("```"), fields)
    if re.match(r"<[?!\w]", text[offset : offset + 2]):
        from crowdveil.pointfiles.formats.markup import read_markup

        return read_markup(text[offset:].rstrip().removesuffix("```"), fields)
    return read_delimited(text.lstrip("\ufeff"), fields)


def open_archive(data: bytes) -> ZipFile:
    if data.count(b"PK\x01\x02") > limits.MAX_ARCHIVE_MEMBERS:  # entries of the directory
        raise FileError(f"The archive is over the limit of {limits.MAX_ARCHIVE_MEMBERS:,} files.")
    archive = ZipFile(io.BytesIO(data))
    size = sum(member.file_size for member in archive.infolist())
    limits.check_bytes(size, limits.MAX_UNPACKED_BYTES, "unpacks to")
    return archive


def only_member(archive: ZipFile) -> bytes:
    """The KML in a KMZ, or the one table in a zipped download."""
    suffixes = (".kml", ".csv", ".tsv", ".geojson", ".json", ".gpx")
    members = [
        member
        for member in archive.infolist()
        if member.filename.lower().endswith(suffixes) and not member.filename.startswith("__MACOSX")
    ]
    if len(members) > 1:
        raise FileError(f"The archive holds {len(members)} data files. Unpack it and choose one.")
    if not members:
        raise FileError(f"The file is an archive of another kind. Save it as {FORMATS}.")
    limits.check_bytes(members[0].file_size, verb="unpacks to")
    with archive.open(members[0]) as member:
        return member.read(members[0].file_size)
