"""Cross-validation equals scikit-learn's, and so does its script step."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from exported_scripts import run_script
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score, cross_validate
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from core.boosting import AdaBoostClassifier, GradientBoostingClassifier, GradientBoostingRegressor
from core.data.catalog import load_dataset
from core.data.encoding import create_encoder
from core.data.preprocessing import prepare_table
from core.data.split import split_dataset
from dashboard.common.experiments.cross_validation import (
    CrossValidationJob,
    FoldScores,
    Stages,
    run_cross_validation,
)
from dashboard.common.experiments.split_settings import SplitSettings
from dashboard.common.export.cross_validation import add_cross_validation_step
from dashboard.common.export.script import Script
from dashboard.common.export.steps import add_split_steps

TREES = [DecisionTreeClassifier(max_depth=depth, random_state=0) for depth in (1, 2, 6)]


def create_split(data):
    if data == "shops":  # 30 categories, which are target-encoded
        shops = np.arange(240) % 30
        sales = shops % 7 + np.random.default_rng(0).normal(size=240)
        table = pd.DataFrame({"shop": [f"shop {shop}" for shop in shops], "sales": sales})
        return split_dataset(prepare_table(table, "sales", ["shop"], False), 0.25, 42)
    return split_dataset(load_dataset(SplitSettings(data, n_samples=120)), 0.25, 42)


@pytest.mark.parametrize(("data", "scoring"), [("moons", "accuracy"), ("screening", "roc_auc")])
def test_scores_equal_cross_val_score(data, scoring):
    split = create_split(data)
    job = CrossValidationJob(split, TREES)
    scores, X, y = run_cross_validation(job), split.X[split.train], split.y[split.train]
    expected = np.array([cross_val_score(t, X, y, cv=job.folds, scoring=scoring) for t in TREES])
    assert scores.values == pytest.approx(expected)
    assert scores.standard_errors == pytest.approx(expected.std(axis=1, ddof=1) / 5**0.5)
    assert scores.best_index == expected.mean(axis=1).argmax()


def test_imputation_and_scaling_are_fitted_inside_each_fold():
    values = np.random.default_rng(0).exponential(size=(60, 2)) ** 2
    table = pd.DataFrame({"a": values[:, 0], "b": values[:, 1], "y": values.sum(axis=1)})
    table.loc[::3, "a"] = np.nan
    split = split_dataset(prepare_table(table, "y", ["a", "b"], False), 0.25, 0)
    job = CrossValidationJob(split, [KNeighborsRegressor()], needs_scaling=True)
    pipeline = make_pipeline(create_encoder(split.dataset), StandardScaler(), KNeighborsRegressor())
    X, y = split.dataset.features.iloc[split.row_indices[split.train]], split.y[split.train]
    leaked_X = split.get_transformed_features(needs_scaling=True)[split.train]

    actual = run_cross_validation(job).values[0]

    assert actual == pytest.approx(cross_val_score(pipeline, X, y, cv=job.folds))
    assert actual != pytest.approx(cross_val_score(pipeline[-1], leaked_X, y, cv=job.folds))


def test_target_encoding_matches_cross_validate_and_needs_enough_rows():
    split, model = create_split("shops"), KNeighborsRegressor(2)
    assert split.dataset.target_encoded_features
    job = CrossValidationJob(split, [model], 3, keep_details=True)
    pipeline = make_pipeline(create_encoder(split.dataset), StandardScaler(), model)
    X, y = split.dataset.features.iloc[split.row_indices[split.train]], split.y[split.train]
    expected = cross_validate(pipeline, X, y, cv=job.folds, return_train_score=True)

    assert run_cross_validation(job).values[0] == pytest.approx(expected["test_score"])
    assert job.get_train_scores().values[0] == pytest.approx(expected["train_score"])
    tiny_job = CrossValidationJob(split, [model], [(np.arange(3), np.arange(3, 9))])
    assert run_cross_validation(tiny_job).best_index is None


def test_test_rows_do_not_affect_scores():
    split = create_split("moons")
    flipped = replace(split, y=np.r_[split.y[split.train], 1 - split.y[split.test]])
    first, second = (run_cross_validation(CrossValidationJob(s, TREES)) for s in (split, flipped))
    assert np.array_equal(first.values, second.values)


def test_best_index_is_first_of_tie_and_skips_undefined_folds():
    scores = FoldScores(np.array([[0.1, np.nan], [0.3, 0.3], [0.1 + 0.2, 0.1 + 0.2]]))
    assert (scores.best_index, scores.means[0]) == (1, 0.1)
    assert FoldScores(np.full((2, 3), np.nan)).best_index is None


def test_fold_with_one_class_scores_nan_but_invalid_parameter_raises():
    split = create_split("moons")
    y = split.y[split.train]
    folds = [(np.flatnonzero(y == 0), np.flatnonzero(y == 1))]
    for candidates in ([LogisticRegression()], Stages(GradientBoostingClassifier(n_estimators=2))):
        assert run_cross_validation(CrossValidationJob(split, candidates, folds)).best_index is None
    with pytest.raises(ValueError, match="max_depth"):
        run_cross_validation(CrossValidationJob(split, [DecisionTreeClassifier(max_depth=0)]))


@pytest.mark.parametrize(
    ("data", "candidates"),
    [
        ("penguins", TREES),
        ("screening", TREES),
        ("shops", Stages(GradientBoostingRegressor(n_estimators=3, random_state=0))),
        ("wine", [LogisticRegression()]),
        ("iris", Stages(AdaBoostClassifier(n_estimators=6, random_state=0))),
        ("moons", Stages(AdaBoostClassifier(TREES[2], n_estimators=4, random_state=0))),
        ("screening", Stages(GradientBoostingClassifier(n_estimators=3, random_state=0))),
        ("penguin_mass", Stages(GradientBoostingRegressor(n_estimators=6, random_state=0))),
    ],
)
def test_script_reproduces_job(data, candidates):
    split, script = create_split(data), Script("Cross-validation")
    job = CrossValidationJob(split, candidates, 3, needs_scaling=True)
    add_split_steps(script, split, SplitSettings(data), needs_scaling=True)
    add_cross_validation_step(script, job)
    script.add_code(t'print("Scores:", *fold_scores.ravel())', t'print("Best:", best_index)')

    printed, scores = run_script(script.render()), run_cross_validation(job)

    assert [*map(float, printed["Scores"].split())] == pytest.approx(scores.values.ravel())
    assert int(printed["Best"]) == scores.best_index
