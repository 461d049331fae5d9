"""Checks a course's links by a dry run of each lesson, which stops before any model is fitted."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from core.errors import InputError
from dashboard.course.file_format import Course, format_step_message, parse_link
from dashboard.pages import list_lessons, load_page
from dashboard.runtime.cache import CACHE
from dashboard.runtime.scheduler import CURRENT_WORKLOAD
from dashboard.runtime.workload import Task, Workload
from dashboard.ui.state import CURRENT_PAGE, Display, Page, PageState
from dashboard.ui.table_session import UPLOAD

UPLOAD_MESSAGE = (
    "A link cannot carry a table of your own. Declare the file in a “[[table]]” block, as "
    "“Copy this view as a step” does."
)


class _DryRunComplete(BaseException):
    """Not an Exception, so that no handler in a lesson catches it."""


class _DryRunWorkload(Workload):
    def run(self, task: Task, min_done: int) -> None:
        _stop_dry_run()


def validate_links(course: Course) -> list[str]:
    """Raises InputError, which names the step. Returns warnings about views that show an error."""
    warnings = []
    for number, step in enumerate(course.steps, start=1):
        try:
            page_errors = [_validate_link(step.before, ())] if step.before else []
            page_errors.append(_validate_link(step.link, step.controls))
        except ValueError as error:
            raise InputError(format_step_message(number, step.key, error)) from error
        warnings += [format_step_message(number, step.key, text) for text in page_errors if text]
    return warnings


def _validate_link(link: str, controls: Collection[str]) -> str:
    """Returns the error that the lesson would display for these settings, if any."""
    name, query = parse_link(link)
    if name not in list_lessons():
        raise InputError(f"There is no lesson at “/{name}”.")
    if query.get("data", "").lower() == UPLOAD:
        raise InputError(UPLOAD_MESSAGE)
    page = _dry_run_lesson(name, query)
    settings = page.settings
    if "data" in settings.rejected:
        raise InputError(
            f"That view has no data “{query['data']}”. It must be the key of built-in data or of "
            "a table, with a kind of target that the view can show."
        )
    if settings.rejected:
        raise InputError(f"The link's “{settings.rejected[0]}” cannot be used on that page.")
    if page.error:  # the remaining controls did not run, so their names are unknown
        return page.error
    known_names = {*settings.identities, *page.view_parameters}
    if unknown := [name for name in query if name not in known_names]:
        raise InputError(f"The link's “{unknown[0]}” cannot be used on that page.")
    if unknown := [name for name in controls if name not in known_names]:
        raise InputError(f"That view has no control “{unknown[0]}”.")
    return ""


def _dry_run_lesson(name: str, query: dict[str, str]) -> Page:
    display = Display(initial_query=query, controls=(), is_preview=True, on_result=_stop_dry_run)
    page = Page(name, PageState(), display, _DryRunWorkload())
    page.settings.load_link(query)
    with (
        _suppress_log_warnings(),
        CURRENT_PAGE.set(page),
        CURRENT_WORKLOAD.set(page.workload),
        suppress(_DryRunComplete),
    ):
        try:
            load_page(name)()
        except InputError as error:
            page.error = str(error)
        finally:
            page.workload.lease.expire()
            CACHE.release_lease(page.workload.lease)
    return page


def _stop_dry_run() -> NoReturn:
    raise _DryRunComplete


@contextmanager
def _suppress_log_warnings() -> Iterator[None]:
    """Without a server, Streamlit draws nothing and logs a warning for each call."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
