"""Flags: the reasons why a person should look at a reading before it is approved.

Most are raised as the reading arrives and stay with it. Outliers also come and go with the numbers
around them, and an edge node flags a photo as it labels it. No flag names another reading or
depends on who sent one, since that would show readings to share an author.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from django.db.models import Q, TextChoices

from crowdveil.campaigns.models import Campaign, Reading
from crowdveil.campaigns.readings.outliers import Outlier, outliers_of

Stored = dict[str, list[list[str]]]  # by kind, each flag's field, cause and other paths


class Kind(TextChoices):
    PHOTO_SEEN = "photo_seen", "Photo seen before"
    PHOTO_BLANK = "photo_blank", "Blank photo"
    PHOTO_DARK = "photo_dark", "Dark photo"
    LABEL_DIFFERS = "label_differs", "Photo and answer differ"
    TOO_FAST = "too_fast", "Too fast"
    CODE_MISSING = "code_missing", "No site code"
    CODE_WRONG = "code_wrong", "Wrong site code"
    SITE_DIFFERS = "site_differs", "Other site details"
    OUTLIER = "outlier", "Outlier"


class Flag(NamedTuple):
    kind: Kind
    field: str  # the path of the photo or the answer, or empty if it is about the whole reading
    cause: str


def add_flags(reading: Reading, flags: Iterable[Flag], also_on: Sequence[str] = ()) -> None:
    """Adds flags to a reading, without saving it. `also_on` has other paths that they rest on."""
    for kind, field, cause in flags:
        reading.flags = reading.flags or {}
        reading.flags.setdefault(kind.value, []).append([field, cause, *also_on])


def drop_flags(reading: Reading, paths: Collection[str], only: Kind | None = None) -> None:
    """Drops the flags on photos that are erased or answers that are corrected, without saving."""
    stored, reading.flags = reading.flags or {}, None
    for kind, entries in stored.items():
        for field, cause, *also_on in entries:
            if only not in (None, kind) or not any(path in paths for path in [field, *also_on]):
                add_flags(reading, [Flag(Kind(kind), field, cause)], also_on)


def stored_flags(stored: Stored | None) -> list[Flag]:
    if not stored:
        return []
    return [Flag(kind, *entry[:2]) for kind in Kind for entry in stored.get(kind, [])]


def all_flags(stored: Stored | None, outlying: Iterable[Outlier]) -> list[Flag]:
    """Lists a reading's stored flags, and its numbers that are outliers today."""
    flags = stored_flags(stored)
    for key, usual, among in outlying:
        if not any(flag.kind == Kind.OUTLIER and flag.field == key for flag in flags):
            cause = f"The answer to {key} is far from its {among}'s median of {usual:g}."
            flags.append(Flag(Kind.OUTLIER, key, cause))
    return flags


def flagged(campaign: Campaign, kind: Kind | None = None) -> Q:
    """Selects the readings that have a flag of this kind, or of any."""
    stored = flagged_on_arrival(kind)
    return stored | outlying(campaign) if kind in (None, Kind.OUTLIER) else stored


def flagged_on_arrival(kind: Kind | None) -> Q:
    return Q(flags__isnull=False) & (Q(flags__has_key=kind.value) if kind else Q())


def outlying(campaign: Campaign) -> Q:
    return Q(pk__in=list(outliers_of(campaign)))
