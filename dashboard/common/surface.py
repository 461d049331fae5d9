"""What a picture of a model shows, and the point or row that was clicked in it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from core._internal.aggregation import is_tie
from core.data.split import Split
from dashboard.common.experiments.prediction_grid import (
    SMOOTH_RESOLUTION,
    PredictionGrid,
    create_prediction_grid,
)
from dashboard.common.figures.prediction_surface import (
    get_class_labels,
    get_row_coordinates,
    select_surface_rows,
)
from dashboard.common.gestures import Gesture
from dashboard.runtime.scheduler import compute_cached

MAX_CLASSES_IN_CALLOUT = 3


@dataclass(frozen=True)
class SurfaceSettings:
    x_axis: str
    y_axis: str
    probe: tuple[float, ...] = ()  # the clicked point
    shows_digits: bool = False  # the images themselves, in place of a slice
    is_plane: bool = False  # a number target is drawn over two features

    def get_grid(self, split: Split, resolution: int = SMOOTH_RESOLUTION) -> PredictionGrid:
        arguments = split, self.x_axis, self.y_axis, resolution, self.is_plane
        return compute_cached(create_prediction_grid, *arguments)


@dataclass(frozen=True)
class ProbeTarget:
    """A row, with all its features, or else the grid point nearest to the click."""

    X: np.ndarray  # shape (1, n_features)
    position: tuple[float, float]  # of its marker in the picture
    row_index: int | None


def get_vertical_range(grid: PredictionGrid) -> tuple[float, float]:
    """The range of the chart's y axis: the target, the second feature, or else 0 to 1."""
    if not grid.split.n_classes and len(grid.axis_ranges) == 1:
        return grid.split.target_axis_range
    return (*grid.axis_ranges, (0.0, 1.0))[1]


def get_axis_spans(grid: PredictionGrid) -> np.ndarray:
    return np.ptp([grid.axis_ranges[0], get_vertical_range(grid)], axis=1)


def find_clicked_row(grid: PredictionGrid, click: Gesture, rows: np.ndarray) -> int | None:
    """The nearest of `rows` within the click's hit radius, as an index in the split."""
    if not (len(rows) and all(click.hit_radius)):
        return None
    x, y = get_row_coordinates(grid, rows)
    distances = np.hypot((x - click.x) / click.hit_radius[0], (y - click.y) / click.hit_radius[1])
    return int(rows[distances.argmin()]) if distances.min() <= 1 else None


def move_probe(
    grid: PredictionGrid, click: Gesture, draw_counts: np.ndarray | None = None
) -> dict[str, tuple[float, float]]:
    """The gesture handler for a click on a picture. It snaps to a row that was hit.

    `draw_counts` restricts the rows to one bag, as in `plot_prediction_surface`.
    """
    row_index = find_clicked_row(grid, click, select_surface_rows(grid, draw_counts))
    if row_index is None:
        # Six digits of the axis range, not of the value, which may be as large as a timestamp.
        x_decimals, y_decimals = (5 - math.floor(math.log10(span)) for span in get_axis_spans(grid))
        return {"probe": (round(click.x, x_decimals), round(click.y, y_decimals))}
    return {"probe": _get_row_position(grid, row_index)}


def locate_probe(
    grid: PredictionGrid,
    probe: tuple[float, ...],
    votes: np.ndarray,
    draw_counts: np.ndarray | None = None,
) -> ProbeTarget:
    """`votes` are the model's on the grid: a regression's marker lies on its curve."""
    rows = select_surface_rows(grid, draw_counts)
    x, y = get_row_coordinates(grid, rows)
    if len(matches := rows[(x == probe[0]) & (y == probe[1])]):
        index = int(matches[-1])
        return ProbeTarget(grid.split.X[index : index + 1], _get_row_position(grid, index), index)
    index = grid.find_nearest_point(probe)
    point_x, *rest = grid.points[index].tolist()
    point_y = rest[0] if rest else 0.5 if grid.split.n_classes else float(votes[index, 0])
    return ProbeTarget(grid.X[index : index + 1], (point_x, point_y), None)


def describe_probe_target(split: Split, target: ProbeTarget) -> list[str]:
    """The callout's heading, if the probe is on a row."""
    return [] if target.row_index is None else [format_row_name(split, target.row_index)]


def format_row_name(split: Split, row_index: int) -> str:
    number = split.get_row_numbers(row_index)
    return f"Training row {number:,}" if row_index < split.n_train else f"Test row {number:,}"


def describe_leading_classes(
    split: Split, shares: np.ndarray, describe_class: Callable[[str, int], str]
) -> Sequence[str]:
    """One line for each class with a large share. `describe_class` takes its name and index."""
    leaders = np.argsort(-shares, kind="stable")[:MAX_CLASSES_IN_CALLOUT]
    lines = [describe_class(get_class_labels(split)[index], index) for index in leaders]
    return [*lines, "A tie: the first class wins"] if is_tie(shares) else lines


def _get_row_position(grid: PredictionGrid, row_index: int) -> tuple[float, float]:
    x, y = get_row_coordinates(grid, np.array([row_index]))
    return float(x[0]), float(y[0])
