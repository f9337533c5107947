"""The default place for photos and uploads."""

import os
from pathlib import Path
from typing import Any

from django.core.files.storage import FileSystemStorage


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
