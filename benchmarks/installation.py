"""One throwaway installation on PostgreSQL and Redis, which this process's Django uses too."""

import atexit
import os
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.services import Service, postgres, redis_server


@dataclass(frozen=True)
class Installation:
    folder: Path
    database: Service
    broker: Service


@cache  # Django reads its settings only once
def installation() -> Installation:
    from crowdveil.first_run import prepare

    stack = ExitStack()
    atexit.register(stack.close)
    folder = stack.enter_context(TemporaryDirectory(prefix="crowdveil-bench-"))
    database, broker = stack.enter_context(postgres()), stack.enter_context(redis_server())
    for name in ("PUBLIC_URL", "EMAIL_URL", "STORAGE_BACKEND", "STORAGE_OPTIONS"):
        os.environ.pop(name, None)  # never real data
    os.environ.update(DATA_DIR=folder, DATABASE_URL=database.url, REDIS_URL=broker.url)
    prepare()
    return Installation(Path(folder), database, broker)
