"""A real `osrm-routed` on loopback."""

from contextlib import contextmanager

import pytest

from benchmarks.harness import MissingDataError
from benchmarks.streets import osrm

LIMIT = 20  # rows of a square table, which is below what is asked for at first


@contextmanager
def osrm_serving(map_file, mode):
    """Yields the server's address, or skips the test."""
    try:
        osrm.installation()
    except MissingDataError as absent:
        pytest.skip(f"needs {absent}")
    with osrm.serving(map_file, mode, LIMIT) as (server, _):
        yield server.url
