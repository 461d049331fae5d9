"""The rule for a rare class, and the metrics that pages lead with."""

import math

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sklearn_metrics

from core.data.catalog import DataSettings, load_dataset
from core.data.dataset import Dataset
from core.data.split import split_dataset
from dashboard.common.experiments.metrics import (
    AUC,
    METRICS,
    find_rare_class,
    get_leading_metric,
)


def create_split(class_counts):
    y = np.repeat(np.arange(len(class_counts)), class_counts)
    features = pd.DataFrame({"x": np.arange(len(y), dtype=float)})
    dataset = Dataset(features=features, target=y, target_name="y", is_classification=True)
    return split_dataset(dataset, 0, 0)


@pytest.mark.parametrize(
    ("class_counts", "expected"),
    [
        ([80, 20], None),
        ([81, 20], 1),
        ([5, 95], 0),
        ([96, 4], None),
        ([20] * 30, None),
        ([100, 20, 10, 1], 2),
    ],
)
def test_find_rare_class_compares_with_the_commonest_class(class_counts, expected):
    assert find_rare_class(create_split(class_counts)) == expected


@pytest.mark.parametrize(
    ("data", "expected"), [("screening", "AUC"), ("breast_cancer", "Accuracy"), ("sine", "R²")]
)
def test_get_leading_metric_depends_on_the_target(data, expected):
    split = split_dataset(load_dataset(DataSettings(data)), 0.25, 42)
    assert get_leading_metric(split).label == expected


@pytest.mark.parametrize("n_classes", [2, 3, 5])
def test_compute_matches_scikit_learn(n_classes):
    rng = np.random.default_rng(n_classes)
    y, probabilities = rng.integers(n_classes, size=80), rng.dirichlet([1] * n_classes, 80)
    predictions = probabilities.argmax(axis=1)
    scores = probabilities[:, 1] if n_classes == 2 else probabilities
    expected = {
        "accuracy": sklearn_metrics.accuracy_score(y, predictions),
        "balanced_accuracy": sklearn_metrics.balanced_accuracy_score(y, predictions),
        "roc_auc": sklearn_metrics.roc_auc_score(y, scores, multi_class="ovr"),
    }
    actual = {key: METRICS[key].compute(y, predictions, probabilities) for key in expected}
    assert actual == pytest.approx(expected)


def test_auc_skips_classes_that_the_rows_or_the_model_lack():
    probabilities = np.array([[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.3, 0.3, 0.4]])
    y = np.array([0, 1, 3])
    assert AUC.compute(y, y, probabilities) == 1
    assert math.isnan(AUC.compute(y[:1], y[:1], probabilities[:1]))
