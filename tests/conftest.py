import os

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def isolated_machine(tmp_path_factory):
    """No downloads, no mirror and no shared cache."""
    os.environ["MEDBENCH_OFFLINE"] = "1"
    os.environ["MEDBENCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.pop("MEDBENCH_DATA", None)
    with threadpool_limits(1):
        yield
