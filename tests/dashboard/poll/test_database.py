import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from core import InputError
from dashboard.poll.database import PATH_VARIABLE, SCHEMA_VERSION, Database, get_database_path
from dashboard.poll.store import PollStore


def test_default_path_is_in_user_data_directory(monkeypatch, tmp_path):
    monkeypatch.delenv(PATH_VARIABLE)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert get_database_path() == tmp_path / "fit-and-vote" / "polls.sqlite3"


def test_new_file_has_schema_version_and_wal(code):
    with closing(sqlite3.connect(get_database_path())) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (SCHEMA_VERSION,)
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_newer_schema_is_refused_and_left_unchanged(database, teacher, code):
    with closing(sqlite3.connect(get_database_path())) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match=r"schema version 2.*Upgrade"):
        teacher.move_to(code, 2)
    database.close()
    content = get_database_path().read_bytes()
    with pytest.raises(InputError, match="schema version 2"):
        teacher.load_poll(code)
    assert get_database_path().read_bytes() == content


@pytest.mark.parametrize("name", ["notes.txt", "notes.txt/polls.sqlite3"])
def test_unusable_file_is_reported_without_its_path(tmp_path, name):
    (tmp_path / "notes.txt").write_text("This is not a database. " * 20)
    with pytest.raises(InputError, match=PATH_VARIABLE) as error:
        PollStore(Database(tmp_path / name), "teacher").list_own_polls()
    assert str(tmp_path) not in str(error.value)


def test_concurrent_connections_create_one_schema_and_count_each_browser_once(teacher, course):
    def run_in_connections(action):
        def run_action(_):
            with closing(Database(get_database_path())) as database:
                return action(database)

        with ThreadPoolExecutor(4) as executor:
            return list(executor.map(run_action, range(4)))

    def cast_all_votes(database):
        for index in range(15):
            PollStore(database, f"student {index}").cast_vote(code, 1, 1, str(index % 3))

    code, *_ = run_in_connections(lambda each: PollStore(each, "teacher").create_poll(course))
    teacher.move_to(code, 1)
    run_in_connections(cast_all_votes)
    assert len(teacher.list_own_polls()) == 4
    assert teacher.load_question(code, 1).rounds == ({n + 1: str(n % 3) for n in range(15)},)
