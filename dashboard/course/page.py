"""The course: one question at a time, each on its own lesson."""

from functools import partial

from dashboard.course import steps
from dashboard.course.contents import (
    render_contents,
    render_contents_title,
    render_end_page,
    render_outline,
)
from dashboard.course.file_format import Step
from dashboard.course.grading import is_correct
from dashboard.course.navigation import Navigator
from dashboard.course.progress import CONTENTS, END
from dashboard.course.session import get_progress
from dashboard.course.step_lesson import run_body, run_lesson, run_preview
from dashboard.ui.state import Page, create_updater, get_page, get_session


def render_page() -> None:
    progress = get_progress()
    keys = {key: key for key in progress.keys}
    key = get_page().settings.read("step", CONTENTS, keys.__getitem__)
    navigator = Navigator(progress, key, create_updater())
    progress.current_step = navigator.step

    if not (step := navigator.step):
        progress.load_link("")
        render_body = partial(render_end_page if key == END else render_contents, navigator)
        run_body("course", render_body, progress, lambda _: render_contents_title(navigator))
    elif navigator.is_awaiting_guess:
        render_open_step(navigator, step)
    else:
        render_revealed_step(navigator, step)


def render_open_step(navigator: Navigator, step: Step) -> None:
    def render_title(page: Page) -> None:
        steps.render_question(navigator, step)
        steps.render_guess_input(navigator, step)
        if step.before and not page.display.is_compact:
            page.layout.menus.caption("The picture does not show the answer yet.")
        if not (page.display.is_compact or get_session().is_presenting):
            with page.layout.controls:
                render_outline(navigator, step)

    run_preview(step, navigator.progress, render_title)


def render_revealed_step(navigator: Navigator, step: Step) -> None:
    progress = navigator.progress
    placeholders = []

    def render_title(page: Page) -> None:
        steps.render_question(navigator, step)
        placeholders.append(steps.render_answer(progress, step))

    page = run_lesson(step, progress, render_title)
    if progress.initial_link is None:
        progress.initial_link = page.state.link
    is_final = page.state.link == progress.initial_link and not page.workload.is_partial
    if is_final and is_correct(step, progress.guesses[step.key], page.content.cards):
        progress.correct_keys.add(step.key)
        steps.update_answer(placeholders[0], progress, step)
    steps.render_step_menus(navigator, step, page)
