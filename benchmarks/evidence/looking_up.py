"""Times the search for a photo as a campaign grows."""

import time

import numpy as np
from django.db import connection

from benchmarks import crowds
from benchmarks.harness import Bench
from crowdveil.campaigns.models import Photo, Reading
from crowdveil.campaigns.readings.evidence.photo_hashes import FREQUENCIES
from crowdveil.campaigns.readings.evidence.seen_photos import hash_columns, seen_before
from crowdveil.core.db.sql import insert_columns

SIZES, BATCH, SEARCHES = (5000, 50_000, 500_000), 5000, 200
SHARED = 0.3  # the cosine between any two hashes, as a campaign's photos have a subject in common


def time_look_ups(bench: Bench) -> None:
    rng, campaign = np.random.default_rng(bench.seed), crowds.open_campaign()
    subject, now = rng.normal(size=FREQUENCIES**2), campaign.now()
    (task,) = crowds.add_tasks(campaign, rng, 1, 1)
    reading = Reading.objects.create(
        campaign=campaign, task=task, form=campaign.current_form(), taken_at=now, received_at=now
    )

    def hashes(count: int) -> list[bytes]:
        own = rng.normal(size=(count, subject.size))
        mixed = 25 * (SHARED**0.5 * subject + (1 - SHARED) ** 0.5 * own)
        return [row.tobytes() for row in mixed.clip(-127, 127).astype(np.int8)]

    milliseconds = {}
    for size in bench.progress(range(BATCH, SIZES[-1] + 1, BATCH), "Filing photos"):
        stored = hashes(BATCH)
        rows = [hash_columns(campaign.pk, each) for each in stored]
        columns = {name: ([row[name] for row in rows], None) for name in rows[0]}
        paths = [str(number) for number in range(size - BATCH, size)]
        insert_columns(Photo(reading=reading), field=(paths, None), **columns)
        if size in SIZES:
            connection.cursor().execute("ANALYZE campaigns_photo")
            sought, began = stored[:SEARCHES] + hashes(SEARCHES), time.perf_counter()
            found = [seen_before(campaign.pk, task.pk, each) for each in sought]
            milliseconds[size] = 1000 * (time.perf_counter() - began) / len(sought)
            assert found == [True] * SEARCHES + [False] * SEARCHES
    timings = [(f"{size:,}", f"{mean:.1f}") for size, mean in milliseconds.items()]
    bench.table(f"Looking a photo up, on {connection.vendor}", ["Photos", "ms"], timings)
    growth = milliseconds[SIZES[-1]] / milliseconds[SIZES[0]]
    bench.target("100 times the photos take at most 5 times as long", f"{growth:.1f}×", growth <= 5)
