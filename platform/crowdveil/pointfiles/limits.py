"""What a file may hold. Each limit is checked before the memory that it guards is taken."""

from crowdveil.pointfiles.errors import FileError

MEGABYTE = 1_000_000
MAX_BYTES = 100 * MEGABYTE
MAX_UNPACKED_BYTES = 200 * MEGABYTE
MAX_ARCHIVE_MEMBERS = 10_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 20_000_000
MAX_DEPTH = 64
MAX_CHECKIN_BYTES = 2_000 * MEGABYTE  # these are read block by block


def check_bytes(size: int, limit: int = MAX_BYTES, verb: str = "is") -> None:
    if size > limit:
        raise FileError(f"The file {verb} over the limit of {limit // MEGABYTE:,} MB. Split it.")


def check_shape(rows: int, columns: int = 1) -> None:
    headroom = 100  # for a header and its titles
    for count, limit, what in (
        (rows - headroom, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise FileError(f"The file is over the limit of {limit:,} {what}. Split it.")


def too_deep() -> FileError:
    return FileError(f"The file is nested deeper than the limit of {MAX_DEPTH} levels.")
