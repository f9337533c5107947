"""Named columns of numbers from any table."""

from collections.abc import Sequence
from pathlib import Path

from assignment.pools import Floats
from crowdveil.pointfiles.errors import quoted
from crowdveil.pointfiles.fields import Field
from crowdveil.pointfiles.formats import read_bytes, read_table
from crowdveil.pointfiles.records import Records, finish, naming
from crowdveil.pointfiles.scenario import read_ids

ID = Field("id", "user user_id name")
NAMED = 10  # columns in one note


def read_columns(path: Path | str, fields: Sequence[Field]) -> tuple[list[str], dict[str, Floats]]:
    """Returns each row's unique id, and each field's numbers: NaN where an optional one is left
    out.

    Raises FileError, which names the file, the row and the cause, unless all is readable.
    """
    with naming(path):
        records = Records(read_table(read_bytes(path), [ID, *fields]))
        ids = read_ids(records, ID)
        columns = {field.name: records.numbers(field) for field in fields}
        if records.unused and not all(field.required for field in fields):
            # A misspelt heading of an optional field would otherwise change the result unseen.
            names = ", ".join(quoted(records.table.names[at]) for at in records.unused[:NAMED])
            records.notes.append(f"Columns that are not used include {names}.")
        finish(path, records)
    return ids, columns
