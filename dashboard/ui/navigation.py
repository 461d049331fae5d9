"""Links between pages, and when the navigation bar is shown."""

from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any

import streamlit as st

from dashboard.ui.markdown import escape_markdown
from dashboard.ui.settings import format_query_value
from dashboard.ui.state import get_session

# By URL path. Empty in someone else's script, which has none of our pages.
NAVIGATION_PAGES: ContextVar[Mapping[str, st.Page]] = ContextVar("pages", default=frozendict())


def render_page_link(label: str, name: str, **settings: Any) -> None:
    """Without `settings`, it leads to the page as the visitor left it."""
    if page := NAVIGATION_PAGES.get().get(name):
        query = {key: format_query_value(value) for key, value in settings.items()}
        st.page_link(page, label=escape_markdown(label), query_params=query)


def is_navigation_hidden() -> bool:
    """It is needed before the page runs, so a newly loaded URL is not yet in the session."""
    session = get_session()
    is_requested = st.query_params.get("present", "").lower() == "true"
    is_presenting = session.is_presenting if session.has_input else is_requested
    return is_presenting or bool(st.context.is_embedded)
