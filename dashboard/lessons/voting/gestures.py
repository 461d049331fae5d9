"""A click on the picture of the view "row"."""

from typing import Any

import numpy as np

from dashboard.common.experiments.prediction_grid import PredictionGrid
from dashboard.common.experiments.scores import get_scored_rows
from dashboard.common.figures.prediction_surface import select_surface_rows
from dashboard.common.gestures import Gesture
from dashboard.common.surface import find_clicked_row, move_probe


def select_clicked_row(grid: PredictionGrid, current_index: int, click: Gesture) -> dict[str, Any]:
    """Select the test row under `click`. Anywhere else, move the probe.

    If there are no test rows, training rows are selected instead.
    Rows at one position take turns: each click selects the next test row after `current_index`.
    """
    rows, start = select_surface_rows(grid), int(get_scored_rows(grid.split)[0])
    ordered = np.r_[rows[rows > current_index], rows[(start <= rows) & (rows <= current_index)]]
    row_index = find_clicked_row(grid, click, np.r_[ordered, rows[rows < start]])
    if row_index is None or row_index < start:
        return move_probe(grid, click)
    return {"row": row_index - start + 1, "probe": ()}
