"""Looking at readings and their photos, and passing judgement on them."""

from contextlib import nullcontext

from django.contrib import messages
from django.db.models import Count, QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize

from crowdveil.accounts.roles import Role
from crowdveil.campaigns.models import Campaign, Reading
from crowdveil.campaigns.readings.outliers import flags_of
from crowdveil.campaigns.readings.verdicts import VERDICTS, pass_verdict
from crowdveil.campaigns.selection import select_readings, unless_flagged
from crowdveil.campaigns.workers.blocking import block_author
from crowdveil.dashboard.access import campaign_page, paginate
from crowdveil.dashboard.bulk import bulk_context, chosen_rows
from crowdveil.dashboard.flag_filter import flag_filter
from crowdveil.dashboard.forms import chosen_ids, reporting
from crowdveil.results.downloads import photo_response
from crowdveil.results.shown import shown_answers

TABS = {
    "submitted": "To review",
    "approved": "Approved",
    "rejected": "Rejected",
    "surplus": "Surplus",
}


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
    page = paginate(request, shown.order_by("pk" if oldest_first else "-pk"))
    counts = dict(in_any_state.values_list("state").annotate(Count("pk")))
    flags = flags_of(campaign)
    context = {
        "campaign": campaign,
        "where": where,
        "tabs": [(state, title, counts.get(state, 0)) for state, title in TABS.items()],
        "any": bool(counts) or campaign.readings.exists(),
        **flag_filter(campaign, flagged_or_not),
        "outlying": flags,
        "rows": [(reading, shown_answers(reading, flags.get(reading.pk, []))) for reading in page],
        **bulk_context(matching, page),
    }
    return render(request, "dashboard/review.html", context)


def _act(request: HttpRequest, campaign: Campaign, matching: QuerySet[Reading]) -> None:
    if blocked := chosen_ids(request, "block"):
        block_author(reading=get_object_or_404(campaign.readings, pk=blocked[0]))
        messages.success(request, "The author is blocked, and will be offered nothing more.")
        return
    # A row's own button names its verdict and itself; the toolbar's name only a verdict.
    verdict = next((name for name in VERDICTS if name in request.POST), None)
    if verdict is None:
        return
    own = chosen_ids(request, verdict)
    one_row = nullcontext(matching.filter(pk__in=own))
    with one_row if own else chosen_rows(request, campaign, matching) as readings:
        skipped = 0
        if verdict == "approve" and not own and request.POST.keys() & {"whole_page", "all_up_to"}:
            readings, skipped = unless_flagged(campaign, readings, request.GET)
        wanted = readings.exclude(state=Reading.State.APPROVED).count()
        count = pass_verdict(
            by=request.membership,  # type: ignore[attr-defined]
            readings=readings,
            verdict=verdict,
            note=request.POST.get("note", "").replace("\0", ""),
        )
    level = messages.SUCCESS if count else messages.WARNING
    messages.add_message(
        request, level, f"{count:,} reading{pluralize(count)} {VERDICTS[verdict]}."
    )
    if skipped:
        left = f"{skipped:,} flagged {pluralize(skipped, 'was,were')} left out."
        messages.warning(request, f"{left} Approve those singly, or show only the flagged first.")
    if verdict == "approve" and wanted > count:
        cause = "no slot is free, as another worker has taken it or the task is cancelled"
        messages.warning(request, f"{wanted - count:,} could not be approved: {cause}.")


@campaign_page(Role.VIEWER)
def photo(request: HttpRequest, campaign: Campaign, photo_id: int) -> FileResponse:
    return photo_response(campaign, photo_id)
