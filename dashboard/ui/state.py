"""What a session stores for each page, and what one run of a page works with."""

from collections.abc import Callable, Collection, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakSet

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.common.content import Content
from dashboard.runtime.workload import Workload
from dashboard.ui.settings import Settings


@dataclass
class PageState:
    settings: Settings = field(default_factory=Settings)
    link: dict[str, str] = field(default_factory=dict)  # of the last run
    last_sequence: int = 0  # of the events from the browser components
    last_drag_id: int = 0
    reset_count: int = 0
    linked_fingerprint: str = ""  # of the file that its last link was made with
    has_link: bool = False  # one was opened while there was a table, which must not displace it
    prefers_upload: bool = False  # the navigation bar led here, and no link has chosen its data

    def reset(self, query: Mapping[str, str]) -> None:
        """Replace all settings with `query`, and reset the charts' zoom."""
        self.settings.reset(query)
        self.link, self.reset_count = {}, self.reset_count + 1

    def keep_unread_link(self) -> None:
        """After an error, the controls below it did not run, so their values stay in the link."""
        settings = self.settings
        unread = {name: text for name, text in self.link.items() if name not in settings.identities}
        self.link = unread | settings.unread | settings.link


@dataclass
class Session:
    pages: dict[str, PageState] = field(default_factory=dict)
    workloads: dict[str, Workload] = field(default_factory=dict)  # by the page's key suffix
    live_workloads: WeakSet[Workload] = field(default_factory=WeakSet)  # earlier runs' too
    page_name: str = ""
    query: dict[str, str] = field(default_factory=dict)  # the URL's, as last read or written
    is_query_current: bool = False  # nothing has changed since the URL was loaded
    has_input: bool = False  # a control has changed since the last run began
    is_dragging: bool = False
    is_presenting: bool = False
    table_notice: str = ""  # shown until the next input

    def record_input(self, is_dragging: bool = False) -> None:
        self.has_input, self.is_query_current, self.is_dragging = True, False, is_dragging
        self.table_notice = ""

    def release_results(self) -> None:
        """Streamlit retains a disconnected session, which must not retain an expired table."""
        for workload in list(self.live_workloads):
            workload.clear()


def get_session() -> Session:
    if "fv_session" not in st.session_state:
        st.session_state["fv_session"] = Session()
    return st.session_state["fv_session"]


@dataclass(frozen=True)
class Display:
    """How a lesson is shown: on its own page, in a course step, or in someone else's script."""

    key_suffix: str = ""  # keeps widget keys apart if there are several lessons on a page
    initial_query: Mapping[str, str] = field(default_factory=dict)  # what Reset returns to
    is_compact: bool = False  # smaller text, and no hints or menus
    controls: Collection[str] | None = None  # only these are drawn; None leaves it to the page
    render_menus: Callable[[Page], None] = lambda page: None  # called after the lesson
    render_title: Callable[[Page], None] | None = None  # replaces the lesson's own title
    is_preview: bool = False  # no conclusion, downloads or gestures
    max_charts: int | None = None  # only the first charts are drawn, and no cards or tables
    on_result: Callable[[], None] = lambda: None  # called before each result is drawn


@dataclass(frozen=True)
class Layout:
    """A lesson's containers. A page may add ordinary `st.*` elements to any of them."""

    toolbar: DeltaGenerator
    controls: DeltaGenerator
    links: DeltaGenerator  # to other settings and pages
    menus: DeltaGenerator
    get_more_settings: Callable[[], DeltaGenerator | None]  # draws it; None while it is closed
    header: DeltaGenerator
    conclusion: DeltaGenerator
    cards: DeltaGenerator
    results: DeltaGenerator  # a row: the charts, and whatever stands beside them
    charts: DeltaGenerator  # the same row, unless only the charts are shown
    footer: DeltaGenerator
    progress: DeltaGenerator


@dataclass
class Page:
    """One run of one page."""

    name: str
    state: PageState
    display: Display
    workload: Workload
    content: Content = field(default_factory=Content)
    main_controls: list[str] = field(default_factory=list)
    main_names: Collection[str] | None = None  # if set, other controls go under More settings
    view_parameters: Collection[str] = ()  # valid in a link, though only some views read them
    error: str = ""
    _layout: Layout | None = None

    @property
    def settings(self) -> Settings:
        return self.state.settings

    @property
    def has_layout(self) -> bool:
        return self._layout is not None

    @property
    def layout(self) -> Layout:
        if not self._layout:
            raise RuntimeError("Call render_header before any other function of dashboard.ui.")
        return self._layout

    @layout.setter
    def layout(self, layout: Layout) -> None:
        self._layout = layout

    def get_key(self, name: str) -> str:
        """The widget key for `name`, which is the same unless the lesson is embedded."""
        return name + self.display.key_suffix


CURRENT_PAGE: ContextVar[Page] = ContextVar("page")


def get_page() -> Page:
    return CURRENT_PAGE.get()


def create_updater() -> Callable[..., None]:
    """A function for callbacks, which run before the page: `update(n_estimators=50)`."""
    state = get_page().state

    def update_settings(**values: Any) -> None:
        get_session().record_input()
        state.settings.update(**values)

    return update_settings


def create_event_handler(
    handle_payload: Callable[[dict[str, Any]], Mapping[str, Any]],
) -> Callable[[dict[str, Any]], None]:
    """A component's callback. `handle_payload` returns the settings that an event changes."""
    state = get_page().state
    handle_payload = get_page().workload.wrap_callback(handle_payload, frozendict())

    def handle_event(event: dict[str, Any]) -> None:
        if event["sequence"] > state.last_sequence:  # the browser may send an event twice
            state.last_sequence = event["sequence"]
            get_session().record_input(event["payload"].get("is_live", False))
            state.settings.update(**handle_payload(event["payload"]))

    return handle_event


def get_receipt() -> dict[str, int]:
    state = get_page().state
    return {"sequence": state.last_sequence, "reset_count": state.reset_count}
