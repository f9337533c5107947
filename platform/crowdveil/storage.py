"""The default place for photos and uploads."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.files.storage import FileSystemStorage, Storage, storages


class DurableStorage(FileSystemStorage):
    """A file is on the disk before its row is, since a phone deletes what was acknowledged."""

    def save(self, *args: Any, **options: Any) -> str:
        name = super().save(*args, **options)
        path = Path(self.path(name))
        for written in (path, path.parent):
            descriptor = os.open(written, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        return name


@contextmanager
def storage_for_many() -> Iterator[Storage]:
    """The default storage, which waits for the disk once at the end, and not after each file."""
    storage = storages["default"]
    if not isinstance(storage, DurableStorage):
        yield storage
        return
    yield FileSystemStorage(
        storage.location,
        file_permissions_mode=storage.file_permissions_mode,
        directory_permissions_mode=storage.directory_permissions_mode,
    )
    os.sync()
