"""The ROC curve, and the confusion matrix at one threshold."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from core.metrics import roc_curve
from dashboard.common.experiments.thresholds import ThresholdResult
from dashboard.common.figures.chart import (
    Chart,
    create_axis,
    create_figure,
    create_legend_entry,
    create_line_legend,
    create_line_trace,
    create_marker_trace,
)
from dashboard.common.figures.palette import BASELINE, INK, MUTED, PAPER, TEST
from dashboard.common.figures.votes import plot_confusion_matrix
from dashboard.common.formatting import format_score

RATE_RANGE = (-0.03, 1.03)
ROC_RESOLUTION = 500  # points within 1/500 of both neighbours' rates need not be drawn
RATE_COLUMNS = ("false positive rate", "true positive rate", "threshold")


def plot_threshold_matrix(result: ThresholdResult, note: str) -> Chart:
    """The full matrix, with a frame around the true positives."""
    title = f"{result.title}, at threshold {result.rule.threshold:g}"
    chart = plot_confusion_matrix(title, result.matrix)
    low, high = result.rule.positive - 0.5, result.rule.positive + 0.5
    frame = {"type": "rect", "x0": low, "x1": high, "y0": low, "y1": high}
    chart.figure["layout"]["shapes"] = [frame | {"line": {"color": INK, "width": 2}}]
    return replace(chart, note=note)


def plot_roc_curves(results: Sequence[ThresholdResult], note: str) -> Chart:
    """The first of `results` is the model under study, and a second one is its baseline."""
    first = results[0]
    curves = [_compute_plotted_curve(result) for result in results]
    lines = [
        create_line_trace(result.title, curve[0], curve[1], color, width=width)
        for result, curve, color, width in zip(
            results, curves, (INK, BASELINE), (3, 2), strict=False
        )
    ]
    lines.append(create_line_trace("No skill", [0, 1], [0, 1], MUTED, "dash", 2))
    label = f"Threshold {first.rule.threshold:g}"
    point = first.n_false_positives / first.n_negatives, first.recall
    outline = {"color": PAPER, "width": 2}
    marker = create_marker_trace(label, point[:1], point[1:], TEST, 18, line=outline)

    def create_table() -> pd.DataFrame:
        names = [*(result.title for result in results), label]
        arrays = [*curves, np.c_[[*point, first.rule.threshold]]]
        return pd.concat(
            pd.DataFrame({"series": name, **dict(zip(RATE_COLUMNS, array, strict=True))})
            for name, array in zip(names, arrays, strict=True)
        )

    x = create_axis("False positive rate (false alarms)", RATE_RANGE)
    y = create_axis("True positive rate (recall)", RATE_RANGE)
    return Chart(
        f"ROC curve for “{first.class_name}”: every threshold",
        f"Recall against the false positive rate. The area under it is {format_score(first.auc)}.",
        create_figure([*reversed(lines), marker], x, y, showlegend=False),
        note=note,
        legend=[*create_line_legend(lines), create_legend_entry(label, TEST, "circle")],
        create_table=create_table,
    )


def _compute_plotted_curve(result: ThresholdResult) -> np.ndarray:
    """Shape (3, points), as RATE_COLUMNS. The first threshold, infinity, becomes NaN."""
    curve = np.array(roc_curve(result.is_positive, result.scores))
    curve[2, 0] = np.nan
    is_new_cell = np.diff((curve[0] + curve[1]) * ROC_RESOLUTION // 1) > 0
    return curve[:, np.r_[True, is_new_cell] | np.r_[is_new_cell, True]]
