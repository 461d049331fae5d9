"""A picture of one tree has only that tree's own cuts, parallel to the axes."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from page_driver import PageDriver
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from core.data.catalog import DataSettings, load_dataset
from core.data.split import split_dataset
from dashboard.common.experiments.prediction_grid import create_prediction_grid, predict_slice


def create_grid(data):
    split = split_dataset(load_dataset(DataSettings(data=data)), 0.25, 0)
    return create_prediction_grid(split, *split.ranked_column_keys[:2], 80)


def are_rectangles(labels, size):
    """Whether each label fills its bounding box in a `size` × `size` image."""
    image = labels.reshape(size, size)
    masks = (image == label for label in np.unique(image))
    return all(mask.sum() == mask.any(axis=0).sum() * mask.any(axis=1).sum() for mask in masks)


@pytest.mark.parametrize("data", ["wine", "breast_cancer", "penguins"])
def test_leaves_are_rectangles_only_with_constant_hidden_features(data):
    grid = create_grid(data)
    tree = DecisionTreeClassifier(random_state=0).fit(grid.split.X, grid.split.y)
    anchored, votes = predict_slice(grid, tree, tree.predict_proba)
    assert are_rectangles(tree.apply(anchored.X), grid.size)
    assert not are_rectangles(tree.apply(grid.X), grid.size)
    assert_array_equal(votes, tree.predict_proba(anchored.X))
    expected = np.delete(grid.split.X[anchored.anchor_row], grid.column_indices)
    assert (np.delete(anchored.X, grid.column_indices, axis=1) == expected).all()


def test_other_models_keep_trend():
    grid = create_grid("iris")
    model = LogisticRegression(max_iter=500).fit(grid.split.X, grid.split.y)
    assert predict_slice(grid, model, model.predict_proba).grid is grid


@pytest.mark.parametrize(
    ("link", "title"),
    [
        ("/bagging?n_estimators=2&view=learner&", "One learner"),
        ("/bagging?n_estimators=2&view=member&", "Member 1"),
        ("/boosting?n_estimators=1&", "So far"),
        ("/boosting?n_estimators=2&", "Next"),
        ("/boosting?method=gradient&n_estimators=1&", "So far"),
        ("/tree?", "Its regions"),
        ("/bagging?n_estimators=1&", "1 member"),
        ("/voting?estimators=bayes,tree&", "Decision tree"),
    ],
)
def test_picture_of_one_tree_has_few_distinct_lines(link, title):
    """Seven cuts divide the grid's rows into at most eight bands; a slanted cut gives many more."""
    charts = PageDriver(f"{link}data=breast_cancer&max_depth=3").content.charts
    chart = next(chart for chart in charts if title in chart.title)
    points = pd.DataFrame(chart.create_table()).query("row.isna()")
    prediction_column = "prediction" if "prediction" in points else "tree's answer"
    points = points.dropna(subset=prediction_column)
    x, y = points.filter(like="feature ")
    image = points.pivot(index=y, columns=x, values=prediction_column)
    assert len(image.drop_duplicates()) <= 8
    assert " row " in chart.note
