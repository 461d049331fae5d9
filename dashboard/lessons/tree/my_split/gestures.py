"""The kept cuts as a query parameter, and the settings that each gesture and button changes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dashboard.common.gestures import Gesture
from dashboard.lessons.tree.my_split.experiment import (
    Cut,
    Sample,
    Trial,
    count_threshold_decimals,
    find_leaves,
)


def format_cuts(cuts: Sequence[Cut]) -> str:
    return ",".join(f"{path}_{axis}_{threshold!r}" for path, axis, threshold in cuts)


def parse_cuts(sample: Sample, text: str) -> tuple[Cut, ...]:
    """Raises ValueError unless each cut divides the rows of a leaf of the cuts before it."""
    cuts: list[Cut] = []
    for part in text.split(",") if text else ():
        path, axis, threshold = part.split("_")
        cut = Cut(path, int(axis), float(threshold))
        has_axis = cut.axis in range(sample.X.shape[1])
        if not (has_axis and sample.select_leaf(cuts, path).is_divided_by(cut)):
            raise ValueError(f"The cut {part!r} does not divide a leaf.")
        cuts.append(cut)
    return tuple(cuts)


def drag_cut(trial: Trial, gesture: Gesture) -> dict[str, Any]:
    return move_cut(trial, (gesture.x, gesture.y)[trial.cut.axis])


def move_cut(trial: Trial, position: float) -> dict[str, Any]:
    return {"threshold": round(position, count_threshold_decimals(trial.leaf, trial.cut.axis))}


def click_leaf(trial: Trial, click: Gesture) -> dict[str, Any]:
    """A click in another leaf selects it. In the current one, it moves the cut."""
    path = find_leaves(np.array([[click.x, click.y]]), trial.tree.cuts)[0]
    return drag_cut(trial, click) if path == trial.cut.path else {"leaf": path}


def keep_cut(trial: Trial, branch: str) -> dict[str, Any]:
    """Continue on the side `branch`."""
    return {"cuts": format_cuts(trial.extended_tree.cuts), "leaf": trial.cut.path + branch}


def undo_cut(trial: Trial) -> dict[str, Any]:
    """The last kept cut becomes the one that is being tried."""
    if not trial.tree.cuts:
        return {}
    *cuts, (path, axis, threshold) = trial.tree.cuts
    grid = trial.leaf.grid
    feature = grid.split.columns[grid.column_indices[axis]].key
    return {"cuts": format_cuts(cuts), "leaf": path, "feature": feature, "threshold": threshold}
