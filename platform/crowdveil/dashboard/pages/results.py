"""The results page and its downloads."""

from typing import Any

import numpy as np
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from crowdveil.accounts.roles import Role
from crowdveil.campaigns.attributes import attributes_of
from crowdveil.campaigns.models import Campaign, Photo
from crowdveil.campaigns.progress import unreviewed
from crowdveil.core.problems import Code, Problem
from crowdveil.dashboard.access import campaign_page
from crowdveil.dashboard.pages.result_charts import formatter, map_data, time_chart
from crowdveil.dashboard.site_filter import site_filter
from crowdveil.forms.wording import title_of
from crowdveil.results.exports import export
from crowdveil.results.findings import Findings, find
from crowdveil.results.photo_archive import photos_response
from crowdveil.results.statistics import LABELS

ROWS_PER_PAGE = 25
DOWNLOADS = {
    "readings": ("Every reading", "With its answers, photos and state of review."),
    "sites": ("Value per site", "As chosen above."),
    "tasks": ("Value per task", "One row for each window at each site."),
}


@campaign_page(Role.VIEWER)
def results(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    try:
        found = find(campaign, request.GET)
    except Problem as problem:
        messages.error(request, problem.detail)
        return redirect("dashboard:results", campaign.pk)
    site = (
        get_object_or_404(campaign.sites, pk=found.query["site"]) if "site" in found.query else None
    )
    measure = found.measure
    title = (
        LABELS[found.statistic] if measure.is_number else "Share" if measure.unit else "Readings"
    )
    context = {
        "campaign": campaign,
        "site": site,
        "found": found,
        "title": title,
        "any_readings": campaign.readings.exists(),
        "unreviewed": unreviewed(campaign),
        "any_photos": Photo.objects.filter(reading__campaign=campaign).exists(),
        "site_count": campaign.sites.count(),
        "statistics": LABELS,
        "hours": range(25),
        "downloads": DOWNLOADS,
        "formats": {"xlsx": "Excel", "csv": "CSV", "geojson": "GeoJSON"},
        "repeats": [
            (question.name, title_of(question.field))
            for question in (measure.question for measure in found.measures)
            if question and question.holds == "entries"
        ],
        "attributes": attributes_of(site) if site else [],
        **site_filter(request, campaign),
    }
    if found.overall is not None:
        shown = formatter(found)
        spread = (found.by_task if site else found.by_site).value
        context |= table(request, found, by_task=site is not None) | {
            "map": map_data(found),
            "chart": time_chart(found, f"{title} ({measure.unit})" if measure.unit else title),
            "overall": shown(found.overall),
            "lowest": shown(spread.min()),
            "highest": shown(spread.max()),
        }
    return render(request, "results/results.html", context)


def table(request: HttpRequest, found: Findings, by_task: bool) -> dict[str, Any]:
    """Returns one site's tasks in order of time, or all sites from the highest value down."""
    groups = found.by_task if by_task else found.by_site
    if by_task:
        tasks = found.campaign.tasks.filter(site=found.query["site"]).order_by("opens_at", "pk")
        ids = np.array(tasks.values_list("pk", flat=True))
        order = np.searchsorted(groups.ids, ids[np.isin(ids, groups.ids)])
    else:
        order = np.argsort(-groups.value, kind="stable")
    page = Paginator(order.tolist(), ROWS_PER_PAGE).get_page(request.GET.get("page"))
    shown = formatter(found)
    describe = found.task_rows if by_task else found.site_rows
    rows = [
        row | {name: shown(row[name]) for name in ("value", "lowest", "highest")}
        for row in describe(groups[np.array(page.object_list)])
    ]
    return {"page": page, "rows": rows}


@campaign_page(Role.VIEWER)
def photos(request: HttpRequest, campaign: Campaign) -> HttpResponseBase:
    return photos_response(campaign, campaign.readings.all())


@campaign_page(Role.VIEWER)
def download(request: HttpRequest, campaign: Campaign, table: str, suffix: str) -> HttpResponseBase:
    try:
        return export(request, campaign, table, suffix, "dashboard:photo")
    except Problem as problem:
        if problem.code is not Code.TOO_LARGE:
            raise Http404(problem.detail) from None
        messages.error(request, problem.detail)
        return redirect("dashboard:results", campaign.pk)
