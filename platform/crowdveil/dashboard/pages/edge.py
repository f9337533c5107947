"""The dashboard's page for a campaign's edge node."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crowdveil.accounts.roles import Role
from crowdveil.campaigns.models import Campaign
from crowdveil.core.http.body_limits import takes_file
from crowdveil.dashboard.access import campaign_page, signed_in
from crowdveil.dashboard.forms import reporting
from crowdveil.dashboard.stale import unchanged
from crowdveil.edge import activity, capacity, nodes, training
from crowdveil.edge.models import Classifier, Node
from crowdveil.edge.subjects import subjects_of
from offloading.split.card import MAX_FILE_BYTES

KINDS = {"game": "An allowance of bytes for each phone", "binary": "A yes or no for each phone"}
STRONG, FAINT = "#4f46e5", "#a5b4fc"


def solver_choices() -> list[tuple[str, list[tuple[str, str]]]]:
    return [(KINDS[kind], [(n, n) for n in names]) for kind, names in nodes.solver_names().items()]


class NodeForm(forms.Form):
    on_phones = forms.BooleanField(
        label="Let phones run a model that was trained here",
        required=False,
        help_text="For apps that label photos themselves; the web app does not. Any worker can "
        "then download the model, learn from it something of the photos that it was trained on, "
        "and report any label for their own.",
    )
    solver = forms.ChoiceField(
        choices=solver_choices,
        help_text="It decides which of those phones the node computes for. greedy answers at once.",
    )
    model = forms.FileField(
        label="A model of your own",
        required=False,
        help_text="A file from crowdveil train-exits. It labels every photo, and raises no flags. "
        "Any worker can download it.",
        widget=forms.FileInput({"accept": ".safetensors"}),
    )


@takes_file(MAX_FILE_BYTES)
@campaign_page(Role.VIEWER)
def edge(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    if request.POST.keys() & {"train", "cancel", "remove"}:
        with reporting(request):
            _press(request, campaign)
        return redirect(request.path)
    node = Node.objects.filter(campaign=campaign).first()
    data, files = (request.POST, request.FILES) if request.method == "POST" else (None, None)
    form = NodeForm(data, files, initial=forms.model_to_dict(node or Node()))
    if form.is_valid():
        with reporting(request, form), unchanged(request, campaign, "The node", _terms):
            upload = form.cleaned_data.pop("model")
            model = upload.read(MAX_FILE_BYTES + 1) if upload else None
            fixed = node.capacity if node and "measure" not in request.POST else None
            nodes.set_node(campaign=campaign, capacity=fixed, model=model, **form.cleaned_data)
            messages.success(request, "The edge node is saved.")
            return redirect(request.path)
    job = nodes.trainings_of(campaign).first()
    context = {
        "campaign": campaign,
        "node": node,
        "form": form,
        "terms": _terms(campaign),
        "subjects": subjects_of(campaign),
        "job": job,
        "under_way": job and job.state in nodes.UNDER_WAY,
    }
    return render(request, "edge/node.html", context | (describe(node) if node else {}))


def _press(request: HttpRequest, campaign: Campaign) -> None:
    if "train" in request.POST:
        photo, _, question = request.POST.get("subject", "").partition(" ")
        user = signed_in(request)
        training.ask_to_train(campaign=campaign, user=user, photo=photo, question=question)
    elif "cancel" in request.POST:
        nodes.trainings_of(campaign).delete()
        messages.success(request, "The training is cancelled.")
    else:
        (nodes.remove_node if request.POST["remove"] == "node" else nodes.remove_model)(campaign)
        messages.success(request, "Removed. Readings keep their labels and flags.")


def _terms(campaign: Campaign) -> tuple[object, ...] | None:
    settings = Node.objects.values_list("capacity", "solver", "on_phones")
    return settings.filter(campaign=campaign).first()


def describe(node: Node) -> dict[str, Any]:
    periods = activity.timeline(node)
    load = {
        "Uploaded": [100 * period.used for period in periods],
        "Posted by phones": [100 * period.load for period in periods],
    }
    latency = {
        "Median": [period.median_seconds for period in periods],
        "95th percentile": [period.slow_seconds for period in periods],
    }
    times = [f"{period.start:%H:%M:%S}" for period in periods]
    classifier = Classifier.objects.filter(node=node).first()
    return {
        "classifier": classifier,
        "speed": classifier and classifier.stage_seconds and capacity.photos_per_second(classifier),
        "totals": activity.totals(node),
        "last_slot": node.slots.order_by("solved_at").last(),
        "load": periods and chart(times, load, "% of capacity"),
        "latency": periods and chart(times, latency, "seconds"),
    }


def chart(times: list[str], series: dict[str, Any], unit: str) -> dict[str, Any]:
    datasets = [
        {"label": label, "data": values, "borderColor": colour, "backgroundColor": colour}
        for (label, values), colour in zip(series.items(), (STRONG, FAINT), strict=True)
    ]
    scales = {
        "x": {"ticks": {"maxTicksLimit": 5, "maxRotation": 0}, "grid": {"display": False}},
        "y": {"beginAtZero": True, "title": {"display": True, "text": unit}},
    }
    options = {"scales": scales, "spanGaps": True, "plugins": {"legend": {"display": True}}}
    return {"type": "line", "data": {"labels": times, "datasets": datasets}, "options": options}
