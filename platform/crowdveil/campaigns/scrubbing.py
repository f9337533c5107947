"""Removes the old versions of rows that a database keeps after they are deleted or changed."""

import time
from pathlib import Path

from django.db import connection, transaction

from crowdveil.accounts.models import AuditEntry
from crowdveil.campaigns.models import (
    Account,
    Booking,
    CheckIn,
    JoinCode,
    Notice,
    Offer,
    Photo,
    Reading,
    Subscription,
    Worker,
)
from crowdveil.celery import app
from crowdveil.core.db import write_ahead_log

VACUUM_DELAY_SECONDS = 10  # one vacuum serves all that is deleted in this time
VACUUM_EXPIRY_SECONDS = 3600  # by when the next purge has asked for another
MODELS = [Account, Booking, CheckIn, JoinCode, Notice, Offer, Reading, Subscription, Worker]
MODELS += [AuditEntry, Photo]

_vacuum_due = 0.0  # when the last vacuum that this process asked for is to begin
_vacuum_began = 0.0  # when this process last began a vacuum that it finished


def scrub_deleted_rows() -> None:
    """Acts once the current transaction commits. It neither raises nor waits long."""
    transaction.on_commit(_scrub, robust=True)


def _scrub() -> None:
    global _vacuum_due
    if connection.vendor == "sqlite":
        write_ahead_log.empty(Path(connection.settings_dict["NAME"]))
    elif (now := time.time()) >= _vacuum_due:
        _vacuum_due = now + VACUUM_DELAY_SECONDS
        vacuum.apply_async(
            [_vacuum_due], countdown=VACUUM_DELAY_SECONDS, expires=VACUUM_EXPIRY_SECONDS
        )


@app.task
def vacuum(due: float) -> None:
    """Does nothing if a vacuum has begun since this one was due, so a backlog clears at once."""
    global _vacuum_began
    if _vacuum_began >= due:
        return
    began = time.time()
    tables = (connection.ops.quote_name(model._meta.db_table) for model in MODELS)
    with connection.cursor() as cursor:
        # Indexes hold digests too. Truncating would take a lock that makes phones wait.
        cursor.execute(f"VACUUM (INDEX_CLEANUP ON, TRUNCATE OFF) {', '.join(tables)}")
    _vacuum_began = began
