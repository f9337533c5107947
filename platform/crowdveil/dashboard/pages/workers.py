"""Bringing workers in: the join link, invitations, and both on paper."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crowdveil.accounts.roles import Role
from crowdveil.campaigns.models import Campaign
from crowdveil.campaigns.workers import join_codes
from crowdveil.core.http.links import public_link, trouble_for_phones
from crowdveil.dashboard.access import campaign_page, paginate
from crowdveil.dashboard.forms import chosen_ids, posted, reporting
from crowdveil.dashboard.printed_words import printed_wording
from crowdveil.dashboard.stale import unchanged
from crowdveil.forms.wording import version_in

CARDS_PER_PRINT = 60


class InvitationsForm(forms.Form):
    count = forms.IntegerField(
        label="How many", initial=1, min_value=1, max_value=join_codes.MAX_INVITATIONS_AT_ONCE
    )
    skills = forms.CharField(
        required=False, max_length=500, help_text="Optional, with commas between: meter, night"
    )
    label = forms.CharField(required=False, max_length=100, help_text="Optional, for you alone.")

    def clean_skills(self) -> list[str]:
        return [self.cleaned_data["skills"]]


@campaign_page(Role.OWNER)
def workers(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    unused = join_codes.unused_invitations(campaign)
    if (change := request.POST.get("link")) in ("new", "revoke"):
        with reporting(request), unchanged(request, campaign, "The join link", _link_id):
            if change == "new":
                join_codes.replace_public_code(campaign=campaign)
            else:
                join_codes.revoke_public_code(campaign=campaign)
                messages.success(request, "The join link no longer works. Those who joined stay.")
        return redirect(request.path)
    if revoked := chosen_ids(request, "revoke"):
        with reporting(request):
            join_codes.revoke_invitation(campaign=campaign, invitation_id=revoked[0])
            messages.success(request, "The invitation no longer works.")
        return redirect(request.get_full_path())
    form = posted(request, InvitationsForm)
    if form.is_valid():
        with reporting(request, form):
            join_codes.invite_workers(campaign=campaign, **form.cleaned_data)
            messages.success(request, "The invitations are made, and listed below.")
            return redirect(request.path)
    code = join_codes.public_code(campaign)
    link = code and public_link(request, code.path)
    context = {
        "campaign": campaign,
        "code": code,
        "link_id": code and code.pk,
        "link": link,
        "qr": link and join_codes.qr_code(link),
        "origin": public_link(request, ""),
        "trouble": trouble_for_phones(public_link(request, "/")),
        "joined": campaign.accounts.count(),
        "form": form,
        "page": paginate(request, unused, CARDS_PER_PRINT),
    }
    return render(request, "dashboard/workers.html", context)


def _link_id(campaign: Campaign) -> int | None:
    code = join_codes.public_code(campaign)
    return code.pk if code else None


@campaign_page(Role.OWNER)
def poster(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    if (code := join_codes.public_code(campaign)) is None:
        raise Http404
    link = public_link(request, code.path)
    context = {"campaign": campaign, "code": code, "qr": join_codes.qr_code(link)}
    paper = _on_paper(request, campaign)
    paper["description"] = version_in(campaign.description, paper["language"])
    return render(request, "dashboard/poster.html", context | paper)


@campaign_page(Role.OWNER)
def invitation_cards(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    page = paginate(request, join_codes.unused_invitations(campaign), CARDS_PER_PRINT)
    cards = [(code, join_codes.qr_code(public_link(request, code.path))) for code in page]
    context = {"campaign": campaign, "cards": cards}
    return render(
        request, "dashboard/invitation_cards.html", context | _on_paper(request, campaign)
    )


def _on_paper(request: HttpRequest, campaign: Campaign) -> dict[str, Any]:
    app = public_link(request, "/app/")
    return printed_wording(request, app, campaign.contact) | {
        "app": app,
        "trouble": trouble_for_phones(app),
    }
