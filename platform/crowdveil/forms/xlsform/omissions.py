"""What an XLSForm can ask for and a form here cannot, and why."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Omission(NamedTuple):
    row: int  # of the survey sheet, or 0 for what stands in another sheet
    key: str
    why: str
    unsupported: bool = False  # so the publisher must agree to it

    def entry(self) -> dict[str, Any]:
        return {"key": self.key, "row": self.row or None, "why": self.why}


class LeftOut(Exception):  # noqa: N818
    def __init__(self, why: str, unsupported: bool = True) -> None:
        self.why, self.unsupported = why, unsupported


@dataclass
class Ledger:
    """The account of one import."""

    rows: dict[str, int] = field(default_factory=dict)  # by key, of what is left out too
    left_out: list[Omission] = field(default_factory=list)  # whole questions
    notes: set[Omission] = field(default_factory=set)  # what changed in the others

    def note(self, key: str, why: str, unsupported: bool = False) -> None:
        self.notes.add(Omission(self.rows.get(key, 0), key, why, unsupported))

    def leave_out(self, key: str, cause: LeftOut) -> None:
        self.left_out.append(Omission(self.rows[key], key, cause.why, cause.unsupported))

    def gone(self) -> set[str]:
        return {omission.key for omission in self.left_out}


POSITION = "A worker's position is never collected. Each reading has its site's position."
IDENTIFIER = "What identifies a phone or its owner is never collected."
OUTSIDE_FILE = "It looks in an outside file. Put the list in the choices sheet."
DRAWING = "Drawings and signatures cannot be made."

# These would undo the promise to workers, so they are always left out.
PRIVATE_TYPES = {
    **dict.fromkeys(("geopoint", "geotrace", "geoshape", "gps", "location", "osm"), POSITION),
    **dict.fromkeys(("start-geopoint", "background-geopoint"), POSITION),
    **dict.fromkeys(("deviceid", "subscriberid", "simserial", "simid", "imei"), IDENTIFIER),
    **dict.fromkeys(("phonenumber", "username", "email"), IDENTIFIER),
    "audit": "An audit logs a worker's movements and habits, which are never collected.",
}
UNSUPPORTED_TYPES = {
    **dict.fromkeys(("audio", "background-audio"), "Audio cannot be recorded."),
    "video": "Video cannot be recorded.",
    "file": "Files cannot be attached.",
    **dict.fromkeys(("rank", "rank__level"), "Choices cannot be ranked."),
    **dict.fromkeys(("xml-external", "csv-external"), OUTSIDE_FILE),
}
UNUSED_SETTINGS = {
    "public_key": "Readings are not encrypted with it. The campaign's team can read them.",
    "submission_url": "Readings go to this server. A webhook can pass them on.",
    "instanceName": "Readings are known by their site and time, and get no name.",
}
