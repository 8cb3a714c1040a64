import gc
import os

import pytest
from hypothesis import settings

os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # its idle threads would spin on the other workers' cores

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # the libraries are loaded by now, and need not be searched for garbage again and again


@pytest.fixture
def small_forests(monkeypatch):
    """For tests that only need a comparison to run."""
    monkeypatch.setattr("knn_core.analysis.peers._TREES", 5)
