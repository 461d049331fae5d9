import pytest

from dashboard.course import loading, navigation
from dashboard.ui.shared_tables import SHARED_TABLES


@pytest.fixture
def load_course(tmp_path, monkeypatch):
    """Makes a text the course, until the test ends."""
    monkeypatch.setattr(loading, "_course", None)

    def load_text(text):
        (path := tmp_path / "course.toml").write_bytes(text.encode())
        loading.use_course_file(path)
        return loading.get_course()

    return load_text


@pytest.fixture(autouse=True)
def _accept_every_tap(monkeypatch):
    monkeypatch.setattr(navigation, "DOUBLE_TAP_SECONDS", 0)


@pytest.fixture(autouse=True)
def _clear_shared_tables():
    yield
    SHARED_TABLES.clear()
