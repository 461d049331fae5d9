import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from core import InputError, VotingClassifier, VotingRegressor

X, Y = load_iris(return_X_y=True)


@pytest.mark.parametrize("predictions", [(1, 0), (0, 1)])
def test_tie_selects_smallest_label(predictions):
    voters = [(str(a), DummyClassifier(strategy="constant", constant=a)) for a in predictions]
    assert VotingClassifier(voters).fit(X[:2], ["B", "A"]).predict(X[:1]) == ["A"]


def test_soft_voting_needs_probabilities():
    with pytest.raises(InputError, match="only vote hard"):
        VotingClassifier([("svm", SVC())], voting="soft").fit(X, Y)


def test_dropped_estimator_stays_in_named_estimators():
    vote = VotingClassifier([("a", "drop"), ("b", GaussianNB())]).fit(X, Y)
    assert list(vote.named_estimators_.items()) == [("a", "drop"), ("b", vote.estimators_[0])]


@pytest.mark.parametrize("voting", ["hard", "soft"])
@pytest.mark.parametrize("n_features", [3, 5])
def test_predict_rejects_wrong_feature_count(voting, n_features):
    vote = VotingClassifier([("a", DecisionTreeClassifier())], voting=voting).fit(X, Y)
    with pytest.raises(InputError, match=f"{n_features} features.*4 features"):
        vote.predict(np.ones((2, n_features), np.float32))


def create_constant_vote():
    constants = {"first": 1, "second": 10, "third": 100}
    members = [
        (name, DummyRegressor(strategy="constant", constant=value))
        for name, value in constants.items()
    ]
    return VotingRegressor(members, weights=[1, 2, 3])


def test_dropping_after_fit_removes_the_named_member():
    vote = create_constant_vote().fit(X, Y).set_params(first="drop")
    assert vote.predict(X[:1]) == (2 * 10 + 3 * 100) / 5


def test_adding_a_member_after_fit_requires_a_refit():
    vote = create_constant_vote().set_params(first="drop").fit(X, Y)
    with pytest.raises(InputError, match="first was added after"):
        vote.set_params(first=DummyRegressor()).predict(X)


@pytest.mark.parametrize(
    ("estimators", "cause"),
    [
        ([("a", "drop"), ("b", "drop")], 'Every estimator is "drop"'),
        ([(1, GaussianNB())], "name must be text, not 1"),
        ([("a__b", GaussianNB())], "cannot be named 'a__b'"),
        ([("weights", GaussianNB())], "cannot be named 'weights'"),
        ([("a", GaussianNB()), ("a", SVC())], "different names"),
        ([("a", DummyRegressor())], "a is not a classifier"),
    ],
)
def test_invalid_estimators_name_their_cause(estimators, cause):
    with pytest.raises(InputError, match=cause):
        VotingClassifier(estimators).fit(X, Y)


def test_named_estimators_holds_the_unfitted_estimators():
    vote = create_constant_vote().fit(X, Y)
    assert vote.named_estimators.second is vote.estimators[1][1]
