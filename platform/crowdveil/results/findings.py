"""One measure of some readings, by site, by task and over time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import QuerySet
from rest_framework import serializers

from assignment.pools import DAY, HOUR, Floats, Ints
from crowdveil.campaigns.attributes import having
from crowdveil.campaigns.models import Campaign, Reading
from crowdveil.campaigns.models.readings import COUNTED
from crowdveil.core.db.numbers import WholeSeconds
from crowdveil.core.http.problem_documents import require_valid
from crowdveil.core.problems import Code, Problem
from crowdveil.forms.types import SOUND_MARKS
from crowdveil.results.measures import Measure, measures_of
from crowdveil.results.statistics import LABELS, Groups, summarise

SITE_COLUMNS = {"site": "pk", "site_id": "key", "name": "name", "lat": "lat", "lon": "lon"}
TASK_COLUMNS = {
    "task": "pk",
    "site": "site",
    **{name: f"site__{path}" for name, path in SITE_COLUMNS.items() if name != "site"},
    "opens_at": "opens_at",
    "closes_at": "closes_at",
}
BATCH = 1000


class ResultsQuerySerializer(serializers.Serializer):
    measure = serializers.CharField(required=False, help_text="The first one, unless named.")
    statistic = serializers.ChoiceField(
        list(LABELS), required=False, help_text="For numbers. The form's own, unless named."
    )
    approved = serializers.BooleanField(
        default=False, help_text="Only approved readings. Otherwise all that are not rejected."
    )
    calibrated = serializers.BooleanField(
        default=False, help_text="For a sound level: only what calibrated phones measured."
    )
    site = serializers.IntegerField(required=False, min_value=0, max_value=2**63 - 1)
    attribute = serializers.CharField(required=False, help_text="An attribute that the site has.")
    attribute_value = serializers.CharField(required=False, help_text="Its exact value.")
    first_day = serializers.DateField(required=False, help_text="Days and hours are local.")
    last_day = serializers.DateField(required=False)
    from_hour = serializers.IntegerField(default=0, min_value=0, max_value=23)
    to_hour = serializers.IntegerField(
        default=24, min_value=1, max_value=24, help_text="From 22 to 6 is the night."
    )


@dataclass(frozen=True)
class Findings:
    campaign: Campaign
    measures: list[Measure]
    measure: Measure
    statistic: str
    query: dict[str, Any]
    sites: Ints  # of each reading, as are the next three
    tasks: Ints
    clock: Floats  # when it was taken, in seconds since 1970 on local clocks
    values: Floats
    marks: dict[str, int]  # of a sound level: how many are calibrated, clipped and interrupted

    @cached_property
    def by_site(self) -> Groups:
        return summarise(self.sites, self.values, self.statistic)

    @cached_property
    def by_task(self) -> Groups:
        return summarise(self.tasks, self.values, self.statistic)

    @cached_property
    def overall(self) -> float | None:
        whole = summarise(np.zeros_like(self.sites), self.values, self.statistic)
        return float(whole.value[0]) if len(whole) else None

    @cached_property
    def step(self) -> int:
        """Returns seconds in each period of `over_time`."""
        return HOUR if len(self.clock) and np.ptp(self.clock) < 2 * DAY else DAY

    @cached_property
    def over_time(self) -> Groups:
        return summarise((self.clock // self.step).astype(np.int64), self.values, self.statistic)

    def period_start(self, period: int) -> datetime:
        return datetime.fromtimestamp(period * self.step, UTC).replace(tzinfo=self.campaign.zone)

    def site_rows(self, groups: Groups) -> Iterator[dict[str, Any]]:
        return described(
            groups, self.campaign.sites.all(), SITE_COLUMNS | {"attributes": "attributes"}
        )

    def task_rows(self, groups: Groups) -> Iterator[dict[str, Any]]:
        columns = TASK_COLUMNS | {"attributes": "site__attributes"}
        return described(groups, self.campaign.tasks.all(), columns)


def find(campaign: Campaign, given: Mapping[str, Any]) -> Findings:
    serializer = ResultsQuerySerializer(
        data={name: value for name, value in given.items() if value}
    )
    require_valid(serializer)
    query, measures = serializer.validated_data, measures_of(campaign)
    wanted = query.get("measure", measures[0].name)
    if not (measure := next((one for one in measures if one.name == wanted), None)):
        raise Problem(Code.INVALID, errors={"measure": "The form has no such question."})
    statistic = (
        query.get("statistic", measure.statistic) if measure.is_number else measure.statistic
    )
    readings = counted(campaign, query)
    columns = measure.read(readings, site="task__site", task="task", taken=WholeSeconds("taken_at"))
    clock = local_clock(columns["taken"], campaign)
    kept = ~np.isnan(columns["value"]) & within(clock, query)
    marked = {mark: columns[mark] == 1 for mark in SOUND_MARKS if mark in columns}
    if query["calibrated"] and measure.is_sound:
        kept &= marked["calibrated"]
    marks = {mark: int(has[kept].sum()) for mark, has in marked.items()}
    sites, tasks = (columns[name][kept].astype(np.int64) for name in ("site", "task"))
    values = columns["value"][kept]
    return Findings(
        campaign, measures, measure, statistic, query, sites, tasks, clock[kept], values, marks
    )


def counted(campaign: Campaign, query: dict[str, Any]) -> QuerySet[Reading]:
    readings: QuerySet[Reading] = campaign.readings.filter(COUNTED)
    wanted = query.get("attribute", ""), query.get("attribute_value", "")
    readings = having(readings, "task__site__attributes", *wanted)
    if query["approved"]:
        readings = readings.filter(state=Reading.State.APPROVED)
    return readings.filter(task__site=query["site"]) if "site" in query else readings


def local_clock(seconds: Floats, campaign: Campaign) -> Floats:
    """Clocks change only on the quarter hour, so one offset serves for each."""
    quarters, which = np.unique(seconds // 900 * 900, return_inverse=True)
    moments = (datetime.fromtimestamp(quarter, campaign.zone) for quarter in quarters.tolist())
    offsets = [(moment.utcoffset() or timedelta()).total_seconds() for moment in moments]
    return seconds + np.array(offsets)[which]


def within(clock: Floats, query: dict[str, Any]) -> Any:
    hours, days = clock % DAY / HOUR, (clock // DAY).astype(np.int64).astype("datetime64[D]")
    after, before = hours >= query["from_hour"], hours < query["to_hour"]
    kept = after & before if query["from_hour"] < query["to_hour"] else after | before
    if "first_day" in query:
        kept &= days >= np.datetime64(query["first_day"])
    if "last_day" in query:
        kept &= days <= np.datetime64(query["last_day"])
    return kept


def figures(groups: Groups) -> Iterator[dict[str, Any]]:
    columns = {
        "readings": groups.readings.tolist(),
        "value": [float(f"{value:.10g}") for value in groups.value.tolist()],
        "lowest": groups.lowest.tolist(),
        "highest": groups.highest.tolist(),
    }
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def described(
    groups: Groups, rows: QuerySet[Any], columns: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """Returns each group's figures, after the columns of its site or task."""
    for start in range(0, len(groups), BATCH):
        batch = groups[start : start + BATCH]
        ids = batch.ids.tolist()
        stored = {row[0]: row for row in rows.filter(pk__in=ids).values_list(*columns.values())}
        for pk, numbers in zip(ids, figures(batch), strict=True):
            yield dict(zip(columns, stored[pk], strict=True)) | numbers
