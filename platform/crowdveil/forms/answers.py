"""Checks a reading's answers and photos against its form."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from crowdveil.core.problems import Code, Problem
from crowdveil.forms import limits
from crowdveil.forms.compiling import Form
from crowdveil.forms.filling import Outcome, fill
from crowdveil.forms.logic.errors import TooComplexError
from crowdveil.forms.parts import Field
from crowdveil.forms.structure import opened

PICTURED = ("photo", "photos")
UNKNOWN = "The form has no such field."
TOO_COMPLEX = "The form's logic takes too long to work out for these answers."


def work_out(form: Form, answers: Any, now: str, site: Mapping[str, str]) -> Outcome:
    _require_object(answers)
    try:
        return fill(form, answers, now, site)
    except TooComplexError:
        raise Problem(Code.INVALID, TOO_COMPLEX, field="answers") from None


def clean_answers(
    *, form: Form, answers: Any, photos: Collection[str], now: str, site: Mapping[str, str]
) -> tuple[dict[str, Any], list[str]]:
    """Returns the answers as stored, and the paths of the photos to keep.

    A photo's path is like `view`, `shelves/2/view`, or `front/3` for the third of several.
    Whatever answers a hidden question is dropped.
    """
    _require_object(answers)
    if len(photos) > limits.MAX_PHOTOS:
        cause = f"A reading has at most {limits.MAX_PHOTOS} photos."
        raise Problem(Code.INVALID, cause, field="photos")
    errors: dict[str, str] = {}
    unplaced = set(photos)
    merged = (
        with_photos(form.fields, answers, "", unplaced, errors) if _has_photos(form) else answers
    )
    errors |= {f"photos.{path}": UNKNOWN for path in photos if path in unplaced}
    outcome = work_out(form, merged, now, site)
    pictured = {slot.path: slot for slot in outcome.shown if slot.question["type"] in PICTURED}
    for path, fault in outcome.faults.items():
        errors[f"{'photos' if path in pictured else 'answers'}.{path}"] = fault.cause
    if errors:
        raise Problem(Code.INVALID, errors=errors)
    kept = [path for path in photos if path in pictured or path.rpartition("/")[0] in pictured]
    return (without_photos(form, outcome.values) if photos else outcome.values), kept


def _require_object(answers: Any) -> None:
    if not isinstance(answers, dict):
        raise Problem(Code.INVALID, "Give the answers as an object, by key.", field="answers")


def _has_photos(form: Form) -> bool:
    return any(field["type"] in PICTURED for field in form.by_key.values())


def with_photos(
    fields: list[Field], answers: Any, prefix: str, unplaced: set[str], errors: dict[str, str]
) -> Any:
    """Copies answers, with each photo's path as its question's answer, for the logic to see."""
    if not isinstance(answers, dict):
        return answers
    merged = dict(answers)
    for field in opened(fields):
        key, path = field["key"], prefix + field["key"]
        if field["type"] == "repeat" and isinstance(entries := answers.get(key), list):
            merged[key] = [
                with_photos(field["fields"], entry, f"{path}/{position}/", unplaced, errors)
                for position, entry in enumerate(entries[: limits.MAX_ENTRIES + 1], 1)
            ]
        elif field["type"] in PICTURED:
            if key in answers:
                errors[f"answers.{path}"] = "Send a photo among the photos, not the answers."
            ending = "/[1-9][0-9]?" if field["type"] == "photos" else ""
            own = [one for one in unplaced if re.fullmatch(re.escape(path) + ending, one)]
            merged[key] = own if ending else "".join(own)
            unplaced.difference_update(own)
    return merged


def without_photos(form: Form, values: dict[str, Any]) -> dict[str, Any]:
    kept = {}
    for key, value in values.items():
        if (kind := form.by_key[key]["type"]) == "repeat":
            kept[key] = [without_photos(form, entry) for entry in value]
        elif kind not in PICTURED:
            kept[key] = value
    return kept
