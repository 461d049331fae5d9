"""The settings that a drag or a click on a regression chart changes."""

import numpy as np

from dashboard.common.gestures import Gesture, GestureHandler, count_axis_decimals
from dashboard.lessons.regression.edits import Edit, format_edits, get_added_rows, parse_edits
from dashboard.lessons.regression.experiment import LineExperiment
from dashboard.lessons.regression.figures.lines import compute_handle_positions
from dashboard.lessons.regression.ranges import get_max_slope
from dashboard.lessons.regression.six_points import MAX_COORDINATE, Coordinates, has_distinct_x


class PointEditor:
    """Each method returns the changed setting.

    It tracks the edits itself, since a second event can arrive before the page has run again.
    """

    def __init__(self, experiment: LineExperiment) -> None:
        self._experiment, self._edits = experiment, experiment.edits

    @property
    def handlers(self) -> dict[str, GestureHandler]:
        return {
            each.__name__: each for each in (self.add_point, self.remove_point, self.move_point)
        }

    def add_point(self, gesture: Gesture) -> dict[str, str]:
        row = get_added_rows(self._edits, len(self._experiment.split.y)).stop
        return self._set_edits(*self._edits, Edit("add", row, *self._round_position(gesture)))

    def remove_point(self, gesture: Gesture) -> dict[str, str]:
        removal = Edit("remove", gesture.handle)
        return {} if removal in self._edits else self._set_edits(*self._edits, removal)

    def move_point(self, gesture: Gesture) -> dict[str, str]:
        """A whole drag is one edit, so that one Undo reverts it."""
        edits, move = self._edits, Edit("move", gesture.handle, *self._round_position(gesture))
        # At MAX_EDITS, the drag's first move was refused, and the last edit is another one.
        if gesture.is_continuation and edits and edits[-1][:2] == move[:2]:
            edits = edits[:-1]
        return self._set_edits(*edits, move)

    def undo_edit(self) -> dict[str, str]:
        return self._set_edits(*self._edits[:-1])

    def undo_all_edits(self) -> dict[str, str]:
        return self._set_edits()

    def _set_edits(self, *edits: Edit) -> dict[str, str]:
        try:
            self._edits = parse_edits(format_edits(edits), len(self._experiment.split.y))
        except ValueError:  # the gesture came from the chart of other data
            return {}
        return {"edits": format_edits(self._edits)}

    def _round_position(self, gesture: Gesture) -> tuple[float, float]:
        """Edits are in the target's own unit, so that they survive a change of unit."""
        (x_range, y_range), factor = self._experiment.axis_ranges, self._experiment.unit_factor
        return (
            round(gesture.x, count_axis_decimals(np.ptp(x_range))),
            round(gesture.y / factor, count_axis_decimals(np.ptp(y_range) / factor)),
        )


def move_grid_point(points: Coordinates, gesture: Gesture) -> dict[str, Coordinates]:
    """Move one of the six points to the nearest whole coordinates."""
    x, y = (min(MAX_COORDINATE, max(0, round(value))) for value in (gesture.x, gesture.y))
    moved = tuple((x, y) if index == gesture.handle else old for index, old in enumerate(points))
    return {"points": moved} if has_distinct_x(moved) else {}


def drag_line_handle(
    experiment: LineExperiment, slope: float, intercept: float, gesture: Gesture
) -> dict[str, float]:
    """The new line passes through the pointer and the other handle."""
    x_range, y_range = experiment.axis_ranges
    xs, ys = compute_handle_positions(slope, intercept, x_range, y_range)
    pivot_index = 0 if gesture.handle else 1
    pivot_x, pivot_y = float(xs[pivot_index]), float(ys[pivot_index])
    if gesture.x == pivot_x:
        return {}
    max_slope = get_max_slope(experiment)
    slope = float(np.clip((gesture.y - pivot_y) / (gesture.x - pivot_x), -max_slope, max_slope))
    slope = round(slope, count_axis_decimals(np.ptp(y_range) / np.ptp(x_range)))
    # From the rounded slope, whose rounding error would otherwise show far from x = 0.
    intercept = pivot_y - slope * pivot_x
    return {"slope": slope, "intercept": round(intercept, count_axis_decimals(np.ptp(y_range)))}


def drag_outlier(
    experiment: LineExperiment, original_y: float, gesture: Gesture
) -> dict[str, float]:
    decimals = count_axis_decimals(np.ptp(experiment.axis_ranges[1]))
    return {"outlier": round(gesture.y - original_y, decimals)}
