"""A visitor's own table: how it is read, what is predicted, and the lessons that can show it."""

from contextlib import suppress
from dataclasses import replace
from functools import cache

import pandas as pd
import streamlit as st

from core.data.dataset import Dataset
from core.data.reading import MAX_BYTES, MAX_COLUMNS, MAX_ROWS, MEGABYTE, read_table
from core.data.split_comparison import compare_splits
from core.errors import InputError
from dashboard.common.split_summaries import STRATEGY_LABELS, STRATEGY_QUESTION
from dashboard.pages import PAGES, list_lessons_for_table
from dashboard.runtime.executors import get_table_executor
from dashboard.runtime.scheduler import compute_cached
from dashboard.runtime.upload_store import StoredTable
from dashboard.ui.controls import Section
from dashboard.ui.layout import load_stylesheet
from dashboard.ui.markdown import escape_markdown
from dashboard.ui.navigation import render_page_link
from dashboard.ui.results import render_cards, render_charts
from dashboard.ui.safeguards import render_safeguards
from dashboard.ui.state import Layout, get_page
from dashboard.ui.table_choices import SelectedTable, select_table
from dashboard.ui.table_controls import add_table_to_link
from dashboard.ui.table_session import UPLOAD, get_table_session
from dashboard.ui.uploader import (
    read_candidate,
    render_keep_button,
    render_missing_file,
    render_table_notice,
    render_uploader,
)
from dashboard.upload import preview, split_preview

INTRODUCTION = (
    "One row for each example, and one column that you want to predict.",
    "Titles above the header, footnotes, decimal commas and blanks are fine.",
    f"Up to {MAX_BYTES // MEGABYTE} MB, {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns.",
    "The table stays in the memory of the computer that runs this dashboard, for this browser "
    "alone. It is never written to disk. It is kept if you reload, and deleted about a minute "
    "after you close the last tab that has it.",
)
CHART_HEIGHT = 260
ROLE_STYLES = {"target": "font-weight: 600; background-color: #808aa033", "unused": "color: gray"}


def render_page() -> None:
    layout, tables = render_layout(), get_table_session()
    read_candidate()
    with layout.conclusion:
        render_table_notice()
    try:
        if tables.fingerprint and not (tables.table or tables.reference.candidate):
            with layout.controls:
                error = render_missing_file()
            raise error
        with layout.controls:
            render_uploader()
        if candidate := tables.reference.candidate:
            render_unread_file(candidate)
        elif table := tables.table:
            render_stored_table(table)
        else:
            render_introduction()
    finally:
        add_table_to_link()


def render_layout() -> Layout:
    """Unlike a lesson, this page scrolls, and has neither Present nor Reset."""
    st.html(load_stylesheet())
    header = st.container(horizontal=True, vertical_alignment="center")
    header.title("Your own table", anchor=False)
    side, main = st.columns([1, 2.4], gap="medium")
    get_page().layout = Layout(
        header=header,
        toolbar=header.container(horizontal=True, width="content"),
        controls=side.container(gap="xsmall"),
        links=side.container(),
        menus=side.container(),
        get_more_settings=lambda: None,
        progress=main.container(),
        conclusion=main.container(gap="xsmall"),
        cards=main.container(gap="xxsmall"),
        charts=main.container(),
        results=main.container(gap="xsmall"),
        footer=main.container(),
    )
    return get_page().layout


def render_introduction() -> None:
    warm_up_reader()
    with get_page().layout.results:
        st.subheader("Bring a table, and every lesson can use it", anchor=False)
        render_notes(list(INTRODUCTION))


def render_unread_file(candidate: StoredTable) -> None:
    table = get_table_session().reference.table
    with suppress(InputError):  # the notice has it
        select_table(candidate, lambda name: "main")
    with get_page().layout.results:
        st.text("Other reading options may help. The file is taken as soon as it can be read.")
        render_keep_button(f"Go on with “{table.upload.name}”" if table else "Forget that file")


def render_stored_table(stored_table: StoredTable) -> None:
    try:
        table = select_table(stored_table)
    except InputError:
        select_table(stored_table, lambda name: "main")  # draws the options up to the error
        raise
    render_controls(stored_table, table)
    if question := preview.describe_code_scope(table.parsed, table.settings):
        get_page().layout.conclusion.warning(escape_markdown(question))
    notes: tuple[str, ...] = ()
    try:
        dataset = table.prepare_dataset()
        notes = dataset.notes
        render_next_steps(dataset)
    finally:
        render_preview(table, notes)
    render_split(table, dataset)


def render_controls(stored_table: StoredTable, table: SelectedTable) -> None:
    page = get_page()
    main_controls = {"sheet", "target", "task", "features", "split", "split_column"}
    if not table.parsed.table.is_unicode or table.settings.encoding != "auto":
        main_controls.add("encoding")  # it was guessed, so the names may be wrong
    if table.settings.missing:
        main_controls.add("missing_in")
    expander = page.layout.menus.expander("Reading options", key="reading", on_change="rerun")
    page.layout = replace(
        page.layout, get_more_settings=lambda: expander if expander.open else None
    )

    def get_section(name: str) -> Section:
        return "main" if name in main_controls else "more"

    select_table(stored_table, get_section)


def render_next_steps(dataset: Dataset) -> None:
    page, tables = get_page(), get_table_session()
    page.content.conclusion = preview.describe_dataset(dataset)
    page.layout.conclusion.success(escape_markdown(page.content.conclusion))
    table_link = {"file": tables.fingerprint} | tables.get_choices(tables.fingerprint).link
    page.layout.cards.caption("Open it in a lesson")
    with page.layout.cards.container(key="lesson_links", horizontal=True, gap="xxsmall"):
        for name, query in list_lessons_for_table(dataset.n_classes).items():
            render_page_link(f"{PAGES[name][0]} →", name, data=UPLOAD, **query, **table_link)


def render_split(table: SelectedTable, dataset: Dataset) -> None:
    page, column = get_page(), dataset.split_column or dataset.suggested_split_column
    section = page.layout.charts.container(gap="xsmall")
    section.markdown(f"**{STRATEGY_QUESTION} {STRATEGY_LABELS[dataset.split_strategy]}**")
    text = split_preview.describe_split(dataset, table.suggestion.split, table.parsed.table)
    section.text(text, width="stretch")
    cards = section.container(horizontal=True)
    charts = section.container(height=CHART_HEIGHT, border=False)
    page.layout = replace(page.layout, cards=cards, charts=charts)
    if column:
        with suppress(InputError):  # a lesson explains why a split cannot be fitted
            scores = compute_cached(compare_splits, dataset, column)
            render_cards(split_preview.create_cards(dataset, column, scores))
    render_charts(split_preview.plot_test_rows(dataset, column))


def render_preview(table: SelectedTable, dataset_notes: tuple[str, ...]) -> None:
    page, safeguards = get_page(), table.list_safeguards()
    rows = page.content.tables["Preview"] = preview.create_preview(table.parsed, table.settings)
    excluded = preview.list_excluded_columns(
        table.suggestion, table.settings.features or (), safeguards
    )
    heading = preview.describe_size(table.upload.name, table.parsed)
    with page.layout.cards.container(gap="xsmall"):
        render_safeguards(table, safeguards)
    with page.layout.results:
        st.markdown(f"**{escape_markdown(heading)}**")
        st.dataframe(rows.style.apply(get_column_styles), alt="The first rows of the table")
        render_notes([*table.parsed.table.notes, *excluded, *dataset_notes])


def get_column_styles(column: pd.Series) -> list[str]:
    return [ROLE_STYLES.get(column.iloc[0], "")] * len(column)


def render_notes(notes: list[str]) -> None:
    if notes:
        st.markdown("\n".join(f"- {escape_markdown(note)}" for note in notes))


@cache
def warm_up_reader() -> None:
    """Its first use loads libraries for 0.2 s, which can pass while a file is being chosen."""
    get_table_executor(0).submit(read_table, b"x,y\n1.5,a\n2.5,b", "")
