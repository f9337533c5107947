"""A backup is a zip file of the database and of every stored file that a row names."""

import os
import shutil
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.apps import apps
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import connection
from django.db.models import FileField, Model
from rich.console import Console
from rich.progress import track

from crowdveil.campaigns.models import CampaignMap
from crowdveil.core.storage import storage_for_many
from crowdveil.operations.dumps import dump_database, load_database

FILES = "files/"
DUMP_ATTEMPTS = 3


def write_backup(path: Path) -> tuple[int, list[str]]:
    """Returns how many files it holds, and the names of those that storage has lost."""
    if path.exists():
        raise ValueError(f"{path} exists already")
    if not path.parent.is_dir():
        raise ValueError(f"there is no folder {path.parent}")
    with TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, "draft")
        draft.touch(0o600)
        with draft.open("wb") as file:
            outcome = stream_backup(file, scratch=Path(folder))
            file.flush()
            os.fsync(file)
        draft.rename(path)
    return outcome


def stream_backup(output: IO[bytes], scratch: Path | None = None) -> tuple[int, list[str]]:
    """Writes a backup as `write_backup` does, but to an open file or a pipe."""
    if not connection.introspection.table_names():
        raise ValueError("the database is empty: are DATA_DIR and DATABASE_URL the server's?")
    with TemporaryDirectory(dir=scratch) as folder:
        _dump_with_settled_maps(dump := Path(folder, _dump_name()))
        # A file is stored before its row, so listing them now misses none that the dump names.
        names = _stored_names(apps.get_models())
        # Only success closes the archive, so that one which was cut short cannot pass for whole.
        archive = ZipFile(output, "w")
        try:
            archive.write(dump, dump.name, ZIP_DEFLATED, compresslevel=1)
            dump.unlink()
            lost = [name for name in _progress(names) if not _add(archive, name)]
        except BaseException:
            archive.fp = None  # or it would close itself when it is collected
            raise
        archive.close()
    return len(names) - len(lost), lost


def restore_backup(source: Path | IO[bytes]) -> int:
    """Returns how many files came back. The database is last, so a failure can be tried again."""
    path = source if isinstance(source, Path) else "the input"
    if connection.introspection.table_names():
        raise ValueError("the database is not empty: restore into a new one, or a new DATA_DIR")
    try:
        with ZipFile(source) as archive, TemporaryDirectory() as folder:
            if _dump_name() not in archive.namelist():
                raise ValueError(f"{path} is not a backup from {connection.display_name}")
            dump = Path(archive.extract(_dump_name(), folder))
            entries = [name for name in archive.namelist() if name.startswith(FILES)]
            with storage_for_many() as storage:
                for entry in _progress(entries):
                    name = entry.removeprefix(FILES)
                    storage.delete(name)  # or this one would be given another name
                    with archive.open(entry) as content:
                        storage.save(name, File(content))
            load_database(dump)
    except (BadZipFile, zlib.error) as error:
        raise ValueError(f"{path} is damaged, or is not a backup: {error}") from None
    return len(entries)


def _dump_name() -> str:
    return f"database.{connection.vendor}"


def _dump_with_settled_maps(dump: Path) -> None:
    """Dumps again if a map was replaced meanwhile, as the dump may name the files that went."""
    for _ in range(DUMP_ATTEMPTS):
        maps = _stored_names([CampaignMap])
        dump.unlink(missing_ok=True)
        dump_database(dump)
        if set(maps) <= set(_stored_names([CampaignMap])):
            return
    raise ValueError("maps kept being replaced while the database was copied: try again")


def _stored_names(models: Iterable[type[Model]]) -> list[str]:
    return sorted(
        {
            name
            for model in models
            for field in model._meta.fields
            if isinstance(field, FileField)
            for name in model._default_manager.values_list(field.name, flat=True)
            if name
        }
    )


def _add(archive: ZipFile, name: str) -> bool:
    try:
        with default_storage.open(name) as file, archive.open(FILES + name, "w") as entry:
            shutil.copyfileobj(file, entry)
    except FileNotFoundError:
        return False
    return True


def _progress(names: Sequence[str]) -> Iterable[str]:
    console = Console(stderr=True)
    return track(names, "Files", console=console, transient=True, disable=not console.is_terminal)
