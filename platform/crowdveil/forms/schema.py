"""Checks a form as a publisher gives it, and returns it as it is stored."""

import json
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from difflib import get_close_matches
from functools import partial
from itertools import count
from typing import Any, NoReturn

from crowdveil.core.problems import Code, Problem
from crowdveil.forms import limits, parts
from crowdveil.forms.choices import choices_of, clean_lists
from crowdveil.forms.compiling import compile_form
from crowdveil.forms.logic.syntax import NAME
from crowdveil.forms.parts import Fault, Field
from crowdveil.forms.structure import walk
from crowdveil.forms.types import CONTAINERS, TYPES

TRANSLATED = ("label", "help", "constraint_message", "required_message", "unit", "picture")
RESERVED_KEYS = ("__proto__", "__count")
FIRST_TYPES = ("number", "text", "choice", "yes_no", "photo")
FIRST_PARTS = {"key", "label", "type", "required", "help", "unit", "aggregate", "min", "max"}
MAX_FIRST_PHOTOS = 5
LATEST_FORMAT = 2

_expression = partial(parts.text, longest=limits.MAX_EXPRESSION)


def clean_fields(fields: Any, earlier: Collection[Field] = ()) -> list[Field]:
    """Checks a form, and returns it as it is stored. A field with no key gets one from its label.

    Results go by key, so none is given the key of an `earlier` one that measured something else.
    """
    _check_size(fields)
    errors: dict[str, str] = {}
    cleaned = _clean_list(fields, "fields", errors)
    if not errors:
        errors = _give_keys(cleaned, earlier) or _check_totals(cleaned)
    if errors:
        raise Problem(Code.INVALID, errors=errors)
    form = compile_form(cleaned)
    for field, _, _ in walk(cleaned):
        if field["type"] == "calculation":
            field["numeric"] = field["key"] in form.numbers
    return cleaned


def format_of(fields: list[Field]) -> int:
    """Returns the least format that a client must know. Format 1 is that of the first release."""
    plain = all(
        field["type"] in FIRST_TYPES
        and field.keys() - {"choices", "translations"} <= FIRST_PARTS
        and all(isinstance(choice, str) for choice in field.get("choices", []))
        for field in fields
    )
    photos = sum(field["type"] == "photo" for field in fields)
    return 1 if plain and photos <= MAX_FIRST_PHOTOS else LATEST_FORMAT


def languages_of(fields: list[Field]) -> list[str]:
    """Lists the languages into which anything is translated."""
    texts = (one for field, _, _ in walk(fields) for one in [field, *choices_of(field)])
    return sorted({language for one in texts for language in one.get("translations", {})})


def pictures_of(fields: list[Field]) -> set[str]:
    """Finds the names of the pictures that questions and choices show."""
    shown = (one for field, _, _ in walk(fields) for one in [field, *choices_of(field)])
    versions = (texts for one in shown for texts in [one, *one.get("translations", {}).values()])
    return {texts["picture"].lower() for texts in versions if "picture" in texts}


def _check_size(fields: Any) -> None:
    level, total = fields if isinstance(fields, list) else None, 0
    for _ in range(limits.MAX_NESTING + 1):
        if level is None or (total := total + len(level)) > limits.MAX_FIELDS:
            cause = f"Give a list of at most {limits.MAX_FIELDS:,} fields."
            raise Problem(Code.INVALID, cause, field="fields")
        inner = (field.get("fields") for field in level if isinstance(field, dict))
        level = [field for some in inner if isinstance(some, list) for field in some]
    if level:
        cause = f"Sections and repeats nest at most {limits.MAX_NESTING} deep."
        raise Problem(Code.INVALID, cause, field="fields")


def _clean_list(fields: list[Any], address: str, errors: dict[str, str]) -> list[Field]:
    return [_clean_field(one, f"{address}.{index}", errors) for index, one in enumerate(fields)]


def _clean_field(given: Any, address: str, errors: dict[str, str]) -> Field:
    if not isinstance(given, dict):
        errors[address] = "A field is an object with a label and a type."
        return {}
    if not isinstance(given.get("type"), str) or given["type"] not in TYPES:
        errors[f"{address}.type"] = f"Choose one of: {', '.join(TYPES)}."
        return {}
    kind, checks = TYPES[given["type"]], PARTS[given["type"]]
    field: Field = {"key": "", "label": "", "type": given["type"], "required": False}
    field |= kind.presets
    faults = {}
    for part, value in given.items():
        if value in (None, "", [], {}) and part in ALL_PARTS:
            continue
        try:
            field[part] = checks[part](value) if part in checks else _refuse(part, given["type"])
        except Fault as fault:
            faults[part] = fault.cause
    field = {
        part: value
        for part, value in field.items()
        if part in FIRST_PARTS
        or (value is not False and value not in ("", {}))
        or part == "default"
    }
    if not faults:
        try:
            _check_whole(field)
        except Fault as fault:
            faults[fault.part] = fault.cause
    errors |= {f"{address}.{part}": cause for part, cause in faults.items()}
    if field["type"] in CONTAINERS:
        field["fields"] = _clean_list(field.get("fields", []), f"{address}.fields", errors)
    return field


def _refuse(part: str, type_name: str) -> NoReturn:
    if part in ALL_PARTS:
        raise Fault(f"A field of type {type_name} has no {part}.")
    if part == "multiple":
        raise Fault("There is no such key. For several answers, use the type multiple_choice.")
    near = get_close_matches(part[:40], PARTS[type_name], n=1)
    raise Fault("There is no such key." + "".join(f" Did you mean {name}?" for name in near))


def _check_whole(field: Field) -> None:
    """Checks what depends on more than one of a field's parts."""
    kind = TYPES[field["type"]]
    unlabelled = (field["type"] in ("calculation", "section") or "picture" in field) and field[
        "key"
    ]
    if not field["label"] and not unlabelled:
        raise Fault("Give the field a label.", "label")
    if field["type"] == "calculation" and "calculation" not in field:
        raise Fault("Give the expression to calculate.", "calculation")
    if field["type"] == "section" and field["required"]:
        raise Fault("A section cannot be required, but its questions can.", "required")
    if field["type"] == "repeat" and not field.get("fields"):
        raise Fault("Put at least one question in the repeat.", "fields")
    if (
        len(sources := [one for one in ("default", "default_from", "calculation") if one in field])
        > 1
    ):
        raise Fault(f"Give either {sources[0]} or {sources[1]}.", sources[0])
    kind.check_settings(field)
    if "default" in field:
        try:
            field["default"] = kind.read(field, field["default"])
        except Fault as fault:
            raise Fault(fault.cause, "default") from None


def _key(value: Any) -> str:
    key = parts.text(value, limits.MAX_KEY)
    if key and (not re.fullmatch(NAME, key) or key in RESERVED_KEYS):
        raise Fault("Use letters, digits, _, - and full stops, with a letter or _ first.")
    return key


def _inner_fields(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise Fault("Give a list of fields.")
    return value


def _parts_of(type_name: str) -> dict[str, Callable[[Any], Any]]:
    """Returns the check for each part that a field of this type may have."""
    kind = TYPES[type_name]
    checks: dict[str, Callable[[Any], Any]] = {
        "key": _key,
        "type": str,
        "label": parts.text,
        "help": parts.text,
        "picture": parts.picture_name,
        "translations": partial(parts.translations, parts=TRANSLATED),
        "required": parts.flag,
        "relevant": _expression,
        "lists": clean_lists,
    }
    if type_name != "section":
        checks |= {"required_if": _expression, "required_message": parts.text}
    if type_name in CONTAINERS:
        checks["fields"] = _inner_fields
    elif kind.holds:
        checks |= {"constraint": _expression, "constraint_message": parts.text}
    if kind.from_logic:
        checks |= {"calculation": _expression, "reset_by": _expression}
    if kind.from_logic and type_name != "calculation":
        checks |= {"default": lambda value: value, "default_from": _expression}
        checks["read_only"] = parts.flag
    return checks | dict.fromkeys(kind.rules, _expression) | dict(kind.settings)


PARTS = {name: _parts_of(name) for name in TYPES}
ALL_PARTS = {part for checks in PARTS.values() for part in checks}


def _give_keys(fields: list[Field], earlier: Collection[Field]) -> dict[str, str]:
    """Fills in the missing keys, and returns the errors of those given twice."""
    placed = list(walk(fields))
    given = {field["key"] for field, _, _ in placed}
    may_rename = format_of(fields) == 1  # Logic refers to keys, and results cope with a reused one.
    measured: dict[str, set[tuple[str, str]]] = {}
    for old in earlier:
        measured.setdefault(old["key"], set()).add((old["type"], old.get("unit", "")))
    errors, used = {}, set()
    for field, _, address in placed:
        key, measure = field["key"], (field["type"], field.get("unit", ""))
        retyped = any(old != field["type"] for old, _ in measured.get(key, ()))
        if key in used:
            errors[f"{address}.key"] = "Another field has this key."
        elif not key or (retyped and may_rename):
            field["key"] = next(
                key
                for key in _keys_from(field["label"] or key)
                if key not in used and key not in given and measured.get(key, set()) <= {measure}
            )
        used.add(field["key"])
    return errors


def _keys_from(label: str) -> Iterator[str]:
    plain = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode().lower()
    words = "_".join(re.findall(r"[a-z0-9]+", re.sub(r"[^\w\s-]", "", plain)))
    stem = words[:30].rstrip("_").lstrip("0123456789_") or "field"
    return (stem if number == 1 else f"{stem}_{number}" for number in count(1))


def _check_totals(fields: list[Field]) -> dict[str, str]:
    choices = 0
    for placed in walk(fields):
        field = placed.field
        choices += sum(map(len, [field.get("choices", []), *field.get("lists", {}).values()]))
        longest_path = "/200/".join([*placed.repeats, field["key"], ""])
        if field["type"] in ("photo", "photos") and len(longest_path) > limits.MAX_PATH:
            return {f"{placed.address}.key": "Shorten this key, or those of its repeats."}
    needed = sum(f["type"] in ("photo", "photos") and f["required"] for f in fields)
    totals = (
        (choices, limits.MAX_CHOICES, "choices"),
        (needed, limits.MAX_PHOTOS, "required photos"),
        (len(languages_of(fields)), limits.MAX_LANGUAGES, "languages"),
        (len(json.dumps(fields, ensure_ascii=False).encode()), limits.MAX_FORM_BYTES, "bytes"),
    )
    for total, most, what in totals:
        if total > most:
            return {"fields": f"A form can have at most {most:,} {what}. This has {total:,}."}
    return {}
