"""Choosing among a campaign's tasks and readings, the same way on a page and in the API."""

from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from typing import Any

import django_filters as filters
from django import forms
from django.core.validators import MaxValueValidator
from django.db.models import Q, QuerySet
from drf_spectacular.utils import extend_schema_field

from assignment.reasons import Reason
from crowdveil.campaigns.attributes import having
from crowdveil.campaigns.models import Campaign, Reading, Site, Task
from crowdveil.campaigns.offers.states import ABANDONED
from crowdveil.campaigns.readings.evidence.flags import Kind, flagged
from crowdveil.core.db.text import containing
from crowdveil.core.http.problem_documents import require_valid


class IdFilter(filters.NumberFilter):
    """A plain number: a list of choices would be a way to learn of others' rows."""

    field_class = forms.IntegerField

    def get_max_validator(self) -> MaxValueValidator:
        return MaxValueValidator(2**63 - 1)


@extend_schema_field(bool)
class YesNoFilter(filters.TypedChoiceFilter):
    """Refuses a misspelling, which django-filter's BooleanFilter would take for no filter."""

    def __init__(self, **options: Any) -> None:
        spellings = {"true": True, "false": False, "True": True, "False": False}
        choices = [(text, text) for text in spellings]
        super().__init__(choices=choices, coerce=spellings.get, **options)


class Selection(filters.FilterSet):
    up_to = IdFilter("pk", "lte", min_value=0, help_text="Only ids up to this one.")
    attribute = filters.CharFilter(method="at_sites", help_text="An attribute that the site has.")
    attribute_value = filters.CharFilter(method="at_sites", help_text="Its exact value.")
    attributes_path = "site__attributes"

    def __init__(self, *args: Any, campaign: Any = None, **options: Any) -> None:
        super().__init__(*args, **options)
        self.campaign = campaign

    def at_sites(self, rows: QuerySet[Any], name: str, _: str) -> QuerySet[Any]:
        attribute, value = (self.form.cleaned_data[x] for x in ("attribute", "attribute_value"))
        if name == "attribute" and value:  # the value's own filter does it
            return rows
        return having(rows, self.attributes_path, attribute, value)

    def rows(self) -> QuerySet[Any]:
        """Applies the filters.

        A filter that cannot be read is refused. To skip it would widen a bulk change.
        """
        require_valid(self)
        return self.qs


class TaskSelection(Selection):
    state = filters.ChoiceFilter(choices=Task.State.choices)
    reason = filters.ChoiceFilter(
        choices=[(reason.name.lower(), reason.label) for reason in Reason], method="with_reason"
    )
    upcoming = YesNoFilter(method="yet_to_open", help_text="Whether its window is still to come.")
    site = IdFilter(min_value=0)
    search = filters.CharFilter(
        method="named", max_length=200, help_text="Part of a site's name or key."
    )
    day = filters.DateFilter(method="opening_on", help_text="The local day on which it opens.")
    abandoned = YesNoFilter(method="left_undone", help_text="Whether a worker abandoned it.")

    def left_undone(self, tasks: QuerySet[Task], _: str, wanted: bool) -> QuerySet[Task]:
        abandoned = Q(pk__in=self.campaign.offers.filter(ABANDONED).values("task"))
        return tasks.filter(abandoned if wanted else ~abandoned)

    def with_reason(self, tasks: QuerySet[Task], _: str, name: str) -> QuerySet[Task]:
        return tasks.filter(state=Task.State.OPEN, reason=Reason[name.upper()])

    def yet_to_open(self, tasks: QuerySet[Task], _: str, wanted: bool) -> QuerySet[Task]:
        later = Q(opens_at__gt=self.campaign.now())
        return tasks.filter(later if wanted else ~later)

    def opening_on(self, tasks: QuerySet[Task], _: str, day: date) -> QuerySet[Task]:
        day = min(max(day, date(1000, 1, 1)), date(9000, 1, 1))  # UTC has no room beyond the ends
        midnight = datetime.combine(day, time.min, self.campaign.zone)
        return tasks.filter(opens_at__gte=midnight, opens_at__lt=midnight + timedelta(days=1))

    def named(self, tasks: QuerySet[Task], _: str, text: str) -> QuerySet[Task]:
        return tasks.filter(site__in=self.campaign.sites.filter(_site_named(text)))


def _site_named(text: str) -> Q:
    return containing("name", text) | containing("key", text)


class SiteSelection(Selection):
    attributes_path = "attributes"
    reported = YesNoFilter(help_text="Whether a worker's report on it waits for you.")
    impossible = YesNoFilter(help_text="Whether that report has put its tasks on hold.")
    site = IdFilter("pk", min_value=0)
    search = filters.CharFilter(
        method="named", max_length=200, help_text="Part of its name or key."
    )
    coded = YesNoFilter(method="with_code", help_text="Whether it has a site code.")

    def named(self, sites: QuerySet[Site], _: str, text: str) -> QuerySet[Site]:
        return sites.filter(_site_named(text))

    def with_code(self, sites: QuerySet[Site], _: str, wanted: bool) -> QuerySet[Site]:
        return sites.exclude(code="") if wanted else sites.filter(code="")


class ReadingSelection(Selection):
    attributes_path = "task__site__attributes"
    state = filters.ChoiceFilter(choices=Reading.State.choices)
    site = IdFilter("task__site", min_value=0)
    task = IdFilter(min_value=0)
    flagged = YesNoFilter(method="with_flags", help_text="Whether it has any flag.")
    flag = filters.ChoiceFilter(choices=Kind.choices, method="with_flag")

    def with_flags(self, readings: QuerySet[Reading], _: str, wanted: bool) -> QuerySet[Reading]:
        any_flag = flagged(self.campaign)
        return readings.filter(any_flag if wanted else ~any_flag)

    def with_flag(self, readings: QuerySet[Reading], _: str, kind: str) -> QuerySet[Reading]:
        return readings.filter(flagged(self.campaign, Kind(kind)))


def unless_flagged(
    campaign: Campaign, readings: QuerySet[Reading], where: Mapping[str, Any]
) -> tuple[QuerySet[Reading], int]:
    """Leaves the flagged out of readings that are approved unseen, and counts those left out.

    Whoever chose them by their flags means to approve them.
    """
    if where.get("flagged") or where.get("flag"):
        return readings, 0
    any_flag = flagged(campaign)
    waiting = readings.filter(any_flag).exclude(state=Reading.State.APPROVED)
    return readings.exclude(any_flag), waiting.count()


def select_tasks(campaign: Campaign, where: Mapping[str, Any]) -> QuerySet[Task]:
    return TaskSelection(where, campaign.tasks.all(), campaign=campaign).rows()


def select_readings(campaign: Campaign, where: Mapping[str, Any]) -> QuerySet[Reading]:
    return ReadingSelection(where, campaign.readings.all(), campaign=campaign).rows()
