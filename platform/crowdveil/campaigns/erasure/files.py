"""Takes files out of the storage once their rows are gone.

Their names are noted in the transaction that deletes the rows. So a file never goes while its row
stays, and neither a crash nor a storage that fails leaves one behind.
"""

import logging
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import FileField, Model, QuerySet

from crowdveil.campaigns.models import DiscardedFile
from crowdveil.celery import app

RETRY_SECONDS = 20
FILES_AT_ONCE = 500

logger = logging.getLogger(__name__)


def file_columns(model: type[Model]) -> list[str]:
    return [field.name for field in model._meta.fields if isinstance(field, FileField)]


def discard_files(rows: QuerySet[Any]) -> list[str]:
    """Has the files of rows that are about to be deleted follow them. Returns their names."""
    columns = file_columns(rows.model)
    names = [name for row in rows.values_list(*columns) for name in row if name] if columns else []
    if names:
        DiscardedFile.objects.bulk_create(DiscardedFile(name=name) for name in names)
        transaction.on_commit(lambda: remove_discarded_files(), robust=True)
    return names


@app.task
def remove_discarded_files() -> None:
    waiting, last = DiscardedFile.objects.order_by("pk"), 0
    while files := list(waiting.filter(pk__gt=last)[:FILES_AT_ONCE]):
        waiting.filter(pk__in=[file.pk for file in files if _removed(file.name)]).delete()
        last = files[-1].pk


def _removed(name: str) -> bool:
    try:
        default_storage.delete(name)
    except Exception as error:  # each storage has errors of its own, and no file may hold up others
        logger.warning("A deleted file is still in the storage: %s", error)
        return False
    return True


app.add_periodic_task(
    RETRY_SECONDS,
    remove_discarded_files.s(),
    name=remove_discarded_files.name,
    expires=RETRY_SECONDS,
)
