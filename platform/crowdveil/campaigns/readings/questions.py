"""A campaign's questions across all the versions of its form, and the answers to one of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Exists, F, OuterRef, QuerySet
from django.db.models.fields.json import KeyTransform

from crowdveil.campaigns.models import Campaign, Reading
from crowdveil.core.db.columns import Arrays
from crowdveil.forms.choices import choices_of
from crowdveil.forms.parts import Field
from crowdveil.forms.structure import entries_of, walk
from crowdveil.forms.types import holds
from crowdveil.forms.wording import titles_of


class FormChoice(NamedTuple):
    label: str  # as last offered
    forms: list[int]


@dataclass
class FormQuestion:
    """A field that has answers. One whose kind of answer, unit or repeat changed is another."""

    name: str  # unique in the campaign
    field: Field  # as last asked
    title: str
    holds: str
    repeats: tuple[str, ...]  # the keys of those that it is in
    forms: list[int]
    choices: dict[str, FormChoice]  # by name

    @property
    def key(self) -> str:
        return self.field["key"]


def questions_of(campaign: Campaign) -> list[FormQuestion]:
    """Lists the current form's questions, then those of earlier forms that anyone answered."""
    found: dict[tuple[Any, ...], FormQuestion] = {}
    names: set[str] = set()
    answered = Exists(Reading.objects.filter(form=OuterRef("pk")))
    current, *earlier = campaign.forms.annotate(answered=answered).order_by("-version")
    for form in [current, *(form for form in earlier if form.answered)]:
        titles = titles_of(form.fields)
        for placed in walk(form.fields):
            field, key = placed.field, placed.field["key"]
            if not (kind := holds(field)):
                continue
            identity = key, kind, field.get("unit", ""), placed.repeats
            if identity not in found:
                name = key
                while name in names:
                    name += f"__v{form.version}"
                names.add(name)
                found[identity] = FormQuestion(
                    name, field, titles[key], kind, placed.repeats, [], {}
                )
            question = found[identity]
            question.forms.append(form.pk)
            for choice in choices_of(field):
                known = question.choices.setdefault(choice["name"], FormChoice(choice["label"], []))
                known.forms.append(form.pk)
    return list(found.values())


def read_answers(readings: QuerySet[Reading], question: FormQuestion, **columns: Any) -> Arrays:
    """Reads a question's answers whole, for those that SQL cannot take apart.

    There is a row for each answer, so several for a reading with a repeat. Besides `columns`, which
    are numbers, it has the `answer` and its `path`.
    """
    outermost = [*question.repeats, question.key][0]
    selected = {
        f"column_{name}": F(one) if isinstance(one, str) else one for name, one in columns.items()
    }
    stored = readings.annotate(**selected, stored=KeyTransform(outermost, "answers"))

    def rows() -> Iterator[tuple[Any, ...]]:
        for *row, value in stored.values_list(*selected, "stored"):
            for entry in entries_of({outermost: value}, question.repeats):
                if (answer := entry.answers.get(question.key)) is not None:
                    yield *row, answer, entry.prefix + question.key

    found = list(zip(*rows(), strict=True)) or [()] * (len(columns) + 2)
    arrays = {name: np.array(cells, float) for name, cells in zip(columns, found, strict=False)}
    return arrays | {"answer": np.fromiter(found[-2], object), "path": np.array(found[-1], object)}
