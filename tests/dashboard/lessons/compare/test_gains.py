from core.data.catalog import DataSettings, load_dataset
from core.data.split import split_dataset
from dashboard.common.experiments.estimator_configs import BaggingConfig
from dashboard.common.experiments.metrics import ACCURACY
from dashboard.lessons.compare.gains import measure_gains
from dashboard.lessons.compare.methods import create_methods


def measure_gain(key, data_seed=42, estimator="tree"):
    split = split_dataset(load_dataset(DataSettings("moons", 500, 0.3, data_seed)), 0.25, 42)
    methods = create_methods(split, BaggingConfig(estimator, max_samples=100), 30)
    (gain,) = measure_gains(split, methods, [key], ACCURACY, {}, wait=True)
    return gain


def test_gain_of_bagged_trees_is_detected():
    assert [measure_gain("bagging", seed).verdict for seed in range(8)] == ["win"] * 8


def test_bagged_logistic_regression_has_no_clear_gain():
    assert "win" not in [measure_gain("bagging", seed, "linear").verdict for seed in range(4)]


def test_vote_is_compared_with_its_best_member():
    gain = measure_gain("soft voting")
    assert (gain.base_key, gain.verdict) == ("svm_calibrated", "loss")


def test_trees_are_compared_with_trees_for_any_base_learner():
    forest, boosting = (measure_gain(key, estimator="knn") for key in ("random forest", "boosting"))
    depths = [
        gain.evidence.pair.baseline.voters[0].build(gain.evidence.split).max_depth
        for gain in (forest, boosting)
    ]
    assert depths == [None, 3]
