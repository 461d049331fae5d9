"""The members of an ensemble: each is a fitted estimator with its weight and fit metadata."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from core._internal.aggregation import can_skip_validation, predict_validated_votes
from core._internal.sampling import Sampler


@dataclass(frozen=True, eq=False, kw_only=True)
class Member:
    model: Any
    weight: float = 1.0
    is_stand_in: bool = False  # fitting failed, so `model` predicts its bag's class shares or mean
    needs_workaround: bool = False  # scikit-learn would fail on this member, or mislabel classes

    @property
    def models(self) -> list[Any]:
        """The fitted estimators in `model`: several in a stage of multiclass gradient boosting."""
        return [] if self.model is None else [self.model]

    def predict_votes(self, X: np.ndarray, n_classes: int) -> np.ndarray:
        """Vote on a validated `X`. Shape (n_rows, n_classes), or (n_rows, 1) for regression."""
        return predict_validated_votes(self.model, X, n_classes)

    def predict_vote_table(
        self, X: np.ndarray, n_classes: int
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Return a table of votes and each row's index into it, or None if it has one per row."""
        return self.predict_votes(X, n_classes), None

    def get_oob_mask(self) -> Any:
        """True for each training row that this member was not fitted on."""
        return False

    @property
    def nbytes(self) -> int:
        """The size of the member's arrays, excluding `model`."""
        return sum(value.nbytes for value in vars(self).values() if isinstance(value, np.ndarray))


@dataclass(frozen=True, eq=False, kw_only=True)
class BaggedMember(Member):
    index: int  # `sampler` and `index` reproduce the drawn rows, so those are not stored
    sampler: Sampler
    features: np.ndarray
    packed_oob_mask: np.ndarray  # one bit per training row

    def predict_votes(self, X: np.ndarray, n_classes: int) -> np.ndarray:
        return predict_validated_votes(self.model, self._select_features(X), n_classes)

    def predict_vote_table(
        self, X: np.ndarray, n_classes: int
    ) -> tuple[np.ndarray, np.ndarray | None]:
        X = self._select_features(X)
        if can_skip_validation(self.model, X) and self.model.tree_.node_count <= len(X):
            return self.model.tree_.value[:, 0], self.model.tree_.apply(X)
        return predict_validated_votes(self.model, X, n_classes), None

    def get_oob_mask(self) -> np.ndarray:
        return np.unpackbits(self.packed_oob_mask, count=self.sampler.n_rows).view(bool)

    def _select_features(self, X: np.ndarray) -> np.ndarray:
        return X[:, self.features] if self.sampler.draws_features else X


def stack_oob_masks(members: Sequence[Member], n_rows: int) -> np.ndarray:
    """Return the members' out-of-bag masks. Shape (n_members, n_rows)."""
    masks = np.empty((len(members), n_rows), dtype=bool)
    for index, member in enumerate(members):
        masks[index] = member.get_oob_mask()
    return masks


def stack_weights(members: Sequence[Member]) -> np.ndarray:
    """Return the members' weights. Shape (n_members, 1)."""
    return np.array([member.weight for member in members], dtype=float)[:, None]
