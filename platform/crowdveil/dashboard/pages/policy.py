"""Choosing the policy that decides a campaign's offers."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from assignment.policies import policy_names
from assignment.pricing.weights import MAX_BYTES
from crowdveil.accounts.roles import Role
from crowdveil.campaigns import policies
from crowdveil.campaigns.models import Campaign
from crowdveil.core.http.body_limits import takes_file
from crowdveil.dashboard.access import campaign_page, paginate, signed_in
from crowdveil.dashboard.forms import reporting
from crowdveil.dashboard.stale import unchanged
from crowdveil.dispatch.trials import draw_at, policy_in_use, running_trial

SUMMARIES = {
    "ppo": "Plans routes, with a trained network that saves workers' time when they are scarce.",
    "rule": "Plans routes, with the fixed prices on workers' time that ppo is trained from.",
    "planner": "Plans the best routes for the tasks known now, with no thought for later ones.",
    "matching": "Pairs workers with one task each.",
    "greedy": "Gives out the best single task first, then the next.",
    "aco": "An ant colony search, kept for comparison.",
    "ddqn": "Like ppo, with a coarser network that is kept for comparison.",
}


class WeightsForm(forms.Form):
    file = forms.FileField(
        label="Weights",
        help_text="A .safetensors file from crowdveil train.",
        widget=forms.FileInput({"accept": ".safetensors"}),
    )
    name = forms.ChoiceField(label="For", choices=[(name, name) for name in policies.LEARNED])
    note = forms.CharField(required=False, max_length=200, help_text="Optional.")


def _in_charge(campaign: Campaign) -> list[object]:
    trial = running_trial(campaign)
    previous = campaign.previous_policy_version or campaign.previous_policy
    return [policy_in_use(campaign), str(previous), trial and trial.pk]


@takes_file(MAX_BYTES)
@campaign_page(Role.VIEWER)
def policy(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    form = WeightsForm(request.POST, request.FILES) if "upload" in request.POST else WeightsForm()
    if form.is_valid():
        with reporting(request, form):
            user = signed_in(request)
            stored = policies.store_weights(campaign=campaign, user=user, **form.cleaned_data)
            messages.success(request, f"Stored as {stored}. Choose it to put it to use.")
            return redirect(request.path)
    if request.POST.keys() & {"use", "back"}:
        with reporting(request), unchanged(request, campaign, "The policy", _in_charge):
            if "back" in request.POST:
                policies.go_back(campaign=campaign)
            else:
                name, _, version = request.POST["use"].partition(" ")
                policies.choose_policy(campaign=campaign, name=name, version=version)
            chosen = campaign.policy_version or campaign.policy
            messages.success(request, f"From the next round, {chosen} decides.")
        return redirect(request.path)
    names = [name for name in SUMMARIES | dict.fromkeys(policy_names()) if name in policy_names()]
    context = {
        "campaign": campaign,
        "form": form,
        "in_charge": _in_charge(campaign),
        "on_trial": draw_at(campaign, campaign.now()) is not None,
        "shipped": [(name, SUMMARIES.get(name, "")) for name in names],
        "page": paginate(request, policies.versions_of(campaign)),
    }
    return render(request, "dashboard/policy.html", context)
