"""An estimator that a script builds predicts what the page's estimator predicts."""

import pytest
from ensemble_cases import BLOBS, ENSEMBLE_CASES, SINE, get_training_data
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline

from core.reference import predict_out_of_bag
from dashboard.common.experiments.estimator_configs import BaggingConfig
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.common.experiments.learners import LEARNERS, Learner
from dashboard.common.experiments.prediction_grid import create_prediction_grid
from dashboard.common.experiments.voting import VoterConfig, fit_voter
from dashboard.common.export.bagged import create_model
from dashboard.common.export.script import Script


def export_value(value):
    """Write `value` into a script, run the script and return its copy of `value`."""
    script, namespace = Script("A test"), {}
    script.add_code(t"value = {value}")
    exec(script.render(), namespace)
    assert not type(namespace["value"]).__module__.startswith("core")
    return namespace["value"]


def fit_exported(model, split):
    return export_value(model).fit(*get_training_data(split))


@pytest.mark.parametrize(("split", "config"), ENSEMBLE_CASES)
def test_exported_ensemble_matches_core_estimator_on_grid(split, config):
    X = create_prediction_grid(split, split.columns[0].key, split.columns[-1].key, 12).X
    for size in (3, 16, 19):
        expected = config.build(split, size).fit(*get_training_data(split)).predict(X)
        predictions = fit_exported(config.build(split, size), split).predict(X)
        assert_allclose(predictions, expected, atol=1e-12)


@pytest.mark.parametrize(
    ("split", "config"),
    [
        (BLOBS, BaggingConfig("svm", max_samples=3)),
        (BLOBS, BaggingConfig(bootstrap=False, disjoint=True, max_samples=6, max_features=1)),
        (SINE, BaggingConfig("knn", max_samples=2)),
    ],
)
def test_exported_workaround_matches_stage(split, config):
    stage = IncrementalEnsemble(split, config).finish(10).get_stage(10)
    assert stage.needs_workaround
    model = fit_exported(create_model(split, config, 10, needs_workaround=True), split)
    assert_allclose(model.predict(split.X), stage.predictions)
    oob_predictions = export_value(predict_out_of_bag)(model, split.X[split.train])[1]
    assert_allclose(oob_predictions, stage.oob_predictions[stage.has_oob])


def test_exported_custom_learner_keeps_its_seeds(monkeypatch):
    monkeypatch.setitem(LEARNERS, "sgd", Learner("SGD", make_pipeline(SGDClassifier())))
    config = BaggingConfig("sgd")
    voter = fit_voter(BLOBS, VoterConfig.from_config("sgd", config)).finish(1).results[0]
    stage = IncrementalEnsemble(BLOBS, config).finish(4).get_stage(4)
    for model, expected in [
        (voter.model, voter.predictions),
        (config.build(BLOBS, 4), stage.predictions),
    ]:
        assert_array_equal(fit_exported(model, BLOBS).predict(BLOBS.X), expected)
