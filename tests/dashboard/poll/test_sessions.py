"""Polls on a real server, with Streamlit's own messages."""

import time

import pytest
from msgspec.structs import replace

from benchmarks.poll import PollClient, run_poll
from scripts.browser_driver import start_server


def test_no_vote_is_lost_or_doubled_through_restart():
    report = run_poll(participant_count=4, question_count=2, think_seconds=0)
    assert report.is_exact
    assert (report.row_count, report.reconnect_count) == (8, 4)


@pytest.fixture
def server(database):
    with start_server() as running:
        yield running


def test_click_before_first_run_of_session_counts(server, teacher, code):
    with PollClient(server.url, time.monotonic() + 60) as student:
        student.join(code)
        student.click("vote_1_1_2", in_new_session=True)
        teacher.move_to(code, 2)
        student.click("vote_2_1_submit", {"vote_2_1": 40.0}, in_new_session=True)
    assert teacher.load_question(code, 1).rounds == ({1: "2"},)
    assert teacher.load_question(code, 2).rounds == ({1: "40.0"},)


def test_messages_before_reveal_do_not_depend_on_answer_or_tally(
    server, teacher, course, cast_votes
):
    def record_messages(url, answer, explanation, guesses):
        step = replace(course.steps[0], answer=answer, explanation=explanation)
        code = teacher.create_poll(replace(course, steps=(step,)))
        teacher.move_to(code, 1)
        cast_votes(code, 1, guesses)
        with PollClient(url, time.monotonic() + 60) as student:
            student.messages = []
            student.join(code)
            student.click("vote_1_1_0")
            teacher.show_tally(code, 1)
            student.join(code)
            teacher.open_second_round(code, 1)
            student.join(code)
            student.click("vote_1_2_1")
            hidden, student.messages = student.messages, []
            teacher.reveal_answer(code, 1)
            student.wait_until(lambda: student.has_text(explanation))
        assert explanation not in str(hidden)
        assert explanation in str(student.messages)
        return {str(message.delta.new_element).replace(code, "") for message in hidden}

    first = record_messages(server.url, "Green", "Leaves have chlorophyll.", [1, 1, 0])
    second = record_messages(server.url, "Red", "Blood has haemoglobin.", [2])
    assert "Which colour?" in str(first)
    assert first == second
