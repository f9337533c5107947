"""Times each page from request to response. SQLite runs in this process, so CPU time has it all."""

from random import Random
from statistics import median
from time import process_time

from django.contrib.auth.models import User
from django.core.cache import cache
from django.test import Client

from benchmarks.dashboard.campaigns import running_campaign
from benchmarks.harness import Bench
from crowdveil.campaigns.keys import create_key

SHAPES = {
    "100,000 sites, 10,000 workers": {"sites": 100_000, "windows": 1, "workers": 10_000},
    "2,500 sites × 40 windows, 500 workers": {"sites": 2500, "windows": 40, "workers": 500},
}
ADDRESSES = {
    "Live page": "/campaigns/{id}/live/",
    "Its map, the first time": "/campaigns/{id}/live/update/",
    "Each refresh": "/campaigns/{id}/live/update/?layout={layout}",
    "Overview": "/campaigns/{id}/",
    "Tasks": "/campaigns/{id}/tasks/",
    "Review, with outliers found afresh": "/campaigns/{id}/review/",
    "1,000 tasks by the API": "/api/v1/campaigns/{id}/tasks?limit=1000",
    "1,000 readings by the API": "/api/v1/campaigns/{id}/readings?limit=1000",
}


def time_pages(bench: Bench) -> None:
    user = User.objects.get()
    _, key = create_key(user=user, name="Benchmark")
    client = Client(headers={"host": "localhost", "authorization": f"Bearer {key}"})
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    columns = []
    for shape in bench.progress(list(SHAPES.values()), "Campaigns"):
        campaign = running_campaign(Random(bench.seed), **shape)
        campaign.memberships.create(user=user, role="owner")
        layout = client.get(f"/campaigns/{campaign.pk}/live/update/").json()["layout"]
        addresses = (
            address.format(id=campaign.pk, layout=layout) for address in ADDRESSES.values()
        )
        columns.append([median(_seconds(client, one) for _ in range(3)) for one in addresses])
    rows = zip(ADDRESSES, *([f"{time:.2f} s" for time in one] for one in columns), strict=True)
    bench.table("CPU time to answer, the median of three", ["", *SHAPES], rows)
    slowest = max(map(max, columns))
    bench.target("Every answer comes within a second", f"{slowest:.2f} s", slowest < 1)


def _seconds(client: Client, address: str) -> float:
    cache.clear()
    began = process_time()
    if (status := client.get(address, headers={"accept-encoding": "gzip"}).status_code) != 200:
        raise RuntimeError(f"{address} answered {status}")
    return process_time() - began
