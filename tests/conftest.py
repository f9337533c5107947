from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.support.slow", "tests.support.workload"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data beside the checkout. Tests that use it skip without it."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "scenarios").is_dir():
        pytest.skip("no folder of public data beside the checkout")
    return folder
