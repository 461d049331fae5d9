"""Charts that show rows of the digits dataset as images."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from core.data.split import Split
from dashboard.common.experiments.scores import (
    find_misclassified_rows,
    get_scored_rows,
    partition_by_correctness,
)
from dashboard.common.figures.chart import (
    Chart,
    Spec,
    create_axisless_figure,
    create_text_trace_from_items,
)
from dashboard.common.figures.palette import INK, MUTED, PANEL

DIGIT_SIZE = 8  # pixels
DIGITS_PER_ROW, CELL_WIDTH, ROW_HEIGHT, HEADING_HEIGHT = 6, DIGIT_SIZE + 2, DIGIT_SIZE + 8, 4


# (heading with a slot for the row count, row indices, each model's predictions for the captions)
GalleryRow = tuple[str, np.ndarray, Sequence[np.ndarray]]


def plot_digit_mistakes(split: Split, headings: Sequence[str], predictions: Spec) -> Chart:
    """Plot the digits that only the first model, both, and only the second misclassify.

    `predictions` maps the two models' titles to their predictions on every row of `split`.
    """
    first, second = predictions.values()
    misclassified = find_misclassified_rows(split, second, first)
    gallery_rows = [
        (headings[0], misclassified.only_baseline, [first]),
        (headings[1], misclassified.both, [first, second]),
        (headings[2], misclassified.only_model, [second]),
    ]
    title = "The first wrong test digits" if split.n_test else "The first wrong training digits"
    return _plot_gallery(title, split, gallery_rows, predictions)


def plot_digit_predictions(
    title: str, split: Split, predictions: np.ndarray, rows: np.ndarray
) -> Chart:
    """Plot correctly and incorrectly classified digits among `rows`: the test rows, if any."""
    rows = rows[rows >= split.n_train] if split.n_test else rows
    correct, incorrect = partition_by_correctness(split, predictions, rows)
    gallery_rows = [
        ("Read right: {}", correct, [predictions]),
        ("Read wrong: {}", incorrect, [predictions]),
    ]
    return _plot_gallery(title, split, gallery_rows, {"prediction": predictions})


def plot_member_digit_mistakes(split: Split, predictions: Spec) -> Chart:
    """`predictions` is keyed by member title."""
    gallery_rows = [
        (
            f"Mistakes of {title}: {{}}",
            partition_by_correctness(split, predicted, get_scored_rows(split))[1],
            [predicted],
        )
        for title, predicted in predictions.items()
    ]
    return _plot_gallery("The members' first mistakes", split, gallery_rows, predictions)


def plot_digit(title: str, split: Split, row: int) -> Chart:
    edges = (-0.5, DIGIT_SIZE - 0.5)
    trace = create_digit_trace(split, _get_digit_image(split, row))
    spec = create_axisless_figure([trace], edges, edges[::-1], scaleanchor="x")
    alt = f"A handwritten “{split.classes[split.y[row]]}”."
    return Chart(title, alt, spec, create_table=partial(create_digit_table, split, [row], {}))


def _plot_gallery(
    title: str, split: Split, gallery_rows: Sequence[GalleryRow], predictions: Spec
) -> Chart:
    """Plot the first DIGITS_PER_ROW digits of each gallery row. `predictions` fills the table."""
    image = np.full((len(gallery_rows) * ROW_HEIGHT, DIGITS_PER_ROW * CELL_WIDTH - 1), np.nan)
    headings, captions, plotted_rows = [], [], []
    for row_index, (heading, rows, models) in enumerate(gallery_rows):
        top = row_index * ROW_HEIGHT + HEADING_HEIGHT
        headings.append((-0.5, top - 2.2, heading.format(len(rows))))
        for column_index, row in enumerate(rows[:DIGITS_PER_ROW]):
            left = column_index * CELL_WIDTH
            image[top : top + DIGIT_SIZE, left : left + DIGIT_SIZE] = _get_digit_image(split, row)
            labels = ",".join(split.classes[predicted[row]] for predicted in models)
            caption = f"{split.classes[split.y[row]]}→{labels}"
            captions.append((left + DIGIT_SIZE / 2 - 0.5, top + DIGIT_SIZE + 1, caption))
            plotted_rows.append(row)
    text_traces = [create_text_trace_from_items(headings) | {"textposition": "middle right"}]
    text_traces.append(create_text_trace_from_items(captions, MUTED, 14))
    height, width = image.shape
    spec = create_axisless_figure(
        [create_digit_trace(split, image), *text_traces],
        (-0.5, width - 0.5),
        (height - 1, 0),
        scaleanchor="x",
    )

    def create_table() -> Spec:
        labels = {
            name: np.take(split.classes, predicted[plotted_rows])
            for name, predicted in predictions.items()
        }
        return create_digit_table(split, plotted_rows, labels)

    alt = " ".join(f"{heading}." for _, _, heading in headings)
    note = "“3→8” is a 3 read as an 8."
    return Chart(title, alt, spec, note=note, create_table=create_table)


def _get_digit_image(split: Split, row: int) -> np.ndarray:
    return split.X[row].reshape(DIGIT_SIZE, DIGIT_SIZE)


def create_digit_table(split: Split, rows: Any, columns: Spec) -> Spec:
    return {
        "row": split.get_row_numbers(rows),
        "actual": np.take(split.classes, split.y[rows]),
        **columns,
        **{column.name: split.X[rows, n] for n, column in enumerate(split.columns)},
    }


def create_digit_trace(split: Split, image: np.ndarray) -> Spec:
    return create_pixel_trace(image, INK, split.X.max()) | {"hoverinfo": "skip", "showscale": False}


def create_pixel_trace(values: np.ndarray, color: str, max_value: float) -> Spec:
    scale = {"zmin": 0, "zmax": max_value, "colorscale": [[0, PANEL], [1, color]]}
    return {"type": "heatmap", "z": values, **scale}
