"""The results page that anyone with its address may see."""

from collections.abc import Callable
from functools import wraps
from math import ceil
from typing import Any

import numpy as np
from django.core.cache import cache
from django.core.paginator import Paginator
from django.db.models import Count, Max, Min, Sum
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from rest_framework.exceptions import Throttled

from crowdveil.campaigns.models import PublicPage
from crowdveil.core.rates.limits import PUBLIC_DOWNLOADS, PUBLIC_PAGES, Limit, origin
from crowdveil.core.tokens import fingerprint
from crowdveil.dashboard.access import View
from crowdveil.dashboard.pages.result_charts import map_data
from crowdveil.results.measures import Measure
from crowdveil.results.public import values
from crowdveil.results.public.batches import measures_on, recipe_of
from crowdveil.results.public.pages import LICENCE_LINKS, open_page
from crowdveil.results.statistics import LABELS

ROWS_PER_PAGE = 25
CACHE_SECONDS = 600  # only a site's new name from an import waits this long


def limited(limit: Limit) -> Callable[[View], View]:
    """Keeps one address from taking the server's time, since these views need no login."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
            try:
                limit.spend(origin(request))
            except Throttled as refusal:
                wait = refusal.wait  # type: ignore[attr-defined]
                response = render(request, "429.html", {"minutes": ceil(wait / 60)}, status=429)
                response["Retry-After"] = wait
                return response
            return view(request, **arguments)

        return guarded

    return decorate


@never_cache
@require_safe
@limited(PUBLIC_PAGES)
def public_results(request: HttpRequest, slug: str) -> HttpResponse:
    page = open_page(slug)
    measures = measures_on(page)
    context = {
        "name": page.campaign.name,
        "public": page,
        "licence_link": LICENCE_LINKS[page.licence],
        "credit": values.credit_of(page),
        "measures": measures,
    }
    if measures:
        wanted = request.GET.get("measure")
        measure = next((one for one in measures if one.name == wanted), measures[0])
        context |= {"measure": measure, **(drawn := _drawn(page, measures, measure))}
        if sites := drawn.get("map"):
            listed = Paginator(drawn["order"], ROWS_PER_PAGE).get_page(request.GET.get("page"))
            rows = [(sites["names"][i], sites["values"][i], sites["readings"][i]) for i in listed]
            context |= {"page": listed, "rows": rows}
    return render(request, "outlets/public.html", context)


def _drawn(page: PublicPage, measures: list[Measure], measure: Measure) -> dict[str, Any]:
    """Works out the map, again only when a batch has come or gone, or a site is corrected."""
    batches = values.published(page, measures).aggregate(
        count=Count("*"), ids=Sum("pk"), first_day=Min("first_day"), last_day=Max("last_day")
    )
    corrected = str(page.campaign.sites.aggregate(Count("corrected_at"), Max("corrected_at")))
    mark = fingerprint([page.slug, recipe_of(measures), measure.name, str(batches), corrected])
    if (drawn := cache.get(f"public:{mark}")) is None:
        found, drawn = values.public_findings(page, measures, measure), {}
        if len(found.values):
            drawn = batches | {
                "map": {name: data for name, data in map_data(found).items() if name != "id"},
                "order": np.argsort(-found.by_site.value, kind="stable").tolist(),
                "statistic": LABELS[found.statistic] if measure.is_number else "Share",
                "readings": len(found.values),
            }
        cache.set(f"public:{mark}", drawn, CACHE_SECONDS)
    return drawn


@never_cache
@require_safe
@limited(PUBLIC_DOWNLOADS)
def download(request: HttpRequest, slug: str, suffix: str) -> StreamingHttpResponse:
    response = values.download(open_page(slug), suffix)
    response["Access-Control-Allow-Origin"] = "*"  # so that others' maps can load it
    return response
