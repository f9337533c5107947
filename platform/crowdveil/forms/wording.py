"""Labels and answers as plain words, for the pages and files that publishers read."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from crowdveil.forms.choices import choices_of
from crowdveil.forms.parts import Field
from crowdveil.forms.structure import walk
from crowdveil.forms.types import SOUND_MARKS, SOUND_UNIT, holds

MARKUP = re.compile(
    r"</?(span|b|i|u|p|em|strong|font|br)\b[^<>]*>|\*\*|^#+ (?=\D)|^##+", re.I | re.M
)
LANGUAGE_MARK = re.compile(r"^\[lang:[^\]\n]{1,40}\]", re.I | re.M)


def plain(label: str) -> str:
    """Takes out the Markdown and colours that XLSForms put in labels."""
    return MARKUP.sub("", label).strip()


def title_of(field: Field) -> str:
    return plain(field["label"]) or field["key"]


def titles_of(fields: list[Field]) -> dict[str, str]:
    """Gives each field's title by key.

    One that several share follows that of its section. If that is not enough, its key follows it.
    """
    placed = list(walk(fields))
    uses = Counter((title_of(one.field), one.repeats) for one in placed)
    titles = {}
    for one in placed:
        title = title_of(one.field)
        if uses[title, one.repeats] > 1 and one.within and one.within[-1]["type"] == "section":
            title = f"{title_of(one.within[-1])}: {title}"
        titles[one.field["key"]] = title
    asked = [(one.field["key"], one.repeats) for one in placed if holds(one.field)]
    uses = Counter((titles[key], repeats) for key, repeats in asked)
    alike = (key for key, repeats in asked if uses[titles[key], repeats] > 1)
    return titles | {key: f"{titles[key]} ({key})" for key in alike}


def first_version(text: str) -> str:
    """Returns the first language of a description or of instructions."""
    return next((part.strip() for part in LANGUAGE_MARK.split(text) if part.strip()), "")


def version_in(text: str, language: str) -> str:
    """Returns the part of a text that is marked as being in a language, or else its first."""
    for code, version in versions_of(text).items():
        if code.lower().split("-")[0] == language.split("-")[0]:
            return version
    return first_version(text)


def versions_of(text: str) -> dict[str, str]:
    """Splits a text at its marks, by language. What precedes them is under an empty code."""
    codes = ["", *(mark[len("[lang:") : -1].strip() for mark in LANGUAGE_MARK.findall(text))]
    parts = zip(codes, LANGUAGE_MARK.split(text), strict=True)
    return {code: part.strip() for code, part in parts if part.strip()}


def marked(versions: dict[str, str]) -> str:
    """Joins versions into one text. A lone one needs no mark."""
    given = {code: text for code, text in versions.items() if text}
    return "\n".join(
        f"[lang:{code}]\n{text}" if code and len(given) > 1 else text
        for code, text in given.items()
    )


def in_words(field: Field, answer: Any) -> str:
    kind = holds(field)
    return WORDINGS[kind](field, answer) if kind in WORDINGS else str(answer)


def _labels(field: Field, names: list[str]) -> str:
    labels = {choice["name"]: choice["label"] for choice in reversed(choices_of(field))}
    return ", ".join(plain(labels.get(name, name)) for name in names)


def _sound(field: Field, sound: dict[str, Any]) -> str:
    marks = [mark for mark in SOUND_MARKS if sound[mark]] + ["not calibrated"] * (
        not sound["calibrated"]
    )
    others = f"LAmax {sound['lamax']:g}, L10 {sound['l10']:g}, L90 {sound['l90']:g}"
    return (
        f"{sound['laeq']:g} {SOUND_UNIT} over {sound['seconds']:g} s ({others}), {', '.join(marks)}"
    )


WORDINGS: dict[str, Callable[[Field, Any], str]] = {
    "number": lambda field, number: f"{number:.10g} {field.get('unit', '')}".strip(),
    "boolean": lambda field, answer: "Yes" if answer else "No",
    "choice": lambda field, name: _labels(field, [name]),
    "choices": _labels,
    "datetime": lambda field, moment: moment.replace("T", " "),
    "sound": _sound,
}
