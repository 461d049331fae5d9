import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from core import r2_score, roc_auc_score
from core.data.splitters import split_by_time
from core.uncertainty import (
    aggregate_clusters,
    compute_accuracy_interval,
    compute_auc_interval,
    compute_auc_losses,
    compute_corrected_margin,
    compute_error_correlation,
    compute_mean_margin,
    compute_paired_difference,
)
from dashboard.common.formatting import format_comparison


def compute_row_difference(win_count, loss_count, n_comparisons=1):
    predictions = np.r_[np.ones(win_count), np.zeros(loss_count), np.ones(50)]
    other_predictions = np.r_[np.zeros(win_count), np.ones(loss_count), np.ones(50)]
    return compute_paired_difference(
        np.ones(len(predictions)), predictions, other_predictions, 2, n_comparisons
    )


@given(st.integers(1, 40), st.integers(0, 40), st.integers(1, 5))
def test_classification_uses_mcnemar_exact_test(win_count, loss_count, n_comparisons):
    difference = compute_row_difference(win_count, loss_count, n_comparisons)
    assert difference.size == win_count - loss_count
    assert difference.is_significant == (
        stats.binomtest(win_count, win_count + loss_count).pvalue < 0.05 / n_comparisons
    )


@given(st.integers(0, 10**6), st.integers(1, 5))
def test_regression_uses_paired_t_test_on_squared_errors(seed, n_comparisons):
    y, errors, other_errors = np.random.default_rng(seed).normal(size=(3, 40)) * [[3], [1], [1.4]]
    difference = compute_paired_difference(y, y + errors, y + other_errors, 0, n_comparisons)
    assert difference.size == pytest.approx(r2_score(y, y + errors) - r2_score(y, y + other_errors))
    assert difference.is_significant == (
        stats.ttest_rel(errors**2, other_errors**2).pvalue < 0.05 / n_comparisons
    )


def test_difference_is_undefined_for_constant_target():
    difference = compute_paired_difference(np.full(3, 0.1), np.zeros(3), np.ones(3), 0)
    assert math.isnan(difference.size)
    assert not difference.is_significant


@pytest.mark.parametrize(
    ("win_count", "loss_count", "expected"),
    [
        (0, 0, "A has the same test score as B."),
        (1, 0, "A is ahead of B by 1 test row, which could be luck."),
        (20, 30, "A is behind B by 10 test rows, which could be luck."),
        (6, 0, "A beats B by 6 test rows."),
        (0, 6, "A loses to B by 6 test rows."),
    ],
)
def test_format_comparison_reports_win_only_if_significant(win_count, loss_count, expected):
    assert format_comparison("A", "B", compute_row_difference(win_count, loss_count)) == expected


@given(st.integers(0, 125))
def test_accuracy_interval_is_wilson_interval(correct_count):
    expected = stats.binomtest(correct_count, 125).proportion_ci(method="wilson")
    assert compute_accuracy_interval(correct_count / 125, 125) == pytest.approx(
        tuple(expected), abs=1e-12
    )


def test_corrected_margin_includes_overlap_term():
    differences = np.array([0.0, 0.02] * 5)
    assert compute_corrected_margin(differences, 0.25, n_comparisons=2) == pytest.approx(
        2.262157 * differences.std(ddof=1) * (13 / 30) ** 0.5
    )


@given(st.integers(0, 10**6))
def test_error_correlation_is_the_mean_over_pairs(seed):
    errors = np.random.default_rng(seed).normal(size=(6, 20))
    expected = np.corrcoef(errors)[np.triu_indices(6, 1)].mean()
    assert compute_error_correlation(np.r_[errors, np.zeros((1, 20))]) == pytest.approx(expected)


@given(st.lists(st.integers(0, 30), min_size=1, max_size=10), st.integers(-8, 8))
def test_corrected_margin_is_undefined_for_equal_differences(correct_counts, row_difference):
    # Subtracting accuracies leaves rounding error, so the differences are not bitwise equal.
    counts = np.array(correct_counts)
    assert math.isnan(compute_corrected_margin((counts + row_difference) / 38 - counts / 38, 0.25))


@pytest.mark.parametrize("n_rows", [2, 3, 50])
def test_paired_t_test_is_not_significant_for_equal_differences(n_rows):
    y = np.linspace(0.1, 0.7, n_rows)
    difference = compute_paired_difference(y, y + 0.1, y + 0.2, 0)
    assert difference.size > 0
    assert not difference.is_significant


@pytest.mark.parametrize("n_rows", [1, 5])
def test_mcnemar_is_not_significant_when_few_rows_all_agree(n_rows):
    y = np.ones(n_rows)
    assert not compute_paired_difference(y, y, 1 - y, 2).is_significant


@pytest.mark.parametrize("row_differences", [[0, 0, 0], [1, 1, 1], [5, 5, 6], [1] * 29 + [0]])
def test_corrected_margin_uses_resolution_as_minimum_standard_deviation(row_differences):
    count = len(row_differences)
    expected = stats.t.ppf(0.995, count - 1) * math.sqrt(1 / count + 1 / 3) / 38
    margin = compute_corrected_margin(np.array(row_differences) / 38, 0.25, 10, resolution=1 / 38)
    assert margin == pytest.approx(expected)


def test_resolution_does_not_change_margin_of_varied_differences_or_single_split():
    differences = np.array([-2, 0, 3]) / 38
    expected = compute_corrected_margin(differences, 0.25)
    assert compute_corrected_margin(differences, 0.25, resolution=1 / 38) == expected
    assert math.isnan(compute_corrected_margin(differences[:1], 0.25, resolution=1 / 38))


@pytest.mark.parametrize("shift", [0, 1.2, 2.5])
def test_auc_interval_covers_the_true_value(shift):
    rng, true_auc = np.random.default_rng(0), stats.norm.cdf(shift / math.sqrt(2))
    is_positive = np.arange(200) < 15
    areas = [roc_auc_score(is_positive, rng.normal(shift * is_positive)) for _ in range(400)]
    lows, highs = np.transpose([compute_auc_interval(auc, 15, 185) for auc in areas])
    assert 0.92 < np.mean((lows <= true_auc) & (true_auc <= highs)) < 0.995


def test_paired_difference_counts_each_cluster_once():
    y, predictions = np.ones(100), np.r_[np.zeros(10), np.ones(90)]
    assert compute_paired_difference(y, y, predictions, 2).is_significant
    two_groups, ten_groups = np.arange(100) // 5, np.arange(100) % 20
    difference = compute_paired_difference(y, y, predictions, 2, clusters=two_groups)
    assert (difference.size, difference.is_significant) == (10, False)
    assert compute_paired_difference(y, y, predictions, 2, clusters=ten_groups).is_significant


@pytest.mark.parametrize("test_size", [0.1, 0.25, 0.5])
def test_corrected_margin_holds_its_level_on_time_splits(test_size):
    row_gaps = np.random.default_rng(0).normal(size=(1000, 400))
    tests = [split_by_time(np.arange(400), test_size, repeat)[1] for repeat in range(30)]
    gaps = np.column_stack([row_gaps[:, rows].mean(axis=1) for rows in tests])
    margins = [compute_corrected_margin(each, test_size, is_time_split=True) for each in gaps]
    assert 0.025 < np.mean(gaps.mean(axis=1) > margins) < 0.07


@pytest.mark.parametrize("n_classes", [2, 4])
def test_auc_losses_average_to_auc_with_ties(n_classes):
    generator = np.random.default_rng(0)
    y, scores = (
        generator.integers(n_classes, size=60),
        generator.integers(5, size=(3, 60, n_classes)),
    )
    classes = [1] if n_classes == 2 else range(n_classes)
    expected = [np.mean([roc_auc_score(y == k, each[:, k]) for k in classes]) for each in scores]
    assert 1 - compute_auc_losses(y, scores).mean(axis=1) == pytest.approx(expected)


def test_margin_of_auc_losses_covers_true_auc_with_few_positives():
    y = (np.arange(300) < 15).astype(int)
    scores = np.random.default_rng(0).normal(size=(1000, 300, 2)) + 0.5 * y[:, None]
    losses = compute_auc_losses(y, scores)
    errors = 1 - losses.mean(axis=1) - stats.norm.cdf(0.5 / np.sqrt(2))
    assert 0.93 < np.mean(abs(errors) < compute_mean_margin(losses, degrees_of_freedom=14)) < 0.97


def test_aggregate_clusters_counts_copied_rows_once():
    values = np.random.default_rng(0).normal(size=(3, 12))
    copies, clusters = np.repeat(values, 5, axis=1), np.arange(60) // 5
    assert aggregate_clusters(copies, clusters) == pytest.approx(values)
    uneven = aggregate_clusters(values, np.arange(12) ** 2 // 30)
    assert uneven.mean(axis=1) == pytest.approx(values.mean(axis=1))
