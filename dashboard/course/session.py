"""The session's progress, and the browser component that keeps it across sessions."""

from typing import Any

import streamlit as st

from dashboard.components.assets import mount_component
from dashboard.course.loading import get_course
from dashboard.course.progress import Progress
from dashboard.course.stored_progress import STORAGE_KEY, ProgressStorage
from dashboard.ui.state import get_session


def get_progress() -> Progress:
    return st.session_state.setdefault("fv_course", Progress(get_course()))


def mount_course_component(position: str) -> None:
    """The question gets the focus whenever `position` changes."""
    storage = st.session_state.setdefault("fv_course_storage", ProgressStorage(get_progress()))

    def merge_record(event: dict[str, Any]) -> None:
        get_session().record_input()  # it may carry the previous step's URL, which is not Back
        storage.merge_record(event.get("stored"), event.get("written"))

    data = {
        "storage_key": STORAGE_KEY,
        "record": storage.encode_record(),
        "received": storage.received_text,
        "position": position,
    }
    mount_component("course", "course_component", data, merge_record)
