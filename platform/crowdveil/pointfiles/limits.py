"""What a file may hold."""

from crowdveil.pointfiles.errors import FileError

MEGABYTE = 1_000_000
MAX_BYTES = 100 * MEGABYTE
MAX_UNPACKED_BYTES = 200 * MEGABYTE
MAX_ARCHIVE_MEMBERS = 10_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 20_000_000
MAX_CHARACTERS = 200_000_000  # in all cells, counting each use of text that is stored once
MAX_DEPTH = 64
MAX_CHECKIN_BYTES = 2_000 * MEGABYTE  # these are read block by block
# For workbooks and GIS files, whose libraries cannot tell beforehand what they will take.
BASE_MEMORY, MEMORY_PER_BYTE, MAX_MEMORY = 400 * MEGABYTE, 30, 4_000 * MEGABYTE
BASE_SECONDS = 10  # of CPU time, and one more for each megabyte


def check_bytes(size: int, limit: int | None = None, verb: str = "is") -> None:
    if size > (limit := limit or MAX_BYTES):
        raise FileError(f"The file {verb} over the limit of {limit // MEGABYTE:,} MB. Split it.")


def check_shape(rows: int, columns: int = 1) -> None:
    if rows > MAX_ROWS + 100:  # with room for a header and its titles
        raise over(MAX_ROWS, "rows")
    if columns > MAX_COLUMNS:
        raise over(MAX_COLUMNS, "columns")
    check_cells(rows * columns)


def check_cells(cells: int) -> None:
    if cells > MAX_CELLS:
        raise over(MAX_CELLS, "cells")


def check_characters(count: int) -> None:
    if count > MAX_CHARACTERS:
        raise over(MAX_CHARACTERS, "characters in its cells")


def over(limit: int, what: str) -> FileError:
    return FileError(f"The file is over the limit of {limit:,} {what}. Split it.")


def too_deep() -> FileError:
    return FileError(f"The file is nested deeper than the limit of {MAX_DEPTH} levels.")
