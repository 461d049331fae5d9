"""Each stage of an incremental fit equals the estimator that is fitted at that size."""

import numpy as np
import pytest
from ensemble_cases import BLOBS, ENSEMBLE_CASES, MOONS, SINE, get_training_data
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

from core import InputError
from core._internal import aggregation
from dashboard.common.experiments import incremental_ensemble
from dashboard.common.experiments.estimator_configs import (
    AdaBoostConfig,
    BaggingConfig,
    ForestConfig,
    GradientBoostingConfig,
)
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.common.experiments.learners import LEARNERS
from dashboard.common.experiments.prediction_grid import GridPredictionJob, create_prediction_grid


@pytest.mark.parametrize("batch_cells", [50, 500, 2**18])
@pytest.mark.parametrize(("split", "config"), ENSEMBLE_CASES)
def test_stage_matches_estimator_of_same_size(split, config, batch_cells, monkeypatch):
    estimator = config.build(split, 18)
    if has_oob := "oob_score" in estimator.get_params():
        estimator.set_params(oob_score=True)
    estimator.fit(*get_training_data(split))
    test_curve = estimator.staged_score(split.X[split.test], split.y[split.test])
    monkeypatch.setattr(aggregation, "BATCH_CELLS", batch_cells)
    stage = IncrementalEnsemble(split, config).finish(5).finish(20).get_stage(18)
    assert_allclose(stage.predictions, estimator.predict(split.X), atol=1e-12)
    assert_allclose(stage.curves["test"], test_curve)
    assert_allclose(stage.curves["train"], estimator.staged_score(*get_training_data(split)))
    assert stage.curves["test"][-1] == pytest.approx(stage.test.value)
    assert (stage.oob is not None) == has_oob
    if has_oob:
        assert_allclose(stage.curves["oob"], estimator.oob_curve_)
        assert stage.oob.value == pytest.approx(estimator.fit(*get_training_data(split)).oob_score_)


def test_gradient_boosting_member_stores_residuals_of_previous_stage():
    ensemble = IncrementalEnsemble(SINE, GradientBoostingConfig()).finish(4)
    residuals = SINE.y - ensemble.get_stage(3).predictions
    assert_allclose(ensemble.members[3].residuals, residuals[SINE.train])


def test_adaboost_member_stores_row_weights():
    ensemble = IncrementalEnsemble(BLOBS, AdaBoostConfig()).finish(2)
    is_misclassified = (ensemble.get_stage(1).predictions != BLOBS.y)[BLOBS.train]
    assert np.ptp(ensemble.members[0].row_weights) == 0
    # Reweighting puts the first member at chance level, an error of 2/3 for three classes.
    assert ensemble.members[1].row_weights[is_misclassified].sum() == pytest.approx(2 / 3)


def test_ensemble_frees_training_state_at_max_members_and_can_resume():
    bounded, unbounded = (
        IncrementalEnsemble(BLOBS, BaggingConfig(), False, max_members).finish(4)
        for max_members in (4, 500)
    )
    assert bounded.nbytes < unbounded.nbytes
    assert_array_equal(
        bounded.finish(9).get_stage(9).oob_predictions,
        unbounded.finish(9).get_stage(9).oob_predictions,
    )


@pytest.mark.parametrize("config", [ForestConfig(), AdaBoostConfig()])
@pytest.mark.parametrize("keep_models", [True, False])
def test_freed_vote_totals_are_recomputed_exactly(monkeypatch, config, keep_models):
    retained = IncrementalEnsemble(BLOBS, config, keep_models).finish(7)
    monkeypatch.setattr(incremental_ensemble, "MAX_RETAINED_TOTALS", 0)
    freed = IncrementalEnsemble(BLOBS, config, keep_models).finish(3).finish(7)
    assert_equal(vars(freed.get_stage(7)), vars(retained.get_stage(7)))
    assert freed.nbytes < retained.nbytes


def test_fit_error_is_raised_again_instead_of_stopping_early():
    ensemble = IncrementalEnsemble(SINE, GradientBoostingConfig(max_depth=0))
    for _ in range(2):
        with pytest.raises(InputError, match="max_depth"):
            ensemble.advance(3)


@pytest.mark.parametrize(
    ("split", "config"), [case for case in ENSEMBLE_CASES if case[0].n_classes]
)
def test_probabilities_match_estimator_of_same_size(split, config, monkeypatch):
    monkeypatch.setattr(incremental_ensemble, "BATCH_CELLS", 100)
    X = LEARNERS[config.estimator].prepare_rows(split)
    estimator = config.build(split, 6).fit(X[split.train], split.y[split.train])
    probabilities = IncrementalEnsemble(split, config).finish(9).predict_proba(6, split.X)
    assert_allclose(probabilities, estimator.predict_proba(X), atol=1e-12)


@pytest.mark.parametrize("config_class", [AdaBoostConfig, GradientBoostingConfig])
def test_boosting_passes_max_members_in_linear_memory(config_class):
    config = config_class(max_depth=1, learning_rate=0.001)
    ensemble = IncrementalEnsemble(MOONS, config)
    half_bytes = ensemble.finish(300).nbytes
    assert ensemble.finish(600).nbytes <= 2 * half_bytes
    assert (ensemble.get_stage(600).size, ensemble.has_stopped) == (600, False)
    grid = create_prediction_grid(MOONS, *(column.key for column in MOONS.columns), 5)
    votes = GridPredictionJob(ensemble, grid).finish(600).get_mean_votes(590)
    assert_array_equal(votes.argmax(axis=1), ensemble.predict_proba(590, grid.X).argmax(axis=1))
    job = GridPredictionJob(ensemble, grid).finish(590)
    job._checkpoints = job._checkpoints[:1]
    assert_allclose(votes, job.get_mean_votes(590))


def test_early_stop_is_reported_and_reaches_every_goal():
    ensemble = IncrementalEnsemble(BLOBS, AdaBoostConfig(max_depth=None)).finish(2)
    assert ensemble.has_stopped
    assert ensemble.done > 5_000
