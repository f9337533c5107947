"""Where the budget went, and the payout files.

Balances are shown only in total. One that moved with each approval would name the reading's author.
"""

from django import forms
from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render

from crowdveil.accounts.roles import Role
from crowdveil.campaigns.models import Campaign
from crowdveil.campaigns.money.ledger import owed, paid_out
from crowdveil.campaigns.money.payouts import make_payout, payable
from crowdveil.campaigns.progress import unreviewed
from crowdveil.core.http.problem_documents import require_valid
from crowdveil.dashboard.access import campaign_page, paginate, signed_in
from crowdveil.dashboard.forms import reporting
from crowdveil.results.downloads import payout_response


class PayoutForm(forms.Form):
    everything = forms.BooleanField(required=False)
    expected = forms.DecimalField(required=False)


@campaign_page(Role.OWNER, even_deleted=True)
def money(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    if request.method == "POST":
        with reporting(request):
            form = PayoutForm(request.POST)
            require_valid(form)
            make_payout(campaign=campaign, user=signed_in(request), **form.cleaned_data)
            messages.success(request, "The payout is made. Download its file below.")
        return redirect(request.path)
    payouts = campaign.payouts.select_related("created_by").annotate(rows=Count("lines"))
    unpaid, due = owed(campaign), payable(campaign).total
    context = {
        "campaign": campaign,
        "owed": unpaid,
        "payable": due,
        "carried": unpaid - due,
        "paid_out": paid_out(campaign),
        "to_review": unreviewed(campaign),
        "page": paginate(request, payouts.order_by("-pk")),
    }
    return render(request, "dashboard/money.html", context)


@campaign_page(Role.OWNER, even_deleted=True)
def payout_file(request: HttpRequest, campaign: Campaign, payout_id: int) -> HttpResponseBase:
    return payout_response(campaign, payout_id)
