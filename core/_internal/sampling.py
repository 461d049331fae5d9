"""Bag sizes and random seeds."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.random import RandomState
from sklearn import clone
from sklearn.utils import check_random_state

from core.errors import InputError

MAX_SEED = 2**31 - 1


class Bag(NamedTuple):
    """The row and feature indices that one member is fitted on."""

    member_index: int
    rows: np.ndarray
    features: np.ndarray


@dataclass(frozen=True, eq=False)
class Sampler:
    """The parameters for drawing bags, with replacement (bootstrap) or without (pasting)."""

    seeds: list[int]  # one per member
    n_rows: int
    rows_per_bag: int
    bootstrap: bool
    n_features: int
    features_per_bag: int
    bootstrap_features: bool = False
    permutation: np.ndarray | None = None  # of all row indices; set only for disjoint bags

    def __post_init__(self) -> None:
        if not self.bootstrap and self.rows_per_bag > self.n_rows:
            raise InputError(
                f"max_samples asks for {self.rows_per_bag} different rows, but there are only "
                f"{self.n_rows}. Lower it, or set bootstrap=True."
            )
        if self.features_per_bag > self.n_features:
            raise InputError(
                f"max_features is {self.features_per_bag}, but there are only "
                f"{self.n_features} features."
            )

    @property
    def leaves_rows_out(self) -> bool:
        return self.bootstrap or self.rows_per_bag < self.n_rows

    @property
    def draws_features(self) -> bool:
        return self.bootstrap_features or self.features_per_bag < self.n_features

    def get_disjoint_rows(self, index: int) -> np.ndarray:
        """Return member `index`'s slice of `permutation`."""
        start, stop = index * self.rows_per_bag, (index + 1) * self.rows_per_bag
        if self.permutation is None or stop > self.n_rows:
            raise InputError(
                f"{self.n_rows} rows make only {self.n_rows // self.rows_per_bag} disjoint parts "
                f"of {self.rows_per_bag}."
            )
        return self.permutation[start:stop]


def create_sampler(bagging: Any, n_rows: int, n_features: int, disjoint: bool = False) -> Sampler:
    """Create the sampler for the parameters of a `BaggingClassifier` or `BaggingRegressor`."""
    return Sampler(
        seeds=generate_member_seeds(bagging.random_state, bagging.n_estimators),
        n_rows=n_rows,
        rows_per_bag=resolve_count(bagging.max_samples, n_rows, "max_samples"),
        bootstrap=bagging.bootstrap,
        n_features=n_features,
        features_per_bag=resolve_count(bagging.max_features, n_features, "max_features"),
        bootstrap_features=bagging.bootstrap_features,
        permutation=RandomState(bagging.random_state).permutation(n_rows) if disjoint else None,
    )


def resolve_count(value: Any, total: int, name: str, allow_oversampling: bool = False) -> int:
    """Convert parameter `name` to a count: an int is a count, a float is a fraction of `total`.

    The fraction may exceed 1.0 only with `allow_oversampling`.
    """
    if value is None:
        return total
    if isinstance(value, Integral) and int(value) >= 1:
        return int(value)
    is_positive = isinstance(value, Real) and 0 < float(value) < math.inf
    if is_positive and (allow_oversampling or value <= 1):
        return max(1, int(float(value) * total))
    fraction = "above 0.0" if allow_oversampling else "above 0.0 and up to 1.0"
    raise InputError(
        f"{name} must be a whole number of at least 1, or a share {fraction}, not {value!r}."
    )


def generate_member_seeds(random_state: Any, n_members: int) -> list[int]:
    """Draw seeds in sequence, so that a smaller ensemble is a prefix of a larger one."""
    return check_random_state(random_state).randint(MAX_SEED, size=n_members).tolist()


def get_seed_parameters(estimator: Any) -> list[str]:
    """Return the name of every `random_state` parameter, nested too, in scikit-learn's order."""
    return sorted(name for name in estimator.get_params() if name.split("__")[-1] == "random_state")


def clone_with_seeds(estimator: Any, random_state: RandomState) -> Any:
    """Clone `estimator`, with each of its seed parameters drawn from `random_state`."""
    seeds = {name: random_state.randint(MAX_SEED) for name in get_seed_parameters(estimator)}
    return clone(estimator).set_params(**seeds)
