"""How long the dashboard's pages take for a campaign of 100,000 tasks."""

import os
import tempfile

from benchmarks.harness import Bench


def pages(bench: Bench) -> None:
    from crowdveil.first_run import prepare

    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(DATA_DIR=folder, DATABASE_URL="", REDIS_URL="")  # never real data
        prepare()
        from benchmarks.dashboard.timing import time_pages  # needs Django to be set up

        time_pages(bench)


PARTS = {"pages": pages}
