"""Settings with which a command or server uses the test's own database, or a new one."""

import os
import uuid
from contextlib import contextmanager

from django.conf import settings
from django.db import connection


def _url(database):
    if connection.vendor == "sqlite":
        return f"sqlite:///{database}"
    return f"{os.environ['DATABASE_URL'].rpartition('/')[0]}/{database}"


def this_installation():
    database = _url(connection.settings_dict["NAME"])
    return {"DATA_DIR": str(settings.DATA_DIR), "DATABASE_URL": database}


@contextmanager
def empty_installation(folder):
    if connection.vendor == "sqlite":
        yield {"DATA_DIR": str(folder)}
        return
    name = f"test_{uuid.uuid4().hex}"
    connection.cursor().execute(f"CREATE DATABASE {name}")
    try:
        yield {"DATA_DIR": str(folder), "DATABASE_URL": _url(name)}
    finally:
        connection.cursor().execute(f"DROP DATABASE {name} WITH (FORCE)")
