"""The next tree's row weights or residuals on the digits dataset."""

from collections.abc import Callable
from functools import partial

import numpy as np

from core.data.split import Split
from dashboard.common.figures.chart import Chart, create_axisless_figure, create_text_trace
from dashboard.common.figures.digits import DIGIT_SIZE, create_digit_table, create_digit_trace
from dashboard.common.formatting import format_fixed
from dashboard.lessons.boosting.next_tree import AdaBoostTree, ClassScoreTree

GALLERY_COLUMNS, GALLERY_ROWS = 5, 3
GAP, CAPTION_HEIGHT = 3, 4  # pixels


def plot_weighted_digits(tree: AdaBoostTree) -> list[Chart]:
    """Plot the training digits with the lowest weights, and those with the highest."""
    weights = tree.relative_weights
    order = weights.argsort(kind="stable")
    plot = partial(_plot_gallery, tree.ensemble.split, "relative weight", weights, _format_weight)
    return [
        plot(order, "The lightest training digits", "The next tree cares least about these."),
        plot(
            order[::-1],
            f"Next: the heaviest, for tree {tree.size + 1}",
            "“8: ×20” is an 8, now 20 times as heavy.",
        ),
    ]


def plot_residual_digits(tree: ClassScoreTree) -> list[Chart]:
    """Plot the training digits with the highest residuals, and those with the lowest."""
    split, order = tree.ensemble.split, tree.residuals.argsort(kind="stable")
    name = split.classes[tree.class_index]
    plot = partial(_plot_gallery, split, "residual", tree.residuals, format_fixed)
    return [
        plot(
            order[::-1],
            f"Next: the highest residuals, for tree {tree.size + 1} of “{name}”",
            f"Their probability of “{name}” is too low.",
        ),
        plot(order, "The lowest residuals", f"Their probability of “{name}” is too high."),
    ]


def _plot_gallery(
    split: Split,
    column: str,
    values: np.ndarray,
    format_value: Callable[[float], str],
    order: np.ndarray,
    title: str,
    note: str,
) -> Chart:
    """Plot the first rows of `order`. `values` has one entry per training row."""
    rows = order[: GALLERY_COLUMNS * GALLERY_ROWS]
    names = np.take(split.classes, split.y[rows])
    digits = split.X[rows].reshape(GALLERY_ROWS, GALLERY_COLUMNS, DIGIT_SIZE, DIGIT_SIZE)
    cells = np.pad(digits, [(0, 0), (0, 0), (0, CAPTION_HEIGHT), (0, GAP)], constant_values=np.nan)
    image = np.block([list(gallery_row) for gallery_row in cells])
    row_indices, column_indices = np.divmod(np.arange(len(rows)), GALLERY_COLUMNS)
    x = column_indices * (DIGIT_SIZE + GAP) + (DIGIT_SIZE - 1) / 2
    y = row_indices * (DIGIT_SIZE + CAPTION_HEIGHT) + DIGIT_SIZE + 1
    captions = [f"{n}: {format_value(v)}" for n, v in zip(names, values[rows], strict=True)]
    traces = [create_digit_trace(split, image), create_text_trace(x, y, captions, size=14)]
    height, width = image.shape
    spec = create_axisless_figure(traces, (-2, width - 1), (height - 1, -1), scaleanchor="x")
    create_table = partial(create_digit_table, split, rows, {column: values[rows]})
    return Chart(title, f"{title}: {', '.join(names)}.", spec, note=note, create_table=create_table)


def _format_weight(weight: float) -> str:
    if weight < 0.01:
        return "≈0"
    return f"×{weight:.0f}" if weight >= 10 else f"×{weight:.2g}"
