"""`/poll`: join or start a poll. With `code`, the teacher's screen or a student's."""

import re
import time
import unicodedata
from collections.abc import Callable

import streamlit as st

from core.errors import InputError
from dashboard.course.loading import get_course
from dashboard.poll.session import create_callback, get_store, render_callback_error
from dashboard.poll.simulation import SIMULATED_COUNT
from dashboard.poll.store import CODE_LENGTH, MAX_PARTICIPANTS, RETENTION_DAYS, PollStore
from dashboard.poll.student_screen import SCREEN_WIDTH, render_student_screen
from dashboard.poll.summaries import SIMULATED_LABEL
from dashboard.poll.teacher_screen import render_teacher_screen
from dashboard.ui.markdown import escape_markdown
from dashboard.ui.runner import write_query
from dashboard.ui.state import create_updater, get_page


def render_page() -> None:
    page, update_settings = get_page(), create_updater()
    code = page.settings.read("code", "", parse_code)
    store = get_store()
    try:
        poll = store.load_poll(code) if code else None
    except InputError as error:
        poll = None
        st.warning(escape_markdown(str(error)), width=SCREEN_WIDTH)

    def open_poll(code: str) -> None:
        update_settings(code=code)

    if poll and poll.is_owner:
        render_teacher_screen(store, poll, open_poll)
        return
    if st.query_params.get("code", "") != code:
        write_query(page.settings.link)  # the runner does so only for a page with a layout
    if poll:
        render_student_screen(store, poll, open_poll)
        return
    with st.container(width=SCREEN_WIDTH):
        render_callback_error()
        _render_join_form(open_poll)
        _render_start_buttons(store, open_poll)
        _render_own_polls(store, open_poll)


def parse_code(text: str) -> str:
    """Accepts separators, and the digits of any script."""
    characters = re.sub(r"[\s-]", "", text)[: 2 * CODE_LENGTH]
    return "".join(str(unicodedata.decimal(character, "?")) for character in characters)


def _render_join_form(open_poll: Callable[[str], None]) -> None:
    st.title("Join a poll", anchor=False)
    with st.form("join_form", border=False).container(horizontal=True, vertical_alignment="bottom"):
        label = f"The {CODE_LENGTH}-digit code on your teacher's screen"
        st.text_input(label, key="join_code", autocomplete="off")
        st.form_submit_button(
            "Join",
            key="join",
            type="primary",
            on_click=lambda: open_poll(st.session_state["join_code"]),
        )


def _render_start_buttons(store: PollStore, open_poll: Callable[[str], None]) -> None:
    course = get_course()

    def start_poll(is_simulated: bool) -> None:
        open_poll(store.create_poll(course, is_simulated))

    st.header("For the teacher", anchor=False)
    st.text(
        f"Ask the questions of “{course.title}”. Up to {MAX_PARTICIPANTS} students answer on their "
        "phones, with no account or name. Then the class is scored as an ensemble."
    )
    with st.container(horizontal=True):
        st.button("Start a poll", key="start", on_click=create_callback(start_poll, False))
        label = f"Rehearse with {SIMULATED_COUNT} simulated students"
        st.button(label, key="rehearse", on_click=create_callback(start_poll, True))
    st.caption(
        "Only this browser, at this address, can steer the poll. Its votes are kept on the server "
        f"until you delete it, or for {RETENTION_DAYS} days after its last use."
    )


def _render_own_polls(store: PollStore, open_poll: Callable[[str], None]) -> None:
    store.delete_expired_polls()
    polls = store.list_own_polls()
    if polls:
        st.subheader("Your polls", anchor=False)
    for poll in polls:
        date = time.strftime("%Y-%m-%d %H:%M", time.localtime(poll.created_at))
        audience = SIMULATED_LABEL if poll.is_simulated else f"Students: {poll.participant_count}"
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(poll.code, key=f"open_{poll.code}", on_click=open_poll, args=(poll.code,))
            st.text(f"{date} · {poll.title} · {audience}")
