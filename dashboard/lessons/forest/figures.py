"""The forest lesson's charts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from core._internal.aggregation import score_predictions
from core.data.split import Split
from dashboard.common.bagged_experiment import BaggedResult
from dashboard.common.cards import shorten_class_name
from dashboard.common.experiments.metrics import find_rare_class, get_leading_metric
from dashboard.common.experiments.prediction_grid import GridPredictionJob
from dashboard.common.experiments.tree_nodes import Node
from dashboard.common.figures.chart import (
    Chart,
    Spec,
    create_axis,
    create_bar_trace,
    create_count_axis,
    create_curve_trace,
    create_figure,
    create_label_axis,
    create_line_legend,
)
from dashboard.common.figures.digits import (
    DIGIT_SIZE,
    create_pixel_trace,
    plot_member_digit_mistakes,
)
from dashboard.common.figures.palette import BASELINE, INK, MUTED, OOB, PANEL, TEST, TRAIN
from dashboard.common.figures.prediction_surface import plot_thumbnail
from dashboard.common.figures.score_curves import (
    create_score_axis,
    create_setting_marker,
    create_trace_table,
)
from dashboard.common.figures.tree_diagram import plot_tree
from dashboard.common.formatting import format_compact, format_plural, format_score, join_sentences
from dashboard.common.surface import locate_probe
from dashboard.lessons.forest.diversity import Diversity, find_best_max_features
from dashboard.lessons.forest.experiment import ImportanceJob, Importances
from dashboard.runtime.scheduler import compute_cached

MAX_PLOTTED_FEATURES = 12
MAX_PLOTTED_TREES, MAX_DIGIT_TREES = 4, 3
PERMUTATION_NOTES = {
    "random": "95% intervals are over the rows, and allow for the number of features.",
    "time": "95% intervals are over periods, and allow for the number of features.",
    "group": "95% intervals are over the groups, and allow for the number of features.",
}
SPLITTER_LABELS = {"best": "Best cuts", "random": "Random cuts"}


def plot_tree_thumbnails(
    result: BaggedResult, grid_job: GridPredictionJob, probe: tuple[float, ...]
) -> list[Chart]:
    """The first trees. A title gives the tree's vote at `probe`, or else its test score."""
    count = min(result.stage.size, MAX_PLOTTED_TREES)
    titles = _describe_tree_votes(result, grid_job, probe) or [
        _describe_tree_score(result, index) for index in range(count)
    ]
    return [
        plot_thumbnail(
            titles[index],
            *compute_cached(GridPredictionJob.get_member_slice, grid_job, index),
            predictions=result.ensemble.member_predictions[index],
        )
        for index in range(count)
    ]


def plot_tree_digit_mistakes(result: BaggedResult) -> Chart:
    trees = result.ensemble.member_predictions[: min(result.stage.size, MAX_DIGIT_TREES)]
    predictions = {f"tree {number}": each for number, each in enumerate(trees, start=1)}
    return plot_member_digit_mistakes(result.split, predictions)


def _describe_tree_score(result: BaggedResult, index: int) -> str:
    split = result.split
    if not split.n_test or find_rare_class(split) is not None:  # the cards then give no accuracy
        return f"Tree {index + 1}"
    predictions = result.ensemble.member_predictions[index][split.test]
    score = score_predictions(split.y[split.test], predictions, split.n_classes)
    return f"Tree {index + 1}: test {format_score(score)}"


def _describe_tree_votes(
    result: BaggedResult, grid_job: GridPredictionJob, probe: tuple[float, ...]
) -> list[str]:
    if not probe:
        return []
    split, grid = result.split, grid_job.grid
    target = locate_probe(grid, probe, grid_job.get_mean_votes(result.stage.size))
    if grid.n_hidden and target.row_index is None:  # each tree's picture is another slice
        return []
    return [
        f"Tree {number} says “{shorten_class_name(split, int(votes.argmax()))}”"
        if split.n_classes
        else f"Tree {number} says {format_compact(votes[0])}"
        for number, votes in enumerate(result.predict_member_votes(target.X), start=1)
    ]


def plot_diversity(
    split: Split, points: Sequence[Diversity], current: Diversity, size: int
) -> list[Chart]:
    """`points` are forests of `size` trees. Those with the splitter of `current` are solid."""

    def create_curve(name: str, field: str, splitter: str, color: str, symbol: str) -> Spec:
        series = [point for point in points if point.splitter == splitter]
        counts, values = [p.max_features for p in series], [getattr(p, field) for p in series]
        if splitter == current.splitter:
            return create_curve_trace(name, counts, values, color, symbol=symbol)
        return create_curve_trace(name, counts, values, BASELINE, "dot", f"{symbol}-open")

    splitters = dict.fromkeys([current.splitter, "best"])
    tree_names = {"best": "One tree, best cuts", "random": "One tree, random cuts"}
    scores = [
        create_curve("Forest, test", "test_score", current.splitter, TEST, "diamond"),
        create_curve("Forest, out of bag", "oob_score", current.splitter, OOB, "square"),
        *(create_curve(tree_names[key], "strength", key, INK, "circle") for key in splitters),
    ]
    scores = [trace for trace in scores if not np.isnan(trace["y"]).all()]
    correlations = [
        create_curve(SPLITTER_LABELS[key], "correlation", key, INK, "circle") for key in splitters
    ]
    metric = get_leading_metric(split).label
    score_axis = create_score_axis(metric, (value for trace in scores for value in trace["y"]))
    min_correlation = np.nanmin([0, *(point.correlation for point in points)])
    correlation_axis = create_axis("Mean correlation", (min_correlation - 0.05, 1.02))
    best = find_best_max_features([p for p in points if p.splitter == current.splitter])
    best_note = ""
    if best and split.strategy == "random":  # out-of-bag rows ignore dates and groups
        best_note = format_plural(
            "Highest out of bag: {n} feature.", "Highest out of bag: {n} features.", best
        )
    if find_rare_class(split) is not None:
        best_note = join_sentences(best_note, "One tree's AUC is that of its bare answers.")

    def create_chart(title: str, measure: str, traces: list[Spec], y: Spec, note: str) -> Chart:
        x = create_count_axis("Features per split (max_features)", len(split.columns))
        plotted = [*traces, create_setting_marker(current.max_features)]
        table = partial(create_trace_table, "features per split", measure, traces)
        return Chart(
            title,
            f"{title}. It is drawn against the features per split.",
            create_figure(plotted, x, y, showlegend=False),
            note=note,
            legend=create_line_legend(plotted),
            create_table=table if traces else None,
        )

    return [
        create_chart("Strength: how good a tree is", metric, scores, score_axis, best_note),
        create_chart(
            "Correlation: how alike the trees' errors are",
            "correlation",
            correlations,
            correlation_axis,
            f"Trees in each forest: {size}.",
        ),
    ]


def plot_member_tree(member_index: int, top: Node, selected_path: str = "") -> Chart:
    title = format_plural(
        "Tree {number}: depth {depth}, {n} leaf",
        "Tree {number}: depth {depth}, {n} leaves",
        top.tree.n_leaves,
        number=member_index + 1,
        depth=top.tree.max_depth,
    )
    chart = plot_tree(title, top, selected_path, has_legend=True)
    note = "A box counts the rows of the tree's bag that reach it, repeats included."
    return replace(chart, note=join_sentences(chart.note, note))


def plot_importances(job: ImportanceJob, size: int, as_pixels: bool) -> list[Chart]:
    """Impurity and permutation importance of the first `size` trees."""
    split = job.ensemble.split
    names = list(split.dataset.features)
    plot_chart = plot_pixel_importances if as_pixels else plot_importance_bars
    charts = [
        plot_chart(
            "Impurity importance, from training rows",
            "Share of impurity removed",
            names,
            job.get_impurity(size),
            TRAIN,
            "95% intervals are over the trees. Even a useless feature gets a share.",
        ),
    ]
    if permutation := job.get_permutation(size):
        note = join_sentences(
            PERMUTATION_NOTES[split.strategy],
            f"Rows used: {job.n_rows:,}.",
        )
        title, measure = "Permutation importance, from test rows", job.metric.label
        charts.append(
            plot_chart(title, f"{measure} lost when shuffled", names, permutation, TEST, note)
        )
    return charts


def plot_importance_bars(
    title: str, measure: str, names: Sequence[str], importances: Importances, color: str, note: str
) -> Chart:
    order = np.argsort(-importances.values, kind="stable")[:MAX_PLOTTED_FEATURES]
    labels = [names[index] for index in order]
    margins = {"array": importances.margins[order], "color": INK, "thickness": 1.5}
    spec = create_figure(
        [create_bar_trace("Importance", labels, importances.values[order], color, error_x=margins)],
        create_axis(measure, zeroline=True, zerolinecolor=MUTED),
        create_label_axis("", labels, top_down=True),
        showlegend=False,
    )
    if len(order) < len(names):
        note = join_sentences(note, f"The {len(order)} largest of {len(names)} are drawn.")
        if (minimum := importances.values.min()) < 0:  # its size indicates the noise level
            note = join_sentences(note, f"The smallest is {format_compact(minimum)}.")
    return Chart(
        title,
        f"The highest is {labels[0]}.",
        spec,
        note=note,
        create_table=partial(_create_table, names, importances),
    )


def plot_pixel_importances(
    title: str, measure: str, names: Sequence[str], importances: Importances, color: str, note: str
) -> Chart:
    """A heatmap with each pixel's importance at that pixel's position."""
    largest = float(np.abs(importances.values).max()) or 1.0
    cells = create_pixel_trace(
        importances.values.reshape(DIGIT_SIZE, DIGIT_SIZE), color, largest
    ) | {
        "customdata": importances.margins.reshape(DIGIT_SIZE, DIGIT_SIZE),
        "hovertemplate": "pixel_%{y}_%{x}: %{z:.4f} ± %{customdata:.4f}<extra></extra>",
        "colorbar": {"thickness": 12, "outlinewidth": 0, "tickformat": ".1~%"},
        "xgap": 1,
        "ygap": 1,
    }
    if importances.values.min() < 0:
        cells |= {"zmin": -largest, "colorscale": [[0, BASELINE], [0.5, PANEL], [1, color]]}
    grid = {"dtick": 1, "showgrid": False, "fixedrange": True, "constrain": "domain"}
    x = create_axis("Pixel column", (-0.5, DIGIT_SIZE - 0.5), **grid)
    y = create_axis("Pixel row", (DIGIT_SIZE - 0.5, -0.5), scaleanchor="x", **grid)
    return Chart(
        title,
        f"The highest is {names[int(importances.values.argmax())]}.",
        create_figure([cells], x, y, showlegend=False),
        note=join_sentences(f"{measure}.", "Hover for a pixel's interval.", note),
        create_table=partial(_create_table, names, importances),
    )


def _create_table(names: Sequence[str], importances: Importances) -> Spec:
    return {"feature": names, "importance": importances.values, "margin": importances.margins}
