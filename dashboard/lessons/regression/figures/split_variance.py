"""One line's scores over many splits, with the split on show marked."""

import math

import numpy as np

from core.data.dataset import AxisRange
from dashboard.common.figures.chart import (
    Chart,
    create_axis,
    create_figure,
    create_line_trace,
    create_marker_trace,
)
from dashboard.common.figures.palette import INK, MUTED, get_translucent_color
from dashboard.common.figures.score_curves import compute_score_floor
from dashboard.common.formatting import format_score
from dashboard.lessons.regression.split_variance import SplitScores

BIN_COUNT = 40
HISTOGRAM_TITLES = {
    "random": "Test R² on {:,} random splits of the same rows",
    "time": "Test R² on {:,} overlapping periods, each predicted from its past",
    "group": "Test R² on {:,} random splits of the same groups",
}


def plot_split_scores(scores: SplitScores, seed: int) -> list[Chart]:
    axis_range = _compute_axis_range(
        np.r_[scores.test, scores.train, scores.current_test, scores.current_train]
    )
    below_count = scores.count_below(axis_range[0])
    note = f"Splits below {axis_range[0]:g}, drawn there: {below_count:,}.".replace("-", "−")
    return [
        _plot_histogram(scores, axis_range, note if below_count else ""),
        _plot_train_against_test(scores, axis_range, seed),
    ]


def _compute_axis_range(scores: np.ndarray) -> AxisRange:
    low, high = (
        max(compute_score_floor(scores), math.floor(10 * scores.min()) / 10),
        math.ceil(10 * scores.max()),
    )
    return min(low, (high - 1) / 10), high / 10


def _pad_range(axis_range: AxisRange) -> AxisRange:
    margin = 0.03 * (axis_range[1] - axis_range[0])
    return axis_range[0] - margin, axis_range[1] + margin


def _plot_histogram(scores: SplitScores, axis_range: AxisRange, note: str) -> Chart:
    counts, edges = np.histogram(scores.test.clip(*axis_range), BIN_COUNT, axis_range)
    top = 1.15 * counts.max()
    bars = {
        "type": "bar",
        "x": (edges[:-1] + edges[1:]) / 2,
        "y": counts,
        "marker": {"color": get_translucent_color("test", 0.7)},
        "showlegend": False,
        "hoverinfo": "x+y",
    }
    marks = [
        create_line_trace(name, [max(value, axis_range[0])] * 2, [0, top], color, dash, width)
        for name, value, color, dash, width in (
            ("This split", scores.current_test, INK, "solid", 4),
            ("Median", scores.median_test, MUTED, "dash", 2),
        )
    ]
    table = {
        "drawn as": [*["bar"] * BIN_COUNT, "this split", "median"],
        "test R² from": edges[:-1].tolist() + [None] * 2,
        "test R² to": edges[1:].tolist() + [None] * 2,
        "splits": counts.tolist() + [None] * 2,
        "test R²": [None] * BIN_COUNT + [scores.current_test, scores.median_test],
    }
    x, y = create_axis("Test R²", _pad_range(axis_range)), create_axis("Number of splits", (0, top))
    return Chart(
        HISTOGRAM_TITLES[scores.strategy].format(len(scores.test)),
        f"A histogram of test R², with median {format_score(scores.median_test)} and this split at "
        f"{format_score(scores.current_test)}.",
        create_figure([bars, *marks], x, y, bargap=0.08),
        "wide",
        note=note,
        create_table=lambda: table,
    )


def _plot_train_against_test(scores: SplitScores, axis_range: AxisRange, seed: int) -> Chart:
    current = [max(scores.current_test, axis_range[0])], [scores.current_train]
    traces = [
        create_marker_trace(
            "", scores.test.clip(*axis_range), scores.train, get_translucent_color("test", 0.4), 6
        ),
        create_line_trace("Train = test", axis_range, axis_range, MUTED, "dot", 2),
        create_marker_trace("This split", *current, INK, 14, symbol="diamond"),
    ]
    table = {
        "drawn as": [*["dot"] * len(scores.seeds), "this split"],
        "repeat" if scores.strategy == "time" else "split seed": np.r_[scores.seeds, seed],
        "train R²": np.r_[scores.train, scores.current_train],
        "test R²": np.r_[scores.test, scores.current_test],
    }
    return Chart(
        "Each dot is one split",
        "Train R² against test R² for each split.",
        create_figure(
            traces,
            create_axis("Test R²", _pad_range(axis_range)),
            create_axis("Train R²", _pad_range(axis_range)),
        ),
        create_table=lambda: table,
    )
