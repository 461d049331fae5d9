"""A lesson's output: its conclusion, cards, charts and tables. All text is shown literally."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

import pandas as pd
import streamlit as st

from dashboard.common.cards import Card
from dashboard.common.figures.chart import Chart, scale_for_presentation
from dashboard.common.formatting import join_sentences
from dashboard.common.gestures import Gesture, GestureHandler
from dashboard.components.interactive_chart import interactive_chart
from dashboard.ui.layout import is_full_layout
from dashboard.ui.markdown import escape_markdown
from dashboard.ui.state import Page, create_event_handler, get_page, get_receipt, get_session


def render_conclusion(*sentences: str) -> None:
    """Call it after all jobs have been requested, so that it can tell a partial result."""
    page = _start_result()
    if page.display.is_preview:
        return
    status = "Still fitting." if page.workload.is_partial else ""
    page.content.conclusion = join_sentences(status, *sentences)
    page.layout.conclusion.text(page.content.conclusion, width="stretch")


def render_cards(cards: Sequence[Card]) -> None:
    page = _start_result()
    if page.display.max_charts:
        return
    page.content.cards = cards
    for card in cards:
        page.layout.cards.metric(
            escape_markdown(card.label),
            escape_markdown(card.value),
            delta_description=escape_markdown(card.line) or None,
            help="\n\n".join(map(escape_markdown, card.help_lines)) or None,
        )


def render_charts(*charts: Chart, **handlers: GestureHandler) -> None:
    """Call it once. `handlers` has a function for each gesture that the charts name."""
    page = _start_result()
    state = page.state
    page.content.charts = charts = charts[: page.display.max_charts]
    if page.display.is_preview:
        handlers = {}

    def handle_gesture(payload: dict[str, Any]) -> Mapping[str, Any]:
        x, y, drag_id = float(payload["x"]), float(payload["y"]), payload.get("drag_id", 0)
        corner_x, corner_y = payload.get("hit_corner", (x, y))
        is_continuation, state.last_drag_id = 0 < drag_id == state.last_drag_id, drag_id
        radius = abs(corner_x - x), abs(corner_y - y)
        gesture = Gesture(x, y, int(payload.get("handle", 0)), is_continuation, radius)
        handler = handlers.get(payload["name"])  # its chart may just have left the page
        return handler(gesture) if handler else {}

    shown = [chart if chart.click in handlers else replace(chart, click="") for chart in charts]
    if get_session().is_presenting:
        shown = [replace(chart, figure=scale_for_presentation(chart.figure)) for chart in shown]
    status = {"is_partial": page.workload.is_partial, "query": urlencode(page.settings.link)}
    with page.layout.charts:
        on_event = create_event_handler(handle_gesture)
        interactive_chart(shown, page.get_key("fv_charts"), status | get_receipt(), on_event)


def render_table(title: str, table: pd.DataFrame) -> None:
    """A small table of texts, beside the charts."""
    page = _start_result()
    if page.display.max_charts:
        return
    page.content.tables[title] = table
    key = page.get_key(f"fv_table_{len(page.content.tables)}")
    with page.layout.results.container(key=key, width="content", gap="xxsmall"):
        st.markdown(f"**{escape_markdown(title)}**")
        escaped = table.map(escape_markdown).rename(columns=escape_markdown)
        st.table(escaped, hide_index=True, border="horizontal", width="content", alt=title)


def render_hint(*sentences: str) -> None:
    """How to read or use the view. Present hides it, so it must not qualify a result."""
    if is_full_layout() and get_page().display.controls is None:  # it may name any control
        get_page().layout.footer.caption(escape_markdown(join_sentences(*sentences)))


def _start_result() -> Page:
    page = get_page()
    page.display.on_result()
    return page
