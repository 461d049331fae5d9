import time

import pytest

from core import InputError
from dashboard.poll import store
from dashboard.poll.database import get_database_path
from dashboard.poll.records import SCORE, Phase
from dashboard.poll.simulation import SIMULATED_COUNT
from dashboard.poll.store import PollStore


def count_rows(database):
    with database.begin_transaction() as connection:
        tables = "polls", "questions", "participants", "votes"
        return sum(connection.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in tables)


def test_browser_has_one_vote_that_it_can_change(teacher, code, cast_votes):
    cast_votes(code, 1, [0, 0])
    cast_votes(code, 1, [1])
    assert teacher.load_question(code, 1).rounds == ({1: "1", 2: "0"},)


@pytest.mark.parametrize(
    ("action", "argument"),
    [
        ("reveal_answer", 1),
        ("show_tally", 1),
        ("open_second_round", 1),
        ("move_to", 2),
        ("move_to", SCORE),
    ],
)
def test_late_vote_is_refused(teacher, code, cast_votes, action, argument):
    cast_votes(code, 1, [0])
    getattr(teacher, action)(code, argument)
    with pytest.raises(InputError, match="had closed"):
        cast_votes(code, 1, [1])
    assert teacher.load_question(code, 1).rounds[0] == {1: "0"}


@pytest.mark.parametrize(
    "action", ["reveal_answer", "show_tally", "open_second_round", "move_to", "delete_poll"]
)
def test_only_owner_can_steer(database, teacher, code, action):
    poll, student = teacher.load_poll(code), PollStore(database, "student")
    with pytest.raises(InputError, match="Only the browser"):
        getattr(student, action)(*([code] if action == "delete_poll" else [code, 1]))
    assert teacher.load_poll(code) == poll
    assert not student.load_poll(code).is_owner
    assert student.list_own_polls() == []


@pytest.mark.parametrize(
    ("number", "guess"), [(1, "3"), (1, "-1"), (1, "Red"), (2, "None"), (2, "nan"), (2, "101")]
)
def test_invalid_guess_keeps_earlier_vote(teacher, code, cast_votes, number, guess):
    teacher.move_to(code, number)
    cast_votes(code, number, [1])
    with pytest.raises(InputError, match=r"Choose one|Type a number"):
        cast_votes(code, number, [guess])
    assert teacher.load_question(code, number).rounds == ({1: "1"},)


@pytest.mark.parametrize(("action", "blind_count"), [("show_tally", 2), ("reveal_answer", 1)])
def test_second_round_keeps_first_tally(teacher, code, cast_votes, action, blind_count):
    with pytest.raises(InputError, match="Nobody has answered"):
        teacher.open_second_round(code, 1)
    cast_votes(code, 1, [0, 1])
    getattr(teacher, action)(code, 1)
    teacher.open_second_round(code, 1)
    teacher.open_second_round(code, 1)  # a double click
    cast_votes(code, 1, [1], round_number=2)
    teacher.reveal_answer(code, 1)
    [question] = teacher.list_revealed_questions(code)
    assert question.rounds == ({1: "0", 2: "1"}, {1: "1"})
    assert (question.phase, len(question.blind_rounds)) == (Phase.REVEALED, blind_count)


def test_file_has_copy_of_steps_and_no_browser_id(database, teacher, course, code, cast_votes):
    cast_votes(code, 1, [0])
    database.close()
    assert [teacher.load_question(code, n).step for n in (1, 2, 3)] == list(course.steps)
    content = get_database_path().read_bytes()
    assert b"chlorophyll" in content
    assert b"student 0" not in content
    assert b"teacher" not in content


def test_delete_removes_all_rows(database, teacher, code, cast_votes):
    cast_votes(code, 1, [0])
    teacher.delete_poll(code)
    assert count_rows(database) == 0


def test_poll_expires_after_last_action(database, teacher, code, monkeypatch):
    def advance_clock(days):
        now = time.time()
        monkeypatch.setattr(time, "time", lambda: now + days * 86_400)

    advance_clock(29)
    teacher.move_to(code, 2)
    advance_clock(29)
    assert teacher.load_poll(code).position == 2
    advance_clock(2)
    with pytest.raises(InputError, match="expired"):
        teacher.load_poll(code)
    teacher.delete_expired_polls()
    assert count_rows(database) == 0


def test_limits_are_refused_with_their_values(
    database, teacher, course, code, cast_votes, monkeypatch
):
    for name, value in {"MAX_PARTICIPANTS": 2, "MAX_POLLS_PER_BROWSER": 1, "MAX_POLLS": 2}.items():
        monkeypatch.setattr(store, name, value)
    with pytest.raises(InputError, match="takes 2 participants"):
        cast_votes(code, 1, [0, 0, 0])
    cast_votes(code, 1, [1, 1])  # those who have joined still vote
    with pytest.raises(InputError, match="can keep 1 polls"):
        teacher.create_poll(course)
    PollStore(database, "second").create_poll(course)
    with pytest.raises(InputError, match="holds 2 polls"):
        PollStore(database, "third").create_poll(course)


def test_simulated_votes_are_only_in_rehearsal_and_leave_real_ones(
    teacher, course, code, cast_votes
):
    assert teacher.load_question(code, 1).rounds == ({},)
    rehearsal = teacher.create_poll(course, is_simulated=True)
    teacher.move_to(rehearsal, 2)
    cast_votes(rehearsal, 2, [12.5])
    [votes] = teacher.load_question(rehearsal, 2).rounds
    teacher.move_to(rehearsal, 2)
    assert teacher.load_question(rehearsal, 2).rounds == (votes,)
    assert votes[SIMULATED_COUNT + 1] == "12.5"
    assert len(votes) > SIMULATED_COUNT / 2
    assert all(0 <= float(guess) <= 100 for guess in votes.values())
