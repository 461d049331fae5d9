"""A lesson's "Try this" menu: its course questions, and the current view as a course step."""

import secrets
from urllib.parse import urlencode

import streamlit as st

from dashboard.course.file_format import HEADER_DESCRIPTION, Step, format_step_template, parse_link
from dashboard.course.loading import get_course
from dashboard.course.session import get_progress
from dashboard.course.table_format import format_table_block
from dashboard.course.tables import declare_upload
from dashboard.pages import PAGES, list_lessons
from dashboard.ui.layout import is_full_layout
from dashboard.ui.markdown import escape_markdown
from dashboard.ui.navigation import render_page_link
from dashboard.ui.shared_tables import SHARED_TABLES
from dashboard.ui.state import Page
from dashboard.ui.table_choices import select_table
from dashboard.ui.table_controls import wrap_download
from dashboard.ui.table_session import TABLE_PARAMETERS, UPLOAD, get_table_session

PASTE_INSTRUCTIONS = (
    f"Paste it into a text file that starts with {HEADER_DESCRIPTION}. Then run this command:"
)
TABLE_INSTRUCTIONS = "Put “{}” beside the course file. Students can download its rows."


def render_questions(page: Page) -> None:
    if page.name not in list_lessons() or not is_full_layout():
        return
    if (current_step := get_progress().current_step) and _is_about(current_step, page):
        with page.layout.header:
            render_page_link("← Back to the question", "course", step=current_step.key)
    menu = page.layout.menus.expander("Try this", key=page.get_key("try_this"), on_change="rerun")
    if not menu.open:
        return
    with menu:
        st.html("<style>.st-key-try_this a :is(span, div, p) { white-space: normal; }</style>")
        for step in get_course().steps:
            if _is_about(step, page):
                render_page_link(step.question, "course", step=step.key)
        if st.toggle("Copy this view as a step", key=page.get_key("copy_step")):
            _render_step_template(page)


def _is_about(step: Step, page: Page) -> bool:
    return parse_link(step.link)[0] == page.name


def _render_step_template(page: Page) -> None:
    query, table_block, upload = dict(page.state.link), "", None
    if page.error:
        st.text("This view has no result to ask about.")
        return
    if shared_table := SHARED_TABLES.get(query.get("data", "")):
        table_block, upload = shared_table.toml_block, shared_table.upload
    elif query.get("data") == UPLOAD and (stored_table := get_table_session().table):
        declaration = declare_upload(select_table(stored_table))
        table_block, upload = format_table_block(declaration), stored_table.upload
        query = {n: text for n, text in query.items() if n not in ("file", *TABLE_PARAMETERS)}
        query["data"] = declaration.key
    # The suffix is random, since a teacher may ask two questions about one view.
    key = f"{page.name}_{secrets.token_hex(3)}"
    link = f"/{page.name}?{urlencode(query, safe=',$')}".removesuffix("?")
    names = dict.fromkeys(page.main_controls)
    controls = [name for name in names if name != "view" and name in page.settings.identities]
    template = format_step_template(key, PAGES[page.name][0], link, controls)
    st.code(f"{table_block}\n{template}".lstrip(), language="toml", wrap_lines=True)
    if upload and not shared_table:
        st.caption(escape_markdown(TABLE_INSTRUCTIONS.format(upload.name)))
        # Pasted cells have no file yet.
        get_bytes, button_key = wrap_download(lambda: upload.data), page.get_key("download_table")
        st.download_button("Save the table", get_bytes, upload.name, key=button_key, size="small")
    st.caption(escape_markdown(PASTE_INSTRUCTIONS))
    st.code("fit-and-vote --course FILE", language=None, wrap_lines=True)
