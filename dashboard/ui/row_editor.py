"""The Predict view's controls: which rows, which of them, and the edits to its values."""

import math
from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.data.dataset import Dataset, FeatureRows
from core.data.split import Split
from dashboard.common.experiments.edited_row import (
    Edits,
    FeatureRange,
    RowSelection,
    compute_feature_range,
    select_known_rows,
)
from dashboard.components.live_slider import Slider
from dashboard.runtime.scheduler import compute_cached
from dashboard.ui.controls import (
    get_container,
    render_button_in,
    render_options,
    render_slider,
    select_option,
)
from dashboard.ui.data_controls import select_row_position
from dashboard.ui.layout import is_full_layout
from dashboard.ui.markdown import escape_markdown
from dashboard.ui.second_file import read_second_file, render_second_uploader
from dashboard.ui.settings import format_query_value, parse_finite
from dashboard.ui.state import get_page
from dashboard.ui.table_session import UPLOAD
from dashboard.ui.uploader import render_table_notice

VALUE_LABEL = "Its value"


def select_edited_row(split: Split) -> RowSelection:
    """Features and categories go by number, from 1, so that a link holds no text from a file."""
    dataset = split.dataset
    source, rows = _select_rows(split)
    scope = ("data",) if source == "known" else ("data", "rows")
    position = select_row_position("Row", rows.row_numbers, scope=scope)
    first_column = split.columns[split.get_column_index(split.ranked_column_keys[0])]
    feature_number = select_option(
        "feature",
        "Feature to edit",
        dict(enumerate(dataset.features.columns, start=1)),
        default=first_column.feature_index + 1,
        scope=("data",),
    )
    index, format_edits = feature_number - 1, partial(_format_edits, dataset)
    edits: Edits = get_page().settings.read(
        "values",
        (),
        partial(_parse_edits, dataset),
        scope=("data", "rows", "row"),
        serialize=format_edits,
    )

    def format_change(value: float | None) -> str:
        changed = dict(edits) | {index: value}
        return format_edits(tuple((i, v) for i, v in sorted(changed.items()) if v is not None))

    if container := get_container("values", "main"):
        limits = compute_cached(compute_feature_range, dataset, index)
        render = _render_categories if limits.categories else _render_number
        original = rows.features.iat[position, index]
        render(container, limits, original, dict(edits).get(index), format_change)
        render_button_in(container, "Undo the edits", "undo_edits", {"values": ""}, not edits)
    actual = None
    if source == "known":
        actual = float(split.y[position + (split.n_train if split.n_test else 0)])
    return RowSelection(source, rows, position, index, edits, actual)


def _select_rows(split: Split) -> tuple[str, FeatureRows]:
    page, dataset = get_page(), split.dataset
    sources = {"known": compute_cached(select_known_rows, dataset, split)}
    labels = {"known": "Test rows" if split.n_test else "Training rows"}
    if dataset.unlabeled_rows:
        sources["blank"], labels["blank"] = dataset.unlabeled_rows, "Rows with a blank target"
    if page.settings.link.get("data") != UPLOAD:  # otherwise the table's controls have drawn it
        with page.layout.conclusion:
            render_table_notice()
    if page.display.controls is None and (second_file := read_second_file(dataset)):
        labels["file"], sources["file"] = second_file
    source = select_option("rows", "Rows", labels, default="blank", section="hidden")
    if is_full_layout() and page.display.controls is None:
        menu = page.layout.controls.popover("Predict other rows, or a file", size="small")
        with menu:
            if len(labels) > 1:
                render_options(menu, "rows", "Rows", labels, source, buttons=False)
            render_second_uploader()
    if caveats := sources[source].caveats:
        page.layout.footer.text(" ".join(caveats), width="stretch")
    if is_full_layout() and (notes := sources[source].notes):
        with page.layout.footer.expander("How the second file was read"):
            st.caption(escape_markdown(" ".join(notes)))
    return source, sources[source]


def _render_number(
    container: DeltaGenerator,
    limits: FeatureRange,
    original: float,
    edited: float | None,
    format_change: Callable[[float | None], str],
) -> None:
    is_blank = math.isnan(original)
    decimals = 2 - round(math.log10(limits.step))
    unedited = limits.minimum if is_blank else round(float(original), decimals)
    value = unedited if edited is None else edited
    note = "" if edited is None else f"It was {format_query_value(unedited)}"
    if is_blank:
        note = "It is blank, so the median stands in" if edited is None else "It was blank"
    low, high = min(limits.minimum, value), max(limits.maximum, value)
    slider = Slider(VALUE_LABEL, value, low, high, limits.step, note)
    render_slider(
        container, "value", slider, lambda new: {"values": format_change(limits.clamp(new))}
    )


def _render_categories(
    container: DeltaGenerator,
    limits: FeatureRange,
    original: str,
    edited: float | None,
    format_change: Callable[[float | None], str],
) -> None:
    """Each option is the whole of `values`, and the row's own category removes the edit."""
    labels = {
        format_change(index): name
        for index, name in enumerate(limits.categories)
        if name != original
    }
    labels = {format_change(None): original} | labels
    selected = format_change(edited) if format_change(edited) in labels else format_change(None)
    render_options(container, "values", VALUE_LABEL, labels, selected, buttons=False)


def _parse_edits(dataset: Dataset, text: str) -> Edits:
    edits = {}
    for part in filter(None, text.split(",")):
        number, value_text = part.split(":")
        if not 0 <= (index := int(number) - 1) < dataset.features.shape[1]:
            raise ValueError(f"values={text} names feature {number}, which does not exist")
        limits = compute_cached(compute_feature_range, dataset, index)
        edits[index] = parse_finite(value_text) - bool(limits.categories)
        if edits[index] != limits.clamp(edits[index]):
            raise ValueError(f"values={text} is outside the range of feature {number}")
    return tuple(sorted(edits.items()))


def _format_edits(dataset: Dataset, edits: Edits) -> str:
    return ",".join(
        f"{index + 1}:{format_query_value(value + (index >= dataset.n_numeric_features))}"
        for index, value in edits
    )
