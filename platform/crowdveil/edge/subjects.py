"""What a model can be trained on: one question's photos, and a list question's answers."""

from collections import Counter
from typing import Any, NamedTuple

from crowdveil.campaigns.models import Campaign, Photo, Reading
from crowdveil.campaigns.readings.questions import FormQuestion, questions_of
from crowdveil.core.problems import Code, Problem
from crowdveil.edge.models import is_photo_of
from crowdveil.forms.structure import entries_of
from crowdveil.forms.wording import plain
from offloading.split.card import MAX_TRAINED_LABELS
from offloading.split.photos import LEAST_PER_LABEL

LATEST_PHOTOS = 30_000  # among which examples are looked for
MOST_EXAMPLES = 3000  # about two minutes of one core
LEAST_SHARE = 30  # of those that an answer may have, however many others there are


class Subject(NamedTuple):
    photo: FormQuestion
    question: FormQuestion

    def __str__(self) -> str:
        return f"“{self.question.title}”, from the photo “{self.photo.title}”"

    def worded(self, answer: str) -> str:
        choice = self.question.choices.get(answer)
        return plain(choice.label) if choice else answer


class AnsweredPhoto(NamedTuple):
    photo: int
    file: str
    reading: int
    site: int
    answer: str


def subjects_of(campaign: Campaign) -> list[Subject]:
    """Pairs each photo question with each list question that has one answer for such a photo."""
    questions = questions_of(campaign)
    found: dict[tuple[str, str], Subject] = {}
    for question in (one for one in questions if one.holds == "choice"):
        for photo in (one for one in questions if one.holds in ("photo", "photos")):
            if photo.repeats[: len(question.repeats)] == question.repeats:
                found.setdefault((photo.key, question.key), Subject(photo, question))
    return list(found.values())


def find_subject(campaign: Campaign, photo: str = "", question: str = "") -> Subject:
    """Either key may be left out if the form offers only one."""
    if not (subjects := subjects_of(campaign)):
        cause = "The form needs a photo question, and a list question about what the photo shows."
        raise Problem(Code.CONFLICT, cause)
    for part, given in {"question": question, "photo": photo}.items():
        keys = list(dict.fromkeys(getattr(subject, part).key for subject in subjects))
        if (key := given or (len(keys) == 1 and keys[0])) not in keys:
            raise Problem(Code.INVALID, f"Choose one of {', '.join(keys)}.", field=part)
        subjects = [subject for subject in subjects if getattr(subject, part).key == key]
    return subjects[0]


def answer_beside(
    photo_path: str, answers: dict[str, Any], repeats: tuple[str, ...], key: str
) -> tuple[str, Any]:
    """Returns the path and the answer that go with a photo: in a repeat, those of its entry."""
    for entry in entries_of(answers, repeats):
        if photo_path.startswith(entry.prefix):
            return entry.prefix + key, entry.answers.get(key)
    return "", None


def examples_for(campaign: Campaign, subject: Subject) -> list[AnsweredPhoto]:
    """Picks the latest approved photos of each answer that has enough. Raises unless two do."""
    found = _answered_photos(campaign, subject)
    readings = Counter(answer for _, answer in {(one.reading, one.answer) for one in found})
    commonest = sorted(readings, key=lambda answer: (-readings[answer], answer))
    enough = [answer for answer in commonest if readings[answer] >= LEAST_PER_LABEL]
    if len(enough) < 2:
        counts = ", ".join(f"{subject.worded(one)} {readings[one]}" for one in commonest[:5])
        raise Problem(
            Code.CONFLICT,
            f"Two answers to “{subject.question.title}” each need {LEAST_PER_LABEL} approved "
            f"readings with the photo “{subject.photo.title}”. So far: {counts or 'none'}.",
        )
    by_answer: dict[str, list[AnsweredPhoto]] = {one: [] for one in enough[:MAX_TRAINED_LABELS]}
    for one in found:
        by_answer.get(one.answer, []).append(one)
    share = max(LEAST_SHARE, MOST_EXAMPLES // len(by_answer))
    return [one for photos in by_answer.values() for one in photos[:share]]


def _answered_photos(campaign: Campaign, subject: Subject) -> list[AnsweredPhoto]:
    question = subject.question
    photos = Photo.objects.filter(
        reading__campaign=campaign,
        reading__state=Reading.State.APPROVED,
        reading__form__in=question.forms,
        field__contains=subject.photo.key,
    )
    rows = photos.order_by("-pk").values_list(
        "pk", "file", "reading", "reading__task__site", "field", "reading__answers"
    )
    found = []
    for photo, file, reading, site, path, answers in rows[:LATEST_PHOTOS]:
        _, answer = answer_beside(path, answers, question.repeats, question.key)
        if is_photo_of(subject.photo.key, path) and answer is not None:
            found.append(AnsweredPhoto(photo, file, reading, site, answer))
    return found
