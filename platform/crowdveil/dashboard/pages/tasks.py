"""The list of tasks, and one task."""

from collections import Counter
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize

from crowdveil.accounts.roles import Role
from crowdveil.campaigns.access import allows
from crowdveil.campaigns.attributes import attributes_of
from crowdveil.campaigns.models import Campaign, Task
from crowdveil.campaigns.progress import why_no_offer
from crowdveil.campaigns.selection import select_tasks
from crowdveil.campaigns.tasks.actions import ACTIONS, DONE, change_tasks
from crowdveil.campaigns.tasks.changes import FINISHED
from crowdveil.core.http.problem_documents import require_valid
from crowdveil.dashboard.access import campaign_page
from crowdveil.dashboard.bulk import bulk_context, chosen_rows
from crowdveil.dashboard.forms import chosen_ids, reporting
from crowdveil.dashboard.site_filter import site_filter
from crowdveil.dashboard.stale import unchanged


class ChangeForm(forms.Form):
    action = forms.ChoiceField(choices=[(name, name) for name in ACTIONS])
    reward = forms.DecimalField(required=False, min_value=0, max_digits=12, decimal_places=2)
    priority = forms.FloatField(required=False, min_value=0.01, max_value=100)
    readings_wanted = forms.IntegerField(required=False, min_value=1, max_value=1000)
    opens_at = forms.DateTimeField(required=False)
    closes_at = forms.DateTimeField(required=False)
    days = forms.IntegerField(required=False)


@campaign_page(Role.VIEWER)
def tasks(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    matching = in_any_state = campaign.tasks.none()
    with reporting(request):
        matching = select_tasks(campaign, request.GET)
        in_any_state = select_tasks(campaign, request.GET.dict() | {"state": "", "reason": ""})
    if request.method == "POST":
        with reporting(request), chosen_rows(request, campaign, matching) as chosen:
            _change(request, campaign, chosen)
        return redirect(request.get_full_path())
    listing = bulk_context(request, matching.prefetch_related("site").order_by("opens_at", "pk"))
    page = listing["page"]
    counts = Counter(dict(in_any_state.values_list("state").annotate(Count("pk"))))
    context = {
        "campaign": campaign,
        "rows": [(task, why_no_offer(campaign, task)) for task in page],
        "states": [
            (state, counts[state])
            for state in Task.State
            if counts[state] or state == request.GET.get("state")
        ],
        "any": campaign.tasks.exists(),
        "may_change": _may_change(request, campaign),
        "total": counts.total(),
        **listing,
        **site_filter(request, campaign),
    }
    return render(request, "dashboard/tasks.html", context)


@campaign_page(Role.VIEWER)
def task(request: HttpRequest, campaign: Campaign, task_id: int) -> HttpResponse:
    found = get_object_or_404(campaign.tasks.select_related("site"), pk=task_id)
    if request.method == "POST":
        row, action = campaign.tasks.filter(pk=task_id), request.POST.get("action", "")
        stored: QuerySet[Any, Any] = row.values_list("opens_at", "closes_at", "accepted")
        if action not in ("reschedule", "postpone"):
            stored = row.values_list(ACTIONS.get(action) or "pk", flat=True)
        with reporting(request), unchanged(request, campaign, "That", lambda _: stored.first()):
            _change(request, campaign, row)
        return redirect(request.path)
    context = {
        "campaign": campaign,
        "task": found,
        "may_change": _may_change(request, campaign) and not (found.cancelled or found.missed),
        "may_reschedule": _may_change(request, campaign) and found.state not in FINISHED,
        "why": why_no_offer(campaign, found),
        "minutes": found.duration_s / 60,
        "attributes": attributes_of(found.site),
    }
    return render(request, "dashboard/task.html", context)


def _may_change(request: HttpRequest, campaign: Campaign) -> bool:
    is_owner = allows(request.membership, Role.OWNER)  # type: ignore[attr-defined]
    return is_owner and campaign.state != Campaign.State.CLOSED


def _change(request: HttpRequest, campaign: Campaign, chosen: QuerySet[Task]) -> None:
    form = ChangeForm(request.POST)
    require_valid(form)
    count = change_tasks(campaign=campaign, tasks=chosen, **form.cleaned_data)
    done = DONE[form.cleaned_data["action"]]
    if count:
        messages.success(request, f"{count:,} task{pluralize(count)} {done}.")
        if (left := len(chosen_ids(request, "ids")) - count) > 0:
            messages.warning(request, f"{left:,} of those ticked could not be {done}.")
    else:
        messages.warning(request, f"Nothing changed: none of those tasks could be {done}.")
