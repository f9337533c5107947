"""Keeps the demo's data apart from real data."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import django
from django.conf import settings
from django.db import OperationalError, connection

from crowdveil.data_folder import data_folder


@contextmanager
def sandbox(url: str) -> Iterator[Path]:
    """Points this process and its children at an empty folder, which stays until the next demo."""
    demos = data_folder() / "demo"
    demos.mkdir(exist_ok=True)
    for lock in demos.glob("*/lock"):
        with suppress(OSError), lock.open() as held:
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)  # fails while that demo runs
            shutil.rmtree(lock.parent)
    folder = Path(tempfile.mkdtemp(dir=demos, prefix="day-"))
    os.environ.pop("EMAIL_URL", None)
    os.environ.update(
        DATA_DIR=str(folder), PUBLIC_URL=url, DJANGO_SETTINGS_MODULE="crowdveil.demo.settings"
    )
    os.environ.setdefault("WEB_CONCURRENCY", "2")
    with (folder / "lock").open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        django.setup()
        _empty_schema()
        yield folder


def _empty_schema() -> None:
    if connection.vendor != "postgresql":
        return
    schema = settings.DEMO_SCHEMA  # type: ignore[misc]
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_try_advisory_lock(hashtext(%s))", [schema])
            if not cursor.fetchone()[0]:
                raise ValueError("another demo is using this database")
            cursor.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE; CREATE SCHEMA {schema}")
    except OperationalError as error:
        raise ValueError(f"cannot use the database: {error}") from None
