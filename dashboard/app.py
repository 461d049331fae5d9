"""The Streamlit script: the navigation, and the page that it selects."""

import streamlit as st

from dashboard.components.assets import STATIC_DIRECTORY
from dashboard.course.questions import render_questions
from dashboard.pages import HOME_PAGE, PAGES, load_page
from dashboard.ui.navigation import NAVIGATION_PAGES, is_navigation_hidden
from dashboard.ui.runner import run_linked_page
from dashboard.ui.share_menu import render_share_menu
from dashboard.ui.state import Display, Page, get_session

# Inline, since Streamlit fetches its own page icons from another host.
ICON = (STATIC_DIRECTORY / "icon.svg").read_text(encoding="utf-8")


def render_app() -> None:
    pages = {name: _create_page(name) for name in PAGES}
    selected_page = st.navigation(
        list(pages.values()), position="hidden" if is_navigation_hidden() else "top"
    )
    session = get_session()
    # Not during a drag, since the browser would load the icon again for every move.
    if not session.is_dragging or pages.get(session.page_name) is not selected_page:
        st.set_page_config(f"{selected_page.title} · Fit & Vote", ICON, layout="wide")
    with NAVIGATION_PAGES.set(pages):
        selected_page.run()


def render_named_page(name: str) -> Page:
    display = Display(is_compact=bool(st.context.is_embedded), render_menus=_render_menus)
    return run_linked_page(name, load_page(name), display)


def _render_menus(page: Page) -> None:
    render_questions(page)
    render_share_menu(page)


def _create_page(name: str) -> st.Page:
    def render_page() -> None:
        render_named_page(name)

    title, _ = PAGES[name]
    return st.Page(render_page, title=title, url_path=name, default=name == HOME_PAGE)
