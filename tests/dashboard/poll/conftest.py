import pytest

from dashboard.course import loading
from dashboard.course.file_format import Course, Step
from dashboard.poll import database as database_module
from dashboard.poll.store import PollStore

STEPS = (
    Step("colour", "One", "Which colour?", "/?view=by_hand", "Green", "Leaves have chlorophyll.",
         choices=("Red", "Green", "=1+1"), before="/?view=by_hand", pictures=1),
    Step("share", "One", "What share?", "/", 37.0, "It tends to 1/e.", unit="%"),
    Step("markup", "One", "![x](x.png) <b>?", "/", "<b>x</b>", "$a$", choices=("<b>x</b>", "%{y}")),
)  # fmt: skip


@pytest.fixture
def course(monkeypatch):
    monkeypatch.setattr(loading, "_course", Course(1, "Week 1", STEPS))
    return loading.get_course()


@pytest.fixture
def database(tmp_path, monkeypatch):
    monkeypatch.setenv(database_module.PATH_VARIABLE, str(tmp_path / "polls.sqlite3"))
    yield (database := database_module.get_database())
    database.close()


@pytest.fixture
def teacher(database):
    return PollStore(database, "teacher")


@pytest.fixture
def code(teacher, course):
    """Of a poll whose first question is open."""
    code = teacher.create_poll(course)
    teacher.move_to(code, 1)
    return code


@pytest.fixture
def cast_votes(database):
    def cast_each(code, number, guesses, round_number=1):
        for index, guess in enumerate(guesses):
            PollStore(database, f"student {index}").cast_vote(
                code, number, round_number, str(guess)
            )

    return cast_each
