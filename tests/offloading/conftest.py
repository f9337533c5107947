import pytest
import torch


@pytest.fixture(autouse=True)
def seeded_torch():
    torch.set_num_threads(1)
    torch.manual_seed(0)
