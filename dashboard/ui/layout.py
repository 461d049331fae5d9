"""A lesson's frame: its title, toolbar, containers, formulas and stylesheets."""

import re
from collections.abc import Collection, Mapping
from functools import cache, lru_cache, partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.components.assets import STATIC_DIRECTORY
from dashboard.ui.markdown import escape_markdown
from dashboard.ui.state import Layout, Page, get_page, get_session

SIDE_WIDTH = 264


def render_header(title: str, view_parameters: Collection[str] = ()) -> Layout:
    """Start a lesson. `view_parameters` are query parameters that only some of its views read."""
    page, is_presenting = get_page(), get_session().is_presenting
    page.content.title, page.view_parameters = title, view_parameters
    key = page.get_key
    mode = "present" if is_presenting else "compact" if page.display.is_compact else ""
    st.html(load_stylesheet(mode, page.display.key_suffix))
    root = st.container(key=key("fv_lesson"), horizontal=True, wrap=False, gap=20)
    side = root.container(key=key("fv_side"), width=SIDE_WIDTH, gap="xsmall")
    main = root.container(key=key("fv_main"), gap="xsmall")
    toolbar = side.container(key=key("fv_toolbar"), horizontal=True, gap="xxsmall")
    controls = side.container(key=key("fv_controls"), gap="xsmall")
    links = side.container(key=key("fv_links"), gap="xxsmall")
    menus = side.container(key=key("fv_menus"), gap="xxsmall")
    has_more_settings = not mode and page.display.controls is None
    more_settings_slot = menus.container() if has_more_settings else None
    page.layout = Layout(
        toolbar=toolbar,
        controls=controls,
        links=links,
        menus=menus,
        get_more_settings=cache(partial(_render_more_settings, more_settings_slot, key("more"))),
        header=main.container(key=key("fv_header"), horizontal=True, gap="xsmall"),
        conclusion=main.container(key=key("fv_conclusion"), gap="xxsmall"),
        cards=main.container(key=key("fv_cards"), horizontal=True, wrap=False, gap="xsmall"),
        results=(results := main.container(key=key("fv_results"), horizontal=True)),
        charts=results,
        footer=main.container(key=key("fv_footer"), gap="xxsmall"),
        progress=main.container(key=key("fv_progress")),
    )
    if page.display.render_title:
        page.display.render_title(page)
    else:
        page.layout.header.title(escape_markdown(title), anchor=False, width="content")
    _render_toolbar(page, is_presenting)
    return page.layout


def is_full_layout() -> bool:
    """False in Present, a preview and an embedded lesson, which leave out hints and menus."""
    display = get_page().display
    return not (get_session().is_presenting or display.is_compact or display.is_preview)


def render_formulas(formulas: Mapping[str, str]) -> None:
    """`formulas` maps TeX to its reading in words."""
    page = get_page()
    if not is_full_layout() or page.display.controls is not None:
        return
    expander = page.layout.menus.expander(
        "Formulas", key=page.get_key("formulas"), on_change="rerun"
    )
    for tex, reading in formulas.items() if expander.open else ():
        expander.latex(tex)
        expander.caption(escape_markdown(reading))


@lru_cache
def load_stylesheet(mode: str = "", key_suffix: str = "") -> str:
    """`mode` is "present", "compact" or empty. Later files override earlier ones."""
    names = ["page", mode, "phone"] if mode else ["page", "phone"]
    sheets = [(STATIC_DIRECTORY / f"{name}.css").read_text(encoding="utf-8") for name in names]
    class_suffix = re.sub(r"[^\w-]", "-", key_suffix, flags=re.ASCII)  # as Streamlit spells a key
    rules = re.sub(r"\.st-key-fv_\w+", rf"\g<0>{class_suffix}", "".join(sheets))
    return f"<style>{rules}</style>"


def _render_more_settings(container: DeltaGenerator | None, key: str) -> DeltaGenerator | None:
    if container is None:
        return None
    expander = container.expander("More settings", key=key, on_change="rerun")
    return expander if expander.open else None


def _render_toolbar(page: Page, is_presenting: bool) -> None:
    state, initial_query = page.state, page.display.initial_query

    def reset_settings() -> None:
        get_session().record_input()
        has_upload = state.link.get("data") == "upload"
        state.reset({"data": "upload"} if has_upload else initial_query)

    def toggle_presenting() -> None:
        get_session().record_input()
        get_session().is_presenting = not is_presenting

    toolbar = page.layout.toolbar
    if is_presenting or not page.display.is_compact:
        label = "Exit" if is_presenting else "Present"
        toolbar.button(label, key=page.get_key("present"), on_click=toggle_presenting, size="small")
    toolbar.button("Reset", key=page.get_key("reset"), on_click=reset_settings, size="small")
