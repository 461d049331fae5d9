"""A step's lesson, drawn below a header that the course or a poll provides."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from streamlit.delta_generator import DeltaGenerator

from dashboard.course.file_format import Step, parse_link
from dashboard.course.progress import Progress
from dashboard.pages import load_page
from dashboard.ui.layout import render_header
from dashboard.ui.markdown import escape_markdown
from dashboard.ui.navigation import NAVIGATION_PAGES
from dashboard.ui.runner import run_nested_page
from dashboard.ui.state import Layout, Page, get_page


def run_preview(step: Step, progress: Progress, render_title: Callable[[Page], None]) -> Page:
    """The picture of `step.before`, if there is one, without the lesson's conclusion."""

    def render_preview_title(page: Page) -> None:
        render_title(page)
        page.layout = _hide_containers(page.layout, keep_only_charts=bool(step.pictures))

    name = parse_link(step.before)[0] if step.before else "course"
    render_body = _load_lesson(name) if step.before else partial(render_header, step.question)
    progress.load_link(step.before)
    options = {"is_preview": True, "max_charts": step.pictures}
    page = run_body(name, render_body, progress, render_preview_title, **options)
    if page.error:
        get_page().layout.conclusion.warning(escape_markdown(page.error))
    return page


def run_lesson(step: Step, progress: Progress, render_title: Callable[[Page], None]) -> Page:
    """The view of `step.link`, with the step's controls."""
    name, query = parse_link(step.link)
    progress.load_link(step.link, step.key)
    options = {"controls": step.controls, "initial_query": query}
    return run_body(name, _load_lesson(name), progress, render_title, **options)


def run_body(
    name: str,
    render_body: Callable[[], Any],
    progress: Progress,
    render_title: Callable[[Page], None],
    **display_options: Any,
) -> Page:
    """`render_title` draws the course's elements in the place of the title of `render_body`."""
    parent = get_page()

    def render_course_header(page: Page) -> None:
        parent.layout = page.layout  # for the progress bar and the notice about a bad link
        with page.layout.header.container(key="course_header", gap="xsmall"):
            render_title(page)

    options: dict[str, Any] = {
        "controls": (),
        "render_title": render_course_header,
    } | display_options
    return run_nested_page(
        name, render_body, replace(parent.display, **options), progress.lesson_state
    )


def _load_lesson(name: str) -> Callable[[], None]:
    def render_lesson() -> None:
        with NAVIGATION_PAGES.set({}):  # its own links would leave the course without saying so
            load_page(name)()

    return render_lesson


def _hide_containers(layout: Layout, keep_only_charts: bool) -> Layout:
    """A lesson may add any element to its containers. These ones send nothing to the browser."""
    names = ["header", "controls", "menus", "conclusion", "footer"]
    if keep_only_charts:
        names += ["cards", "results"]
    null_container = DeltaGenerator(root_container=None, parent=layout.footer)
    containers: dict[str, Any] = dict.fromkeys(names, null_container)
    return replace(layout, **containers)
