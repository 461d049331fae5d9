"""Charts that compare boosting with its baseline."""

from dataclasses import replace
from functools import partial

import numpy as np

from core.data.split import Split
from dashboard.common.experiments.incremental_ensemble import Stage
from dashboard.common.experiments.metrics import (
    ACCURACY,
    AUC,
    R2,
    find_rare_class,
    get_leading_metric,
)
from dashboard.common.experiments.prediction_grid import GridPredictionJob
from dashboard.common.figures import chart
from dashboard.common.figures.chart import (
    Chart,
    Spec,
    create_axis,
    create_count_axis,
    create_curve_trace,
    create_figure,
    create_line_trace,
)
from dashboard.common.figures.palette import (
    BASELINE,
    INK,
    OOB,
    PAPER,
    TEST,
    TRAIN,
)
from dashboard.common.figures.prediction_surface import (
    plot_thumbnail,
)
from dashboard.common.figures.score_curves import create_trace_table
from dashboard.common.formatting import format_compact, format_plural, join_sentences
from dashboard.lessons.boosting.early_stopping import EarlyStopping
from dashboard.lessons.boosting.experiment import BoostingComparison, compute_error_curve

# By leading metric: the title and the tick format.
ERROR_AXES = {
    ACCURACY: ("Share of rows wrong", ".1~%"),
    AUC: ("1 − AUC", ""),
    R2: ("Mean squared error (MSE)", ""),
}


def plot_error_curves(
    comparison: BoostingComparison,
    last: Stage,
    baseline_last: Stage,
    stopping: EarlyStopping | None,
) -> Chart:
    """The curves run to `last` and `baseline_last`, beyond the stage that the cards are for."""
    split, title = comparison.experiment.split, comparison.baseline.title
    is_rare = find_rare_class(split) is not None  # then AUC is drawn, which only test rows have
    test = "test_auc" if is_rare else "test"
    curves = [
        (name, compute_error_curve(split, stage, subset), color, dash)
        for name, stage, subset, color, dash in (
            ("Boosting train", last, "train", TRAIN, "solid"),
            ("Boosting test", last, test, TEST, "solid"),
            (f"{title} train", baseline_last, "train", TRAIN, "dot"),
            (f"{title} test", baseline_last, test, BASELINE, "dot"),
        )
        if (split.n_test if subset == test else not is_rare)
    ]
    if stopping:
        curves.append(("Boosting cross-validation", stopping.errors, OOB, "solid"))
    traces: list[Spec] = [
        create_curve_trace(name, np.arange(1, len(errors) + 1), errors, color)
        | {"line": {"color": color, "dash": dash, "width": 2.2}}
        for name, errors, color, dash in curves
        if not np.isnan(errors).any()
    ]
    # The others reserve space for the cross-validation curve, so that its arrival moves no axis.
    max_errors = [float(t["y"].max()) * (1 if t["line"]["color"] == OOB else 1.2) for t in traces]
    max_error = max(max_errors, default=0) or 1
    metric, tick_format = ERROR_AXES[get_leading_metric(split)]
    y = create_axis(metric, (-0.02 * max_error, max_error), tickformat=tick_format)
    x = create_count_axis("Stages (n_estimators)", comparison.experiment.curve_size)

    markers = [(comparison.stage.size, f"Stage {comparison.stage.size:,}", INK, 1.0)]
    if stopping and stopping.has_minimum:
        markers.append((stopping.best_size, f"Stop: {stopping.best_size:,}", OOB, 0.92))
    lines = [
        create_line_trace("", [size, size], [-max_error, 2 * max_error], color, "dash", 1.5)
        for size, _, color, _ in markers
    ]
    style = {"yref": "paper", "yanchor": "top", "xanchor": "right", "showarrow": False}
    style |= {"bgcolor": PAPER, "xshift": 22}  # the margin's width, so that no label is clipped
    labels = [
        {"x": np.log10(size), "y": top, "text": text, "font": {"color": color}, **style}
        for size, text, color, top in markers
    ]
    final_errors = ", ".join(
        f"{trace['name']} {format_compact(trace['y'][-1])}" for trace in traces
    )
    return Chart(
        "Error as trees are added",
        f"The error where each curve ends: {final_errors}.",
        create_figure([*lines, *traces], x, y, annotations=labels, showlegend=False),
        legend=chart.create_line_legend(traces),
        note=join_sentences("Lower is better.", _describe_missing_curves(split, last, stopping)),
        create_table=partial(create_trace_table, "trees", metric, traces) if traces else None,
    )


def _describe_missing_curves(split: Split, last: Stage, stopping: EarlyStopping | None) -> str:
    if split.n_test and np.isnan(last.curves.get("test_auc", last.curves["test"])).any():
        return "The test rows' target never varies, so their curves are left out."
    if stopping and len(stopping.errors) < last.size:
        return f"To stay quick, cross-validation tries only {len(stopping.errors):,} stages."
    return ""


def plot_small_surface(name: str, grid_job: GridPredictionJob, size: int) -> Chart:
    grid, predictions = grid_job.grid, grid_job.ensemble.get_stage(size).predictions
    tree_count = size * len(grid_job.ensemble.members[0].models)
    title = format_plural("{name}, {n} tree", "{name}, {n} trees", tree_count, name=name)
    note = join_sentences(
        "A slice." if grid.n_hidden else "", "Rings: wrong." if grid.split.n_classes else ""
    )
    thumbnail = plot_thumbnail(title, grid, grid_job.get_mean_votes(size), predictions=predictions)
    return replace(thumbnail, note=note)
