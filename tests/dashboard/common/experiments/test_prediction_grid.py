"""The votes on a prediction grid equal the fitted estimator's predictions."""

import numpy as np
import pytest
from ensemble_cases import BLOBS, ENSEMBLE_CASES, SINE, get_training_data
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

from dashboard.common.experiments import incremental_ensemble, prediction_grid
from dashboard.common.experiments.estimator_configs import AdaBoostConfig, BaggingConfig
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.common.experiments.prediction_grid import GridPredictionJob, create_prediction_grid


def create_job(split, config):
    grid = create_prediction_grid(split, split.columns[0].key, split.columns[-1].key, 12)
    return GridPredictionJob(IncrementalEnsemble(split, config), grid)


@pytest.mark.parametrize(("split", "config"), ENSEMBLE_CASES)
def test_mean_votes_match_estimator_predictions(split, config):
    job = create_job(split, config).finish(35)
    for size in (3, 16, 19):
        expected = config.build(split, size).fit(*get_training_data(split)).predict(job.grid.X)
        votes = job.get_mean_votes(size)
        if split.n_classes:  # probabilities are quantized to 1/240
            assert_allclose(votes[np.arange(len(votes)), expected], votes.max(axis=1), atol=1 / 240)
            assert_allclose(votes.sum(axis=1), 1, atol=0.01)
        else:
            assert_allclose(votes[:, 0], expected, atol=1e-12)


@pytest.mark.parametrize(("learner", "stores_votes"), [("tree", False), ("knn", True)])
def test_member_votes_agree_with_mean(learner, stores_votes):
    job = create_job(BLOBS, BaggingConfig(learner, max_samples=20)).finish(15)
    member_votes = np.array([job.get_member_votes(index) for index in range(15)])
    assert_allclose(job.get_mean_votes(15), member_votes.mean(axis=0))
    assert (job.nbytes > 0) == stores_votes


def test_vote_table_has_one_row_per_node_or_per_point():
    (member,) = IncrementalEnsemble(SINE, BaggingConfig()).finish(1).members
    X = SINE.X.astype(np.float32)
    table, leaves = member.predict_vote_table(np.tile(X, (9, 1)), 0)
    assert len(table) == member.model.tree_.node_count
    assert_array_equal(member.predict_vote_table(X[:3], 0)[0], table[leaves[:3]])


def test_early_stop_reaches_any_goal_with_last_stage():
    job = create_job(BLOBS, AdaBoostConfig(max_depth=None)).finish(30).finish(500)
    assert job.ensemble.get_stage(30).size == 1
    assert_array_equal(job.get_mean_votes(30), job.get_member_votes(0))


@pytest.mark.parametrize("learner", ["svm", "knn"])
def test_threaded_prediction_matches_serial(monkeypatch, learner):
    results = []
    for is_slow in (False, True):
        for module in (incremental_ensemble, prediction_grid):
            monkeypatch.setattr(module, "is_slow_to_predict", lambda *_, result=is_slow: result)
        job = create_job(BLOBS, BaggingConfig(learner)).finish(5)
        results.append((vars(job.ensemble.get_stage(5)), job.get_mean_votes(5)))
    assert_equal(*results)
