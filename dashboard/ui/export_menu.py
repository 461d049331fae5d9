"""The Export menu. Each file is created only when it is requested."""

import re
from collections.abc import Callable

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.common.content import Content
from dashboard.components.save_image import save_image
from dashboard.ui.layout import is_full_layout
from dashboard.ui.state import Page, get_page
from dashboard.ui.table_controls import wrap_download
lazy from dashboard.common.export.files import (
    create_notebook_file,
    create_script_file,
    create_script_preview,
)
lazy from dashboard.common.export.slide import create_chart_svg, create_slide_svg
lazy from dashboard.common.export.tables import create_curves_table, encode_csv

MENU_WIDTH, CODE_HEIGHT = 660, 280
MAX_NAME_LENGTH = 50  # of a chart's title in a file name
SLIDE_LABEL = "Whole view (16:9 slide)"


def render_export_menu(
    write_script: Callable[[], str],
    create_predictions: Callable[[], pd.DataFrame] | None = None,
) -> None:
    """Call it last: it offers what the page has drawn."""
    page = get_page()
    content = page.content
    content.write_script, content.create_predictions = write_script, create_predictions
    if not is_full_layout():
        return
    menu = page.layout.toolbar.popover(
        "Export", key=page.get_key("export"), on_change="rerun", size="small"
    )
    if not menu.open:
        return
    if not page.workload.is_complete:
        menu.caption("Files can be saved when the page has its numbers.")
        return
    settings = page.settings.identities | page.settings.link  # an upload's identity is a digest
    stem = "-".join([page.name, *(settings[name] for name in ("view", "data") if name in settings)])
    with menu.container(width=MENU_WIDTH, gap="xsmall"):
        _render_image_controls(page, menu, stem)
        st.caption("Code and tables")
        with st.container(horizontal=True, gap="xsmall"):
            for label, (suffix, create_file) in list_downloads(content).items():
                key = page.get_key(f"download_{label.split()[0].lower()}")
                create_file = wrap_download(create_file)
                st.download_button(label, create_file, stem + suffix, key=key, on_click="ignore")
        st.code(create_script_preview(write_script), height=CODE_HEIGHT)


def list_downloads(content: Content) -> dict[str, tuple[str, Callable[[], bytes]]]:
    """By label: the file name's suffix, and the function that creates the file."""
    downloads: dict[str, tuple[str, Callable[[], bytes]]] = {}
    if write_script := content.write_script:
        downloads["Script"] = ".py", lambda: create_script_file(write_script)
        downloads["Notebook"] = ".ipynb", lambda: create_notebook_file(write_script, content.charts)
    if create_predictions := content.create_predictions:
        downloads["Predictions CSV"] = "-predictions.csv", lambda: encode_csv(create_predictions())
    if any(chart.create_table for chart in content.charts):
        downloads["Curves CSV"] = (
            "-curves.csv",
            lambda: encode_csv(create_curves_table(content.charts)),
        )
    return downloads


def _render_image_controls(page: Page, menu: DeltaGenerator, stem: str) -> None:
    charts = page.content.charts
    labels = [SLIDE_LABEL, *(f"Chart {n}: {chart.title}" for n, chart in enumerate(charts, 1))]
    st.caption("Image")
    with st.container(horizontal=True, gap="xsmall"):
        label = st.selectbox(
            "Image",
            labels,
            key=page.get_key("export_image"),
            filter_mode=None,
            label_visibility="collapsed",
        )
        clicked = [
            suffix
            for suffix in ("png", "svg")
            if st.button(suffix.upper(), key=page.get_key(f"download_{suffix}"))
        ]
    if not clicked:
        return
    if label == SLIDE_LABEL:
        name, svg = "slide", create_slide_svg(page.content)
    else:
        index = labels.index(label) - 1
        words = re.findall(r"\w+(?:\.\d+)?", charts[index].title.lower()) or ["chart"]
        name, svg = "-".join(words)[:MAX_NAME_LENGTH], create_chart_svg(charts[index], index)
    file_name = f"{stem}-{name}.{clicked[0]}"
    with menu:  # last, so that nothing above it moves
        save_image(svg, file_name, page.get_key("save_image"), page.get_key("fv_charts"))
