import pytest
import torch

from tests.support.commands import crowdveil  # noqa: F401


@pytest.fixture(autouse=True)
def seeded_torch():
    torch.set_num_threads(1)
    torch.manual_seed(0)
