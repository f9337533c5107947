"""A reading's answers, in the words of the form's version that the worker saw."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from crowdveil.campaigns.models import Photo, Reading
from crowdveil.campaigns.readings.outliers import Outlier
from crowdveil.forms.corrections import Answered, differences
from crowdveil.forms.parts import Field
from crowdveil.forms.structure import opened
from crowdveil.forms.types import holds
from crowdveil.forms.wording import in_words, titles_of


class ShownAnswer(NamedTuple):
    question: str
    text: str
    flag: Outlier | None
    photo: Photo | None


def shown_originals(reading: Reading) -> list[ShownAnswer]:
    """Lists what the worker sent, wherever that has been corrected."""
    return [
        ShownAnswer(
            one.title,
            "No answer" if one.answer is None else in_words(one.field, one.answer),
            None,
            None,
        )
        for one in originals_of(reading).values()
    ]


def originals_of(reading: Reading) -> dict[str, Answered]:
    if reading.original_answers is None:
        return {}
    return differences(reading.form.fields, reading.original_answers, reading.answers)


def shown_answers(reading: Reading, flags: list[Outlier]) -> list[ShownAnswer]:
    photos = {photo.field: photo for photo in reading.photos.all()}
    pictured = sorted(photos | reading.labels, key=lambda path: (len(path), path))
    flagged, titles = {flag.key: flag for flag in flags}, titles_of(reading.form.fields)

    def shown(fields: list[Field], answers: Any, prefix: str, entry: str) -> Iterator[ShownAnswer]:
        for field in opened(fields):
            key = field["key"]
            path, answer = prefix + key, answers.get(key)
            if holds(field) in ("photo", "photos"):
                # A phone may send a photo's label and keep the photo.
                for own in (one for one in pictured if f"{one}/".startswith(f"{path}/")):
                    label = reading.labels.get(own, "")
                    yield ShownAnswer(entry + titles[key], label, None, photos.get(own))
            elif holds(field) == "entries":
                for position, inner in enumerate(answer or [], 1):
                    title = f"{entry}{titles[key]} {position}: "
                    yield from shown(field["fields"], inner, f"{path}/{position}/", title)
            elif answer is not None:
                text = in_words(field, answer)
                yield ShownAnswer(entry + titles[key], text, flagged.get(path), None)

    return list(shown(reading.form.fields, reading.answers, "", ""))
