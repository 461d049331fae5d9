"""A second file, whose rows are predicted. It never becomes the session's table."""

import streamlit as st

from core.data.dataset import Dataset, FeatureRows
from core.data.new_rows import read_new_rows
from core.data.upload import Upload
from core.errors import InputError
from dashboard.runtime.scheduler import compute_cached
from dashboard.runtime.upload_store import STORE, StoredTable
from dashboard.ui.markdown import escape_markdown
from dashboard.ui.shared_tables import SHARED_TABLES
from dashboard.ui.state import create_updater, get_page, get_session
from dashboard.ui.table_choices import select_table
from dashboard.ui.table_session import UPLOAD, get_table_session
from dashboard.ui.uploader import render_file_input


def read_second_file(dataset: Dataset) -> tuple[str, FeatureRows] | None:
    """The file's name and rows. A new file replaces the previous one only once it has been read."""
    reference = get_table_session().reference
    for file in reversed(reference.second_files):
        try:
            rows = _read_rows(file, dataset)
        except InputError as error:
            notice = _format_read_error(file.upload.name, error)
            get_page().layout.conclusion.warning(escape_markdown(notice))
            if previous := reference.second_files[:-1]:  # an only file may suit other data
                STORE.keep_second_files(reference, previous)
                get_session().table_notice = notice  # for the runs until the next input
        else:
            STORE.keep_second_files(reference, (file,))
            return file.upload.name, rows
    return None


def render_second_uploader() -> None:
    reference, update_settings = get_table_session().reference, create_updater()

    def offer_file(name: str, data: bytes) -> None:
        try:
            STORE.add_second_file(reference, Upload(name, data))
            update_settings(rows="file")
        except InputError as error:
            get_session().table_notice = _format_read_error(name, error)

    def remove_file() -> None:
        get_session().record_input()
        STORE.keep_second_files(reference, ())

    render_file_input("A second file with the same columns", "second_file", offer_file)
    if reference.second_files:
        key = get_page().get_key("remove_second_file")
        st.button("Remove the second file", key=key, on_click=remove_file, size="small")


def _read_rows(file: StoredTable, dataset: Dataset) -> FeatureRows:
    data, stored_table = get_page().settings.link.get("data", ""), get_table_session().table
    table = (
        select_table(stored_table) if data == UPLOAD and stored_table else SHARED_TABLES.get(data)
    )
    if not table:
        return compute_cached(read_new_rows, file.upload, dataset)
    return compute_cached(read_new_rows, file.upload, dataset, table.parsed, table.settings)


def _format_read_error(name: str, error: InputError) -> str:
    return f"“{name}” cannot be predicted. {error}"
