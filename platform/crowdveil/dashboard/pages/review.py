"""Looking at readings and their photos, and passing judgement on them."""

from typing import NamedTuple

from django.contrib import messages
from django.core.paginator import Page
from django.db.models import Count, QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from crowdveil.accounts.roles import Role
from crowdveil.campaigns.access import allows
from crowdveil.campaigns.models import Campaign, Reading
from crowdveil.campaigns.readings.outliers import Outlier, outliers_of
from crowdveil.campaigns.readings.undoing import undoable
from crowdveil.campaigns.selection import select_readings
from crowdveil.campaigns.workers.blocking import block_author
from crowdveil.dashboard.access import campaign_page
from crowdveil.dashboard.bulk import bulk_context
from crowdveil.dashboard.flag_filter import flag_filter
from crowdveil.dashboard.forms import chosen_ids, reporting
from crowdveil.dashboard.judging import as_seen, judge, last_verdict
from crowdveil.results.downloads import photo_response
from crowdveil.results.shown import ShownAnswer, shown_answers, shown_originals

TABS = {
    "submitted": "To review",
    "approved": "Approved",
    "rejected": "Rejected",
    "surplus": "Surplus",
}


class Row(NamedTuple):
    reading: Reading
    answers: list[ShownAnswer]
    original: list[ShownAnswer]
    seen: str
    may_undo: bool
    may_send_back: bool


@campaign_page(Role.VIEWER, write=Role.REVIEWER)
def review(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    where = request.GET.dict()
    if not where.keys() & {"site", "task"}:
        where.setdefault("state", Reading.State.SUBMITTED)
    matching: QuerySet[Reading] = campaign.readings.none()
    in_any_state = flagged_or_not = matching
    with reporting(request):
        matching = select_readings(campaign, where)
        in_any_state = select_readings(campaign, where | {"state": ""})
        flagged_or_not = select_readings(campaign, where | {"flagged": "", "flag": ""})
    if request.method == "POST":
        with reporting(request):
            _act(request, campaign, matching)
        return redirect(request.get_full_path())
    oldest_first = where.get("state") == Reading.State.SUBMITTED
    shown = matching.prefetch_related("task__site", "form", "photos")
    listing = bulk_context(request, shown.order_by("pk" if oldest_first else "-pk"))
    page = listing["page"]
    counts = dict(in_any_state.values_list("state").annotate(Count("pk")))
    flags = outliers_of(campaign)
    done, just_judged = last_verdict(request, campaign)
    membership = request.membership  # type: ignore[attr-defined]
    context = {
        "campaign": campaign,
        "where": where,
        "tabs": [(state, title, counts.get(state, 0)) for state, title in TABS.items()],
        "any": bool(counts) or campaign.readings.exists(),
        **flag_filter(campaign, flagged_or_not),
        "outlying": flags,
        "rows": _rows(campaign, page, flags),
        "has_photos": any(reading.photos.all() for reading in page),
        "may_review": allows(membership, Role.REVIEWER),
        "may_own": allows(membership, Role.OWNER),
        "last_verdict": done,
        "last": [(reading.pk, as_seen(reading)) for reading in just_judged],
        **listing,
    }
    return render(request, "dashboard/review.html", context)


def _act(request: HttpRequest, campaign: Campaign, matching: QuerySet[Reading]) -> None:
    if blocked := chosen_ids(request, "block"):
        block_author(reading=get_object_or_404(campaign.readings, pk=blocked[0]))
        messages.success(request, "The author is blocked, and will be offered nothing more.")
        return
    judge(request, campaign, matching)


def _rows(campaign: Campaign, page: Page, flags: dict[int, list[Outlier]]) -> list[Row]:
    ids = [reading.pk for reading in page]
    undoables = set(
        Reading.objects.filter(undoable(campaign), pk__in=ids).values_list("pk", flat=True)
    )
    return [
        Row(
            reading,
            shown_answers(reading, flags.get(reading.pk, [])),
            shown_originals(reading),
            as_seen(reading),
            may_undo=reading.pk in undoables,
            may_send_back=not reading.sent_back
            and reading.received_at >= campaign.retention_cutoff(),
        )
        for reading in page
    ]


@campaign_page(Role.VIEWER)
def photo(request: HttpRequest, campaign: Campaign, photo_id: int) -> FileResponse:
    return photo_response(campaign, photo_id)
