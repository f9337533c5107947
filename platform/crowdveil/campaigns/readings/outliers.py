"""Flags numbers that lie far from those around them, for a person to look at.

A number is compared with the median of its task or, if that has under three readings, of its site
or else the campaign. Three readings say little about spread, so that is pooled over all groups of
the same kind. The test is Iglewicz and Hoaglin's modified z-score.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from django.core.cache import cache
from django.db.models import Count, QuerySet, Sum

from assignment.pools import Bools, Floats, Ints
from crowdveil.campaigns.models import Campaign, Reading
from crowdveil.campaigns.models.readings import COUNTED
from crowdveil.campaigns.readings.answers import compiled
from crowdveil.campaigns.readings.questions import FormQuestion, questions_of, read_answers
from crowdveil.core.db.columns import Arrays
from crowdveil.core.db.numbers import NumberAt, read_numbers
from crowdveil.core.grouping import sort_within
from crowdveil.core.tokens import fingerprint
from crowdveil.forms.structure import entries_of
from crowdveil.forms.types import TYPES

LIMIT = 3.5  # standard deviations
LEAST_GROUP = 3
LEAST_DEVIATIONS = 4  # to estimate a spread from, which five readings of one task give
MOST_FLAGS = 10_000  # of one question, the furthest first: more than anyone would look at
LARGE = 50_000  # readings, above which a pass over them all is too slow to follow every change
QUESTIONS_AT_ONCE = 10  # whose answers are in memory together
# Any point of a scale is a fair answer, and a calculation only repeats the slip behind it.
MEASURED = ("number", "integer", "sound_level")
GROUPS = ("task", "site", "campaign")
RECENT, RECENT_AT_SITE = 150, 50  # the readings that a new one is held against as it arrives


class Outlier(NamedTuple):
    key: str  # or in a repeat its path, such as shelves/2/price
    usual: float
    among: str  # one of GROUPS


def outliers_of(campaign: Campaign) -> dict[int, list[Outlier]]:
    """Finds the outliers among the readings that count in the results, by the reading's id.

    A large campaign's may be a minute old. Its newest readings were tested as they arrived.
    """
    key = f"outliers:{campaign.pk}:{campaign.created_at.timestamp()}"
    if (flags := cache.get(key)) is None:
        if not campaign.readings.all()[LARGE:].exists():
            key += _stamp(campaign)
        flags = cache.get_or_set(key, partial(_find_outliers, campaign), 60)
    return flags


def _find_outliers(campaign: Campaign) -> dict[int, list[Outlier]]:
    by_question: dict[str, list[tuple[int, Outlier]]] = defaultdict(list)
    measured = [one for one in questions_of(campaign) if one.field["type"] in MEASURED]
    for question, found in _numbers(campaign.readings.filter(COUNTED), measured):
        values = found["value"]
        scores, usual, among = score(values, [found["task"], found["site"], np.zeros_like(values)])
        far = np.flatnonzero(scores > LIMIT)
        for row in far[np.lexsort((found["id"][far], -scores[far]))[:MOST_FLAGS]]:
            path = found["path"][row] if "path" in found else question.key
            flag = Outlier(path, float(usual[row]), GROUPS[among[row]])
            by_question[question.name].append((int(found["id"][row]), flag))
    flags: dict[int, list[Outlier]] = {}
    for question in measured:  # in the form's order
        for reading, flag in by_question[question.name]:
            flags.setdefault(reading, []).append(flag)
    return flags


def _stamp(campaign: Campaign) -> str:
    """Changes with the readings that count, and with their answers."""
    counted = campaign.readings.filter(COUNTED)
    return fingerprint(str(counted.aggregate(Count("pk"), Sum("pk"), Sum("corrections"))))


def outliers_on_arrival(campaign: Campaign, reading: Reading) -> Iterator[Outlier]:
    """Tests a new reading against the latest ones alone, so that it is quick in any campaign."""
    if not any(field["type"] in MEASURED for field in compiled(reading.form).by_key.values()):
        return
    counted = Reading.objects.filter(COUNTED).order_by("-pk").values_list("pk", flat=True)
    ids = {
        *counted.filter(campaign=campaign)[:RECENT],
        *counted.filter(task__site=reading.task.site_id)[:RECENT_AT_SITE],
    }
    columns = ("pk", "task", "task__site", "form", "answers")
    recent = list(Reading.objects.filter(pk__in=ids).values_list(*columns))
    for question in questions_of(campaign):
        if question.field["type"] not in MEASURED or reading.form_id not in question.forms:
            continue
        to_number = TYPES[question.field["type"]].to_logic
        found = [
            (pk, entry.prefix + question.key, (to_number(answer), task, site, 0))
            for pk, task, site, form, answers in recent
            if form in question.forms
            for entry in entries_of(answers, question.repeats)
            if (answer := entry.answers.get(question.key)) is not None
        ]
        values, *groupings = np.array([row for *_, row in found], float).reshape(-1, 4).T
        scores, usual, among = score(values, groupings)
        for row in np.flatnonzero(scores > LIMIT):
            if found[row][0] == reading.pk:
                yield Outlier(found[row][1], float(usual[row]), GROUPS[among[row]])


def _numbers(
    readings: QuerySet[Reading], questions: list[FormQuestion]
) -> Iterator[tuple[FormQuestion, Arrays]]:
    """Reads each answer's `value`, with its reading's `id`, `task` and `site`.

    Questions that the same forms ask outside a repeat are read in one pass.
    """
    columns, together = {"id": "pk", "task": "task", "site": "task__site"}, defaultdict(list)
    for question in questions:
        if not question.repeats:
            together[tuple(question.forms)].append(question)
            continue
        found = read_answers(readings.filter(form__in=question.forms), question, **columns)
        to_number = TYPES[question.field["type"]].to_logic
        yield question, found | {"value": np.fromiter(map(to_number, found["answer"]), float)}
    for forms, asked in together.items():
        for start in range(0, len(asked), QUESTIONS_AT_ONCE):
            some = {f"q{at}": one for at, one in enumerate(asked[start:][:QUESTIONS_AT_ONCE])}
            values = {name: _number_of(question) for name, question in some.items()}
            found = read_numbers(readings.filter(form__in=forms), **columns, **values)
            for name, question in some.items():
                given = np.isfinite(found[name])
                own = {column: found[column][given] for column in columns}
                yield question, own | {"value": found[name][given]}


def _number_of(question: FormQuestion) -> NumberAt:
    return NumberAt("answers", question.key, *["laeq"] * (question.holds == "sound"))


def score(values: Floats, groupings: list[Floats]) -> tuple[Floats, Floats, Ints]:
    """Scores each value, and gives the median that it was held against and that one's grouping."""
    scores, usual = np.zeros_like(values), np.zeros_like(values)
    among = np.full(len(values), -1)
    for level, groups in enumerate(groupings):
        if (among >= 0).all():
            break
        if not _has_group(groups):  # as where each task has one reading
            continue
        medians, enough, telling = _medians(values, groups)
        if telling.sum() < LEAST_DEVIATIONS:
            continue
        rows, deviations = enough & (among < 0), np.abs(values - medians)
        among[rows], usual[rows] = level, medians[rows]
        spread = 1.4826 * np.median(deviations[telling]) or 1.2533 * deviations[telling].mean()
        if spread:
            scores[rows] = deviations[rows] / spread
        del medians, deviations  # or they would be held while the next grouping is sorted
    return scores, usual, among


def _has_group(groups: Floats) -> bool:
    in_order = np.sort(groups)
    return bool((in_order[LEAST_GROUP - 1 :] == in_order[: 1 - LEAST_GROUP]).any())


def _medians(values: Floats, groups: Floats) -> tuple[Floats, Bools, Bools]:
    """Returns each value's group median, if that group is large enough, and if it shows spread."""
    order, starts, sizes = sort_within(groups, values)
    low, high = order[starts + (sizes - 1) // 2], order[starts + sizes // 2]
    medians, enough = np.empty_like(values), np.empty(len(values), bool)
    medians[order] = np.repeat(values[low] / 2 + values[high] / 2, sizes)
    enough[order] = np.repeat(sizes >= LEAST_GROUP, sizes)
    telling = enough.copy()
    telling[low[low == high]] = False  # a group's middle value is its median: that says nothing
    return medians, enough, telling
