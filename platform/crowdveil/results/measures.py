"""What can be mapped of a campaign's readings, across all versions of its form."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from operator import itemgetter
from typing import Any

import numpy as np
from django.db.models import QuerySet

from crowdveil.campaigns.models import Campaign, Reading
from crowdveil.campaigns.readings.questions import FormQuestion, questions_of, read_answers
from crowdveil.core.db.columns import Arrays
from crowdveil.core.db.numbers import Includes, NumberAt, read_numbers
from crowdveil.forms.types import SOUND_LEVELS, SOUND_MARKS, SOUND_UNIT
from crowdveil.forms.wording import plain

MOST_SHARES = 500  # of one question's choices


@dataclass(frozen=True)
class Measure:
    name: str
    label: str
    unit: str
    statistic: str  # the usual one
    question: FormQuestion | None = None
    forms: list[int] | None = None  # that could have given it, if not all that ask the question
    of_answer: Callable[[Any], float] = float
    in_sql: NumberAt | None = None  # the same outside a repeat, and faster. A share is 1 or 0
    is_number: bool = False  # so that another statistic may be chosen

    @property
    def is_sound(self) -> bool:
        return self.question is not None and self.question.holds == "sound"

    def read(self, readings: QuerySet[Reading], **columns: Any) -> Arrays:
        """Reads `columns`, the `value` and a sound's marks. A repeat has a row for each entry."""
        if (question := self.question) is None:
            found = read_numbers(readings, **columns)
            return found | {"value": np.ones(len(found[min(found)]))}
        readings = readings.filter(form__in=self.forms or question.forms)
        marks = SOUND_MARKS if self.is_sound else ()
        if self.in_sql and not question.repeats:
            columns |= {mark: NumberAt("answers", question.key, mark) for mark in marks}
            found = read_numbers(readings, **columns, value=self.in_sql)
            return found if self.is_number else found | {"value": 100 * found["value"]}
        found = read_answers(readings, question, **columns)
        found |= {mark: np.array([sound[mark] for sound in found["answer"]]) for mark in marks}
        return found | {"value": np.fromiter(map(self.of_answer, found["answer"]), float)}


COUNT = Measure("__count", "Number of readings", "", "count")


def measures_of(campaign: Campaign) -> list[Measure]:
    """Lists what can be mapped: numbers, then the share that gave each answer, then the count."""
    measures = [
        measure
        for question in questions_of(campaign)
        if question.holds in MEASURES
        for measure in MEASURES[question.holds](question, _label(question))
    ]
    return [*sorted(measures, key=lambda measure: not measure.is_number), COUNT]


def _label(question: FormQuestion) -> str:
    return question.title + ", by entry" * bool(question.repeats)


def _number(question: FormQuestion, label: str) -> Iterator[Measure]:
    unit, statistic = question.field.get("unit", ""), question.field.get("aggregate", "median")
    in_sql = NumberAt("answers", question.key)
    yield Measure(question.name, label, unit, statistic, question, in_sql=in_sql, is_number=True)


def _entries(question: FormQuestion, label: str) -> Iterator[Measure]:
    label = f"{label}: number of entries, where there are any"
    yield Measure(question.name, label, "", "mean", question, of_answer=len, is_number=True)


def _sound(question: FormQuestion, label: str) -> Iterator[Measure]:
    for level, title in SOUND_LEVELS.items():
        name = question.name if level == "laeq" else f"{question.name}__{level}"
        statistic = "energy_mean" if level == "laeq" else "median"
        yield Measure(
            name,
            f"{label}: {title}",
            SOUND_UNIT,
            statistic,
            question,
            of_answer=itemgetter(level),
            in_sql=NumberAt("answers", question.key, level),
            is_number=True,
        )


def _yes(question: FormQuestion, label: str) -> Iterator[Measure]:
    of_answer, in_sql = partial(_share_of, True), NumberAt("answers", question.key)
    yield Measure(question.name, f"{label}: yes", "%", "mean", question, None, of_answer, in_sql)


def _choices(question: FormQuestion, label: str) -> Iterator[Measure]:
    """A choice's share is among the readings whose version of the form offered it."""
    for name, choice in islice(question.choices.items(), MOST_SHARES):
        yield Measure(
            f"{question.name}={name}",
            f"{label}: {plain(choice.label)}",
            "%",
            "mean",
            question,
            choice.forms,
            partial(_share_of, name),
            Includes("answers", question.key, name),
        )


def _share_of(wanted: Any, answer: Any) -> float:
    return 100.0 * (wanted in answer if isinstance(answer, list) else answer == wanted)


MEASURES = {
    "number": _number,
    "sound": _sound,
    "entries": _entries,
    "boolean": _yes,
    "choice": _choices,
    "choices": _choices,
}
