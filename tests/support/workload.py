"""Keeps the processes of a parallel run from doing the same work twice, or idle work."""

import gc

import pytest

# One process compiles the planner, while the others have tests that do not need it.
FIRST = "tests/assignment/planner/test_warm_up.py"
MEANWHILE = ("tests/forms/", "tests/imports/", "tests/privacy/", "tests/streets/")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """Files are handed out in this order. xdist's own would leave the longest for last."""

    def turn(item):
        return not item.nodeid.startswith(FIRST), not item.nodeid.startswith(MEANWHILE), item.path

    if hasattr(config, "workerinput"):
        items.sort(key=turn)


def pytest_collection_finish():
    """Spares the garbage collector from walking through every imported library, again and again."""
    gc.freeze()
