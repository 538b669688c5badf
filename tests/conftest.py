import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real datasets. Tests that ask for it skip without it."""
    folder = os.environ.get("ZSLBENCH_DATA")
    if not folder or not Path(folder, "xlsa17", "data", "CUB", "resnet_fc1000.mat").exists():
        pytest.skip("real data not found: set ZSLBENCH_DATA to run this test")
    return Path(folder)
