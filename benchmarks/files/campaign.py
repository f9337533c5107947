"""One large campaign through the API, in this process, from its file to its exports."""

import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from random import Random
from time import perf_counter, process_time
from typing import Any

from celery.exceptions import AlwaysEagerIgnored
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from rest_framework.test import APIClient

from benchmarks.files.reading import ROWS, as_csv, places
from benchmarks.harness import Bench
from crowdveil.campaigns.form_schema import publish_form
from crowdveil.campaigns.keys import create_key
from crowdveil.campaigns.models import Campaign, Reading
from crowdveil.celery import app


def import_and_export(bench: Bench) -> None:
    app.conf.update(task_always_eager=True)
    warnings.simplefilter("ignore", AlwaysEagerIgnored)  # no round is wanted
    user, campaign = User.objects.get(), Campaign.objects.create(name="Large")
    campaign.memberships.create(user=user, role="owner")
    _, key = create_key(user=user, name="Benchmark")
    client = APIClient(headers={"host": "localhost", "authorization": f"Bearer {key}"})
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    api, times = f"/api/v1/campaigns/{campaign.pk}", {}

    @contextmanager
    def timed(step: str) -> Iterator[None]:
        began, used = perf_counter(), process_time()
        yield
        times[step] = perf_counter() - began, process_time() - used

    def export(name: str) -> Any:
        return ok(client.get, f"{api}/exports/{name}").streaming_content

    file = SimpleUploadedFile("sites.csv", as_csv(places(bench.seed)))
    with timed("Upload and preview 100,000 rows"):
        draft = ok(client.post, f"{api}/imports", {"file": file}, format="multipart").json()
    with timed("Confirm, and store 100,000 sites and tasks"):
        ok(client.post, f"{api}/imports/{draft['id']}/confirm")
    whole, stored = sum(waited for waited, _ in times.values()), campaign.tasks.count()
    add_readings(campaign, Random(bench.seed))
    with timed("The results page, for 200,000 readings at 100,000 sites"):
        ok(client.get, f"/campaigns/{campaign.pk}/results/")
    for suffix, label in (("csv", "CSV"), ("geojson", "GeoJSON")):
        with timed(f"Export 200,000 readings as {label}"):
            sum(map(len, export(f"readings.{suffix}")))
    tracemalloc.start()
    lines = sum(piece.count(b"\n") for piece in export("readings.csv"))
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()

    rows = [(step, f"{waited:.1f} s", f"{used:.1f} s") for step, (waited, used) in times.items()]
    bench.table("On SQLite", ["Step", "Time", "CPU time"], rows)
    measured = f"{stored:,} in {whole:.1f} s"
    bench.target("100,000 rows are imported in under 15 s", measured, stored == ROWS and whole < 15)
    measured = f"{lines - 1:,} readings in {peak:.0f} MB"
    bench.target("An export is whole in under 20 MB", measured, lines > 2 * ROWS and peak < 20)


def ok(send: Callable[..., Any], address: str, *data: Any, **options: Any) -> Any:
    if (response := send(address, *data, **options)).status_code >= 300:
        raise RuntimeError(f"{address} answered {response.status_code}")
    return response


def add_readings(campaign: Campaign, random: Random) -> None:
    form = publish_form(campaign=campaign, fields=[{"label": "Level", "type": "number"}])
    Reading.objects.bulk_create(
        Reading(
            campaign=campaign,
            task_id=task,
            form=form,
            answers={"level": round(random.gauss(60, 5), 1)},
            taken_at=(taken := opens + random.random() * (closes - opens)),
            received_at=taken,
        )
        for task, opens, closes in campaign.tasks.values_list("pk", "opens_at", "closes_at")
        for _ in range(2)
    )
