"""Runs a page: its workload, its errors, its progress, and the URL that mirrors its settings."""

import itertools
import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.errors import InputError
from dashboard.common.formatting import format_list
from dashboard.runtime.cache import CACHE
from dashboard.runtime.scheduler import CURRENT_WORKLOAD
from dashboard.runtime.workload import OUT_OF_MEMORY, Workload
from dashboard.ui.markdown import escape_markdown
from dashboard.ui.state import CURRENT_PAGE, Display, Page, PageState, get_page, get_session
from dashboard.ui.table_session import UPLOAD, get_table_session, keep_table_alive, load_table_link

COMPLETE_RESULT_TIMEOUT_SECONDS = 0.2  # a fit that ends within this gets no partial picture
PROGRESS_INTERVAL_SECONDS = 0.25
# Drawing competes with fitting, so the more sessions wait, the fewer partial pictures each gets.
PARTIAL_RESULT_SECONDS_PER_SESSION, MAX_PARTIAL_RESULT_SECONDS = 0.5, 5
MAX_NAMES_IN_NOTICE, MAX_NAME_LENGTH = 6, 30


def run_linked_page(name: str, render_page: Callable[[], None], display: Display) -> Page:
    """Run a page whose settings are read from the URL, and written back to it."""
    session, query = get_session(), st.query_params.to_dict()
    state = session.pages.setdefault(name, PageState())
    is_new_page = session.page_name != name
    # Input that was sent before our last write reached the browser carries the older query.
    is_history_navigation = query != session.query and not session.has_input
    if is_new_page or is_history_navigation:
        session.is_presenting = query.get("present", "").lower() == "true"
        state.has_link |= bool(query) and bool(get_table_session().table)
        state.prefers_upload = is_new_page and bool(session.page_name) and not state.has_link
        session.page_name, session.query, session.is_dragging = name, query, False
        page_query = load_table_link(query)
        # The navigation bar gives no query, and returns to the page as it was left.
        session.is_query_current = bool(query) or not is_new_page
        if session.is_query_current:
            state.settings.load_link({n: text for n, text in page_query.items() if n != "present"})
            state.link = {}
            state.linked_fingerprint = query.get("file", "") if query.get("data") == UPLOAD else ""
    session.has_input = False

    page = run_page(name, render_page, display, state)

    # Each write adds a history entry, so a drag is written once, on release.
    if page.has_layout and not (session.is_query_current or session.is_dragging):
        write_query(state.link | ({"present": "true"} if session.is_presenting else {}))
    return page


def write_query(query: Mapping[str, str]) -> None:
    """Mirror `query` in the URL. The session records it, so that it is not taken for Back."""
    get_session().query = dict(query)
    if query != st.query_params.to_dict():
        st.query_params.from_dict(query)


def run_page(
    name: str, render_page: Callable[[], None], display: Display, state: PageState
) -> Page:
    keep_table_alive()
    workloads = get_session().workloads
    previous_workload = workloads.get(display.key_suffix) or Workload()
    # After a failure in the background, wait for the result: the error may come again.
    timeout = math.inf if previous_workload.has_failed else COMPLETE_RESULT_TIMEOUT_SECONDS
    previous_workload.supersede()
    workload = workloads[display.key_suffix] = Workload(timeout)
    workload.is_dragging = get_session().is_dragging
    get_session().live_workloads.add(workload)
    page = Page(name, state, display, workload)
    wait_indicator = _WaitIndicator(page)
    workload.on_wait = wait_indicator.update
    state.settings.start_run()
    try:
        with CURRENT_PAGE.set(page), CURRENT_WORKLOAD.set(workload):
            _render_or_report_error(page, render_page)
            if page.has_layout:
                _report_unusable_parameters(page)
                display.render_menus(page)
    except BaseException:
        workload.lease.expire()
        raise
    finally:
        workload.on_wait = _check_for_interrupt
        CACHE.release_lease(previous_workload.lease)
    previous_workload.clear()  # this run has replaced its callbacks
    wait_indicator.clear()
    CACHE.enforce_limits(workload.lease)
    should_continue = workload.is_partial or (workload.is_pending and not workload.is_dragging)
    if should_continue and not page.error:
        with _get_progress_container(page):
            _continue_workload(workload, itertools.count())
    else:
        workload.lease.expire()
    return page


def run_nested_page(
    name: str, render_page: Callable[[], None], display: Display, state: PageState
) -> Page:
    """Run a lesson as the body of the current page, whose workload and content it shares."""
    parent = get_page()
    page = Page(name, state, display, parent.workload, parent.content)
    state.settings.start_run()
    with CURRENT_PAGE.set(page):
        _render_or_report_error(page, render_page)
    parent.error = page.error
    return page


def _render_or_report_error(page: Page, render_page: Callable[[], None]) -> None:
    settings = page.settings
    try:
        render_page()
        page.state.link = dict(settings.link)
    except (InputError, MemoryError) as error:
        page.error = str(error) if isinstance(error, InputError) else OUT_OF_MEMORY
        (page.layout.conclusion if page.has_layout else st).warning(escape_markdown(page.error))
        page.state.keep_unread_link()


def _report_unusable_parameters(page: Page) -> None:
    settings = page.settings
    if not page.error:
        for name in [name for name in settings.unread if name not in page.view_parameters]:
            del settings.unread[name]
            settings.rejected.append(name)
    if settings.rejected:
        names = [f"“{name[:MAX_NAME_LENGTH]}”" for name in settings.rejected[:MAX_NAMES_IN_NOTICE]]
        notice = f"The link's {format_list(names)} cannot be used here, so the default stands."
        page.layout.footer.info(escape_markdown(notice))


def _check_for_interrupt() -> None:
    """Streamlit stops an outdated run only when that run calls it."""
    get_session()


class _WaitIndicator:
    """Shows progress while a page has nothing to draw yet."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._placeholder: DeltaGenerator | None = None
        self._due_time = time.monotonic() + 2 * PROGRESS_INTERVAL_SECONDS

    def update(self) -> None:
        _check_for_interrupt()
        if time.monotonic() > self._due_time:
            self._due_time = time.monotonic() + PROGRESS_INTERVAL_SECONDS
            self._placeholder = self._placeholder or _get_progress_container(self._page).empty()
            self._placeholder.progress(self._page.workload.progress % 1, "Working…")

    def clear(self) -> None:
        if self._placeholder:
            self._placeholder.empty()


def _get_progress_container(page: Page) -> DeltaGenerator:
    return page.layout.progress if page.has_layout else st.container()


@st.fragment(run_every=PROGRESS_INTERVAL_SECONDS)
def _continue_workload(workload: Workload, call_counter: Iterator[int]) -> None:
    """Waits in a fragment, so that the page's own run ends and its controls stay usable."""
    st.progress(workload.progress)
    if next(call_counter):  # the first call is part of the page's run
        seconds = PARTIAL_RESULT_SECONDS_PER_SESSION * max(1, CACHE.count_active_leases())
        with suppress(Exception):  # the next run meets the error again, and reports it
            workload.wait_for_completion(min(seconds, MAX_PARTIAL_RESULT_SECONDS))
            if not workload.is_partial and workload.progress < 1:
                return  # deferred jobs have nothing to draw until they end
        workload.is_continued = True
        st.rerun()
