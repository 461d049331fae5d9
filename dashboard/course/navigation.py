"""Previous and Next, by button and by key."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.course.file_format import Step
from dashboard.course.grading import NO_GUESS
from dashboard.course.progress import CONTENTS, END, Progress
from dashboard.course.session import mount_course_component
from dashboard.ui.state import get_session

DOUBLE_TAP_SECONDS = 1.0


@dataclass(frozen=True)
class Navigator:
    """The session's position in the course. Its methods are the buttons' callbacks."""

    progress: Progress
    key: str
    update_settings: Callable[..., None]

    @property
    def index(self) -> int:
        return self.progress.keys.index(self.key)

    @property
    def step(self) -> Step | None:
        return None if self.key in (CONTENTS, END) else self.progress.course.steps[self.index - 1]

    @property
    def is_awaiting_guess(self) -> bool:
        return self.step is not None and self.key not in self.progress.guesses

    def open_step(self, key: str) -> None:
        self.progress.locked_until = 0
        self.update_settings(step=key)

    def move_by(self, offset: int) -> None:
        self.open_step(self._get_key(offset))

    def submit_guess(self, guess: str) -> None:
        if self.step:
            self.progress.record_guess(self.step, guess)
        self.open_step(self.key)

    def handle_next(self) -> None:
        """Next never passes an open question. In Present it reveals the result first."""
        # The second click of a double click carries the URL of the previous step.
        is_displayed = st.query_params.get("step") == self.key
        if self._ignore_double_tap():
            return
        if self.key == CONTENTS:
            self._advance_to(self.progress.continue_key)
        elif not self.is_awaiting_guess:
            self._advance_to(self._get_key(1))
        elif get_session().is_presenting and is_displayed:
            self.submit_guess(NO_GUESS)
            self._lock_next()
        else:
            self.open_step(self.key)

    def skip_step(self) -> None:
        if not self._ignore_double_tap():
            self._advance_to(self._get_key(1))

    def _get_key(self, offset: int) -> str:
        keys = self.progress.keys
        return keys[max(0, self.index + offset) % len(keys)]

    def _advance_to(self, key: str) -> None:
        """Only a step that was already revealed can be passed at once."""
        self.open_step(key)
        if key not in self.progress.guesses:
            self._lock_next()

    def _lock_next(self) -> None:
        self.progress.locked_until = time.monotonic() + DOUBLE_TAP_SECONDS

    def _ignore_double_tap(self) -> bool:
        """True if the tap is ignored. It is input all the same, or its URL would count as Back."""
        if is_locked := time.monotonic() < self.progress.locked_until:
            get_session().record_input()
        return is_locked


def render_stepper(navigator: Navigator, caption: str) -> None:
    can_advance = get_session().is_presenting or not navigator.is_awaiting_guess
    label = {CONTENTS: "Start the course", END: "Contents"}.get(navigator.key, "Next")
    if navigator.is_awaiting_guess and can_advance:
        label = "Show the result"
    elif navigator.index == len(navigator.progress.course.steps):
        label = "Finish"
    elif navigator.key == CONTENTS and navigator.progress.guesses:
        label = "Continue"
    move_back = partial(navigator.move_by, -1)
    with st.container(
        key="course_stepper", horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall"
    ):
        st.text(caption, width="stretch")
        if navigator.step:
            open_contents = partial(navigator.open_step, CONTENTS)
            st.button("Contents", key="contents", on_click=open_contents, size="small")
        if navigator.key != CONTENTS:
            st.button("Previous", key="previous", on_click=move_back, size="small")
        st.button(
            label,
            key="next",
            on_click=navigator.handle_next,
            type="primary",
            size="small",
            disabled=not can_advance,
        )
    with render_shortcuts(move_back, navigator.handle_next):
        mount_course_component(f"{navigator.key} {navigator.is_awaiting_guess}")


def render_shortcuts(
    move_back: Callable[[], Any], move_forward: Callable[[], Any]
) -> DeltaGenerator:
    """Binds the arrow keys and a clicker, and loads course.css. Returns a hidden container."""
    # A button takes one shortcut and prints it, so each key has a hidden button.
    container = st.container(key="course_shortcuts")
    with container:
        st.html(load_course_stylesheet())
        for shortcut in ("PageUp", "Left"):
            st.button("Back", key=f"shortcut_{shortcut}", shortcut=shortcut, on_click=move_back)
        for shortcut in ("PageDown", "Right"):
            key = f"shortcut_{shortcut}"
            st.button("Forward", key=key, shortcut=shortcut, on_click=move_forward)
    return container


@cache
def load_course_stylesheet() -> str:
    return f"<style>{Path(__file__).with_name('course.css').read_text(encoding='utf-8')}</style>"
