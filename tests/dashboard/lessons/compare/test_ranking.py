import math
from types import SimpleNamespace

import numpy as np
import pytest

from dashboard.common.experiments.metrics import ACCURACY, R2
from dashboard.lessons.compare.experiment import Trial
from dashboard.lessons.compare.methods import SINGLE_LEARNER, Method
from dashboard.lessons.compare.ranking import rank_methods

ROW_COUNT, TEST_ROW_COUNT, METHOD_COUNT = 150, 38, 11


def create_ranking(scores, metric=ACCURACY):
    """`scores` has shape (methods, splits). The first method is the single learner."""
    split = SimpleNamespace(
        test_size=0.25, n_test=TEST_ROW_COUNT, n_classes=0 if metric == R2 else 2, strategy="random"
    )
    keys = [SINGLE_LEARNER, *map(str, range(1, len(scores)))]
    methods = {key: Method(f"Method {index}", None) for index, key in enumerate(keys)}
    trials = {
        key: [Trial({metric.key: score}, {}) for score in row]
        for key, row in zip(keys, scores, strict=True)
    }
    return rank_methods(split, methods, trials, metric)


def compute_lead(ranking):
    return ranking.compute_gap(ranking.leader, ranking.entries[SINGLE_LEARNER])


@pytest.mark.parametrize(
    ("row_gaps", "expected"),
    [([1, 1, 1], False), ([5, 5, 6], False), ([1] * 29 + [0], False), ([12, 12, 12], True)],
)
def test_nearly_equal_gaps_are_significant_only_if_large(row_gaps, expected):
    counts = np.full((METHOD_COUNT, len(row_gaps)), 25)
    counts[1] += row_gaps
    assert compute_lead(create_ranking(counts / TEST_ROW_COUNT)).is_significant == expected


@pytest.mark.parametrize("method_count", [2, METHOD_COUNT])
@pytest.mark.parametrize("n_splits", [3, 10])
@pytest.mark.parametrize("error_rate", [0.015, 0.05])
def test_false_positive_rate_is_at_most_five_percent(error_rate, n_splits, method_count):
    """All methods have the same true error rate, and each table's splits share its rows."""
    random_state, table_count, false_positive_count = np.random.default_rng(0), 300, 0
    for _ in range(table_count):
        is_correct = random_state.random((method_count, ROW_COUNT)) > error_rate
        test_rows = random_state.random((n_splits, ROW_COUNT)).argsort()[:, :TEST_ROW_COUNT]
        ranking = create_ranking(is_correct[:, test_rows].mean(axis=-1))
        false_positive_count += compute_lead(ranking).is_significant
    assert false_positive_count / table_count <= 0.05


def test_means_that_differ_by_rounding_error_are_tied():
    ranking = create_ranking([[0.3, 0.2, 0.1], [0.1, 0.1, 0.1], [0.1, 0.2, 0.3]])
    assert [entry.method.title for entry in ranking.leaders] == ["Method 0", "Method 2"]
    assert ranking.compute_gap(*ranking.leaders).mean == 0


def test_equal_gaps_in_r2_have_no_margin():
    gap = compute_lead(create_ranking([[0.1, 0.2, 0.3], [0.2, 0.3, 0.4]], R2))
    assert math.isnan(gap.margin)
    assert not gap.is_significant


def test_split_without_score_is_skipped_for_all_methods():
    ranking = create_ranking([[0.1, math.nan, 0.3], [0.2, math.nan, 0.6]], R2)
    assert (ranking.split_indices, ranking.skipped_split_count) == ([0, 2], 1)
    assert ranking.leader.mean == pytest.approx(0.4)
