"""One frozen config per ensemble method. `n_estimators` is passed separately."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from core._internal.base import FitMembers
from core.bagging import BaggingClassifier, BaggingRegressor
from core.boosting import AdaBoostClassifier, GradientBoostingClassifier, GradientBoostingRegressor
from core.data.split import Split
from core.forest import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from dashboard.common.experiments.learners import LEARNERS

# By `splitter`: the classifier and the regressor.
FOREST_CLASSES = {
    "best": (RandomForestClassifier, RandomForestRegressor),
    "random": (ExtraTreesClassifier, ExtraTreesRegressor),
}


@dataclass(frozen=True)
class EstimatorConfig:
    """The base estimator's parameters. Each subclass adds those of its ensemble method."""

    title: ClassVar[str]

    estimator: str = "tree"
    max_depth: int | None = None
    min_samples_leaf: int = 1
    random_state: int = 42

    def build(self, split: Split, n_estimators: int) -> Any:
        """Return the unfitted `core` estimator."""
        raise NotImplementedError

    def create_member_fitter(self, estimator: Any, X: np.ndarray, y: np.ndarray) -> FitMembers:
        """Return a function that fits a range of members of `estimator`, a result of `build`."""
        return estimator.prepare_fit(X, y)

    def to_bagging_config(self) -> BaggingConfig:
        """Return default bagging of the same base estimator, the baseline for other methods."""
        return BaggingConfig(
            self.estimator, random_state=self.random_state, **self._tree_parameters
        )

    @property
    def _tree_parameters(self) -> dict[str, Any]:
        return {"max_depth": self.max_depth, "min_samples_leaf": self.min_samples_leaf}

    def _build_base_estimator(self, split: Split) -> Any:
        """The result is unseeded, since the ensemble seeds each clone."""
        return LEARNERS[self.estimator].build(split, **self._tree_parameters)

    def _get_parameters(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*names, "random_state")}


@dataclass(frozen=True)
class BaggingConfig(EstimatorConfig):
    title = "Bagging"

    bootstrap: bool = True
    disjoint: bool = False
    max_samples: int | None = None
    max_features: int | None = None  # per member
    bootstrap_features: bool = False

    def build(self, split: Split, n_estimators: int) -> Any:
        estimator_class = BaggingClassifier if split.n_classes else BaggingRegressor
        parameters = self._get_parameters("bootstrap", "bootstrap_features")
        parameters["max_samples"] = _convert_max_samples(split, self.max_samples)
        max_features = self.max_features or 1.0
        return estimator_class(
            self._build_base_estimator(split), n_estimators, max_features=max_features, **parameters
        )

    def create_member_fitter(self, estimator: Any, X: np.ndarray, y: np.ndarray) -> FitMembers:
        return estimator.prepare_fit(X, y, self.disjoint)


@dataclass(frozen=True)
class ForestConfig(EstimatorConfig):
    bootstrap: bool = True
    max_samples: int | None = None
    max_features: int | None = None  # per split
    splitter: str = "best"  # "random" builds extra-trees

    @property
    def title(self) -> str:  # type: ignore[override]
        return "An extra-trees forest" if self.splitter == "random" else "A random forest"

    def build(self, split: Split, n_estimators: int) -> Any:
        classifier_class, regressor_class = FOREST_CLASSES[self.splitter]
        estimator_class = classifier_class if split.n_classes else regressor_class
        parameters = self._get_parameters("bootstrap", *self._tree_parameters)
        parameters["max_samples"] = _convert_max_samples(split, self.max_samples)
        return estimator_class(n_estimators, max_features=self.max_features or 1.0, **parameters)


@dataclass(frozen=True)
class AdaBoostConfig(EstimatorConfig):
    """Classification only."""

    title = "AdaBoost"

    max_depth: int | None = 1
    learning_rate: float = 1.0

    def build(self, split: Split, n_estimators: int) -> Any:
        parameters = self._get_parameters("learning_rate")
        return AdaBoostClassifier(
            self._build_base_estimator(split), n_estimators=n_estimators, **parameters
        )


@dataclass(frozen=True)
class GradientBoostingConfig(EstimatorConfig):
    title = "Gradient boosting"

    max_depth: int | None = 3
    learning_rate: float = 0.1

    def build(self, split: Split, n_estimators: int) -> Any:
        parameters = self._get_parameters("learning_rate", *self._tree_parameters)
        estimator_class = (
            GradientBoostingClassifier if split.n_classes else GradientBoostingRegressor
        )
        return estimator_class(n_estimators=n_estimators, **parameters)


def _convert_max_samples(split: Split, row_count: int | None) -> float | None:
    """A share unless `split` is random, since its resplits can have under `row_count` rows."""
    if row_count is None or split.strategy == "random":
        return row_count
    # The estimators round down, so the half row guards against rounding errors.
    return min(1.0, round((row_count + 0.5) / split.n_train, len(str(split.n_train)) + 1))


def count_member_models(split: Split, config_class: type[EstimatorConfig]) -> int:
    """One, except that gradient boosting fits a tree for each of three or more classes."""
    return split.n_classes if config_class is GradientBoostingConfig and split.n_classes > 2 else 1


def get_default_max_features(split: Split) -> int:
    """Return the square root of the column count for classification, a third for regression.

    scikit-learn's regression default is all columns, which is plain bagging.
    """
    n_columns = len(split.columns)
    return int(n_columns**0.5) if split.n_classes else max(1, n_columns // 3)
