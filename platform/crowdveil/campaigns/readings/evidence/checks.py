"""Raises flags as a reading arrives. Nothing here is told who sent it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from crowdveil.campaigns.models import Campaign, Reading
from crowdveil.campaigns.readings.answers import compiled
from crowdveil.campaigns.readings.evidence.flags import Flag, Kind, add_flags
from crowdveil.campaigns.readings.evidence.pace import least_seconds
from crowdveil.campaigns.readings.evidence.photo_hashes import Appearance, is_copy
from crowdveil.campaigns.readings.evidence.seen_photos import seen_before
from crowdveil.campaigns.readings.outliers import outliers_on_arrival
from crowdveil.core.tokens import tidy_code
from crowdveil.forms.wording import titles_of


@dataclass
class Evidence:
    """What came with a reading and is not kept in it."""

    site_code: str = ""
    site: dict[str, str] | None = None  # the attributes by which the form was worked out
    photos: dict[str, Appearance] = field(default_factory=dict)  # by path


def raise_flags(campaign: Campaign, reading: Reading, evidence: Evidence) -> None:
    """Call it once the reading is saved, and before its own photos are."""
    add_flags(reading, _check_photos(campaign, reading, evidence.photos))
    add_flags(reading, _check_pace(campaign, reading, len(evidence.photos)))
    add_flags(reading, _check_code(campaign, reading, evidence.site_code))
    add_flags(reading, _check_site(campaign, reading, evidence.site))
    if campaign.auto_approve:  # otherwise a reviewer sees the outliers of the day
        add_flags(reading, _check_numbers(campaign, reading))
    if reading.flags:
        reading.save(update_fields=["flags"])


def _check_pace(campaign: Campaign, reading: Reading, photos: int) -> Iterator[Flag]:
    if (took := reading.form_seconds) is None:
        return
    least: float | None = campaign.least_form_seconds
    if least is None:
        least = least_seconds(reading.form.fields, reading.answers, photos) // 1
    if took < least:
        cause = f"The form was open for {took // 1:g} s. It takes at least {least:g} s."
        yield Flag(Kind.TOO_FAST, "", cause)


def _check_code(campaign: Campaign, reading: Reading, given: str) -> Iterator[Flag]:
    """What was given is not kept. Another site's code would tie this reading to those there."""
    site = reading.task.site
    if not site.asks_code(campaign):
        return
    if not given.strip():
        yield Flag(Kind.CODE_MISSING, "", "It came without the code that is put up at its site.")
    elif tidy_code(given) != site.code:
        yield Flag(Kind.CODE_WRONG, "", "It came with a code that is not its site's.")


def _check_site(
    campaign: Campaign, reading: Reading, seen: dict[str, str] | None
) -> Iterator[Flag]:
    """A phone may hold a site from before an import. One that lies could also skip questions."""
    if seen is None or not (used := compiled(reading.form).site_attributes):
        return
    site = reading.task.site.shown_attributes(campaign)
    if names := sorted(name for name in used if seen.get(name, "") != site.get(name, "")):
        cause = f"Its form was filled in for a site with a different {', '.join(names)}."
        yield Flag(Kind.SITE_DIFFERS, "", cause)


def _check_photos(
    campaign: Campaign, reading: Reading, photos: dict[str, Appearance]
) -> Iterator[Flag]:
    if not campaign.check_photos:
        return

    def flag(kind: Kind, path: str, fault: str) -> Flag:
        return Flag(kind, path, f"The photo “{title_at(reading, path)}” {fault}.")

    own: list[bytes] = []
    for path, photo in photos.items():
        if photo.dark:
            yield flag(Kind.PHOTO_DARK, path, "is too dark to show anything")
        elif photo.blank:
            yield flag(Kind.PHOTO_BLANK, path, "is blank: it shows no detail")
        elif seen_before(campaign.pk, reading.task_id, photo.hash):
            yield flag(Kind.PHOTO_SEEN, path, "matches one sent earlier in this campaign")
        elif is_copy(photo.hash, own):
            yield flag(Kind.PHOTO_SEEN, path, "matches another in this reading")
        own.append(photo.hash)


def _check_numbers(campaign: Campaign, reading: Reading) -> Iterator[Flag]:
    for path, usual, among in outliers_on_arrival(campaign, reading):
        name = title_at(reading, path)
        cause = f"When it arrived, “{name}” was far from its {among}'s median of {usual:g}."
        yield Flag(Kind.OUTLIER, path, cause)


def title_at(reading: Reading, path: str) -> str:
    """Words a path such as `shelves/2/view` as the review page does: Shelf 2: View."""
    titles = titles_of(reading.form.fields)
    parts = (f": {titles[x]}" if x in titles else f" {x}" for x in path.split("/"))
    return "".join(parts).removeprefix(": ")
