"""One lesson inside another Streamlit script."""

import itertools
from contextlib import suppress
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.errors import StreamlitDuplicateElementKey

from dashboard.pages import list_lessons, load_page
from dashboard.ui.runner import run_page
from dashboard.ui.settings import format_query_value
from dashboard.ui.state import Display, PageState, get_session


def render_lesson(name: str, *, key: str | None = None, **defaults: Any) -> None:
    """Draw the lesson `name`, without reading or writing the script's query parameters.

    `defaults` are the lesson's query parameters: `render_lesson("bagging", n_estimators=50)`.
    When they change, the lesson is reset to them. `key` identifies the instance across runs;
    without it, instances of one lesson are identified by the order of the calls.
    """
    if name not in list_lessons():
        raise ValueError(f"Unknown lesson name={name!r}. Use one of: {', '.join(list_lessons())}.")
    container, key_suffix = _create_container(name, key)
    query = {parameter: format_query_value(value) for parameter, value in defaults.items()}
    state = get_session().pages.setdefault(key_suffix, PageState())
    query_key = f"fv_arguments{key_suffix}"
    if st.session_state.get(query_key) != query:
        st.session_state[query_key] = query
        state.settings.reset(query)
        state.link = {}
    with container:
        display = Display(key_suffix=key_suffix, initial_query=query, is_compact=True)
        run_page(name, load_page(name), display, state)


def _create_container(name: str, key: str | None) -> tuple[DeltaGenerator, str]:
    """Returns the instance's container, and the suffix of its widget keys."""
    if key is not None:
        key_suffix = f"-{name}-key-{key}"
        return st.container(key=f"fv_instance{key_suffix}"), key_suffix
    # Streamlit has no public run counter, but it rejects a key that this run has already used.
    for index in itertools.count(1):
        key_suffix = f"-{name}-{index}"
        with suppress(StreamlitDuplicateElementKey):
            container = st.container(key=f"fv_instance{key_suffix}")
            break
    return container, key_suffix
