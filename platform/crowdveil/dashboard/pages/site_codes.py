"""Making the sites' codes, printing them as signs, and asking workers for them."""

from django.contrib import messages
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crowdveil.accounts import audit
from crowdveil.accounts.roles import Role
from crowdveil.campaigns.lifecycle import change_settings
from crowdveil.campaigns.models import Campaign, Site
from crowdveil.campaigns.readings.evidence.site_codes import ACTIONS, change_codes
from crowdveil.campaigns.selection import SiteSelection
from crowdveil.campaigns.workers.join_codes import qr_code
from crowdveil.dashboard.access import campaign_page, paginate
from crowdveil.dashboard.bulk import bulk_context, chosen_rows
from crowdveil.dashboard.forms import reporting
from crowdveil.dashboard.printed_words import printed_wording
from crowdveil.dashboard.site_filter import site_filter

SIGNS_PER_PRINT = 120


@campaign_page(Role.OWNER)
def site_codes(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    matching = _matching(request, campaign)
    if request.method == "POST":
        with reporting(request):
            _act(request, campaign, matching)
        return redirect(request.get_full_path())
    counts = campaign.sites.aggregate(all=Count("pk"), coded=Count("pk", ~Q(code="")))
    context = {
        "campaign": campaign,
        "counts": counts | {"uncoded": counts["all"] - counts["coded"]},
        "printable": matching.exclude(code="").count(),
        **site_filter(request, campaign),
        **bulk_context(request, matching),
    }
    return render(request, "dashboard/site_codes.html", context)


def _act(request: HttpRequest, campaign: Campaign, matching: QuerySet[Site]) -> None:
    if (ask := request.POST.get("ask")) in ("yes", "no"):
        change_settings(campaign=campaign, settings={"ask_site_codes": ask == "yes"})
    elif "make_all" in request.POST:
        _change(request, campaign, campaign.sites.all(), "make")
    elif (action := request.POST.get("action", "")) in ACTIONS:
        with chosen_rows(request, campaign, matching) as sites:
            _change(request, campaign, sites, action)


def _change(request: HttpRequest, campaign: Campaign, sites: QuerySet[Site], action: str) -> None:
    count = change_codes(campaign=campaign, sites=sites, action=action)
    level = messages.SUCCESS if count else messages.WARNING
    messages.add_message(request, level, f"{ACTIONS[action]} {audit.counted('code', count)}.")


@campaign_page(Role.OWNER)
def signs(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    page = paginate(request, _matching(request, campaign).exclude(code=""), SIGNS_PER_PRINT)
    context = {
        "campaign": campaign,
        "page": page,
        "signs": [(site, qr_code(site.code)) for site in page],
        **printed_wording(request),
    }
    return render(request, "dashboard/site_signs.html", context)


def _matching(request: HttpRequest, campaign: Campaign) -> QuerySet[Site]:
    sites = campaign.sites.order_by("pk")
    with reporting(request):
        return SiteSelection(request.GET.dict(), sites, campaign=campaign).rows()
    return sites.none()
