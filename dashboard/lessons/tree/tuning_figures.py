"""Scores against a tree's depth, and against its pruning."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from core.data.split import Split
from dashboard.common.experiments.metrics import get_leading_metric
from dashboard.common.experiments.scores import get_leading_value
from dashboard.common.figures.chart import (
    Chart,
    Spec,
    create_axis,
    create_curve_trace,
    create_figure,
    create_legend_entry,
    create_line_legend,
    create_line_trace,
    create_marker_trace,
)
from dashboard.common.figures.palette import INK, OOB, TEST, TRAIN
from dashboard.common.figures.score_curves import (
    VERTICAL_LINE_SPAN,
    create_score_axis,
    create_trace_table,
    describe_clipped_scores,
)
from dashboard.common.formatting import format_score, join_sentences
from dashboard.lessons.tree.experiment import MAX_DEPTH, FittedTree
from dashboard.lessons.tree.tuning import ALPHA_DECADES, Tuning
from dashboard.lessons.tree.tuning_summaries import format_alpha

VALIDATION_NAME = "Cross-validation"
ZERO_ALPHA_POSITION = -ALPHA_DECADES - 0.6  # a logarithmic axis has no 0, so it stands apart


def plot_depth_curve(trees: Sequence[FittedTree], tuning: Tuning, depth: int) -> Chart:
    """`trees` are those of `tuning`'s depths that are fitted so far, on all training rows."""
    split, depths = trees[0].split, [tree.config.max_depth for tree in trees]
    train = [get_leading_value(tree.train) for tree in trees]
    curves = [create_curve_trace("Train", depths, train, TRAIN, symbol="circle")]
    if test := [get_leading_value(tree.test) for tree in trees if tree.test]:
        curves.append(create_curve_trace("Test", depths, test, TEST, symbol="diamond"))
    x = create_axis(
        "Depth (max_depth)", (0.4, MAX_DEPTH + 0.6), tickvals=[1, *range(5, MAX_DEPTH + 1, 5)]
    )
    title = f"{get_leading_metric(split).label} against depth"
    chart = _plot_curves(title, split, tuning, curves, x, tuning.values, depth)
    stops_early = trees[-1].depth < (depths[-1] or MAX_DEPTH)
    note = f"The tree stops growing at depth {trees[-1].depth}." if stops_early else ""
    return replace(chart, click="pick_depth", note=join_sentences(note, chart.note))


def plot_alpha_curve(split: Split, tuning: Tuning, alpha: float) -> Chart:
    positions = [_get_alpha_position(tuning, each) for each in tuning.values]
    train = tuning.train_scores.means
    curves = [create_curve_trace("Train, in the folds", positions, train, TRAIN, symbol="circle")]
    top = math.floor(math.log10(tuning.values[0]))
    ticks = [0.0, *(10.0 ** (top - decade) for decade in range(ALPHA_DECADES))]
    x = create_axis(
        "Cost of a leaf (ccp_alpha)",
        (ZERO_ALPHA_POSITION - 0.2, 0.2),
        tickvals=[_get_alpha_position(tuning, tick) for tick in ticks],
        ticktext=[*map(format_alpha, ticks)],
    )
    title = f"{get_leading_metric(split).label} against pruning"
    chart = _plot_curves(title, split, tuning, curves, x, positions, alpha)
    for trace in chart.figure["data"]:
        trace["hovertemplate"] = "%{y}<extra></extra>" if trace["name"] else ""  # x is a logarithm
    return replace(chart, click="pick_alpha")


def find_alpha_at(tuning: Tuning, position: float) -> float:
    return min(tuning.values, key=lambda alpha: abs(_get_alpha_position(tuning, alpha) - position))


def _get_alpha_position(tuning: Tuning, alpha: float) -> float:
    if not alpha:
        return ZERO_ALPHA_POSITION
    return max(ZERO_ALPHA_POSITION, math.log10(alpha) - math.log10(tuning.values[0]))


def _plot_curves(
    title: str,
    split: Split,
    tuning: Tuning,
    curves: Sequence[Spec],
    x: Spec,
    positions: Sequence[float],
    selected: float,
) -> Chart:
    """Add the cross-validation curve to `curves`. `positions` has the x of each tuned value."""
    means, best_index = tuning.scores.means, tuning.scores.best_index
    selected_x = [positions[tuning.values.index(selected)]] * 2
    markers = [create_line_trace("Your setting", selected_x, VERTICAL_LINE_SPAN, INK, "dash", 1.5)]
    legend, alt = create_line_legend(markers), "There is no cross-validation score."
    if best_index is not None:
        errors = {"array": tuning.scores.standard_errors, "thickness": 1, "width": 0, "color": OOB}
        curve = create_curve_trace(VALIDATION_NAME, positions, means, OOB, symbol="square")
        curves = [*curves, curve | {"error_y": errors}]
        best = [positions[best_index]], [means[best_index]]
        ring = create_marker_trace(
            "Its best", *best, OOB, 22, symbol="circle-open", line={"width": 3}
        )
        markers.append(ring | {"cliponaxis": False})
        legend.insert(0, create_legend_entry("Its best", OOB, "circle-open"))
        alt = f"The highest cross-validation score is {format_score(means[best_index])}."
    scores, metric = (
        np.concatenate([curve["y"] for curve in curves]),
        get_leading_metric(split).label,
    )
    table_curves = [curve | {"x": tuning.values[: len(curve["x"])]} for curve in curves]
    return Chart(
        title,
        alt,
        create_figure([*curves, *markers], x, create_score_axis(metric, scores), showlegend=False),
        note=join_sentences(
            "" if best_index is None else "Bars: ±1 standard error.",
            describe_clipped_scores(scores),
        ),
        legend=[*create_line_legend(curves), *legend],
        create_table=partial(create_trace_table, tuning.parameter, metric, table_curves),
    )
