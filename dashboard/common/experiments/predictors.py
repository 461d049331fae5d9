"""A fitted ensemble as a function of any rows, for the Predict view and for unlabeled rows."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from core._internal.aggregation import select_predictions
from core.boosting import AdaBoostClassifier, BoostedEnsemble
from core.data.split import Split
from dashboard.common.experiments.budget import estimate_member_cost
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble
from dashboard.common.experiments.learners import LEARNERS


@dataclass(frozen=True)
class MemberVotes:
    """The members' votes on one row."""

    votes: np.ndarray  # shape (members, classes or 1)
    names: tuple[str, ...] = ()  # of different learners, and then of their ensemble
    # In boosting, what each stage adds: to the sum, or to the lead of the class that it votes for.
    steps: np.ndarray | None = None

    @property
    def predictions(self) -> np.ndarray:
        return select_predictions(self.votes, self.votes.shape[1] * (self.votes.shape[1] > 1))


class Predictor(Hashable, Protocol):
    """`X` has the columns of `Split.X`. As a cache key, it must come from `compute_cached`."""

    split: Split
    name: str  # of its column in the Predictions CSV
    probability_column: str  # with a slot for the class
    is_vote_share: bool  # it counts answers, and has no probabilities
    cost: int  # the members' total `estimate_member_cost`

    def predict_votes(self, X: np.ndarray) -> np.ndarray:
        """Class probabilities, shape (rows, classes), or values, shape (rows, 1)."""

    def predict_members(self, X: np.ndarray) -> MemberVotes:
        """For an `X` of one row."""


class EnsemblePredictor:
    """The first `size` members of a bagged or boosted ensemble."""

    def __init__(self, ensemble: IncrementalEnsemble, size: int, name: str = "ensemble") -> None:
        self._ensemble, self._size, self.split = ensemble, size, ensemble.split
        self.name, self.probability_column = name, f"{name} P({{}})"
        learner_key = ensemble.config.estimator
        self.is_vote_share = not hasattr(LEARNERS[learner_key].classifier, "predict_proba")
        model_count = size * len(ensemble.members[0].models)
        self.cost = model_count * estimate_member_cost(self.split, learner_key)

    def predict_votes(self, X: np.ndarray) -> np.ndarray:
        return self._ensemble.predict_proba(self._size, X)

    def predict_members(self, X: np.ndarray) -> MemberVotes:
        ensemble, n_classes = self._ensemble, self.split.n_classes
        X, members = ensemble.prepare_input(X), ensemble.members[: self._size]
        votes = np.concatenate([member.predict_votes(X, n_classes) for member in members])
        if not isinstance(ensemble.estimator, BoostedEnsemble):
            return MemberVotes(votes)
        steps = np.array([member.weight for member in members], dtype=float)
        if not n_classes:
            steps *= votes[:, 0]
        elif not isinstance(ensemble.estimator, AdaBoostClassifier):
            steps *= np.ptp(np.sort(votes)[:, -2:], axis=1)
        return MemberVotes(votes, steps=steps)
