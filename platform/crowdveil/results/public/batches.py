"""Gathers readings into the batches that are published, and works out each batch's figures.

A running average would give a reading away, as the difference between two days' pages. So a reading
is in one batch only, a batch never changes, and every public value is made of whole batches.
"""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import groupby, islice
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from django.db.models import QuerySet

from assignment.pools import DAY
from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import BatchedReading, Campaign, PublicBatch, PublicPage, Reading
from crowdveil.core.db.bulk import values_among
from crowdveil.core.db.columns import Epoch, read_columns
from crowdveil.core.db.sql import update_each
from crowdveil.core.tokens import fingerprint
from crowdveil.results.findings import local_clock
from crowdveil.results.measures import Measure, measures_of
from crowdveil.results.statistics import summarise

DELAY = timedelta(hours=48)
LEAST_READINGS = 3
BATCHES_AT_ONCE = 200  # in one transaction, so that other writers can slip between


class Gathered(NamedTuple):
    site: int
    first_day: date
    last_day: date
    readings: list[int]


def measures_on(page: PublicPage) -> list[Measure]:
    measures = measures_of(page.campaign)
    return [one for one in measures if one.question and one.question.name in page.questions]


def statistic_of(measure: Measure) -> str:
    """Never gives the median, which is often one reading's very answer."""
    return "energy_mean" if measure.statistic == "energy_mean" else "mean"


def recipe_of(measures: list[Measure]) -> str:
    return fingerprint(sorted([one.name, one.unit, statistic_of(one)] for one in measures))


def publish(page: PublicPage) -> None:
    """Brings a page up to date. It is safe to repeat, to cut short, and to run twice at once."""
    campaign, ripe = page.campaign, _ripe(page.campaign)
    gathered = _gather(campaign, ripe)
    while some := list(islice(gathered, BATCHES_AT_ONCE)):
        _store(campaign, some, ripe)
    measures = measures_on(page)
    stale = campaign.public_batches.exclude(recipe=recipe_of(measures))
    ids = list(stale.values_list("pk", flat=True))
    for start in range(0, len(ids), BATCHES_AT_ONCE):
        _work_out(campaign, ids[start : start + BATCHES_AT_ONCE], measures)


def _ripe(campaign: Campaign) -> QuerySet[Reading]:
    """Selects whole local days, or the moment at which a value appeared would date its reading."""
    day = (campaign.now() - DELAY).astimezone(campaign.zone).date()
    midnight = datetime.combine(day, time.min, campaign.zone)
    return campaign.readings.filter(
        state=Reading.State.APPROVED,
        publishable=True,
        batched=None,
        taken_at__lt=midnight,
        received_at__lt=midnight,
    )


def _gather(campaign: Campaign, ripe: QuerySet[Reading]) -> Iterator[Gathered]:
    """Closes a site's batch at the end of each day on which it has enough. The rest wait."""
    columns = read_columns(ripe, id="pk", site="task__site", taken=Epoch("taken_at"))
    days = (local_clock(columns["taken"], campaign) // DAY).astype(np.int64).astype("datetime64[D]")
    sites, ids = (columns[name].astype(np.int64).tolist() for name in ("site", "id"))
    for site, at_site in groupby(
        sorted(zip(sites, days.tolist(), ids, strict=True)), itemgetter(0)
    ):
        waiting: list[tuple[int, date, int]] = []
        for day, on_day in groupby(at_site, itemgetter(1)):
            waiting += on_day
            if len(waiting) >= LEAST_READINGS:
                yield Gathered(site, waiting[0][1], day, [pk for _, _, pk in waiting])
                waiting = []


def _store(campaign: Campaign, gathered: list[Gathered], ripe: QuerySet[Reading]) -> None:
    with locked(campaign):
        ids = (pk for one in gathered for pk in one.readings)
        still_ripe = {row.pk for row in values_among(ripe, ids, "pk")}
        whole = [one for one in gathered if still_ripe.issuperset(one.readings)]
        batches = PublicBatch.objects.bulk_create(
            PublicBatch(campaign=campaign, site_id=site, first_day=first, last_day=last)
            for site, first, last, _ in whole
        )
        BatchedReading.objects.bulk_create(
            BatchedReading(reading_id=pk, batch=batch)
            for one, batch in zip(whole, batches, strict=True)
            for pk in one.readings
        )


def _work_out(campaign: Campaign, ids: list[int], measures: list[Measure]) -> None:
    """Reads without the lock. A batch that loses a reading meanwhile is deleted with it."""
    figures: dict[int, dict[str, Any]] = {pk: {} for pk in ids}
    readings = Reading.objects.filter(batched__batch__in=ids)
    for measure in measures:
        for batch, value, count in _averages(measure, readings):
            if count >= LEAST_READINGS and np.isfinite(value):
                figures[batch][measure.name] = [float(f"{value:.6g}"), count]
    recipe = recipe_of(measures)
    worked_out = [PublicBatch(pk=pk, figures=its, recipe=recipe) for pk, its in figures.items()]
    with locked(campaign):  # or it could deadlock with a verdict that withdraws several
        update_each(worked_out, ["figures", "recipe"])


def _averages(measure: Measure, readings: QuerySet[Reading]) -> Iterator[tuple[int, float, int]]:
    """Averages within each reading first, so that the entries of one repeat count as one."""
    columns, statistic = (
        measure.read(readings, id="pk", batch="batched__batch"),
        statistic_of(measure),
    )
    answered = ~np.isnan(columns["value"])
    if not answered.any():
        return
    ids, batches = (columns[name][answered].astype(np.int64) for name in ("id", "batch"))
    by_reading = summarise(ids, columns["value"][answered], statistic)
    _, firsts = np.unique(ids, return_index=True)
    found = summarise(batches[firsts], by_reading.value, statistic)
    yield from zip(found.ids.tolist(), found.value.tolist(), found.readings.tolist(), strict=True)
