"""The charts of one stage: the ensemble so far, and what the next tree is fitted to."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from dashboard.common.experiments.estimator_configs import AdaBoostConfig
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble, Stage
from dashboard.common.experiments.prediction_grid import GridPredictionJob, PredictionGrid
from dashboard.common.figures import chart
from dashboard.common.figures.chart import (
    Chart,
    Spec,
    create_axis,
    create_curve_trace,
    create_figure,
    create_legend_entry,
    create_line_trace,
    create_marker_trace,
)
from dashboard.common.figures.decision_regions import create_region_images
from dashboard.common.figures.palette import (
    INK,
    MUTED,
    PAPER,
    THEME_COLORS,
    TRAIN,
    get_class_color,
    get_translucent_color,
    parse_hex_color,
)
from dashboard.common.figures.prediction_surface import (
    LARGE_PIXELS,
    MAX_AXIS_TITLE_LENGTH,
    Probe,
    create_coordinate_columns,
    create_grid_axes,
    format_anchor_note,
    get_class_labels,
    get_row_coordinates,
    plot_prediction_surface,
    select_surface_rows,
)
from dashboard.common.formatting import (
    format_plural,
    join_sentences,
    shorten_text,
)
from dashboard.lessons.boosting.next_tree import AdaBoostTree, ClassScoreTree, NextTree

MAX_EARLIER_SUMS = 8
INITIAL_MARKER_SIZE, MIN_MARKER_SIZE, MAX_MARKER_SIZE = 8, 3, 36  # pixels across
MAX_RESIDUAL_MARKER_SIZE = 19  # for a residual of 1 or -1
MAX_SHADED_STEP = 2  # a leaf value beyond this gets the darkest shade
MIN_LABELED_SHARE = 0.05  # of the grid; a smaller leaf is too small for its value
LINE_SYMBOL, EARLIER_SUM_COLOR = "line-ew-open", get_translucent_color("baseline", 0.5)


def format_ensemble_title(ensemble: IncrementalEnsemble, size: int) -> str:
    if isinstance(ensemble.config, AdaBoostConfig):
        return format_plural(
            "So far: the vote of {n} tree", "So far: the weighted vote of {n} trees", size
        )
    if ensemble.split.n_classes:
        return format_plural(
            "So far: the probabilities after {n} stage",
            "So far: the probabilities after {n} stages",
            size,
        )
    rate = ensemble.config.learning_rate
    return {
        1: f"So far: mean + {rate:g} × tree 1",
        2: f"So far: mean + {rate:g} × (tree 1 + tree 2)",
    }.get(size, f"So far: mean + {rate:g} × (tree 1 + … + tree {size})")


def plot_ensemble(grid_job: GridPredictionJob, stage: Stage, probe: Probe | None) -> Chart:
    """The ensemble so far. For a number, the mean and some earlier sums stand behind it."""
    size, (grid, votes) = stage.size, grid_job.get_mean_slice(stage.size)
    title = format_ensemble_title(grid_job.ensemble, size)
    if grid.split.n_classes:
        return plot_prediction_surface(
            title, grid, votes, predictions=stage.predictions, probe=probe
        )
    surface = plot_prediction_surface(title, grid, votes, probe=probe)
    xs, sizes = grid.points[:, 0], range(0, size, -(-size // MAX_EARLIER_SUMS))
    sums = {f"sum at stage {k}": np.resize(grid_job.get_mean_votes(k), len(xs)) for k in sizes}
    ys = np.concatenate([np.r_[each, np.nan] for each in sums.values()])
    earlier = create_line_trace(
        "", np.tile(np.r_[xs, np.nan], len(sums)), ys, EARLIER_SUM_COLOR, width=1.3
    )
    return replace(
        surface,
        figure=surface.figure | {"data": [earlier, *surface.figure["data"]]},
        legend=[
            *surface.legend,
            create_legend_entry("Earlier sums", EARLIER_SUM_COLOR, LINE_SYMBOL),
        ],
        create_table=lambda: pd.concat([surface.create_table(), _create_grid_table(grid, sums)]),  # type: ignore[misc]
    )


def plot_next_tree(tree: NextTree, grid: PredictionGrid) -> Chart:
    grid = tree.anchor_grid(grid)
    match tree:
        case AdaBoostTree():
            return _plot_row_weights(tree, grid)
        case ClassScoreTree():
            return _plot_class_residuals(tree, grid)
    return _plot_residuals(tree, grid)


def _plot_residuals(tree: NextTree, grid: PredictionGrid) -> Chart:
    """The axis spans the first residuals, so that later ones are seen to shrink."""
    split, rows, name = grid.split, _select_training_rows(grid), f"Tree {tree.size + 1}"
    xs, residuals = split.X[rows, grid.column_indices[0]], tree.member.residuals[rows]
    traces = [
        create_line_trace("", grid.axis_ranges[0], [0, 0], MUTED, width=1),
        create_marker_trace("", xs, residuals, TRAIN, 7, opacity=0.7),
    ]
    columns, grid_columns = {"residual": residuals}, {}
    if grid.n_hidden:  # no one line could show a tree that asks about other features too
        columns["tree's answer"] = tree.predictions[rows]
        traces.append(create_marker_trace("", xs, tree.predictions[rows], INK, 6, symbol="square"))
        tree_entry = create_legend_entry(f"Tree {tree.size + 1}'s answer for each row", INK)
    else:
        grid_columns["tree's answer"] = tree.predict(grid.X)
        traces.append(
            create_curve_trace(name, grid.points[:, 0], grid_columns["tree's answer"], INK)
        )
        tree_entry = create_legend_entry(name, INK, LINE_SYMBOL)
    max_residual = np.abs(np.r_[tree.ensemble.members[0].residuals, residuals]).max()
    limit = float(max(1.05 * max_residual, np.ptp(split.target_axis_range) / 2))
    y = create_axis("Residual: actual − prediction", (-limit, limit))
    return Chart(
        f"Next: tree {tree.size + 1} fits what is left",
        f"The training rows' residuals, and tree {tree.size + 1}, which is fitted to them.",
        create_figure(traces, create_grid_axes(grid)[0], y, showlegend=False),
        note=_describe_next_tree(tree, grid, len(rows)),
        legend=[create_legend_entry("A training row's residual", TRAIN, "circle"), tree_entry],
        create_table=partial(_create_next_tree_table, grid, rows, columns, grid_columns),
    )


def _plot_row_weights(tree: AdaBoostTree, grid: PredictionGrid) -> Chart:
    split, rows = grid.split, _select_training_rows(grid)
    votes = np.eye(split.n_classes)[tree.predict(grid.X).astype(int)]
    weights, is_wrong = tree.relative_weights[rows], tree.is_wrong[rows]
    positions = np.transpose(get_row_coordinates(grid, rows))
    sizes = INITIAL_MARKER_SIZE * np.sqrt(weights)
    colors = np.array([get_class_color(number) for number in split.y[rows]])
    traces = []
    for wrong, edge in ((False, PAPER), (True, INK)):
        indices = np.flatnonzero(is_wrong == wrong)
        indices = indices[np.argsort(-weights[indices])]  # large markers behind small ones
        clipped_sizes = sizes[indices].clip(MIN_MARKER_SIZE, MAX_MARKER_SIZE).round()
        outline = {"color": edge, "width": 1.2 if wrong else 0.5}
        xs, ys = positions[indices].T
        trace = create_marker_trace(
            "", xs, ys, colors[indices], clipped_sizes, opacity=0.9, line=outline
        )
        hover = {
            "text": weights[indices].round(2),
            "hovertemplate": "Weight × %{text}<extra></extra>",
        }
        if len(indices):
            traces.append(trace | hover)
    names, images = np.array(split.classes), create_region_images(grid, votes, LARGE_PIXELS)
    columns = {"actual": names[split.y[rows]], "relative weight": weights, "wrong": is_wrong}
    grid_columns = {"tree's answer": names[votes.argmax(axis=1)]}
    size_note = "The largest dots are cut to size." if sizes.max() > MAX_MARKER_SIZE else ""
    return Chart(
        f"Next: tree {tree.size + 1} is fitted to the weighted rows",
        f"The training rows, sized by their weights, over the regions of tree {tree.size + 1}.",
        create_figure(traces, *create_grid_axes(grid), showlegend=False, images=images),
        note=join_sentences(_describe_next_tree(tree, grid, len(rows)), size_note),
        legend=[
            create_legend_entry("Larger: more weight", TRAIN, "circle"),
            create_legend_entry(f"Missed by tree {tree.size + 1}", INK, "circle-open"),
        ],
        create_table=partial(_create_next_tree_table, grid, rows, columns, grid_columns),
    )


def _plot_class_residuals(tree: ClassScoreTree, grid: PredictionGrid) -> Chart:
    """A marker's area is proportional to the size of its residual, on one scale for all stages."""
    split, rows, number = grid.split, _select_training_rows(grid), tree.size + 1
    rows = rows[np.argsort(-np.abs(tree.residuals[rows]))]  # large markers behind small ones
    residuals, steps = tree.residuals[rows], tree.predict(grid.X)
    sizes = MAX_RESIDUAL_MARKER_SIZE * np.sqrt(np.abs(residuals))
    markers = create_marker_trace(
        "",
        *get_row_coordinates(grid, rows),
        [get_class_color(index) for index in split.y[rows]],
        sizes.clip(min=MIN_MARKER_SIZE).round(),
        symbol=np.where(split.y[rows] == tree.class_index, "triangle-up", "triangle-down"),
        opacity=0.9,
        line={"color": PAPER, "width": 0.5},
    )
    markers |= {"text": residuals.round(3), "hovertemplate": "Residual: %{text}<extra></extra>"}
    figure = create_figure(
        [_create_step_trace(tree, grid, steps), markers],
        *create_grid_axes(grid),
        showlegend=False,
        annotations=_create_step_labels(grid, steps),
    )
    name = get_class_labels(split)[tree.class_index]
    columns = {"actual": np.take(split.classes, split.y[rows]), "residual": residuals}
    return Chart(
        f"Next: tree {number} for “{name}” fits the residuals",
        f"The training rows, sized by their residuals, over the leaves of tree {number}.",
        figure,
        note=join_sentences(
            f"Each leaf adds {tree.member.weight:g} × its number to the score of “{name}”.",
            _describe_next_tree(tree, grid, len(rows)),
        ),
        legend=[
            create_legend_entry(
                "Residual: ▲ above 0, ▼ below. Larger: further from 0", TRAIN, "circle"
            )
        ],
        create_table=partial(
            _create_next_tree_table, grid, rows, columns, {"tree's answer": steps}
        ),
    )


def _create_step_trace(tree: ClassScoreTree, grid: PredictionGrid, steps: np.ndarray) -> Spec:
    """Positive `steps` get the class's color. Negative ones get the other class's, or else gray."""
    negative = get_class_color(0) if grid.split.n_classes == 2 else THEME_COLORS["train"][0]
    positive = get_class_color(tree.class_index)
    stops = ((0, negative, 0.4), (0.5, negative, 0.06), (0.5, positive, 0.06), (1, positive, 0.4))
    axes = [np.linspace(*bounds, grid.size) for bounds in grid.axis_ranges]
    return {
        "type": "heatmap",
        "x": axes[0],
        "y": axes[1] if len(axes) > 1 else [0, 1],
        "z": steps.reshape(-1, grid.size).round(3),
        "zmin": -MAX_SHADED_STEP,
        "zmax": MAX_SHADED_STEP,
        "colorscale": [
            [position, "rgba({},{},{},{})".format(*parse_hex_color(color), opacity)]
            for position, color, opacity in stops
        ],
        "showscale": False,
        "hoverinfo": "skip",
    }


def _create_step_labels(grid: PredictionGrid, steps: np.ndarray) -> list[Spec]:
    """Write each large leaf's value at its center."""
    labels = []
    for step, count in zip(*np.unique(steps, return_counts=True), strict=True):
        if count >= MIN_LABELED_SHARE * len(steps):
            x, y = (*grid.points[steps == step].mean(axis=0).tolist(), 0.5)[:2]
            text = f"{step:+.2f}".replace("-", "−")
            style = {"showarrow": False, "bgcolor": PAPER, "bordercolor": MUTED}
            labels.append({"x": x, "y": y, "text": text, **style})
    return labels


def _select_training_rows(grid: PredictionGrid) -> np.ndarray:
    """The training rows among those that `plot_ensemble` plots."""
    rows = select_surface_rows(grid)
    return rows[rows < grid.split.n_train]


def _describe_next_tree(tree: NextTree, grid: PredictionGrid, plotted_count: int) -> str:
    note = ""
    if grid.n_hidden and tree.first_column is not None:
        name = shorten_text(grid.split.columns[tree.first_column].name, MAX_AXIS_TITLE_LENGTH)
        is_slice = grid.split.n_classes > 0 and tree.model.get_depth() > 1
        note = join_sentences(
            f"Its first split is on “{name}”.", format_anchor_note(grid) if is_slice else ""
        )
    if np.ptp(tree.predictions) == 0:
        note = "It gives every training row the same answer."
    return join_sentences(note, chart.format_sample_note(plotted_count, grid.split.n_train))


def _create_grid_table(grid: PredictionGrid, columns: Spec) -> pd.DataFrame:
    return pd.DataFrame(create_coordinate_columns(grid, grid.points) | columns)


def _create_next_tree_table(
    grid: PredictionGrid, rows: np.ndarray, columns: Spec, grid_columns: Spec
) -> pd.DataFrame:
    positions = create_coordinate_columns(grid, grid.split.X[rows][:, list(grid.column_indices)])
    points = pd.DataFrame({"row": grid.split.get_row_numbers(rows)} | positions | columns)
    return pd.concat([points, _create_grid_table(grid, grid_columns)]) if grid_columns else points
