"""The answer to "What will be predicted?": its sentences, two scores, and the tested rows."""

import numpy as np
import pandas as pd

from core.data.dataset import Dataset, SplitColumn
from core.data.reading import Table
from core.data.reading.formatting import format_list, quote_text
from core.data.split import split_rows
from core.data.split_comparison import SEED, TEST_SIZE, TREE_COUNT, SplitComparison
from core.data.split_suggestions import SplitSuggestion
from dashboard.common.cards import Card
from dashboard.common.figures.chart import (
    MAX_TEST_POINTS,
    MAX_TRAIN_POINTS,
    Chart,
    Spec,
    create_axis,
    create_figure,
    create_label_axis,
    create_legend_entry,
    create_marker_trace,
    format_sample_note,
)
from dashboard.common.figures.palette import TEST, TRAIN
from dashboard.common.formatting import format_score, join_sentences
from dashboard.common.split_summaries import describe_test_rows

# By strategy: the label for R², and the label for accuracy.
CARD_LABELS = {
    "random": ("R² on shuffled rows", "Accuracy on shuffled rows"),
    "time": ("R² on later dates", "Accuracy on later dates"),
    "group": ("R² on new groups", "Accuracy on new groups"),
}
OFFERS = {
    "time": "To forecast, choose “Later dates”, by {}.",
    "group": "If rows belong together by {}, “New groups” tests on unseen ones.",
}
BLANK_SENTENCES = {
    "time": "Rows without a date are never tested ({:,} in all).",
    "group": "Rows without a group count as one group ({:,} in all).",
}
MAX_OFFERED_NAMES, MAX_PLOTTED_GROUPS = 3, 40


def describe_split(dataset: Dataset, suggestion: SplitSuggestion, table: Table) -> str:
    if sentences := describe_test_rows(dataset, has_test_rows=True, shows_oob=True):
        column = dataset.split_column
        if column and (blank_count := int((column.codes < 0).sum())):
            return join_sentences(sentences, BLANK_SENTENCES[column.strategy].format(blank_count))
        return sentences
    offers = dict(suggestion.columns)
    # Repeated numbers are mostly measurements, so only the control lists them.
    offers["group"] = tuple(n for n in offers.get("group", ()) if table.column_types[n] == "text")
    return join_sentences(
        "The test rows are drawn at random, so the scores hold for more rows like these.",
        *(
            OFFERS[strategy].format(format_list(map(quote_text, names), MAX_OFFERED_NAMES))
            for strategy, names in offers.items()
            if names
        ),
    )


def create_cards(dataset: Dataset, column: SplitColumn, scores: SplitComparison) -> list[Card]:
    """The split in use comes first."""
    details = [
        f"One split of {scores.row_count:,} rows, with a forest of {TREE_COUNT} trees. "
        "A lesson's own model scores differently."
    ]
    values = {column.strategy: scores.separated_score, "random": scores.shuffled_score}
    return [
        Card(
            CARD_LABELS[strategy][dataset.is_classification],
            format_score(values[strategy]),
            "The lessons use this split"
            if strategy == dataset.split_strategy
            else "For comparison",
            details,
            values[strategy],
        )
        for strategy in sorted(values, key=lambda each: each != dataset.split_strategy)
    ]


def plot_test_rows(dataset: Dataset, column: SplitColumn | None) -> Chart:
    """The target against `column`, or else against the row number."""
    train, test = split_rows(dataset, TEST_SIZE, SEED)
    x, x_axis = _create_x_values(dataset, column)
    y, y_axis = dataset.target, create_axis(dataset.target_title)
    if dataset.is_classification:
        codes, labels = pd.factorize(dataset.target, sort=True)
        y = codes + np.random.default_rng(0).uniform(-0.3, 0.3, len(codes))  # against overlap
        y_axis = create_label_axis(dataset.target_name, list(map(dataset.get_class_name, labels)))
    traces, legend = [], []
    for name, rows, limit, color, symbol in (
        ("Training row", train, MAX_TRAIN_POINTS, TRAIN, "circle"),
        ("Test row", test, MAX_TEST_POINTS, TEST, "diamond"),
    ):
        plotted = rows[np.isfinite(x[rows])][:limit]
        traces.append(create_marker_trace(name, x[plotted], y[plotted], color, 6, symbol=symbol))
        legend.append(create_legend_entry(name, color, symbol))
    return Chart(
        f"Which rows are tested: {len(test):,} of {len(y):,}",
        f"{dataset.target_name} for each row, with the test rows marked.",
        create_figure(traces, x_axis, y_axis, showlegend=False),
        note=format_sample_note(sum(len(trace["x"]) for trace in traces), len(y)),
        legend=legend,
    )


def _create_x_values(dataset: Dataset, column: SplitColumn | None) -> tuple[np.ndarray, Spec]:
    """NaN for the rows that are not plotted."""
    if not column:
        return dataset.row_numbers, create_axis("Row in the file")
    if column.strategy == "group":
        numbers = np.where(column.codes < MAX_PLOTTED_GROUPS, column.codes + 1, np.nan)
        return numbers, create_axis(
            f"{column.name} (at most {MAX_PLOTTED_GROUPS} groups, numbered)"
        )
    if isinstance(column.labels, pd.DatetimeIndex):
        dates = np.append(column.labels.as_unit("ms").asi8, np.nan)  # the code -1 selects NaN
        return dates[column.codes], create_axis(column.name, type="date", hoverformat="")
    times = np.append(column.labels.to_numpy(float), np.nan)
    return times[column.codes], create_axis(column.name, tickformat="~f")
