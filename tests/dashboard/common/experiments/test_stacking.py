from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import StackingClassifier, StackingRegressor

from core.data.catalog import DataSettings, load_dataset
from core.data.resampling import create_folds
from core.data.split import split_dataset
from dashboard.common.experiments.estimator_configs import EstimatorConfig
from dashboard.common.experiments.learners import wrap_with_scaler
from dashboard.common.experiments.stacking import StackingModel, build_final_estimator
from dashboard.common.experiments.voting import VoterConfig

VOTERS = tuple(VoterConfig.from_config(k, EstimatorConfig()) for k in ("linear", "knn", "tree"))


def fit_model(split, rule="stacking"):
    """Return the voters and the stack."""
    jobs = StackingModel.from_voters(VOTERS, rule).get_fits(split)
    *voters, stack = (job.finish(1).results[0] for job in jobs)
    return voters, stack


@pytest.mark.parametrize("rule", ["stacking", "leaky"])
@pytest.mark.parametrize("data", ["moons", "wine", "diabetes"])
def test_votes_equal_scikit_learn(data, rule):
    split = split_dataset(load_dataset(DataSettings(data)), 0.25, 42)
    X, y = split.X[split.train], split.y[split.train]
    members = [(v.key, wrap_with_scaler(split, v.key, v.build(split)).fit(X, y)) for v in VOTERS]
    stack_class = StackingClassifier if split.n_classes else StackingRegressor
    cv = create_folds(split, 5) if rule == "stacking" else "prefit"
    reference = stack_class(members, build_final_estimator(split), cv=cv).fit(X, y)
    expected = (reference.predict_proba if split.n_classes else reference.predict)(split.X)
    voters, stack = fit_model(split, rule)
    actual = stack.combine([voter.votes for voter in voters])
    assert actual.reshape(expected.shape) == pytest.approx(expected)


@pytest.mark.parametrize("factor", [1e-6, 1e9])
def test_weights_do_not_depend_on_unit_of_target(factor):
    split = split_dataset(load_dataset(DataSettings("sine")), 0.25, 42)
    expected = fit_model(split)[1].weights
    actual = fit_model(replace(split, y=factor * split.y))[1].weights
    assert actual == pytest.approx(expected, abs=0.02)


def test_weight_of_many_classes_is_mean_coefficient_for_own_class():
    stack = fit_model(split_dataset(load_dataset(DataSettings("wine")), 0.25, 42))[1]
    coefficients = stack.final_estimator.coef_
    expected = [np.mean([coefficients[c, 3 * m + c] for c in range(3)]) for m in range(3)]
    assert stack.weights == pytest.approx(expected)
