from html import unescape

import numpy as np
import pytest

from core.data.catalog import DataSettings, load_dataset
from core.data.split import split_dataset
from dashboard.common.experiments.estimator_configs import EstimatorConfig
from dashboard.common.experiments.prediction_grid import create_prediction_grid
from dashboard.common.experiments.voting import VoterConfig
from dashboard.common.figures.prediction_surface import get_row_coordinates
from dashboard.common.gestures import Gesture
from dashboard.common.surface import move_probe
from dashboard.lessons.voting.experiment import VotingConfig, fit_vote, predict_members_on_grid
from dashboard.lessons.voting.figures import plot_ballots, plot_vote_surface
from dashboard.lessons.voting.gestures import select_clicked_row


@pytest.fixture(scope="module", params=["moons", "iris", "wine"])
def grid(request):
    """Iris and wine have hidden features, and some rows of iris share a position."""
    split = split_dataset(load_dataset(DataSettings(request.param)), 0.25, 42)
    return create_prediction_grid(split, *split.ranked_column_keys[:2], 12)


def iterate_clicks(grid):
    """Yield each test row's index, a click on it, and the test rows at the same position."""
    rows = np.arange(grid.split.n_train, len(grid.split.y))
    xs, ys = get_row_coordinates(grid, rows)
    for index, x, y in zip(rows.tolist(), xs, ys, strict=True):
        yield index, Gesture(x + 1e-6, y, hit_radius=(0.05, 0.05)), rows[(xs == x) & (ys == y)]


def test_clicks_select_every_test_row(grid):
    n_train = grid.split.n_train
    for _, click, expected in iterate_clicks(grid):
        selected = [n_train]
        for _ in expected:
            changes = select_clicked_row(grid, selected[-1], click)
            assert changes["probe"] == ()
            selected.append(n_train + changes["row"] - 1)
        assert sorted(selected[1:]) == expected.tolist()


def test_callout_matches_ballots_of_every_test_row(grid):
    split, keys = grid.split, ("linear", "knn", "tree")
    members = tuple(VoterConfig.from_config(key, EstimatorConfig()) for key in keys)
    result = fit_vote(split, VotingConfig(members, (1, 1, 1), 3, "soft"))
    member_votes = predict_members_on_grid(result, grid)
    for _, click, candidates in iterate_clicks(grid):
        chart = plot_vote_surface(result, grid, member_votes, move_probe(grid, click)["probe"])
        heading, *lines = unescape(chart.figure["layout"]["annotations"][0]["text"]).split("<br>")
        (index,) = (i for i in candidates if heading == f"Test row {split.get_row_numbers(i)}")
        ballots = plot_ballots(result, index).alt.split("; ")
        for line, ballot in zip(lines, [*ballots[:3], ballots[-1]], strict=True):
            assert line.startswith(ballot) or (line.endswith("a tie") and ballot.endswith("a tie"))
