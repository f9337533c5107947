"""The table of a campaign's readings, and a table for each repeat in its form."""

import json
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from django.db.models import BooleanField, ExpressionWrapper, Max

from crowdveil.campaigns.models import Campaign, Photo
from crowdveil.campaigns.models.readings import COUNTED
from crowdveil.campaigns.readings.evidence.flags import all_flags
from crowdveil.campaigns.readings.outliers import outliers_of
from crowdveil.campaigns.readings.questions import FormQuestion, questions_of
from crowdveil.core.db.columns import Epoch, Text
from crowdveil.forms.compiling import moment_of
from crowdveil.forms.structure import entries_of
from crowdveil.results.columns import Source, columns_of
from crowdveil.results.findings import BATCH, TASK_COLUMNS
from crowdveil.results.shown import originals_of

TIMES = ("opens_at", "closes_at", "taken_at")
READING_COLUMNS = {
    "reading": "pk",
    "task": "task",
    **{name: f"task__{path}" for name, path in TASK_COLUMNS.items() if name != "task"},
    "taken_at": "taken_at",
    "state": "state",
    "review_note": "review_note",
    "late": "late",
    "form_version": "form__version",
}
MARKS: dict[str, str | ExpressionWrapper] = {
    "sent_back": "sent_back",
    "outdated": "outdated",
    "counted": ExpressionWrapper(COUNTED, BooleanField()),
}
REVIEW_COLUMNS = ("review_flags", "review_flag_causes", "original_answers", *MARKS)
MOMENTS = ("date", "time", "datetime")

Rows = Iterable[list[Any]]


class Table(NamedTuple):
    name: str
    header: list[str]
    rows: Rows
    moments: dict[str, str]  # the headings of dates and times, each with one of MOMENTS


def in_seconds(columns: dict[str, str]) -> dict[str, Any]:
    return {name: Epoch(path) if name in TIMES else path for name, path in columns.items()}


class ReadingTables:
    """Their TIMES are in seconds since 1970."""

    def __init__(self, campaign: Campaign, photo_link: Callable[[int], str]) -> None:
        self.campaign, self.photo_link = campaign, photo_link
        # A reading that arrives during the download might answer questions that have no column.
        self.newest = campaign.readings.aggregate(last=Max("pk", default=0))["last"]
        self.questions = questions_of(campaign)
        self.repeats = {one.name: one for one in self.questions if one.holds == "entries"}

    def table(self, repeat: FormQuestion | None = None) -> Table:
        """Makes the table with a row for each reading, or for each entry of a repeat."""
        within = (*repeat.repeats, repeat.key) if repeat else ()
        questions = [one for one in self.questions if one.repeats == within]
        header = [*READING_COLUMNS, *(f"{key}__entry" for key in within)]
        taken, moments = {*header, "taken_at_utc"}, {}
        for question in questions:
            name, endings = question.name, columns_of(question).endings
            while name in taken or not taken.isdisjoint(name + ending for ending in endings):
                name += "__answer"
            header += [name + ending for ending in endings]
            taken.update(header[-len(endings) :])
            if (kind := moment_of(question.field) or question.holds) in MOMENTS:
                moments[name] = kind
        for name in () if repeat else REVIEW_COLUMNS:
            while name in taken:  # a question that had the name first keeps it
                name += "_"
            header.append(name)
        rows = self.rows(questions, within, set(repeat.forms) if repeat else None)
        return Table(repeat.name if repeat else "readings", header, rows, moments)

    def rows(
        self, questions: list[FormQuestion], within: tuple[str, ...], forms: set[int] | None
    ) -> Rows:
        asked = [(one.key, set(one.forms), *columns_of(one)) for one in questions]
        outlying = {} if within else outliers_of(self.campaign)
        for row, form, answers, labels, stored, links, review in self.readings(forms):
            for entry in entries_of(answers, within):
                cells, source = [*row, *entry.positions], Source(form, entry.prefix, links, labels)
                for key, asking, endings, spread in asked:
                    if form not in asking:
                        cells += [None] * len(endings)
                    elif spread:
                        cells += spread(entry.answers.get(key), source)
                    else:
                        cells.append(entry.answers.get(key))
                if within:
                    yield cells
                elif stored or row[0] in outlying:
                    kinds, _, causes = zip(
                        *all_flags(stored, outlying.get(row[0], [])), strict=True
                    )
                    yield [*cells, " ".join(dict.fromkeys(kinds)), " ".join(causes), *review]
                else:
                    yield [*cells, None, None, *review]

    def readings(self, forms: set[int] | None) -> Iterable[tuple[Any, ...]]:
        """Reads them batch by batch, so that no cursor stays open during a slow download."""
        wanted = self.campaign.readings.filter(pk__lte=self.newest).order_by("pk")
        wanted = wanted.filter(form__in=forms) if forms else wanted
        paths, last = in_seconds(READING_COLUMNS).values(), 0
        readings = wanted.values_list(
            *paths, *MARKS.values(), "form", Text("answers"), Text("labels"), Text("flags")
        )
        photos = Photo.objects.filter(reading__campaign=self.campaign)
        while batch := list(readings.filter(pk__gt=last)[:BATCH]):
            first, last = batch[0][0], batch[-1][0]
            links: dict[int, dict[str, str]] = {}
            stored = photos.filter(reading__pk__range=(first, last))
            for reading, path, photo in stored.values_list("reading", "field", "pk"):
                links.setdefault(reading, {})[path] = self.photo_link(photo)
            originals = self.originals(first, last)
            # One call reads the whole batch's JSON several times faster than a call for each row.
            texts = (f"[{row[-3]},{row[-2]},{row[-1] or 'null'}]" for row in batch)
            parsed = json.loads(f"[{','.join(texts)}]")
            for (*row, form, _, _, _), (answers, labels, flags) in zip(batch, parsed, strict=True):
                yield (
                    row[: len(paths)],
                    form,
                    answers,
                    labels,
                    flags,
                    links.get(row[0], {}),
                    (originals.get(row[0]), *row[len(paths) :]),
                )

    def originals(self, first: int, last: int) -> dict[int, str]:
        """Gives, for each corrected reading, a JSON object of what was sent in place of what."""
        readings = self.campaign.readings.filter(pk__range=(first, last))
        return {
            reading.pk: json.dumps(
                {path: one.answer for path, one in originals_of(reading).items()},
                ensure_ascii=False,
            )
            for reading in readings.filter(original_answers__isnull=False).prefetch_related("form")
        }
