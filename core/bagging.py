"""Bagging: draw a bag of rows for each member, fit an estimator to each bag, average the votes.

The rows that a member never drew are a test set for it, which gives the out-of-bag (OOB) score.
The four numbered functions are those steps, and the classes below call them from `fit` and
`predict`. They are optimised; `reference.py` has the same steps in their plainest form.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import joblib
import numpy as np
from numpy.random import RandomState
from numpy.typing import ArrayLike
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import Tags, get_tags
from sklearn.utils.random import sample_without_replacement

from core._internal.aggregation import (
    VoteAccumulator,
    average_votes,
    compute_score_curve,
    create_member_batches,
    iterate_vote_blocks,
)
from core._internal.base import EnsembleClassifier, EnsembleRegressor, FitMembers, StagedEnsemble
from core._internal.fitting import MemberFitter
from core._internal.members import BaggedMember, Member, stack_oob_masks
from core._internal.parallel import map_chunks
from core._internal.sampling import Bag, Sampler, create_sampler
from core.errors import InputError


def sample_indices(
    random_state: RandomState, n_population: int, n_samples: int, replace: bool
) -> np.ndarray:
    """Draw `n_samples` indices below `n_population`."""
    if replace:  # bootstrap: an index may be drawn several times, or never
        return random_state.randint(0, n_population, n_samples)
    if n_samples == n_population:
        return np.arange(n_population)
    return sample_without_replacement(n_population, n_samples, random_state=random_state)


def draw_bag(sampler: Sampler, index: int, random_state: RandomState) -> Bag:
    """1. Draw the features and rows of member `index`. Reseeds `random_state` in place."""
    random_state.seed(sampler.seeds[index])  # twenty times as fast as a new RandomState
    features = sample_indices(
        random_state, sampler.n_features, sampler.features_per_bag, sampler.bootstrap_features
    )
    if sampler.permutation is not None:
        return Bag(index, sampler.get_disjoint_rows(index), features)
    rows = sample_indices(random_state, sampler.n_rows, sampler.rows_per_bag, sampler.bootstrap)
    return Bag(index, rows, features)


def fit_members(fitter: MemberFitter, indices: Sequence[int]) -> list[BaggedMember]:
    """2. Fit a clone of the base estimator to each bag. No member depends on another."""
    random_state = RandomState(0)
    bags = (draw_bag(fitter.sampler, index, random_state) for index in indices)
    return [fitter.fit(bag, random_state) for bag in bags]


def predict_mean_votes(members: Sequence[Member], X: np.ndarray, n_classes: int) -> np.ndarray:
    """3. Average the members' probabilities, shape (n_rows, n_classes), or values, (n_rows, 1)."""
    votes = (member.predict_votes(X, n_classes) for member in members)
    return average_votes(votes, weights=[1] * len(members))


def compute_oob_scores(
    members: Sequence[Member], X: np.ndarray, y: np.ndarray, n_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """4. Score out of bag: on each training row, only the members that never drew it vote.

    Returns the score after each member, shape (n_members,), and the mean votes, which are NaN
    for a row that every member drew.
    """
    accumulator, scores = VoteAccumulator(len(y), n_classes), []
    for batch in create_member_batches(len(members), len(y), n_classes):
        oob_masks = stack_oob_masks(members[batch], len(y))  # shape (n_members, n_rows)
        predictions = [
            accumulator.add(votes, weights=oob_masks[:, rows], rows=rows)
            for rows, votes in iterate_vote_blocks(members[batch], X, n_classes, mask=oob_masks)
        ]
        scores.append(compute_score_curve(y, np.hstack(predictions), n_classes))
    return np.concatenate(scores), accumulator.compute_mean_votes()


class BaggedEnsemble(StagedEnsemble):
    """Base of bagging and forests, which implement `_get_base_estimator` and `_create_sampler`."""

    _reuse_member_seed = False

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit `n_estimators` members to `X`, shape (n_rows, n_features), and `y`, (n_rows,).

        With `warm_start`, keep the fitted members and add the missing ones.
        """
        existing: list[BaggedMember] = getattr(self, "members_", []) if self.warm_start else []
        fitter = self._create_fitter(X, y, reset=not existing)
        if self.n_estimators < len(existing):
            raise InputError(
                f"With warm_start, n_estimators cannot fall below the {len(existing)} members "
                "fitted."
            )
        data_hashes = {joblib.hash((np.ascontiguousarray(fitter.X), fitter.y))}
        if existing:
            data_hashes |= self._data_hashes
        if self.oob_score:
            self._validate_oob(fitter.sampler, has_same_data=len(data_hashes) == 1)
        new_indices = range(len(existing), self.n_estimators)
        self.members_ = existing + self._fit_members(fitter, new_indices)
        self._data_hashes: set[str] = data_hashes
        for name in [name for name in vars(self) if name.startswith("oob_") and name[-1] == "_"]:
            delattr(self, name)
        if self.oob_score:
            self._set_oob_attributes(fitter.X, fitter.y)
        return self

    def prepare_fit(self, X: ArrayLike, y: ArrayLike, disjoint: bool = False) -> FitMembers:
        """With `disjoint`, bagging partitions the rows, so that no two bags overlap."""
        return partial(self._fit_members, self._create_fitter(X, y, disjoint=disjoint))

    @property
    def estimators_samples_(self) -> list[np.ndarray]:
        """The row indices that each member drew, repeats included."""
        random_state = RandomState(0)
        return [
            draw_bag(member.sampler, member.index, random_state).rows for member in self.members_
        ]

    @property
    def estimators_features_(self) -> list[np.ndarray]:
        """The feature indices that each member drew."""
        return [member.features for member in self.members_]

    def _create_sampler(self, n_rows: int, n_features: int, disjoint: bool) -> Sampler:
        raise NotImplementedError

    def _create_fitter(
        self, X: Any, y: Any, reset: bool = True, disjoint: bool = False
    ) -> MemberFitter:
        X, y = self._validate_fit_input(X, y, reset)
        sampler = self._create_sampler(len(X), X.shape[1], disjoint)
        return MemberFitter(
            self.estimator_, sampler, X, y, self._n_classes, self._reuse_member_seed
        )

    def _fit_members(self, fitter: MemberFitter, indices: range) -> list[BaggedMember]:
        return map_chunks(partial(fit_members, fitter), indices, self.n_jobs)

    def _predict_votes(self, X: ArrayLike) -> np.ndarray:
        features = self._validate_predict_input(X)
        return predict_mean_votes(self.members_, features, self._n_classes)

    def _set_oob_attributes(self, X: np.ndarray, y: np.ndarray) -> None:
        self.oob_curve_, votes = compute_oob_scores(self.members_, X, y, self._n_classes)
        self.oob_score_ = float(self.oob_curve_[-1])
        self.oob_n_rows_ = int(np.count_nonzero(~np.isnan(votes[:, 0])))
        if self._n_classes:
            self.oob_decision_function_ = votes
        else:
            self.oob_prediction_ = votes[:, 0]

    def _validate_oob(self, sampler: Sampler, has_same_data: bool) -> None:
        if callable(self.oob_score):
            raise InputError("oob_score must be True or False; it uses accuracy or R².")
        if not sampler.leaves_rows_out:
            raise InputError(
                "No row is left out: without replacement, every member takes all the rows, so "
                "there is no out-of-bag score. Lower max_samples, or set bootstrap=True."
            )
        if not has_same_data:  # a member's out-of-bag indices could now be rows that it has seen
            raise InputError(
                "An out-of-bag score with warm_start needs the same rows, in the same order, in "
                "each fit."
            )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = get_tags(self._get_base_estimator()).input_tags.allow_nan
        return tags


class Bagging(BaggedEnsemble):
    """Each of `n_estimators` clones of `estimator` (a tree by default) is fitted on its own bag.

    A bag has `max_samples` rows and `max_features` features: an int is a count, and a float a
    fraction. `bootstrap` and `bootstrap_features` draw them with replacement.
    """

    _default_estimator_type: type

    def __init__(
        self,
        estimator: Any = None,
        n_estimators: int = 10,
        *,
        max_samples: float | None = None,
        max_features: float = 1.0,
        bootstrap: bool = True,
        bootstrap_features: bool = False,
        oob_score: bool = False,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self._store_parameters(locals())

    def _get_base_estimator(self) -> Any:
        return self._default_estimator_type() if self.estimator is None else self.estimator

    def _create_sampler(self, n_rows: int, n_features: int, disjoint: bool) -> Sampler:
        return create_sampler(self, n_rows, n_features, disjoint)


class BaggingClassifier(EnsembleClassifier, Bagging):
    """Averages the members' probabilities, or counts their votes if they have none."""

    _default_estimator_type = DecisionTreeClassifier

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return the members' mean vote. Shape (n_rows, n_classes)."""
        return self._predict_votes(X)


class BaggingRegressor(EnsembleRegressor, Bagging):
    """Averages the members' predictions."""

    _default_estimator_type = DecisionTreeRegressor
