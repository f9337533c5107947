"""Announcements, and what became of the worker's readings. Times are seconds since the epoch."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from crowdveil.forms.wording import version_in
from workers_app.client.connection import to_seconds
from workers_app.client.outbox import Entry

if TYPE_CHECKING:
    from workers_app.client.phone import Phone

REMEMBERED_READINGS = 5000


@dataclass(frozen=True)
class Announcement:
    id: int
    text: str  # with a line such as [lang:de] before each translation
    posted_at: float

    def words(self, language: str) -> str:
        """Returns the text in a language, or else in its first."""
        return version_in(self.text, language)


@dataclass(frozen=True)
class OwnReading:
    id: str
    task: int
    name: str
    taken_at: float
    state: str
    note: str  # why it was rejected
    sent_back: bool
    redo_by: float | None  # the latest start, while its task can be done again
    forgotten: bool  # the server no longer links it to the worker, so this is the last known state


class News:
    def __init__(self, phone: "Phone") -> None:
        self._phone = phone

    def announcements(self) -> list[Announcement]:
        """Lists those that the last poll brought, the latest first. It sends nothing."""
        return [
            Announcement(one["id"], one["text"], to_seconds(one["posted_at"]))
            for held in self._phone.recall("announcements")
            for one in held["announcements"]
            if to_seconds(one["shown_until"]) > self._phone.now()
        ]

    def follow(self, version: str) -> None:
        """Fetches the announcements, if a poll has named another version."""
        if version != next((held["version"] for held in self._phone.recall("announcements")), ""):
            self._phone.keep("announcements", [self._phone.request("GET", "announcements")])

    def fetch_readings(self) -> list[OwnReading]:
        """Brings the history up to date. A task that was sent back is among the sites again."""
        linked = {one["id"]: one for one in self._phone.request("GET", "readings")["readings"]}
        earlier = (one for one in self._phone.recall("history") if one["id"] not in linked)
        whole = [*linked.values(), *(one | {"forgotten": True, "redo_by": None} for one in earlier)]
        whole.sort(key=lambda one: to_seconds(one["taken_at"]), reverse=True)
        self._phone.keep("history", whole[:REMEMBERED_READINGS])
        done = {one["task"] for one in whole if not one.get("sent_back")}
        done |= {entry.task for entry in self._phone.outbox.entries() if entry.task}
        reopened = {one["task"] for one in whole} - done
        self._phone.keep("done", list(done.union(self._phone.recall("done")) - reopened))
        return self.readings()

    def readings(self) -> list[OwnReading]:
        """Lists them as last heard of, the latest first, and also after the purge."""
        return [
            OwnReading(
                **{name: one[name] for name in ("id", "task", "name", "state")},
                taken_at=to_seconds(one["taken_at"]),
                note=one.get("note", ""),
                sent_back=one.get("sent_back", False),
                redo_by=to_seconds(one["redo_by"]) if one.get("redo_by") else None,
                forgotten=one.get("forgotten", False),
            )
            for one in self._phone.recall("history")
        ]

    def note_receipt(self, entry: Entry, receipt: dict[str, Any]) -> None:
        about = {"task": entry.task, "name": entry.name, "taken_at": entry.body.get("taken_at")}
        others = [one for one in self._phone.recall("history") if one["id"] != receipt["id"]]
        if about["taken_at"]:
            self._phone.keep("history", [receipt | about, *others][:REMEMBERED_READINGS])
