"""Times review and results, through all of Django's middleware in this process."""

import gc
from time import perf_counter

from django.core.cache import cache
from rest_framework.test import APIClient

from benchmarks.readings import Times
from crowdveil.accounts.keys import create_key
from crowdveil.campaigns.models import Campaign

PAGES = (
    "review/",
    "review/?flagged=true",
    "review/?state=approved&page=4000",
    "results/",
    "results/?measure=wet%3Dwet&approved=true",
)
ENDPOINTS = (
    "readings?state=submitted",
    "readings?changed_since=1970-01-01",
    "results",
    "results/sites",
    "results/tasks",
)


def time_requests(campaign: Campaign) -> Times:
    """Times each with nothing cached, and again once another reading has been rejected."""
    owner = campaign.memberships.get().user
    bearer = f"Bearer {create_key(user=owner, name='Bench')[1]}"
    client = APIClient(headers={"host": "localhost", "authorization": bearer})
    client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
    page, api = f"/campaigns/{campaign.pk}/", f"/api/v1/campaigns/{campaign.pk}/"
    client.get(f"{page}settings/")  # loads the templates
    gc.freeze()  # as a web process does

    def seconds(address: str, body: object = None) -> float:
        began = perf_counter()
        response = client.post(address, body, "json") if body else client.get(address)
        if response.status_code != 200:
            raise RuntimeError(f"{address} answered {response.status_code}")
        return perf_counter() - began

    def reject_one() -> float:
        oldest = campaign.readings.filter(state="submitted").earliest("pk")
        return seconds(f"{api}readings/review", {"verdict": "reject", "ids": [oldest.pk]})

    times, verdicts = {}, []
    for root, kind, paths in ((page, "Page", PAGES), (api, "API", ENDPOINTS)):
        for path in paths:
            cache.clear()
            first = seconds(root + path)
            verdicts.append(reject_one())
            times[f"{kind} `{path}`"] = first, seconds(root + path)
    return times | {"API `readings/review`: reject one": (verdicts[0], max(verdicts[1:]))}
