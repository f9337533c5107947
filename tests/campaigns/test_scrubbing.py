"""Deleted rows leave the database's files, and SQLite's log is emptied safely."""

import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from benchmarks.services import wait_for
from crowdveil.campaigns import scrubbing
from crowdveil.campaigns.models import Worker
from crowdveil.core.db import write_ahead_log
from tests.operations.installations import this_installation
from tests.support.factories import make_campaign, make_worker
from tests.support.servers import serving

pytestmark = pytest.mark.django_db(transaction=True)
on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="concerns SQLite")
on_postgres = pytest.mark.skipif(connection.vendor != "postgresql", reason="concerns PostgreSQL")


def database():
    return Path(connection.settings_dict["NAME"])


def is_on_disk(text):
    # Another process reads them, since closing a file here would drop SQLite's locks on it.
    command = ["grep", "--quiet", "--fixed-strings", "-e", text, database(), f"{database()}-wal"]
    return subprocess.call(command) == 0


@pytest.fixture
def digest():
    worker = make_worker(make_campaign())
    Worker.objects.filter(pk=worker.pk).update(recovery_digest="d1g3" * 16)
    return "d1g3" * 16


@on_sqlite
def test_a_deleted_digest_leaves_the_files_on_commit(digest):
    with transaction.atomic():
        Worker.objects.all().delete()
        scrubbing.scrub_deleted_rows()
        assert is_on_disk(digest)
    assert not is_on_disk(digest)


@pytest.mark.slow
@on_sqlite
def test_the_server_finishes_what_a_long_read_put_off(digest, tmp_path):
    with closing(sqlite3.connect(database())) as reader:
        reader.executescript("BEGIN; SELECT count(*) FROM campaigns_worker")
        Worker.objects.all().delete()
        scrubbing.scrub_deleted_rows()
        assert is_on_disk(digest)
    with serving(tmp_path, **this_installation()):
        wait_for(lambda: not is_on_disk(digest), "the log to be emptied", seconds=60)


@on_sqlite
def test_no_commit_starts_a_checkpoint():
    before = database().stat()
    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE filler AS SELECT zeroblob(8000000)")  # twice SQLite's default
        cursor.execute("DROP TABLE filler")
    assert database().stat().st_mtime_ns == before.st_mtime_ns

    write_ahead_log.empty(database())
    assert Path(f"{database()}-wal").stat().st_size < write_ahead_log.TWO_PAGES


@on_sqlite
def test_a_checkpoint_runs_only_while_nobody_can_write(digest, monkeypatch):
    checkpoint, refusals = write_ahead_log._checkpoint, []

    def try_to_write_first(copier):
        with pytest.raises(sqlite3.OperationalError, match="locked") as refusal:
            other.execute("BEGIN IMMEDIATE")
        refusals.append(refusal)
        return checkpoint(copier)

    monkeypatch.setattr(write_ahead_log, "_checkpoint", try_to_write_first)
    with closing(sqlite3.connect(database(), timeout=0)) as other:
        other.execute("BEGIN IMMEDIATE")
        write_ahead_log.empty(database())
        assert refusals == []
        other.rollback()
        write_ahead_log.empty(database())
    assert len(refusals) == 1


@on_postgres
def test_many_erasures_ask_for_one_vacuum_which_removes_the_rows(digest, monkeypatch):
    def stored_versions():
        cursor.execute(
            "SELECT count(t_data) FROM heap_page_items(get_raw_page('campaigns_worker', 0))"
        )
        return cursor.fetchone()[0]

    asked, cursor = [], connection.cursor()
    cursor.execute("CREATE EXTENSION IF NOT EXISTS pageinspect")
    monkeypatch.setattr(scrubbing, "_vacuum_due", 0.0)
    monkeypatch.setattr(scrubbing.vacuum, "apply_async", lambda args, **_: asked.append(args))
    Worker.objects.all().delete()
    for _ in range(50):
        scrubbing.scrub_deleted_rows()
    assert (len(asked), stored_versions() > 0) == (1, True)

    earlier = time.time()
    scrubbing.vacuum(*asked[0])
    assert stored_versions() == 0

    with CaptureQueriesContext(connection) as queries:
        scrubbing.vacuum(earlier)
    assert len(queries) == 0
