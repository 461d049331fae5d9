"""Score curves over `n_estimators`, `max_samples` and `max_features`."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from html import unescape

import numpy as np
import pandas as pd

from core.data.split import Split
from dashboard.common.experiments.incremental_ensemble import Stage
from dashboard.common.experiments.metrics import get_leading_metric
from dashboard.common.experiments.scores import Score, get_leading_value
from dashboard.common.figures.chart import (
    Chart,
    Spec,
    create_axis,
    create_count_axis,
    create_curve_trace,
    create_figure,
    create_line_legend,
    create_line_trace,
    create_marker_trace,
)
from dashboard.common.figures.palette import BASELINE, INK, OOB, TEST, TRAIN
from dashboard.common.formatting import format_percent, format_score

MIN_PLOTTED_R2 = -1.0
VERTICAL_LINE_SPAN = (-1000, 2)  # beyond both ends of a score axis


def compute_score_floor(scores: Sequence[float] | np.ndarray) -> float:
    """The lowest R² to plot. It cuts off outliers, but not a forecast's many low scores."""
    return min(MIN_PLOTTED_R2, math.floor(1.2 * np.quantile(np.nan_to_num(scores), 0.25)))


def describe_clipped_scores(scores: Sequence[float] | np.ndarray) -> str:
    """A chart's note. `scores` are the values of its `create_score_axis`."""
    floor = compute_score_floor(scores)
    return f"Scores below −{-floor:,.0f} are off the chart." if np.less(scores, floor).any() else ""


def create_score_axis(title: str, values: Iterable[float]) -> Spec:
    """The lower bound is a multiple of 0.05, so small changes in `values` do not move it."""
    scores = [value for value in values if not math.isnan(value)] or [0.0]
    low = max(compute_score_floor(scores), min(0.9, math.floor(min(scores) * 20) / 20))
    padding = 0.03 * (1 - low)
    return create_axis(title, (low - padding, 1 + padding))


def create_trace_table(x_name: str, y_name: str, traces: Sequence[Spec]) -> pd.DataFrame:
    """Tabulate `traces` that share an x axis, with one column per trace."""
    columns = {
        f"{unescape(trace['name'])}: {y_name}": pd.Series(trace["y"], trace["x"])
        for trace in traces
    }
    return pd.DataFrame(columns).rename_axis(x_name).reset_index()


def plot_accuracy_curve(
    split: Split,
    stage: Stage,
    max_members: int,
    base_score: Score | None,
    bagging_curves: Mapping[str, np.ndarray] | None = None,
) -> Chart:
    """Plot the train, out-of-bag and test scores by member count, and `base_score` as a line.

    With `bagging_curves`, the baseline for a forest, each ensemble gets its test and out-of-bag
    curves, and the baseline's are dotted.
    """

    def create_member_curve(
        name: str, scores: np.ndarray, color: str, width: float = 3, dash: str = "solid"
    ) -> Spec:
        trace = create_curve_trace(name, np.arange(1, len(scores) + 1), scores, color, dash)
        return trace | {"line": trace["line"] | {"width": width}}

    metric, curves = get_leading_metric(split).label, _get_leading_curves(stage.curves)
    if bagging_curves is None:
        traces = [
            create_member_curve("Train", curves["train"], TRAIN, 2),
            create_member_curve("Out of bag (OOB)", curves["oob"], OOB, 2),
            create_member_curve("Test", curves["test"], TEST),
        ]
    else:
        baseline_curves, traces = _get_leading_curves(bagging_curves), []
        for key, color, baseline_name, name in (
            ("oob", OOB, "Plain bagging, out of bag", "Forest, out of bag"),
            ("test", TEST, "Plain bagging, test", "Forest, test"),
        ):
            baseline = baseline_curves.get(key, np.empty(0))
            traces.append(create_member_curve(baseline_name, baseline, color, 2, "dot"))
            traces.append(create_member_curve(name, curves[key], color))
    traces = [trace for trace in traces if not np.isnan(trace["y"]).all()]
    values, table_traces = [float(np.nanmin(trace["y"])) for trace in traces], [*traces]
    if base_score and not math.isnan(base_value := get_leading_value(base_score)):
        table_traces.append(
            create_member_curve("One learner", np.full(stage.size, base_value), BASELINE)
        )
        traces.insert(
            0,
            create_line_trace(
                "One learner", [0.5, 2 * max_members], [base_value] * 2, BASELINE, "dash", 2
            ),
        )
        # Padding for the first members, so that the axis stays fixed during playback.
        values.append(base_value - 0.03)
    final_scores = ", ".join(
        f"{unescape(trace['name'])} {format_score(trace['y'][-1])}" for trace in traces
    )
    x = create_count_axis("Members (n_estimators)", max_members)
    y = create_score_axis(metric, values)
    return Chart(
        f"{metric} as members join",
        f"The score where each curve ends: {final_scores}.",
        create_figure(traces, x, y, showlegend=False),
        legend=create_line_legend(traces[::-1]),
        create_table=partial(create_trace_table, "members", metric, table_traces),
    )


def plot_max_samples_sweep(
    split: Split, results: Sequence[tuple[int, bool, Stage]], max_samples: int, size: int
) -> Chart:
    """`results` holds (max_samples, bootstrap, stage) for each ensemble fitted so far.

    Test scores are left out, so that nobody chooses a bag size by them.
    """
    traces, values = [], []
    for name, bootstrap in (("Bagging, out of bag", True), ("Pasting, out of bag", False)):
        points = [
            (rows, _get_leading_curves(stage.curves)["oob"][-1])
            for rows, flag, stage in results
            if flag == bootstrap
        ]
        rows, scores = np.reshape(points, (-1, 2)).T
        if not np.isnan(scores).all():
            style = ("solid", "circle") if bootstrap else ("dot", "square")
            traces.append(create_curve_trace(name, rows, scores, OOB, *style))
            values += scores.tolist()
    metric = get_leading_metric(split).label
    x = create_count_axis("Rows per member (max_samples)", split.n_train, min(5, split.n_train))
    plotted_traces = [*traces, create_setting_marker(max_samples)]
    spec = create_figure(plotted_traces, x, create_score_axis(metric, values), showlegend=False)
    title = f"{metric} against rows per member"
    alt, note = "Scores by bag size, for bagging and for pasting.", f"Members in each: {size}."
    table = partial(create_trace_table, "rows per member", metric, traces) if traces else None
    return Chart(
        title, alt, spec, note=note, legend=create_line_legend(plotted_traces), create_table=table
    )


def plot_left_out_curve(n_rows: int, table: np.ndarray, n_draws: int, observed: float) -> Chart:
    """`table` is a result of `compute_left_out_curve`; (`n_draws`, `observed`) is highlighted."""
    rows, theory, simulated = table.T
    traces = [
        create_curve_trace("Theory", rows, theory, INK),
        create_curve_trace("Observed", rows, simulated, OOB, symbol="circle") | {"mode": "markers"},
        create_marker_trace(
            "Your ensemble", [n_draws], [observed], OOB, 20, symbol="circle-open", line={"width": 4}
        ),
        create_line_trace("1/e = 37%", [0, n_rows], [1 / math.e] * 2, BASELINE, "dash", 2),
    ]
    x = create_axis("Rows drawn per member (max_samples)", (0, n_rows * 1.03))
    spec = create_figure(traces, x, create_axis("Rows left out", (0, 1.04), tickformat=".0%"))
    alt = (
        "The share left out falls as draws rise. "
        f"For your ensemble it is {format_percent(observed, 1)}."
    )
    return Chart(
        "Share of the training rows that one member leaves out",
        alt,
        spec,
        create_table=partial(create_trace_table, "draws", "share left out", traces[:3]),
    )


def create_setting_marker(x: int) -> Spec:
    return create_line_trace("Your setting", [x, x], VERTICAL_LINE_SPAN, TRAIN, "dash", 1.5)


def _get_leading_curves(curves: Mapping[str, np.ndarray]) -> Mapping[str, np.ndarray]:
    """The AUC curves of a `Stage` if it has any. None is recorded for the training rows."""
    if "test_auc" not in curves:
        return curves
    return {"train": np.empty(0), "oob": curves["oob_auc"], "test": curves["test_auc"]}
