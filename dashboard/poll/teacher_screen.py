"""The teacher's screen, for the projector: the lobby, a question with its tally, and the score."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dashboard.course.grading import format_answer
from dashboard.course.step_lesson import run_body, run_lesson, run_preview
from dashboard.poll.figures import plot_tallies
from dashboard.poll.invitation import render_lobby
from dashboard.poll.records import LOBBY, SCORE, Phase, Poll, Question
from dashboard.poll.score_view import render_score
from dashboard.poll.session import get_progress
from dashboard.poll.store import PollStore
from dashboard.poll.teacher_controls import TeacherControls
from dashboard.ui.layout import render_header
from dashboard.ui.markdown import escape_markdown
from dashboard.ui.results import render_charts
from dashboard.ui.state import Page, get_page

CHANGED_LINK = (
    "This server no longer has all that the question's link names, so the picture may not match "
    "the question."
)


def render_teacher_screen(store: PollStore, poll: Poll, open_poll: Callable[[str], None]) -> None:
    if poll.position not in (LOBBY, SCORE):
        question = store.load_question(poll.code, poll.position)
        _render_question(TeacherControls(store, poll, question, open_poll), question)
        return
    controls = TeacherControls(store, poll, None, open_poll)
    title = poll.title if poll.position == LOBBY else "The class as an ensemble"

    def render_title(page: Page) -> None:
        controls.render(page)
        st.title(escape_markdown(title), anchor=False)

    def render_body() -> None:
        layout = render_header(title)
        if poll.position == SCORE:
            render_score(store.list_revealed_questions(poll.code))
            return
        with layout.results.container(horizontal=True, vertical_alignment="center", gap="large"):
            render_lobby(poll)

    run_body("poll", render_body, get_progress(poll), render_title)


def _render_question(controls: TeacherControls, question: Question) -> None:
    step, progress = question.step, get_progress(controls.poll)
    lesson_key = f"lesson_{question.number}"

    def render_title(page: Page) -> None:
        controls.render(page)
        if step.intro and question.phase == Phase.OPEN:
            st.text(step.intro, width="stretch")
        st.title(escape_markdown(step.question), anchor=False)
        if question.phase == Phase.REVEALED:
            _render_answer(question, lesson_key)
        elif question.phase == Phase.OPEN:
            with st.container(horizontal=True, gap="xsmall"):
                for choice in step.choices:
                    st.container(border=True, width="content").text(choice)

    if question.phase == Phase.OPEN:
        page = run_preview(step, progress, render_title)
    elif question.phase == Phase.REVEALED and st.session_state.get(lesson_key):
        page = run_lesson(step, progress, render_title)
    else:
        progress.load_link("")
        page = run_body("poll", partial(_render_tallies, question), progress, render_title)
    if page.settings.rejected:
        get_page().layout.footer.warning(CHANGED_LINK)


def _render_answer(question: Question, lesson_key: str) -> None:
    with st.container(key="course_answer", gap="xxsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{escape_markdown(f'The answer: {format_answer(question.step)}')}**")
            st.toggle("Show the lesson", key=lesson_key)
        st.text(question.step.explanation, width="stretch")


def _render_tallies(question: Question) -> None:
    layout = render_header(question.step.question)
    if not question.rounds[-1]:
        layout.conclusion.text("Nobody has voted in this round.")
    if charts := plot_tallies(question):
        render_charts(*charts)
