"""A step's own elements: its question, the guess, and the answer."""

from collections.abc import Callable

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.course.file_format import Step
from dashboard.course.grading import format_answer, format_guess, is_percentage
from dashboard.course.navigation import Navigator, render_stepper
from dashboard.course.progress import Progress
from dashboard.ui.layout import is_full_layout
from dashboard.ui.markdown import escape_markdown
from dashboard.ui.navigation import render_page_link
from dashboard.ui.state import Page, get_session

CHANGED_NOTICE = "You have changed the settings. Reset brings back those of the question."


def render_question(navigator: Navigator, step: Step) -> None:
    step_count = len(navigator.progress.course.steps)
    render_stepper(navigator, f"{navigator.index} of {step_count} · {step.chapter}")
    if navigator.is_awaiting_guess and not step.before:
        st.container(key="course_no_picture").space("small")  # course.css enlarges the question
    if step.intro and navigator.is_awaiting_guess:
        st.text(step.intro, width="stretch")
    st.title(escape_markdown(step.question), anchor=False)


def render_guess_input(navigator: Navigator, step: Step) -> None:
    # Keys hold the step's index, so that a late click cannot answer the next question.
    key = f"guess_{navigator.index}"
    with st.container(key="course_guess", horizontal=True, vertical_alignment="bottom"):
        for index, choice in enumerate(step.choices):
            st.button(
                escape_markdown(choice),
                key=f"{key}_{index}",
                wrap=True,
                size=None if step.before else "large",
                on_click=navigator.submit_guess,
                args=(str(index),),
            )
        if not step.choices:
            render_number_form(step, key, navigator.submit_guess)
        st.button(
            "Skip this question",
            key=f"skip_{navigator.index}",
            type="tertiary",
            on_click=navigator.skip_step,
        )


def render_answer(progress: Progress, step: Step) -> DeltaGenerator:
    """Returns the answer's placeholder, for `update_answer`."""
    with st.container(key="course_answer", gap="xxsmall"):
        with st.container(horizontal=True):
            placeholder = st.empty()
            update_answer(placeholder, progress, step)
            if (guess := format_guess(step, progress.guesses[step.key])) is not None:
                st.text(f"Your guess: {guess}")
        st.text(step.explanation, width="stretch")
    return placeholder


def update_answer(placeholder: DeltaGenerator, progress: Progress, step: Step) -> None:
    has_tick = progress.is_correct(step)
    text = f"The answer: {format_answer(step)}{' ✓' if has_tick else ''}"
    placeholder.markdown(f"**{escape_markdown(text)}**", width="content")


def render_step_menus(navigator: Navigator, step: Step, page: Page) -> None:
    """Call it after the lesson has run."""
    layout, link = page.layout, page.state.link
    if link != navigator.progress.initial_link:
        (layout.menus if is_full_layout() else layout.footer).caption(CHANGED_NOTICE)
    with layout.menus:
        if step.intro and is_full_layout():
            st.expander("Read the introduction again").text(step.intro)
        if not get_session().is_presenting:
            # Without a query, the lesson would open as the visitor last left it.
            query = link or {"view": page.settings.identities["view"]}
            render_page_link("Open the full page", page.name, **query)


def render_number_form(step: Step, key: str, submit_guess: Callable[[str], None]) -> None:
    minimum, maximum = (0.0, 100.0) if is_percentage(step) else (None, None)
    label = f"Your guess ({step.unit.strip()})" if step.unit.strip() else "Your guess"
    form = st.form(f"{key}_form", border=False, width="content")
    with form.container(horizontal=True, vertical_alignment="bottom"):
        st.number_input(
            escape_markdown(label),
            minimum,
            maximum,
            value=None,
            step=1.0,
            format="%g",
            key=key,
            placeholder="0–100" if is_percentage(step) else "A number",
            width=150,
        )
        st.form_submit_button(
            "That is my guess",
            key=f"{key}_submit",
            on_click=lambda: submit_guess(str(st.session_state[key])),
        )
