"""The least time in which a person who knows a form well could fill it in."""

from typing import Any

from crowdveil.forms.parts import Field
from crowdveil.forms.structure import opened

ANSWER_SECONDS, PHOTO_SECONDS = 1.5, 4


def least_seconds(fields: list[Field], answers: dict[str, Any], photos: int) -> float:
    """Counts only what was answered, so a form's skipped parts take no time."""
    return _answering(fields, answers) + PHOTO_SECONDS * photos


def _answering(fields: list[Field], answers: dict[str, Any]) -> float:
    seconds = 0.0
    for field in opened(fields):
        if (answer := answers.get(field["key"])) is None:
            continue
        if field["type"] == "repeat":
            seconds += sum(_answering(field["fields"], entry) for entry in answer)
        elif field["type"] == "sound_level":
            seconds += answer["seconds"]
        elif not _filled_by_form(field, answer):
            seconds += ANSWER_SECONDS
    return seconds


def _filled_by_form(field: Field, answer: Any) -> bool:
    worked_out = any(field.get(rule) for rule in ("calculation", "default_from", "read_only"))
    return worked_out or answer == field.get("default")
