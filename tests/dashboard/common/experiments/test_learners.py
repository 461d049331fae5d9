from ensemble_cases import BLOBS
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline

from dashboard.common.experiments.learners import Learner


def test_build_seeds_nested_estimators_and_ignores_untunable_parameters():
    learner = Learner("SGD", make_pipeline(SGDClassifier()))
    assert learner.parameter_names == ("random_state",)
    assert learner.build(BLOBS, random_state=7, max_depth=2)[0].random_state == 7
