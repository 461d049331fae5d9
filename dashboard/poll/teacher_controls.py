"""The controls around every view of the teacher's screen."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from dashboard.course.navigation import render_shortcuts
from dashboard.poll.export import create_votes_csv
from dashboard.poll.invitation import format_invitation, render_qr_code
from dashboard.poll.records import LOBBY, SCORE, Phase, Poll, Question
from dashboard.poll.session import (
    create_callback,
    ignore_double_tap,
    recover_click,
    render_callback_error,
    rerun_if_outdated,
)
from dashboard.poll.store import PollStore
from dashboard.poll.summaries import SIMULATED_LABEL
from dashboard.ui.state import Page, get_session

COUNT_INTERVAL_SECONDS = 1
SIDE_QR_WIDTH = 200


@dataclass(frozen=True)
class TeacherControls:
    store: PollStore
    poll: Poll
    question: Question | None  # None in the lobby and on the score
    open_poll: Callable[[str], None]

    def render(self, page: Page) -> None:
        """Call it in the page's header."""
        self._render_stepper()
        render_callback_error()
        with page.layout.menus:
            if get_session().is_presenting:
                st.text(format_invitation(self.poll, separator=" · "))
                return
            with st.container(gap="xsmall"):
                self._render_navigation()
                if self.poll.position != LOBBY:
                    render_qr_code(self.poll, SIDE_QR_WIDTH)
                    st.text(format_invitation(self.poll, separator="\n"))
                self._render_download()
                self._render_exit_buttons()

    def _render_stepper(self) -> None:
        store, poll, question = self.store, self.poll, self.question
        positions = [LOBBY, *range(1, poll.question_count + 1), SCORE]
        index = positions.index(poll.position)
        move_back = create_callback(store.move_to, poll.code, positions[max(index - 1, 0)])
        next_position = positions[min(index + 1, len(positions) - 1)]
        move_forward = create_callback(store.move_to, poll.code, next_position)
        reveal = create_callback(store.reveal_answer, poll.code, poll.position)
        is_hidden = question is not None and question.phase != Phase.REVEALED

        def render_button(
            label: str, name: str, on_click: Callable[[], None], is_enabled: bool = True
        ) -> None:
            # Keys hold the position, so that a double click cannot act on the next question.
            key = f"{name}_{poll.position}"
            with recover_click(key, on_click):
                st.button(
                    label,
                    key=key,
                    on_click=on_click,
                    type="primary" if name == ("reveal" if is_hidden else "next") else "secondary",
                    size="small",
                    disabled=not is_enabled,
                )

        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            with st.container(width="stretch"):
                _render_counts(store, poll)
            if poll.position != LOBBY:
                render_button("Previous", "previous", move_back)
            if question:
                show_tally = create_callback(store.show_tally, poll.code, question.number)
                open_second_round = create_callback(
                    store.open_second_round, poll.code, question.number
                )
                is_open = question.phase == Phase.OPEN
                render_button("Tally only", "tally", show_tally, is_open)
                render_button(
                    "Ask again", "again", open_second_round, question.can_open_second_round
                )
                render_button("Reveal", "reveal", reveal, is_hidden)
            if poll.position != SCORE:
                render_button("Next" if question else "First question", "next", move_forward)
        render_shortcuts(move_back, ignore_double_tap(reveal if is_hidden else move_forward))

    def _render_navigation(self) -> None:
        store, poll = self.store, self.poll
        texts = store.list_question_texts(poll.code)
        key = f"go_to_{poll.revision}"  # a new key clears the selection

        def open_selected_question() -> None:
            if st.session_state[key]:
                store.move_to(poll.code, st.session_state[key])

        st.selectbox(
            "Go to a question",
            texts,
            index=None,
            format_func=lambda number: f"{number}. {texts[number]}",
            key=key,
            on_change=create_callback(open_selected_question),
            placeholder="Go to a question",
            label_visibility="collapsed",
        )
        if poll.position != SCORE:
            show_score = create_callback(store.move_to, poll.code, SCORE)
            st.button("Score the class", key="score", on_click=show_score, width="stretch")

    def _render_download(self) -> None:
        poll, question = self.poll, self.question
        if poll.position == SCORE:
            questions, suffix = self.store.list_revealed_questions(poll.code), "all"
        elif question and question.phase != Phase.OPEN:
            questions, suffix = [question], f"question-{question.number}"
        else:
            return
        st.download_button(
            "This question's votes (CSV)" if question else "All votes (CSV)",
            partial(create_votes_csv, poll, questions),
            f"poll-{poll.code}-{suffix}.csv",
            key="download_votes",
            on_click="ignore",
            width="stretch",
        )

    def _render_exit_buttons(self) -> None:
        def delete_poll() -> None:
            self.store.delete_poll(self.poll.code)
            self.open_poll("")

        with st.container(horizontal=True, gap="xsmall"):
            st.button("Your polls", key="leave", on_click=self.open_poll, args=("",), size="small")
            with st.popover("Delete", size="small"):
                st.text("This deletes the poll and all its votes, and cannot be undone.")
                st.button("Delete this poll", key="delete", on_click=create_callback(delete_poll))


@st.fragment(run_every=COUNT_INTERVAL_SECONDS)
def _render_counts(store: PollStore, poll: Poll) -> None:
    rerun_if_outdated(store, poll)
    student_count = store.load_poll(poll.code).participant_count
    text = f"Students: {student_count}"
    if poll.position not in (LOBBY, SCORE):
        rounds = store.load_question(poll.code, poll.position).rounds
        template = "Second answers: {} of {}" if len(rounds) > 1 else "Answers: {} of {}"
        text = f"Question {poll.position} · {template.format(len(rounds[-1]), student_count)}"
    st.text(f"{text} · {SIMULATED_LABEL}" if poll.is_simulated else text)
