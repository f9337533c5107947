"""Checks what a publisher sends, on a page or through the API."""

import math
from dataclasses import replace
from datetime import time
from typing import Any

from rest_framework import serializers
from rest_framework.serializers import ValidationError

from crowdveil.campaigns.models import Campaign
from crowdveil.campaigns.models.base import MAX_AMOUNT
from crowdveil.campaigns.models.campaign import FIRST_DAY, LAST_DAY
from crowdveil.core.http.parsers import storable
from crowdveil.core.http.problem_documents import require_valid
from crowdveil.core.http.serializers import Strict
from crowdveil.core.problems import Code, Problem
from crowdveil.imports.terms import WEEKDAYS, TaskDefaults, Window
from crowdveil.pointfiles import tasks
from crowdveil.pointfiles.dates import DAY_FIRST, MONTH_FIRST
from crowdveil.pointfiles.fields import LAT, LON, Field
from crowdveil.pointfiles.formats.encodings import ENCODINGS
from crowdveil.pointfiles.position_columns import LAT_FIRST, LON_FIRST

MAX_DAYS = 732
MAX_WINDOWS = 24  # in a day
MAX_ITEMS = 10_000
MAX_ATTRIBUTES = 200  # in one request
MAX_CORNERS = 1000


class Number(serializers.FloatField):
    def __init__(self, limits: Field, **options: Any) -> None:
        super().__init__(min_value=limits.low, max_value=limits.high, **options)

    def to_internal_value(self, data: Any) -> float:
        if isinstance(data, bool) or not math.isfinite(value := super().to_internal_value(data)):
            self.fail("invalid")
        return value


def money() -> serializers.DecimalField:
    return serializers.DecimalField(12, 2, min_value=0, max_value=MAX_AMOUNT, required=False)


def text(field: Field, **options: Any) -> serializers.CharField:
    longest = tasks.LONGEST[field.name]
    return serializers.CharField(max_length=longest, required=False, allow_blank=True, **options)


class Work(Strict):
    duration_min = Number(tasks.DURATION, required=False)
    reward = money()
    readings = serializers.IntegerField(
        min_value=1, max_value=1000, required=False, help_text="Each from a different account."
    )
    priority = Number(tasks.PRIORITY, required=False)
    skills = serializers.ListField(
        child=serializers.CharField(max_length=tasks.LONGEST_SKILL),
        max_length=tasks.MAX_SKILLS,
        required=False,
    )
    instructions = text(tasks.INSTRUCTIONS)

    def validate_skills(self, names: list[str]) -> tuple[str, ...]:
        if tasks.too_many(skills := tasks.split_skills(",".join(names))):  # a name may be a list
            most = f"{tasks.MAX_SKILLS} skills of {tasks.LONGEST_SKILL} characters"
            raise ValidationError(f"Give at most {most}.")
        return skills


class TimeOfDayField(serializers.TimeField):
    def to_internal_value(self, value: Any) -> time:
        """Reads a time of day.

        Python reads a time that a NUL follows, and a draft stores the text as it was sent.
        """
        return super().to_internal_value(value if storable(value) else "")


class DailyWindowSerializer(Strict):
    opens = TimeOfDayField()
    closes = TimeOfDayField(help_text="The latest start: next day if not after `opens`.")


class DefaultsSerializer(Work):
    """The values for whatever a task does not say itself. Those left out come from the campaign."""

    starts_on = serializers.DateField(required=False)
    ends_on = serializers.DateField(required=False)
    weekdays = serializers.ListField(
        child=serializers.ChoiceField(WEEKDAYS), allow_empty=False, max_length=7, required=False
    )
    windows = serializers.ListField(
        child=DailyWindowSerializer(),
        allow_empty=False,
        max_length=MAX_WINDOWS,
        required=False,
        help_text="On the clocks of the campaign's time zone.",
    )
    repeat = serializers.BooleanField(
        required=False, help_text="False makes one task, from the first opening to the last close."
    )

    def validate_windows(self, windows: list[dict[str, Any]]) -> list[Window]:
        return [Window(**window) for window in windows]


def terms_for(campaign: Campaign, defaults: Any) -> TaskDefaults:
    given = checked(DefaultsSerializer, defaults)
    terms = TaskDefaults.of(campaign, given.get("windows"))
    if "starts_on" in given:
        given.setdefault("ends_on", max(given["starts_on"], terms.ends_on))
    terms = replace(terms, **given)
    if not FIRST_DAY <= terms.starts_on <= LAST_DAY:
        raise Problem(Code.INVALID, "Check the year.", field="starts_on")
    if not 0 <= (terms.ends_on - terms.starts_on).days < MAX_DAYS:
        cause = "The last day must be from the first day to two years after it."
        raise Problem(Code.INVALID, cause, field="ends_on")
    return terms


class CornerSerializer(Strict):
    lat = Number(LAT)
    lon = Number(LON)


class NewTaskSerializer(CornerSerializer, Work):
    """A task to add.

    With neither `opens_at` nor `closes_at`, the place gets every window of the defaults.
    """

    id = text(tasks.ID, help_text="Yours for the site. Exports carry it.")
    name = text(tasks.NAME)
    opens_at = serializers.DateTimeField(required=False)
    closes_at = serializers.DateTimeField(required=False, help_text="The latest start.")
    value = money()
    attributes = serializers.DictField(
        child=serializers.CharField(max_length=10_000, allow_blank=True),
        required=False,
        help_text="Of the site, by name. An empty one is removed, and those left out stay.",
    )

    def validate_attributes(self, attributes: dict[str, str]) -> dict[str, str]:
        if not all(0 < len(name) <= 200 and name.isprintable() for name in attributes):
            raise ValidationError("Give each a name of 1 to 200 printable characters.")
        return attributes

    def validate(self, task: dict[str, Any]) -> dict[str, Any]:
        for name in task.keys() & {"opens_at", "closes_at"}:
            if not 1970 < task[name].year < 2200:
                raise ValidationError({name: "Check the year."})
        return task


class AreaSerializer(Strict):
    area = serializers.ListField(child=CornerSerializer(), min_length=3, max_length=MAX_CORNERS)
    spacing_m = serializers.IntegerField(min_value=10, max_value=100_000)


class AnswersSerializer(Strict):
    """How to read the file. A column is given by its heading, its number from 1, or `none`."""

    sheet = serializers.CharField(max_length=500, required=False, allow_blank=True)
    crs = serializers.CharField(
        max_length=100, required=False, allow_blank=True, help_text="Such as EPSG:27700."
    )
    encoding = serializers.ChoiceField(list(ENCODINGS), required=False, allow_blank=True)
    order = serializers.ChoiceField([LAT_FIRST, LON_FIRST], required=False, allow_blank=True)
    dates = serializers.ChoiceField([DAY_FIRST, MONTH_FIRST], required=False, allow_blank=True)
    decimal = serializers.ChoiceField(["point", "comma"], required=False, allow_blank=True)

    def get_fields(self) -> dict[str, serializers.Field]:
        return super().get_fields() | {
            field.name: serializers.CharField(max_length=200, required=False, allow_blank=True)
            for field in (LAT, LON, *tasks.DETAILS)
        }


def checked(kind: type[serializers.Serializer], data: Any) -> dict[str, Any]:
    serializer = kind(data=data)
    require_valid(serializer)
    return dict(serializer.validated_data)
