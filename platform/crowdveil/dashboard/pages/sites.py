"""One site: its name and its position."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from crowdveil.accounts.roles import Role
from crowdveil.campaigns.models import Campaign, Site
from crowdveil.campaigns.offers.outdated import IN_SIGHT_KM
from crowdveil.campaigns.tasks.moving import correct_site, undertakings_at
from crowdveil.dashboard.access import campaign_page
from crowdveil.dashboard.forms import posted, reporting
from crowdveil.dashboard.stale import unchanged
from crowdveil.maps.requests import prepare_for_new_sites


class SiteForm(forms.Form):
    name = forms.CharField(max_length=200, required=False)
    lat = forms.FloatField(label="Latitude", min_value=-90, max_value=90)
    lon = forms.FloatField(label="Longitude", min_value=-180, max_value=180)


@campaign_page(Role.OWNER)
def site(request: HttpRequest, campaign: Campaign, site_id: int) -> HttpResponse:
    found = get_object_or_404(campaign.sites, pk=site_id)
    form = posted(request, SiteForm, initial=vars(found))
    if form.is_valid():
        with reporting(request):
            with unchanged(request, campaign, "This site", lambda _: _as_shown(found)):
                correct_site(campaign=campaign, site_id=site_id, **form.cleaned_data)
            prepare_for_new_sites(campaign)
            if form.has_changed():
                messages.success(request, "The site is saved. Whoever is going there is told.")
            else:
                messages.info(request, "Nothing was changed.")
        return redirect(request.path)
    context = {
        "campaign": campaign,
        "site": found,
        "form": form,
        "as_shown": (as_shown := _as_shown(found)),
        "accepted": as_shown[-1],
        "readings": campaign.readings.filter(task__site=found).count(),
        "in_sight_m": round(1000 * IN_SIGHT_KM),
    }
    return render(request, "dashboard/site.html", context)


def _as_shown(site: Site) -> list[object]:
    stored = Site.objects.filter(pk=site.pk).values_list("name", "lat", "lon").first()
    return [stored, undertakings_at(site).count()]
