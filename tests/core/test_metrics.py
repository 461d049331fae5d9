import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import metrics as reference

import core

REGRESSION = ["mean_squared_error", "root_mean_squared_error", "mean_absolute_error", "r2_score"]


@pytest.mark.parametrize("name", REGRESSION)
@given(seed=st.integers(0, 10**6), n=st.integers(2, 300), exponent=st.integers(-8, 8))
def test_matches_scikit_learn(name, seed, n, exponent):
    y, predicted = np.random.default_rng(seed).normal(3, 1, (2, n)) * 10.0**exponent
    expected = getattr(reference, name)(y, predicted)
    assert getattr(core, name)(y, predicted) == pytest.approx(expected, rel=1e-10, abs=0)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abc")), min_size=1))
def test_accuracy_matches_scikit_learn(pairs):
    y, predicted = zip(*pairs, strict=True)
    assert core.accuracy_score(pd.Series(y), predicted) == reference.accuracy_score(y, predicted)


@pytest.mark.parametrize("y", [[5, 5, 5, 5], [0.1, 0.1, 0.1], [7]])
@pytest.mark.parametrize("shift", [0, 1])
def test_r2_is_undefined_when_the_target_does_not_vary(y, shift):
    predicted = np.add(y, shift)
    assert math.isnan(core.r2_score(y, predicted))
    assert core.mean_absolute_error(y, predicted) == pytest.approx(shift)


def test_r2_is_accurate_with_large_offset():
    y, predicted = 1e9 + np.array([[1, 2, 3], [1, 2, 4]])
    assert core.r2_score(y, predicted) == pytest.approx(0.5, abs=1e-15)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_r2_and_rmse_are_accurate_at_extreme_scales(scale):
    y, predicted = scale * np.array([[1, 2, 3], [1, 2, 4]])
    assert core.r2_score(y, predicted) == pytest.approx(0.5)
    assert core.root_mean_squared_error(y, predicted) / scale == pytest.approx(3**-0.5)


def test_a_column_of_predictions_is_not_broadcast():
    assert core.mean_squared_error([1, 2, 3], [[1], [2], [3]]) == 0


def test_small_integers_do_not_overflow():
    assert core.mean_squared_error(np.uint8([0]), np.uint8([16])) == 256


@pytest.mark.parametrize(
    "name",
    [*REGRESSION, "accuracy_score", "balanced_accuracy_score", "precision_score", "recall_score"],
)
@pytest.mark.parametrize(
    ("y", "predicted", "cause"),
    [
        ([], [], "empty"),
        ([1, 2], [1], "unequal lengths"),
        ([1, math.nan], [1, 2], "NaN"),
        ([1, None], [1, 2], "NaN"),
        ([1, 2], [1, math.inf], "infinity"),
        ([[1, 2]], [[1, 2]], "one value a row"),
        (["a", "b"], [1, 2], "numbers"),
    ],
)
def test_bad_input_names_its_cause(name, y, predicted, cause):
    with pytest.raises(core.InputError, match=cause):
        getattr(core, name)(y, predicted)


def draw_labels(seed, row_count, classes):
    return np.random.default_rng(seed).choice(classes, (2, row_count))


SAMPLES = {"seed": st.integers(0, 10**6), "row_count": st.integers(1, 40)}
AVERAGES = st.sampled_from(["macro", "weighted", "micro", None])


@pytest.mark.parametrize("name", ["precision_score", "recall_score"])
@given(
    **SAMPLES,
    average=AVERAGES,
    labels=st.sampled_from([None, ["c", "a"], ["z", "b"]]),
    zero_division=st.sampled_from([math.nan, 0, 1]),
)
def test_precision_and_recall_match_scikit_learn(
    name, seed, row_count, average, labels, zero_division
):
    for classes, options in [
        (["a", "b", "c"], {"average": average, "labels": labels}),
        (["a", "b"], {"pos_label": "a"}),
        ([False, True], {}),
    ]:
        pair = draw_labels(seed, row_count, classes)
        actual, expected = (
            getattr(module, name)(*pair, **options, zero_division=zero_division)
            for module in (core, reference)
        )
        assert_allclose(actual, expected)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(**SAMPLES, adjusted=st.booleans())
def test_balanced_accuracy_matches_scikit_learn(seed, row_count, adjusted):
    y, predicted = draw_labels(seed, row_count + 2, [10, 20, 30, 40])
    y[:2] = 10, 20
    expected = reference.balanced_accuracy_score(y, predicted, adjusted=adjusted)
    assert core.balanced_accuracy_score(y, predicted, adjusted=adjusted) == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(**SAMPLES, decimals=st.integers(0, 3), drop_intermediate=st.booleans())
def test_roc_curve_and_auc_match_scikit_learn(seed, row_count, decimals, drop_intermediate):
    y, _ = draw_labels(seed, row_count, [-1, 1])
    scores = np.random.default_rng(seed + 1).normal(y).round(decimals)
    actual, expected = (
        module.roc_curve(y, scores, drop_intermediate=drop_intermediate)
        for module in (core, reference)
    )
    assert_allclose(actual, expected)
    assert_allclose(core.roc_auc_score(y, scores), reference.roc_auc_score(y, scores))


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(**SAMPLES, average=AVERAGES)
def test_multiclass_auc_matches_scikit_learn(seed, row_count, average):
    y, _ = draw_labels(seed, row_count, list("abcd"))
    scores = np.random.default_rng(seed).multinomial(8, [0.25] * 4, row_count) / 8
    options = {"average": average, "multi_class": "ovr", "labels": list("abcd")}
    expected = reference.roc_auc_score(y, scores, **options)
    assert_allclose(core.roc_auc_score(y, scores, **options), expected)


def test_undefined_classification_metrics_are_nan():
    assert math.isnan(core.precision_score([0, 1], [0, 0]))
    assert math.isnan(core.recall_score([0, 0], [0, 1]))
    assert math.isnan(core.roc_auc_score([1, 1], [0.2, 0.9]))
    assert math.isnan(core.balanced_accuracy_score([1, 1], [1, 0], adjusted=True))


@pytest.mark.parametrize(
    ("name", "y", "predicted", "options", "cause"),
    [
        ("precision_score", [0, 1, 2], [0, 1, 2], {}, "3 classes"),
        ("precision_score", ["a", "b"], ["a", "b"], {}, "pos_label"),
        ("recall_score", [0, 1], [0, 1], {"average": "samples"}, "average"),
        ("recall_score", [0, 1], [0, 1], {"zero_division": 2}, "zero_division"),
        ("roc_curve", ["a", "b"], [0.1, 0.2], {}, "pos_label"),
        ("roc_curve", [0, 1], [0.1, math.nan], {}, "NaN"),
        ("roc_curve", [0, 1], [0.1], {}, "unequal lengths"),
        ("roc_auc_score", [], [], {}, "empty"),
        ("roc_auc_score", [0, 1], [0.1, math.inf], {}, "infinity"),
        ("roc_auc_score", [0, 1], np.eye(2), {}, "one value a row"),
        ("roc_auc_score", [0, 1, 2], np.eye(3), {}, "multi_class"),
        ("roc_auc_score", [0, 1, 1], np.eye(3), {"multi_class": "ovr"}, "pass labels"),
        ("roc_auc_score", [0, 1, 2], 2 * np.eye(3), {"multi_class": "ovr"}, "sum to 1"),
        (
            "roc_auc_score",
            [0, 1, 2],
            np.eye(3),
            {"multi_class": "ovr", "labels": [2, 1, 0]},
            "sorted",
        ),
    ],
)
def test_invalid_classification_input_names_its_cause(name, y, predicted, options, cause):
    with pytest.raises(core.InputError, match=cause):
        getattr(core, name)(y, predicted, **options)
