"""How the scores of small test sets scatter around the score on all their rows."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from dashboard.common.experiments.held_out_scores import Scores
from dashboard.common.figures.chart import (
    Chart,
    Spec,
    create_axis,
    create_figure,
    create_legend_entry,
    create_line_legend,
    create_line_trace,
    create_marker_trace,
)
from dashboard.common.figures.palette import BASELINE, INK, MUTED, TEST
from dashboard.common.figures.score_curves import create_score_axis, create_trace_table

GAP_AXIS_STEP = 0.05


def plot_test_set_scores(
    title: str, x_title: str, metric: str, names: Sequence[str], scores: Sequence[Scores]
) -> Chart:
    """`names` and `scores` are the model's, then the baseline's. A line marks each `value`."""
    count = len(scores[0].test_set_scores)
    numbers, markers, lines, legend = np.arange(1, count + 1), [], [], []
    styles = (TEST, "diamond", "solid"), (BASELINE, "circle", "dash")
    for name, each, (color, symbol, dash) in zip(names, scores, styles, strict=True):
        markers.append(
            create_marker_trace(name, numbers, each.test_set_scores, color, symbol=symbol)
        )
        lines.append(create_line_trace("", [0, count + 1], [each.value] * 2, color, dash))
        legend.append(create_legend_entry(name, color, symbol))
    y = create_score_axis(metric, np.concatenate([each.test_set_scores for each in scores]))
    return Chart(
        title,
        "Each model's score on each test set, around a line at its overall score.",
        create_figure([*lines, *markers], _create_set_axis(x_title, count), y, showlegend=False),
        note="A line marks each overall score.",
        legend=legend,
        create_table=partial(create_trace_table, "test set", metric, markers) if count else None,
    )


def plot_test_set_gaps(x_title: str, note: str, gaps: np.ndarray, overall_gap: float) -> Chart:
    count, ends = len(gaps), [0, len(gaps) + 1]
    markers = create_marker_trace("One test set", np.arange(1, count + 1), gaps, INK)
    lines = [
        create_line_trace("Overall gap", ends, [overall_gap] * 2, INK),
        create_line_trace("No gap", ends, [0, 0], MUTED, "dash", 2),
    ]
    limit = GAP_AXIS_STEP * math.ceil(np.nanmax(np.abs([1e-3, *gaps])) / GAP_AXIS_STEP) * 1.05
    y = create_axis("Gap", (-limit, limit))
    return Chart(
        "The gap on each",
        "The difference between the two scores on each test set, around the overall gap.",
        create_figure([*lines, markers], _create_set_axis(x_title, count), y, showlegend=False),
        note=note,
        legend=[create_legend_entry("One test set", INK, "circle"), *create_line_legend(lines)],
        create_table=partial(create_trace_table, "test set", "gap", [markers]) if count else None,
    )


def _create_set_axis(title: str, count: int) -> Spec:
    return create_axis(title, (0, count + 1), showgrid=False)
