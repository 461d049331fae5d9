import os

import pytest
from hypothesis import settings

# The tests run side by side, and the maths libraries' threads would only spin against each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def few_splits(monkeypatch):
    """Evidence rests on 5 repeated splits, not 30, in the page and in its script."""
    monkeypatch.setattr("dashboard.common.evidence.MAX_SPLITS", 5)


@pytest.fixture(scope="session", autouse=True)
def _use_temporary_poll_file(tmp_path_factory):
    """Servers inherit the variable, so no test opens the user's own polls."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FIT_AND_VOTE_POLLS", str(tmp_path_factory.mktemp("polls") / "polls.sqlite3"))
        yield
