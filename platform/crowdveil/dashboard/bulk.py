"""Lists whose rows can be ticked, or taken all at once across their pages."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Max, QuerySet, Sum
from django.http import HttpRequest

from crowdveil.campaigns.models import Campaign
from crowdveil.core.problems import Code, Problem
from crowdveil.dashboard.access import ROWS_PER_PAGE
from crowdveil.dashboard.forms import chosen_ids
from crowdveil.dashboard.stale import unchanged


def bulk_context(request: HttpRequest, listed: QuerySet[Any]) -> dict[str, Any]:
    """Gives a list's `page` and what taking `all_rows` needs, from one count of its rows."""
    summary, paginator = _summary(listed), Paginator(listed, ROWS_PER_PAGE)
    paginator.count = summary["count"]
    return {"page": paginator.get_page(request.GET.get("page")), "all_rows": summary}


@contextmanager
def chosen_rows(
    request: HttpRequest, campaign: Campaign, matching: QuerySet[Any]
) -> Iterator[QuerySet[Any]]:
    """Yields the rows that were ticked, or all.

    Taking all stops at the newest row that the page knew of, since later ones were never seen. It
    is refused if the rows up to that one are no longer those that the page counted.
    """
    if newest := chosen_ids(request, "all_up_to"):
        seen = matching.filter(pk__lte=newest[0])
        with unchanged(request, campaign, "The list", lambda _: _summary(seen)):
            yield seen
    elif ticked := chosen_ids(request, "ids"):
        yield matching.filter(pk__in=ticked)
    else:
        raise Problem(Code.INVALID, "Tick at least one row first.")


def _summary(rows: QuerySet[Any]) -> dict[str, int]:
    return rows.aggregate(newest=Max("pk"), count=Count("*"), ids=Sum("pk"))
