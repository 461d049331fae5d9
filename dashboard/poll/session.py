"""What the teacher's screen and a student's share: the store, callbacks, and following a poll."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from core.errors import InputError
from dashboard.course.loading import get_course
from dashboard.course.navigation import DOUBLE_TAP_SECONDS
from dashboard.course.progress import Progress
from dashboard.poll.database import get_database
from dashboard.poll.records import Poll
from dashboard.poll.store import PollStore
from dashboard.ui.markdown import escape_markdown
from dashboard.ui.table_session import get_browser_id


@dataclass
class PollSession:
    """All else is in the database, so that a new session continues where the last one ended."""

    callback_error: str = ""  # until it has been drawn
    locked_until: float = 0  # by `time.monotonic`; until then, the clicker does not go forward
    origin: str = ""  # the teacher's choice, if the server has several addresses
    progress: dict[str, Progress] = field(default_factory=dict)  # by the poll's code


def get_store() -> PollStore:
    return PollStore(get_database(), get_browser_id())


def get_poll_session() -> PollSession:
    return st.session_state.setdefault("fv_poll", PollSession())


def get_progress(poll: Poll) -> Progress:
    """It holds only the settings of the lesson that is drawn for a question."""
    return get_poll_session().progress.setdefault(poll.code, Progress(get_course()))


def create_callback(action: Callable[..., Any], *arguments: Any) -> Callable[..., None]:
    """A widget's callback, whose InputError `render_callback_error` shows in the next run."""

    def run_action(*more_arguments: Any) -> None:
        try:
            action(*arguments, *more_arguments)
        except InputError as error:
            get_poll_session().callback_error = str(error)

    return run_action


def ignore_double_tap(callback: Callable[[], None]) -> Callable[[], None]:
    """A clicker's second press would reveal the next answer, which cannot be undone."""

    def call_unless_locked() -> None:
        session = get_poll_session()
        if time.monotonic() >= session.locked_until:
            session.locked_until = time.monotonic() + DOUBLE_TAP_SECONDS
            callback()

    return call_unless_locked


@contextmanager
def recover_click(key: str, on_click: Callable[[], None]) -> Iterator[None]:
    """Wraps the call that draws the button `key`.

    After a restart, a browser's buttons work before its new session has drawn them. Streamlit has
    no callback for such a click, and would drop it.
    """
    is_registered = key in st.session_state
    yield
    if st.session_state[key] and not is_registered:
        on_click()
        st.rerun()


def render_callback_error() -> None:
    session = get_poll_session()
    if session.callback_error:
        st.warning(escape_markdown(session.callback_error))
    session.callback_error = ""


def rerun_if_outdated(store: PollStore, poll: Poll) -> None:
    """Call it in a fragment. The page's own run reports a poll that has been deleted."""
    try:
        is_current = store.load_revision(poll.code) == poll.revision
    except InputError:
        is_current = False
    if not is_current:
        st.rerun()
