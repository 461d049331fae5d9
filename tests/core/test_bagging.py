"""Edge cases of bagging, including intentional differences from scikit-learn."""

import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from core import (
    BaggingClassifier,
    InputError,
    RandomForestClassifier,
)

X = np.arange(10.0)[:, None]
THREE_CLASSES = np.array([0, 0, 0, 0, 0, 1, 2, 2, 2, 2])
MOONS, _, MOON_CLASSES, _ = train_test_split(
    *make_moons(500, noise=0.3, random_state=42), random_state=42
)


def test_oob_accuracy_of_one_tree():
    model = BaggingClassifier(n_estimators=1, oob_score=True, random_state=42).fit(
        MOONS, MOON_CLASSES
    )
    assert (round(model.oob_score_, 4), model.oob_n_rows_) == (0.8865, 141)


def test_warm_start_keeps_members_and_scores_out_of_bag():
    incremental = BaggingClassifier(n_estimators=3, oob_score=True, warm_start=True, random_state=0)
    first = incremental.fit(MOONS, MOON_CLASSES).estimators_
    incremental.set_params(n_estimators=8).fit(MOONS, MOON_CLASSES)
    single_fit = BaggingClassifier(n_estimators=8, oob_score=True, random_state=0).fit(
        MOONS, MOON_CLASSES
    )
    assert incremental.estimators_[:3] == first
    np.testing.assert_array_equal(incremental.oob_curve_, single_fit.oob_curve_)
    assert not hasattr(
        incremental.set_params(oob_score=False).fit(MOONS, MOON_CLASSES), "oob_score_"
    )


def test_pasting_has_an_oob_score_only_if_rows_are_left_out():
    model = BaggingClassifier(None, 1, bootstrap=False, max_samples=5, oob_score=True)
    model.set_params(random_state=0).fit(X, THREE_CLASSES)
    unseen = np.setdiff1d(range(10), model.estimators_samples_[0])
    assert model.oob_score_ == model.score(X[unseen], THREE_CLASSES[unseen])
    with pytest.raises(InputError, match="No row is left out"):
        model.set_params(max_samples=10).fit(X, THREE_CLASSES)


def test_probabilities_are_aligned_by_label_when_a_bag_lacks_a_class():
    model = BaggingClassifier(KNeighborsClassifier(1), 30, max_samples=4, oob_score=True)
    model.set_params(random_state=0).fit(X, THREE_CLASSES)
    assert model.oob_decision_function_.shape == (10, 3)
    assert model.oob_decision_function_[9].argmax() == 2
    assert 0.5 < model.oob_score_ <= 0.9


@pytest.mark.parametrize("estimator", [SVC(), KNeighborsClassifier(5)])
def test_fallback_member_predicts_class_shares_of_its_bag(estimator):
    model = BaggingClassifier(estimator, 20, max_samples=2, random_state=0).fit(MOONS, MOON_CLASSES)
    fallback_members = [member for member in model.members_ if member.is_stand_in]
    assert len(model.members_) == 20
    assert fallback_members
    for member in fallback_members:
        shares = np.bincount(MOON_CLASSES[model.estimators_samples_[member.index]], minlength=2) / 2
        np.testing.assert_array_equal(member.predict_votes(MOONS[:1], 2)[0], shares)


@pytest.mark.parametrize("estimator", [SVC(), GaussianNB(), LogisticRegression()])
def test_member_never_predicts_a_class_absent_from_its_bag(estimator):
    y = np.repeat([0, 1, 2, 3], 5)
    rows = np.c_[y + np.linspace(0, 0.5, 20)]
    model = BaggingClassifier(estimator, 30, max_samples=4, random_state=0).fit(rows, y)
    for member in model.members_:
        assert set(member.predict_votes(rows, 4).argmax(axis=1)) <= set(
            y[model.estimators_samples_[member.index]]
        )


@pytest.mark.parametrize("estimator", [SVC(C=-1), MultinomialNB()])
def test_estimator_error_unrelated_to_the_bag_is_raised(estimator):
    with pytest.raises(ValueError, match=r"'C' parameter|Negative values"):
        BaggingClassifier(estimator, max_samples=50, random_state=0).fit(MOONS, MOON_CLASSES)


@pytest.mark.parametrize("labels", [["a", "b"], [10, 20]])
def test_predict_returns_original_labels(labels):
    renamed = np.array(labels)[MOON_CLASSES]
    plain, named = (
        BaggingClassifier(oob_score=True, random_state=0).fit(MOONS, y)
        for y in (MOON_CLASSES, renamed)
    )
    np.testing.assert_array_equal(named.predict(MOONS), np.array(labels)[plain.predict(MOONS)])
    np.testing.assert_array_equal(named.oob_curve_, plain.oob_curve_)
    assert named.staged_score(MOONS, renamed)[-1] == plain.score(MOONS, MOON_CLASSES)


@pytest.mark.parametrize(("max_samples", "rows"), [(1, 1), (1.0, 10), (0.01, 1)])
def test_max_samples_is_a_count_or_a_fraction(max_samples, rows):
    model = BaggingClassifier(max_samples=max_samples).fit(X, THREE_CLASSES)
    assert len(model.estimators_samples_[0]) == rows


@pytest.mark.parametrize(
    "parameters",
    [
        {"n_estimators": 0},
        {"max_samples": 1.5},
        {"max_samples": 11, "bootstrap": False},
        {"max_features": 2},
    ],
)
def test_invalid_parameter_is_named(parameters):
    with pytest.raises(InputError, match=next(iter(parameters))):
        BaggingClassifier(**parameters).fit(X, THREE_CLASSES)


@pytest.mark.parametrize("ensemble_type", [BaggingClassifier, RandomForestClassifier])
@pytest.mark.parametrize("has_intermediate_fit", [False, True])
def test_warm_start_oob_rejects_reordered_rows(ensemble_type, has_intermediate_fit):
    rng = np.random.default_rng(0)
    noise, y, order = rng.normal(size=(100, 3)), rng.integers(0, 2, 100), rng.permutation(100)
    model = ensemble_type(n_estimators=50, random_state=0).fit(noise, y)
    model.set_params(n_estimators=51, warm_start=True)
    if has_intermediate_fit:
        model.fit(noise[order], y[order])
    with pytest.raises(InputError, match="same rows, in the same order"):
        model.set_params(oob_score=True).fit(noise[order], y[order])


def test_warm_start_oob_accepts_the_same_rows_in_another_memory_layout():
    model = BaggingClassifier(oob_score=True, warm_start=True, random_state=0).fit(
        MOONS, MOON_CLASSES
    )
    model.set_params(n_estimators=11).fit(np.asfortranarray(MOONS), MOON_CLASSES.tolist())
    assert len(model.oob_curve_) == 11
