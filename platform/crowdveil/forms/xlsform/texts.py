"""An XLSForm's labels, hints and choices, in each of its languages."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from crowdveil.forms.choices import Choice
from crowdveil.forms.parts import Field

UNNAMED = "default"  # pyxform's language for a column that names none
NOT_ATTRIBUTES = ("name", "label", "media", "list name", "list_name", "__row")


def language_code(name: str) -> str:
    """Takes `fr` from `French (fr)`. A name with no code stays, and phones match it by name."""
    found = re.search(r"[(（]\s*([A-Za-z]{2,3})((?:-[A-Za-z0-9]{2,8})*)\s*[)）]\s*$", name)
    return found[1].lower() + found[2] if found else name.strip()[:40]


def by_language(text: Any) -> dict[str, str]:
    texts = text if isinstance(text, dict) else {UNNAMED: text}
    return {
        name: words for name, words in texts.items() if isinstance(words, str) and words.strip()
    }


def _labels(element: dict[str, Any]) -> Iterator[dict[str, str]]:
    yield by_language(element.get("label"))
    for child in element.get("children", []):
        yield from _labels(child)


class Texts:
    def __init__(self, survey: dict[str, Any]) -> None:
        used = list(dict.fromkeys(name for label in _labels(survey) for name in label))
        stated = survey["default_language"]
        same = [name for name in used if language_code(name) == language_code(stated)]
        self.main = next(iter(same or [stated] * (UNNAMED in used) or used), UNNAMED)
        self.language = "" if self.main == UNNAMED else language_code(self.main)

    def gather(self, **given: Any) -> dict[str, Any]:
        """Returns each part in the main language, and the rest under `translations`."""
        gathered: dict[str, Any] = {}
        for part, text in given.items():
            if texts := by_language(text):
                main = texts.get(self.main) or texts.get(UNNAMED) or next(iter(texts.values()))
                gathered[part] = main
                for name, words in texts.items():
                    if name not in (self.main, UNNAMED):
                        translated = gathered.setdefault("translations", {})
                        translated.setdefault(language_code(name), {})[part] = words
        return gathered

    def choice(self, row: dict[str, Any]) -> Choice:
        choice = {"name": str(row["name"]), **self.gather(label=row.get("label"))}
        if picture := self.gather(picture=picture_of(row)).get("picture"):
            choice["picture"] = picture  # A choice has one picture for all languages.
        attributes = {
            name: value
            for name, value in row.items()
            if isinstance(value, str) and name not in NOT_ATTRIBUTES
        }
        return choice | ({"attributes": attributes} if attributes else {})


def hint_of(element: dict[str, Any]) -> dict[str, str]:
    """Returns the hint by language, with any guidance below it."""
    hint, guidance = (by_language(element.get(column)) for column in ("hint", "guidance_hint"))

    def lines(language: str) -> list[str]:
        return [one.get(language) or one.get(UNNAMED, "") for one in (hint, guidance)]

    return {language: "\n".join(lines(language)).strip() for language in hint | guidance}


def rewrite_texts(
    field: Field, pattern: re.Pattern[str], change: Callable[[re.Match[str]], str]
) -> None:
    for texts in (field, *field.get("translations", {}).values()):
        for part in ("label", "help", "constraint_message", "required_message"):
            if part in texts:
                texts[part] = pattern.sub(change, texts[part])


def media_of(element: dict[str, Any]) -> dict[str, Any]:
    return media if isinstance(media := element.get("media"), dict) else {}


def picture_of(element: dict[str, Any]) -> dict[str, str]:
    """Returns the picture's file name by language, without any folder."""
    names = by_language(media_of(element).get("image"))
    return {language: re.split(r"[/\\]", name)[-1] for language, name in names.items()}
