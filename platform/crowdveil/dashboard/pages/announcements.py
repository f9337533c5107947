"""Writing to all of a campaign's workers."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crowdveil.accounts.roles import Role
from crowdveil.campaigns.models import Campaign
from crowdveil.campaigns.models.announcements import LONGEST_ANNOUNCEMENT
from crowdveil.campaigns.workers.announcements import announce, shown_until, standing, withdraw
from crowdveil.dashboard.access import campaign_page
from crowdveil.dashboard.forms import chosen_ids, posted, reporting
from crowdveil.forms.schema import languages_of
from crowdveil.forms.wording import marked, versions_of


class AnnouncementForm(forms.Form):
    """Has a box for each language of the campaign's form and description."""

    def __init__(self, campaign: Campaign, **options: Any) -> None:
        super().__init__(**options)
        current = campaign.current_form()
        known = [*languages_of(current.fields), *versions_of(campaign.description)]
        first = current.language
        self.languages = {"text": first} | {
            f"text_{code}": code for code in known if code not in ("", first)
        }
        for name, code in self.languages.items():
            self.fields[name] = forms.CharField(
                label="Announcement" if name == "text" else f"The same in “{code}” (optional)",
                required=name == "text",
                max_length=LONGEST_ANNOUNCEMENT,
                widget=forms.Textarea({"rows": 4, "dir": "auto"}),
            )

    def text(self) -> str:
        return marked({code: self.cleaned_data[name] for name, code in self.languages.items()})


@campaign_page(Role.VIEWER)
def announcements(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    if withdrawn := chosen_ids(request, "withdraw"):
        with reporting(request):
            withdraw(campaign=campaign, announcement_id=withdrawn[0])
            messages.success(request, "The announcement is withdrawn. Phones drop it as they poll.")
        return redirect(request.path)
    form = posted(request, AnnouncementForm, campaign=campaign)
    if form.is_valid():
        with reporting(request, form):
            announce(campaign=campaign, text=form.text())
            messages.success(request, "The announcement is on its way to every phone.")
            return redirect(request.path)
    rows = [(one, versions_of(one.text), shown_until(campaign, one)) for one in standing(campaign)]
    context = {"campaign": campaign, "form": form, "rows": rows}
    return render(request, "dashboard/announcements.html", context)
