"""What drags and clicks do to the settings."""

import random

import pytest

from core.data.catalog import DataSettings, load_dataset
from core.data.split import split_dataset
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.common.gestures import Gesture
from dashboard.lessons.regression.edits import MAX_EDITS, Edit
from dashboard.lessons.regression.experiment import LineExperiment
from dashboard.lessons.regression.figures.lines import compute_handle_positions
from dashboard.lessons.regression.gestures import PointEditor, drag_line_handle, move_grid_point


def create_experiment(*edits, unit="$1000s"):
    split = split_dataset(load_dataset(DataSettings("boston")), 0.2, 666)
    return LineExperiment(SplitSettings("boston"), split, "RM", unit, edits)


def test_editor_refuses_edit_past_limit_and_loses_none():
    editor = PointEditor(create_experiment())
    *_, full = (editor.add_point(Gesture(6, 20 + index / 10)) for index in range(MAX_EDITS))
    assert full["edits"].count("add") == MAX_EDITS
    assert editor.add_point(Gesture(4, 4)) == full
    assert editor.remove_point(Gesture(0, 0, handle=0)) == full
    for is_continuation in (False, True):
        assert editor.move_point(Gesture(5, 30, 489 + MAX_EDITS, is_continuation)) == full
    editor.undo_edit()
    assert editor.remove_point(Gesture(0, 0, handle=0))["edits"].endswith("remove_1")


def test_drag_of_unknown_row_keeps_earlier_edits():
    editor = PointEditor(create_experiment(Edit("remove", 2), Edit("remove", 3)))
    assert editor.move_point(Gesture(6, 20, 9999)) == {}
    assert editor.move_point(Gesture(6, 30, 9999, is_continuation=True)) == {}
    assert editor.undo_edit() == {"edits": "remove_3"}


def test_repeated_removal_is_one_edit():
    assert PointEditor(create_experiment(Edit("remove", 2))).remove_point(Gesture(0, 0, 2)) == {}


def test_edit_is_stored_in_the_original_unit():
    editor = PointEditor(create_experiment(unit="$"))
    assert editor.add_point(Gesture(6.0001, 20_500.4)) == {"edits": "add_491_6_20.5"}


def test_line_handles_stay_on_chart_and_follow_pointer():
    experiment, generator = create_experiment(), random.Random(0)
    for _ in range(40):
        slope = generator.uniform(-18, 18)
        intercept = generator.uniform(-30, 80) - 6 * slope
        xs, ys = compute_handle_positions(slope, intercept, *experiment.axis_ranges)
        for values, (low, high) in zip((xs, ys), experiment.axis_ranges, strict=True):
            assert all(low <= value <= high for value in values)
        y = ys[0] + 0.1 * (ys[1] - ys[0])
        line = drag_line_handle(experiment, slope, intercept, Gesture(xs[0], y))
        assert line["slope"] * xs + line["intercept"] == pytest.approx([y, ys[1]], abs=0.2)


def test_six_points_stay_on_grid_and_never_share_one_x():
    points = ((1, 1), (1, 2), (1, 3), (1, 4), (1, 5), (2, 6))
    assert move_grid_point(points, Gesture(1, 6, 5)) == {}
    assert move_grid_point(points, Gesture(12, -1, 5)) == {"points": (*points[:5], (10, 0))}
