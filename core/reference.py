"""Plain bagging, to read first: draw, fit, vote, and predict out of bag.

It has no input validation and no optimisation, and gives the same predictions as `core.bagging`.
Exported scripts copy this code, so it imports only NumPy and scikit-learn's public API.
"""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.random import RandomState
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.svm import SVC, NuSVC
from sklearn.utils.random import sample_without_replacement
from sklearn.utils.validation import has_fit_parameter

MAX_SEED = 2**31 - 1


class PlainBagging(BaseEstimator):
    """Bagging of a classifier or a regressor, with scikit-learn's parameters and random draws."""

    def __init__(
        self,
        estimator: Any,
        n_estimators: int = 10,
        *,
        max_samples: float | None = None,
        max_features: float | None = 1.0,
        bootstrap: bool = True,
        bootstrap_features: bool = False,
        random_state: int | None = None,
    ) -> None:
        self.estimator, self.n_estimators, self.random_state = estimator, n_estimators, random_state
        self.max_samples, self.bootstrap = max_samples, bootstrap
        self.max_features, self.bootstrap_features = max_features, bootstrap_features

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Fit each member to its own bag of `X`, shape (n_rows, n_features), and `y`, (n_rows,)."""
        if is_classifier(self.estimator):
            self.classes_, y = np.unique(y, return_inverse=True)  # members learn 0, 1, 2...
        self.estimators_, self.estimators_samples_, self.estimators_features_ = [], [], []
        for seed in RandomState(self.random_state).randint(MAX_SEED, size=self.n_estimators):
            rows, features = self.draw_bag(RandomState(seed), *X.shape)
            member = create_member(self.estimator, RandomState(seed))
            self.estimators_.append(self.fit_member(member, X[:, features], y, rows))
            self.estimators_samples_.append(rows)
            self.estimators_features_.append(features)
        return self

    def draw_bag(
        self, random_state: RandomState, n_rows: int, n_features: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """1. Draw the indices of one member's rows and features."""
        features = draw_sample(random_state, n_features, self.max_features, self.bootstrap_features)
        return draw_sample(random_state, n_rows, self.max_samples, self.bootstrap), features

    def fit_member(self, member: Any, X: np.ndarray, y: np.ndarray, rows: np.ndarray) -> Any:
        """2. Fit `member` to the drawn `rows`. If it takes weights, a row drawn twice weighs 2."""
        if has_fit_parameter(member, "sample_weight"):
            return member.fit(X, y, sample_weight=np.bincount(rows, minlength=len(y)))
        return member.fit(X[rows], y[rows])

    def predict(self, X: np.ndarray) -> np.ndarray:
        """3. Vote: average the members' votes on each row of `X`."""
        return decode_votes(self, self.predict_proba(X))

    def predict_proba(self, X: np.ndarray) -> Any:
        return sum(iterate_member_votes(self, X)) / self.n_estimators


def predict_out_of_bag(model: Any, X_train: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """4. Predict each training row with only the members that never drew it.

    `model` is any fitted bagging or forest. Returns a mask of the rows that have such a member,
    and the predictions for those rows.
    """
    has_votes, mean_votes = vote_out_of_bag(model, X_train)
    return has_votes, decode_votes(model, mean_votes)


def vote_out_of_bag(model: Any, X_train: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return that mask, and those rows' mean votes: probabilities, for a classifier."""
    totals: Any = 0.0
    counts = np.zeros(len(X_train))
    member_votes = iterate_member_votes(model, X_train)
    for votes, rows in zip(member_votes, model.estimators_samples_, strict=True):
        is_left_out = np.bincount(rows, minlength=len(X_train)) == 0
        totals += votes * is_left_out[:, None]
        counts += is_left_out
    has_votes = counts > 0
    return has_votes, totals[has_votes] / counts[has_votes, None]


def draw_sample(
    random_state: RandomState, n_population: int, size: float | None, replace: bool
) -> np.ndarray:
    """Draw indices below `n_population`. `size` is a count, a float fraction, or None for all."""
    count = max(1, int(size * n_population)) if isinstance(size, float) else size or n_population
    if replace:  # bootstrap: an index may be drawn several times, or never
        return random_state.randint(0, n_population, count)
    if count == n_population:
        return np.arange(n_population)
    return sample_without_replacement(n_population, count, random_state=random_state)


def create_member(estimator: Any, random_state: RandomState) -> Any:
    """Clone `estimator`, and draw each of its `random_state` parameters, nested ones too."""
    names = sorted(name for name in estimator.get_params() if name.endswith("random_state"))
    return clone(estimator).set_params(**{name: random_state.randint(MAX_SEED) for name in names})


def iterate_member_votes(model: Any, X: np.ndarray) -> Iterator[np.ndarray]:
    """Yield each member's votes: shape (n_rows, n_classes), or (n_rows, 1) for regression."""
    for index, member in enumerate(model.estimators_):
        has_own_features = hasattr(model, "estimators_features_")
        X_member = X[:, model.estimators_features_[index]] if has_own_features else X
        if not hasattr(model, "classes_"):
            yield member.predict(X_member)[:, None]
            continue
        one_hot = np.eye(len(model.classes_))
        if hasattr(member, "predict_proba"):  # a bag may lack a class, so align the columns
            with np.errstate(divide="ignore"):  # naive Bayes takes log(0) for such a class
                probabilities = member.predict_proba(X_member)
            yield probabilities @ one_hot[member.classes_.astype(int)]
        else:
            yield one_hot[member.predict(X_member)]


def decode_votes(model: Any, mean_votes: Any) -> np.ndarray:
    """Return the label with the most votes (the smallest in a tie), or the mean value."""
    if hasattr(model, "classes_"):
        return model.classes_[mean_votes.argmax(axis=1)]
    return mean_votes[:, 0]


# The algorithm ends here. These two variants cover cases that scikit-learn's bagging does not.


class FallbackBagging(PlainBagging):
    """If a member cannot be fitted to its bag, it predicts the bag's class shares or mean."""

    def fit_member(self, member: Any, X: np.ndarray, y: np.ndarray, rows: np.ndarray) -> Any:
        try:
            with np.errstate(divide="ignore", invalid="ignore"):
                if isinstance(member, SVC | NuSVC) and set(y[rows]) != set(y):
                    member.fit(X[rows], y[rows])  # a class of weight 0 makes libsvm mix up labels
                else:
                    super().fit_member(member, X, y, rows)
                # Some estimators fail only here, such as k-NN with fewer than k rows.
                if np.isfinite(getattr(member, "predict_proba", member.predict)(X[:1])).all():
                    return member
        except ValueError, ArithmeticError:
            pass
        fallback = DummyClassifier() if is_classifier(member) else DummyRegressor()
        return fallback.fit(X[rows], y[rows])


class DisjointBagging(FallbackBagging):
    """Shuffles the rows once and gives each member the next `max_samples`, so no bags overlap."""

    def draw_bag(
        self, random_state: RandomState, n_rows: int, n_features: int
    ) -> tuple[np.ndarray, np.ndarray]:
        rows, features = super().draw_bag(random_state, n_rows, n_features)
        if not self.estimators_:
            self._permutation = RandomState(self.random_state).permutation(n_rows)
        start = len(self.estimators_) * len(rows)
        return self._permutation[start : start + len(rows)], features
