import pytest


@pytest.fixture(autouse=True)
def limit_splits(few_splits):
    """More splits are slower, and no different in kind."""
