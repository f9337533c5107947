"""How long large files take to read, import and export."""

import os
import tempfile

from benchmarks.files.reading import checkins, reading
from benchmarks.harness import Bench


def campaign(bench: Bench) -> None:
    from crowdveil.first_run import prepare

    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(DATA_DIR=folder, DATABASE_URL="", REDIS_URL="")  # never real data
        prepare()
        from benchmarks.files.campaign import import_and_export  # needs Django to be set up

        import_and_export(bench)


PARTS = {"reading": reading, "checkins": checkins, "campaign": campaign}
