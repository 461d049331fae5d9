"""Takes a file or pasted cells. A new file replaces the table only once it has been read."""

from collections.abc import Callable

import streamlit as st

from core.data.reading import MAX_BYTES, MEGABYTE, NoTableError, ReadingOptionsError
from core.errors import InputError
from dashboard.runtime.upload_store import STORE
from dashboard.runtime.uploads import release_received_file
from dashboard.ui.markdown import escape_markdown
from dashboard.ui.state import get_page, get_session
from dashboard.ui.table_choices import inherit_choices, select_table
from dashboard.ui.table_session import get_table_session

MAX_FILE_NAME_LENGTH = 120
PASTED_FILE_NAME = "pasted.tsv"


def render_file_input(label: str, name: str, offer_file: Callable[[str, bytes], None]) -> None:
    """`offer_file` gets a file's name and bytes. The widget itself retains no file."""
    tables = get_table_session()
    file_key = get_page().get_key(f"{name}_{tables.received_count}")

    def receive_file() -> None:
        if file := st.session_state[file_key]:
            get_session().record_input()
            tables.received_count += 1
            offer_file(file.name[:MAX_FILE_NAME_LENGTH], file.getvalue())
            release_received_file(file.file_id)

    # The browser refuses a file over this size at once, without sending it.
    max_megabytes = max(1, min(MAX_BYTES, STORE.count_free_bytes()) // MEGABYTE)
    st.file_uploader(label, key=file_key, on_change=receive_file, max_upload_size=max_megabytes)
    if max_megabytes < MAX_BYTES // MEGABYTE:
        st.caption("The limit is lower than usual, since this computer holds many tables now.")


def render_uploader() -> None:
    page, tables = get_page(), get_table_session()
    # Cells that were refused stay in their box, to be corrected.
    cells_key = page.get_key(f"pasted_cells_{''.join(tables.history[-1:])}")

    def receive_cells() -> None:
        get_session().record_input()
        tables.offer_file(PASTED_FILE_NAME, st.session_state[cells_key].encode())

    render_file_input("CSV, text, Excel, ODS or ARFF, also zipped", "upload", tables.offer_file)
    with st.expander("Or paste cells"), st.form(page.get_key("paste_form"), border=False):
        st.text_area("Cells from a spreadsheet, with their header", key=cells_key)
        st.form_submit_button("Read the cells", key=page.get_key("paste"), on_click=receive_cells)


def read_candidate() -> None:
    """Try the file that was offered last. It stays a candidate while other options may read it."""
    tables = get_table_session()
    if not (candidate := tables.reference.candidate):
        return
    fingerprint = candidate.upload.fingerprint
    try:
        inherit_choices(candidate.upload)
        select_table(candidate)
    except InputError as error:
        if tables.reference.candidate:  # otherwise it was read, and its page reports the error
            tables.report_read_error(candidate.upload.name, error)
            if not isinstance(error, ReadingOptionsError):
                STORE.drop_candidate(tables.reference)
            if isinstance(error, NoTableError) and fingerprint not in tables.history:
                del tables.choices[fingerprint]  # a link's options may be the cause
    finally:
        if tables.reference.table is candidate:  # also if newer input has interrupted this run
            _record_new_table(fingerprint)


def render_table_notice() -> None:
    if notice := get_session().table_notice:
        st.warning(escape_markdown(notice))


def render_missing_file() -> InputError:
    """Ask for the file that the page needs. Returns the error for the page to raise."""
    tables = get_table_session()
    render_uploader()
    if table := tables.reference.table:
        render_keep_button(f"Go on with “{table.upload.name}”")
    if tables.fingerprint in tables.history:
        return InputError(
            "The server no longer holds your table. Upload the file again; your choices are kept."
        )
    return InputError(
        "This link is for a table of your own, which a link never carries. "
        "Upload the file to go on."
    )


def render_keep_button(label: str) -> None:
    """Gives up the candidate, and the file that the link asks for."""
    tables = get_table_session()

    def keep_table() -> None:
        get_session().record_input()
        STORE.drop_candidate(tables.reference)
        tables.linked_fingerprint = ""

    st.button(escape_markdown(label), key=get_page().get_key("keep_table"), on_click=keep_table)


def _record_new_table(fingerprint: str) -> None:
    page, tables = get_page(), get_table_session()
    if tables.linked_fingerprint not in ("", fingerprint, *tables.history):
        notice = "This is not the file that the link was made with, so it starts afresh."
        get_session().table_notice = notice
        kept = {name: text for name, text in page.state.link.items() if name in ("data", "view")}
        page.settings.reset(kept)
        page.state.link = {}
    tables.record_table(fingerprint)
