"""The record in the browser's storage: its format, its validation, and merging."""

import json

import pytest
from msgspec.structs import replace

from dashboard.course.file_format import Course, Step
from dashboard.course.grading import NO_GUESS
from dashboard.course.progress import Progress
from dashboard.course.stored_progress import MAX_OTHER_GUESSES, ProgressStorage, compute_digest

CHOICE = Step("a", "All", "Which?", "/", "Yes", "So.", choices=("Yes", "No"))
NUMBER = Step("b", "All", "How many?", "/", 3.0, "So.")


def open_session(stored="", steps=(CHOICE, NUMBER), written=""):
    storage = ProgressStorage(Progress(Course(2, "Mine", steps)))
    storage.merge_record(stored, written)
    return storage


def create_record(**guesses):
    storage = open_session()
    storage.progress.guesses |= guesses
    return storage.encode_record()


def test_version_1_record_loads():
    record = '{"version":1,"guesses":{"cdfd52bd1f56":["2.9",true],"d896d13e73d8":["1",false]}}'
    storage = open_session(record)
    assert list(storage.progress.guesses.items()) == [("b", "2.9"), ("a", "1")]
    assert (storage.progress.correct_keys, storage.encode_record()) == ({"b"}, record)


@pytest.mark.parametrize(
    "stored",
    [
        None,
        {"a": "1"},
        "{",
        "\ud800",
        '{"x":' + "[" * 100_000,
        create_record(a="1").replace('"version":1', '"version":2'),
        create_record(a="1").replace('"1"', "1"),
        create_record(a="2", b="nan"),
    ],
    ids=["null", "object", "syntax", "surrogate", "nested", "newer", "type", "impossible_guess"],
)
def test_invalid_record_is_ignored(stored):
    storage = open_session(stored)
    assert (storage.progress.guesses, storage.encode_record()) == ({}, create_record())


def test_changed_question_is_open_and_its_guess_is_kept_for_its_own_course():
    changed = replace(CHOICE, choices=("No", "Yes"))
    storage = open_session(create_record(a="1", b="4"), (replace(NUMBER, intro="New."), changed))
    assert storage.progress.guesses == {"b": "4"}
    storage.progress.clear_guesses()
    assert open_session(storage.encode_record()).progress.guesses == {"a": "1"}


def test_oldest_guesses_of_other_courses_are_dropped():
    guesses = {str(index): ["1", False] for index in range(MAX_OTHER_GUESSES + 1)}
    record = open_session(json.dumps({"version": 1, "guesses": guesses})).encode_record()
    assert list(json.loads(record)["guesses"]) == list(guesses)[1:]


def test_result_revealed_by_presenter_is_not_stored():
    assert compute_digest(CHOICE) not in create_record(a=NO_GUESS)


def test_earlier_guess_of_other_tab_wins():
    storage = open_session()
    storage.progress.guesses |= {"a": "0", "b": "3"}
    storage.progress.correct_keys |= {"a", "b"}
    storage.merge_record(create_record(a="1"), create_record())
    assert storage.progress.guesses == {"a": "1", "b": "3"}
    assert storage.progress.correct_keys == {"b"}


def test_guesses_cleared_in_either_tab_stay_cleared():
    written = create_record(a="1")
    storage = open_session(written)
    storage.progress.guesses["b"] = "4"
    storage.merge_record(create_record(), written)
    assert storage.progress.guesses == {"b": "4"}
    storage = open_session(written)
    storage.progress.clear_guesses()
    storage.merge_record(create_record(a="1", b="4"), written)
    assert storage.progress.guesses == {"b": "4"}


def test_restarted_server_restores_what_page_has_written():
    record = create_record(a="1")
    assert open_session(record, written=record).progress.guesses == {"a": "1"}
