"""A reviewer's corrections to a reading's answers. What its worker sent is kept beside them."""

from collections.abc import Mapping
from typing import Any

from crowdveil.accounts import audit
from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import Campaign, Reading
from crowdveil.campaigns.outlets import note_correction
from crowdveil.campaigns.quota import count_reading, counted_bytes
from crowdveil.campaigns.readings.answers import compiled
from crowdveil.campaigns.readings.evidence.flags import drop_flags
from crowdveil.core.problems import Code, Problem
from crowdveil.forms.corrections import corrected, differences


def correct_answers(*, campaign: Campaign, reading_id: int, changes: Mapping[str, Any]) -> Reading:
    """`changes` has the new answers by path, and None for one that is to be left blank."""
    with locked(campaign):
        reading = _find(campaign, reading_id)
        answers = corrected(
            form=compiled(reading.form),
            answers=reading.answers,
            changes=changes,
            photos={*reading.photos.values_list("field", flat=True), *reading.labels},
            now=reading.taken_at.astimezone(campaign.zone).isoformat()[:19],
            site=reading.task.site.shown_attributes(campaign),
        )
        if paths := list(differences(reading.form.fields, reading.answers, answers)):
            _store(campaign, reading, answers)
            named = ", ".join(paths[: audit.MOST_IDS]) + ", …" * (len(paths) > audit.MOST_IDS)
            audit.record(f"Corrected reading {reading.pk} ({named}).")
        return reading


def restore_answers(*, campaign: Campaign, reading_id: int) -> Reading:
    with locked(campaign):
        reading = _find(campaign, reading_id)
        if reading.original_answers is not None:
            _store(campaign, reading, reading.original_answers)
            audit.record(f"Put back the original answers of reading {reading.pk}.")
        return reading


def _find(campaign: Campaign, reading_id: int) -> Reading:
    readings = campaign.readings.select_related("form", "task__site")
    if (reading := readings.filter(pk=reading_id).first()) is None:
        raise Problem(Code.NOT_FOUND, "There is no such reading, or it has been deleted.")
    return reading


def _store(campaign: Campaign, reading: Reading, answers: dict[str, Any]) -> None:
    before = counted_bytes(reading.answers) + counted_bytes(reading.original_answers or {})
    original = reading.answers if reading.original_answers is None else reading.original_answers
    drop_flags(reading, differences(reading.form.fields, reading.answers, answers))
    reading.answers, reading.original_answers = answers, None if answers == original else original
    reading.corrections += 1
    reading.save(update_fields=["answers", "original_answers", "corrections", "flags"])
    note_correction(campaign, reading.pk)
    if grown := counted_bytes(answers) + counted_bytes(reading.original_answers or {}) - before:
        count_reading(campaign, grown)
