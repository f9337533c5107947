"""Where the budget went, and the payout files.

Balances are shown only in total. One that moved with each approval would name the reading's author.
"""

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from crowdveil.campaigns.dashboard.access import campaign_page, paginate, signed_in
from crowdveil.campaigns.downloads import payout_response
from crowdveil.campaigns.ledger import make_payout, owed
from crowdveil.campaigns.models import Campaign
from crowdveil.campaigns.progress import unreviewed
from crowdveil.campaigns.roles import Role


@campaign_page(Role.OWNER)
def money(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    if request.method == "POST":
        if make_payout(campaign=campaign, user=signed_in(request)):
            messages.success(request, "The payout is made. Download its file below.")
        else:
            messages.warning(request, "Nothing is owed, so no payout was made.")
        return redirect(request.path)
    payouts = campaign.payouts.select_related("created_by").annotate(rows=Count("entries"))
    unpaid = owed(campaign)
    context = {
        "campaign": campaign,
        "owed": unpaid,
        "paid_out": campaign.spent - unpaid,
        "to_review": unreviewed(campaign),
        "page": paginate(request, payouts.order_by("-pk")),
    }
    return render(request, "dashboard/money.html", context)


@campaign_page(Role.OWNER)
def payout_file(request: HttpRequest, campaign: Campaign, payout_id: int) -> HttpResponseBase:
    return payout_response(campaign, payout_id)
