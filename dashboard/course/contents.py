"""The course's first page, its last, and the outline beside a question."""

from collections.abc import Sequence

import streamlit as st

from dashboard.common.formatting import format_plural
from dashboard.course.file_format import Step
from dashboard.course.navigation import Navigator, render_stepper
from dashboard.course.progress import CONTENTS, END, Progress
from dashboard.course.review import create_review_table, merge_review_columns
from dashboard.ui.layout import is_full_layout, render_header
from dashboard.ui.markdown import escape_markdown
from dashboard.ui.navigation import render_page_link
from dashboard.ui.state import Layout
lazy from dashboard.common.export.tables import encode_csv

INSTRUCTIONS = (
    "Each step asks one question. Guess first: the result is hidden until you do. Then read why, "
    "and move the controls to see what changes. A wrong guess is fine: there are no marks."
)
SUGGESTIONS = (
    "Go back to a chapter, open any lesson from the top of the page with all its controls, or try "
    "the lessons on a table of your own."
)
STORAGE_NOTE = "Your guesses stay in this browser, so you can close the tab and continue later."


def render_contents_title(navigator: Navigator) -> None:
    progress = navigator.progress
    step_count, title = len(progress.course.steps), progress.course.title
    status = f"Questions answered: {len(progress.guesses)} of {step_count}"
    if navigator.key == END:
        title = (
            "Some questions are still open"
            if progress.open_steps
            else "You have finished the course"
        )
    render_stepper(navigator, status)
    st.title(escape_markdown(title), anchor=False)


def render_contents(navigator: Navigator) -> None:
    progress = navigator.progress
    layout = _render_frame(navigator, INSTRUCTIONS)
    with layout.controls:
        if progress.guesses:
            st.button("Review my guesses", key="review", on_click=navigator.open_step, args=(END,))
        _render_clear_menu(navigator)
        render_page_link("Ask a class in a live poll", "poll")
    with layout.results.container(key="course_chapters", horizontal=True, gap="xsmall"):
        for index, (title, steps) in enumerate(progress.course.chapters.items()):
            with st.container(border=True, gap="xxsmall", vertical_alignment="distribute"):
                with st.container(gap=None):
                    _render_chapter_button(navigator, escape_markdown(title), steps, index)
                    st.text(progress.course.summaries.get(title, ""))
                share = progress.count_answered(steps) / len(steps)
                st.progress(share, _format_chapter_status(progress, steps))


def render_end_page(navigator: Navigator) -> None:
    progress = navigator.progress
    layout, table = _render_frame(navigator, SUGGESTIONS), create_review_table(progress)
    with layout.controls:
        if progress.open_steps:
            arguments = (progress.open_steps[0].key,)
            label = "Go to the first open question"
            st.button(label, key="continue", on_click=navigator.open_step, args=arguments)
        if len(table):
            file = encode_csv(table), "my-guesses.csv"
            st.download_button("Download my guesses", *file, key="download_guesses")
        _render_clear_menu(navigator)
        render_page_link("Use your own data", "data")
    with layout.results.container(key="course_review"):
        if len(table):
            cells = merge_review_columns(table).map(escape_markdown)
            st.table(cells, hide_index=True, border="horizontal")
        else:
            st.text("Your first guesses will be listed here, beside the answers.")


def render_outline(navigator: Navigator, step: Step) -> None:
    """The chapters, for the column that holds a step's controls once its result is shown."""
    progress = navigator.progress
    with st.container(key="course_outline", gap="xxsmall"):
        for index, (title, steps) in enumerate(progress.course.chapters.items()):
            label = escape_markdown(title)
            with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
                label = f"**{label}**" if title == step.chapter else label
                _render_chapter_button(navigator, label, steps, index)
                count = f"{progress.count_answered(steps)}/{len(steps)}"
                st.caption(count, text_alignment="right")


def _render_frame(navigator: Navigator, text: str) -> Layout:
    layout = render_header(navigator.progress.course.title)
    if is_full_layout():
        layout.controls.text(text)
        layout.menus.caption(STORAGE_NOTE)
    else:  # the controls stand in one row
        layout.conclusion.text(text, width="stretch")
    return layout


def _render_clear_menu(navigator: Navigator) -> None:
    def restart_course() -> None:
        navigator.progress.clear_guesses()
        navigator.open_step(CONTENTS)

    if navigator.progress.guesses:
        with st.popover("Start again", key="start_again"):
            st.text("This deletes your guesses for this course.")
            st.button("Clear my guesses", key="clear_guesses", on_click=restart_course)


def _render_chapter_button(
    navigator: Navigator, label: str, steps: Sequence[Step], index: int
) -> None:
    step = next((each for each in steps if each.key not in navigator.progress.guesses), steps[0])
    st.button(
        label,
        key=f"chapter_{index}",
        type="tertiary",
        size="small",
        wrap=True,
        on_click=navigator.open_step,
        args=(step.key,),
    )


def _format_chapter_status(progress: Progress, steps: Sequence[Step]) -> str:
    if not (answered_count := progress.count_answered(steps)):
        return format_plural("{n} question", "{n} questions", len(steps))
    return (
        "Done ✓" if answered_count == len(steps) else f"{answered_count} of {len(steps)} answered"
    )
