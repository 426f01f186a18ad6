import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Tests run side by side, so a pool of threads in each only slows them.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    folder = Path(__file__).resolve().parents[2] / "shared/data"
    if not folder.is_dir():
        pytest.skip("the public recordings are not in ../shared/data")
    return folder
