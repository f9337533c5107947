"""Flags numbers that lie far from those around them, for a person to look at.

A number is compared with the median of its task or, if that has under three readings, of its site
or else the campaign. Three readings say little about spread, so that is pooled over all groups of
the same kind. The test is Iglewicz and Hoaglin's modified z-score.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from django.core.cache import cache
from django.db.models import Count, FloatField, QuerySet, Sum
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast

from assignment.pools import Floats, Ints
from crowdveil.campaigns.models import Campaign, Reading
from crowdveil.campaigns.models.readings import COUNTED
from crowdveil.campaigns.readings.answers import compiled
from crowdveil.campaigns.readings.questions import FormQuestion, questions_of, read_answers
from crowdveil.core.db.columns import Arrays, read_columns
from crowdveil.forms.structure import entries_of
from crowdveil.forms.types import TYPES

LIMIT = 3.5  # standard deviations
LEAST_GROUP = 3
LEAST_DEVIATIONS = 4  # to estimate a spread from, which five readings of one task give
MOST_FLAGS = 10_000  # of one question, the furthest first: more than anyone would look at
# Any point of a scale is a fair answer, and a calculation only repeats the slip behind it.
MEASURED = ("number", "integer", "sound_level")
GROUPS = ("task", "site", "campaign")
RECENT, RECENT_AT_SITE = 150, 50  # the readings that a new one is held against as it arrives


class Flag(NamedTuple):
    key: str  # or in a repeat its path, such as shelves/2/price
    usual: float
    among: str  # one of GROUPS


def flags_of(campaign: Campaign) -> dict[int, list[Flag]]:
    """Finds the outliers among the readings that count in the results, by the reading's id."""
    readings = campaign.readings.filter(COUNTED)
    count, ids = readings.aggregate(count=Count("*"), ids=Sum("pk")).values()
    stamp = f"outliers:{campaign.pk}:{campaign.created_at.timestamp()}:{count}:{ids}"
    if (flags := cache.get(stamp)) is not None:
        return flags
    flags = {}
    for question in questions_of(campaign):
        if question.field["type"] not in MEASURED:
            continue
        found = _numbers(readings.filter(form__in=question.forms), question)
        values = found["value"]
        scores, usual, among = score(values, [found["task"], found["site"], np.zeros_like(values)])
        furthest = np.argsort(-scores)[:MOST_FLAGS]
        for row in furthest[scores[furthest] > LIMIT]:
            path = found["path"][row] if "path" in found else question.key
            flag = Flag(path, float(usual[row]), GROUPS[among[row]])
            flags.setdefault(int(found["id"][row]), []).append(flag)
    cache.set(stamp, flags, 60)
    return flags


def outliers_on_arrival(campaign: Campaign, reading: Reading) -> Iterator[Flag]:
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
                yield Flag(found[row][1], float(usual[row]), GROUPS[among[row]])


def _numbers(readings: QuerySet[Reading], question: FormQuestion) -> Arrays:
    """Reads each answer's `value`, with its reading's `id`, `task` and `site`."""
    columns = {"id": "pk", "task": "task", "site": "task__site"}
    if question.holds == "number" and not question.repeats:
        number = Cast(KeyTextTransform(question.key, "answers"), FloatField())
        found = read_columns(readings, **columns, value=number)
        return {name: column[np.isfinite(found["value"])] for name, column in found.items()}
    found = read_answers(readings, question, **columns)
    to_number = TYPES[question.field["type"]].to_logic
    return found | {"value": np.fromiter(map(to_number, found["answer"]), float)}


def score(values: Floats, groupings: list[Floats]) -> tuple[Floats, Floats, Ints]:
    """Scores each value, and gives the median that it was held against and that one's grouping."""
    scores, usual = np.zeros_like(values), np.zeros_like(values)
    among = np.full(len(values), -1)
    for level, groups in enumerate(groupings):
        order = np.lexsort((values, groups))
        _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
        low, high = order[starts + (sizes - 1) // 2], order[starts + sizes // 2]
        medians, enough = np.empty_like(values), np.empty(len(values), bool)
        medians[order] = np.repeat(values[low] / 2 + values[high] / 2, sizes)
        enough[order] = np.repeat(sizes >= LEAST_GROUP, sizes)
        deviations, telling = np.abs(values - medians), enough.copy()
        telling[low[low == high]] = False  # a group's middle value is its median: that says nothing
        if telling.sum() < LEAST_DEVIATIONS:
            continue
        rows = enough & (among < 0)
        among[rows], usual[rows] = level, medians[rows]
        spread = 1.4826 * np.median(deviations[telling]) or 1.2533 * deviations[telling].mean()
        if spread:
            scores[rows] = deviations[rows] / spread
    return scores, usual, among
