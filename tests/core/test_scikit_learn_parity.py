"""The ensembles draw the same rows and give the same predictions as scikit-learn's."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import parallel_config
from sklearn import ensemble
from sklearn.datasets import make_classification, make_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

import core

X, CLASSES = make_classification(120, 5, n_informative=3, n_classes=3, random_state=0)
VALUES = make_regression(120, 5, random_state=0)[1] / 100 + X[:, 0]
TARGETS = {"Classifier": np.array(["b", "c", "a"])[CLASSES], "Regressor": VALUES}
ESTIMATORS = [
    ("Classifier", None),
    ("Classifier", ExtraTreeClassifier(max_depth=3)),
    ("Classifier", KNeighborsClassifier(3)),
    ("Classifier", SVC()),
    ("Classifier", GaussianNB()),
    ("Classifier", LogisticRegression()),
    ("Classifier", make_pipeline(StandardScaler(), DecisionTreeClassifier(max_features=1))),
    ("Regressor", None),
    ("Regressor", KNeighborsRegressor(3)),
    ("Regressor", Ridge()),
]
COMMON_PARAMETERS = {
    "n_estimators": st.integers(1, 7),
    "random_state": st.integers(0, 2**32 - 1),
}
NAMED_ENSEMBLES = ("Voting", "Stacking")
N_JOBS = st.sampled_from([None, 2, -1])


def assert_same_as_scikit_learn(name, kind, n_jobs=None, features=X, **parameters):
    y = TARGETS[kind][:90]
    actual = getattr(core, name + kind)(**parameters, n_jobs=n_jobs).fit(features[:90], y)
    expected = getattr(ensemble, name + kind)(**parameters).fit(features[:90], y)
    if kind == "Classifier":
        np.testing.assert_array_equal(actual.predict(features), expected.predict(features))
    for method in ["predict_proba"] if kind == "Classifier" else ["predict"]:
        assert hasattr(actual, method) == hasattr(expected, method)
        if hasattr(actual, method):
            predictions = [getattr(model, method)(features) for model in (actual, expected)]
            np.testing.assert_allclose(*predictions, atol=1e-12, rtol=0)
    if name != "Voting":
        np.testing.assert_array_equal(actual.estimators_samples_, expected.estimators_samples_)
    return actual, expected


@pytest.mark.parametrize(("kind", "estimator"), ESTIMATORS)
@given(
    n_jobs=N_JOBS,
    parameters=st.fixed_dictionaries(
        COMMON_PARAMETERS,
        optional={
            "max_samples": st.sampled_from([40, 90, 0.5, 1.0]),
            "max_features": st.sampled_from([1, 3, 0.5, 1.0]),
            "bootstrap": st.booleans(),
            "bootstrap_features": st.booleans(),
        },
    ),
)
def test_bagging_matches(kind, estimator, n_jobs, parameters):
    assert_same_as_scikit_learn("Bagging", kind, n_jobs, estimator=estimator, **parameters)


@pytest.mark.parametrize("name", ["RandomForest", "ExtraTrees"])
@pytest.mark.parametrize("kind", TARGETS)
@given(
    n_jobs=N_JOBS,
    rows=st.sampled_from(
        [{}, {"bootstrap": False}, *({"bootstrap": True, "max_samples": n} for n in (30, 0.6))]
    ),
    parameters=st.fixed_dictionaries(
        COMMON_PARAMETERS,
        optional={
            "max_features": st.sampled_from([1, "sqrt", "log2", 0.7, None]),
            "max_depth": st.integers(1, 6),
            "min_samples_leaf": st.sampled_from([1, 4, 0.1]),
            "ccp_alpha": st.sampled_from([0.0, 0.02]),
        },
    ),
)
def test_forest_matches(name, kind, n_jobs, rows, parameters):
    actual, expected = assert_same_as_scikit_learn(name, kind, n_jobs, **rows, **parameters)
    np.testing.assert_allclose(
        actual.feature_importances_, expected.feature_importances_, atol=1e-12
    )


@given(
    voting=st.sampled_from(["hard", "soft"]),
    weights=st.none() | st.lists(st.sampled_from([0.1, 0.2, 0.3, 1, 2]), min_size=4, max_size=4),
    last=st.sampled_from(["drop", GaussianNB()]),
    n_jobs=N_JOBS,
)
def test_voting_classifier_matches(voting, weights, last, n_jobs):
    learners = [LogisticRegression(), KNeighborsClassifier(), ExtraTreeClassifier(random_state=1)]
    members = list(zip("abcd", [*learners, last], strict=True))
    assert_same_as_scikit_learn(
        "Voting", "Classifier", n_jobs, estimators=members, voting=voting, weights=weights
    )


@given(weights=st.none() | st.lists(st.floats(0.1, 5), min_size=2, max_size=2))
def test_voting_regressor_matches(weights):
    members = [("a", Ridge()), ("b", DecisionTreeRegressor(random_state=0))]
    assert_same_as_scikit_learn("Voting", "Regressor", estimators=members, weights=weights)


@pytest.mark.parametrize("voting", ["hard", "soft"])
def test_forest_can_be_a_voter(voting):
    def predict_labels(module):
        forest = module.RandomForestClassifier(5, random_state=0)
        members = [("forest", forest), ("b", GaussianNB()), ("c", KNeighborsClassifier())]
        model = module.VotingClassifier(members, voting=voting)
        return model.fit(X[:90], TARGETS["Classifier"][:90]).predict(X)

    np.testing.assert_array_equal(predict_labels(core), predict_labels(ensemble))


@pytest.mark.parametrize("kind", TARGETS)
def test_extra_trees_match_with_missing_values_and_out_of_bag(kind):
    for features in (np.where(X > 1.5, np.nan, X), np.r_[X[:90], np.full((5, 5), np.nan)]):
        actual, expected = assert_same_as_scikit_learn(
            "ExtraTrees",
            kind,
            features=features,
            n_estimators=25,
            bootstrap=True,
            oob_score=True,
            random_state=1,
        )
        assert actual.oob_score_ == pytest.approx(expected.oob_score_, abs=1e-12)


@pytest.mark.parametrize("name", ["Bagging", "RandomForest"])
@pytest.mark.parametrize("kind", TARGETS)
class TestBaggedEnsembles:
    def test_oob_score_and_curves_match(self, name, kind):
        actual, expected = assert_same_as_scikit_learn(
            name, kind, n_estimators=40, oob_score=True, random_state=1
        )
        assert actual.oob_score_ == pytest.approx(expected.oob_score_, abs=1e-12)
        curve = actual.staged_score(X[90:], TARGETS[kind][90:])
        smaller, _ = assert_same_as_scikit_learn(
            name, kind, n_estimators=30, oob_score=True, random_state=1
        )
        assert curve[29] == pytest.approx(smaller.score(X[90:], TARGETS[kind][90:]))
        assert actual.oob_curve_[29] == smaller.oob_score_

    def test_missing_values_reach_the_trees(self, name, kind):
        assert_same_as_scikit_learn(
            name, kind, features=np.where(X > 1.5, np.nan, X), random_state=0
        )

    @pytest.mark.parametrize("backend", ["loky", "threading", "sequential"])
    def test_joblib_back_ends(self, name, kind, backend):
        with parallel_config(backend):
            assert_same_as_scikit_learn(name, kind, n_jobs=2, n_estimators=5, random_state=0)

    def test_missing_values_at_prediction_only(self, name, kind):
        features = np.r_[X[:90], np.where(X[90:] > 0, np.nan, X[90:])]
        assert_same_as_scikit_learn(name, kind, features=features, n_estimators=10, random_state=0)


@pytest.mark.parametrize(
    "name", [n for n in core.__all__ if n in ensemble.__all__ and not n.startswith(NAMED_ENSEMBLES)]
)
def test_default_parameters_match(name):
    expected = getattr(ensemble, name)().get_params()
    assert getattr(core, name)().get_params().items() <= expected.items()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        core.LinearRegression(),
        core.BaggingClassifier(n_estimators=4),
        core.BaggingRegressor(n_estimators=4),
        core.RandomForestClassifier(n_estimators=4),
        core.RandomForestRegressor(n_estimators=4),
        core.ExtraTreesClassifier(n_estimators=4),
        core.ExtraTreesRegressor(n_estimators=4),
        core.AdaBoostClassifier(n_estimators=8),
        core.GradientBoostingClassifier(n_estimators=5),
        core.StackingClassifier([("a", DecisionTreeClassifier(random_state=0))], cv=2),
        core.StackingRegressor([("a", Ridge())], cv=2),
        core.GradientBoostingRegressor(n_estimators=20),
        core.VotingClassifier([("a", LogisticRegression()), ("b", GaussianNB())]),
        core.VotingClassifier([("a", LogisticRegression()), ("b", GaussianNB())], voting="soft"),
        core.VotingRegressor([("a", Ridge()), ("b", DecisionTreeRegressor(random_state=0))]),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_estimator_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_grid_search_reaches_members_in_a_pipeline_and_pickles():
    def run_search(module):
        bagging = module.BaggingClassifier(DecisionTreeClassifier(), 3, random_state=0)
        vote = module.VotingClassifier([("bag", bagging), ("nb", GaussianNB())], voting="soft")
        grid = {
            "votingclassifier__bag__estimator__max_depth": [1, 4],
            "votingclassifier__nb": ["drop", GaussianNB()],
        }
        return GridSearchCV(make_pipeline(StandardScaler(), vote), grid, cv=2).fit(X, CLASSES)

    actual, expected = pickle.loads(pickle.dumps(run_search(core))), run_search(ensemble)
    assert list(actual.cv_results_["mean_test_score"]) == list(
        expected.cv_results_["mean_test_score"]
    )
    np.testing.assert_array_equal(actual.predict(X), expected.predict(X))
