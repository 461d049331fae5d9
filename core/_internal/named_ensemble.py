"""The base of voting and stacking: validation and parameters of a list of named estimators."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn import clone
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.utils import Bunch, Tags, get_tags

from core._internal.parallel import map_chunks
from core.errors import InputError, reraise_as_input_error


class NamedEnsemble(BaseEstimator):
    """`estimators` is a list of (name, estimator). An estimator given as "drop" is left out."""

    @property
    def named_estimators(self) -> Bunch:
        """The unfitted estimators, by name."""
        return Bunch(**self._get_named_estimators())

    def _get_named_estimators(self) -> dict[str, Any]:
        try:
            return dict(self.estimators)
        except TypeError, ValueError:  # parameters are not validated before `fit`
            return {}

    def _get_active_estimators(self) -> dict[str, Any]:
        return {name: estimator for name, estimator in self.estimators if estimator != "drop"}

    def _fit_members(self, X: Any, y: np.ndarray) -> list[Any]:
        """Fit a clone of each estimator that is not dropped."""
        estimators = list(self._get_active_estimators().values())
        return map_chunks(partial(_fit_clones, X, y), estimators, self.n_jobs)

    def _store_members(self, members: list[Any]) -> None:
        self.estimators_ = members
        self.named_estimators_ = self.named_estimators  # includes "drop" entries
        self.named_estimators_.update(zip(self._get_active_estimators(), members, strict=True))
        for attribute in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(attribute, None)  # may remain from an earlier fit
            if hasattr(members[0], attribute):
                setattr(self, attribute, getattr(members[0], attribute))

    def _validate_estimators(self) -> None:
        self._validate_names()
        if not self._get_active_estimators():
            raise InputError('Every estimator is "drop". At least one must vote.')

    def _validate_estimator_type(self, name: str, estimator: Any) -> None:
        if is_classifier(self) and not is_classifier(estimator):
            raise InputError(f"{name} is not a classifier.")
        if is_regressor(self) and not is_regressor(estimator):
            raise InputError(f"{name} is not a regressor.")

    def _validate_names(self) -> None:
        names = self._get_named_estimators().keys()
        if not names or len(names) != len(self.estimators):
            raise InputError("estimators must be a list of (name, estimator) with different names.")
        for name in names:
            if not isinstance(name, str):
                raise InputError(f"An estimator's name must be text, not {name!r}.")
            if "__" in name or name in self.get_params(deep=False):  # ambiguous in `set_params`
                raise InputError(
                    f"An estimator cannot be named {name!r}: a name may not contain __, or be "
                    "the name of a parameter."
                )

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Members' parameters are called `name__parameter`, as `GridSearchCV` expects."""
        parameters = super().get_params(deep=deep)
        for name, estimator in self._get_named_estimators().items() if deep else ():
            parameters[name] = estimator
            if estimator != "drop":
                nested = estimator.get_params()
                parameters |= {f"{name}__{key}": value for key, value in nested.items()}
        return parameters

    def set_params(self, **parameters: Any) -> Self:
        self.estimators: Any = parameters.pop("estimators", self.estimators)
        if self._get_named_estimators().keys() & parameters.keys():
            self.estimators = [
                (name, parameters.pop(name, estimator)) for name, estimator in self.estimators
            ]
        return super().set_params(**parameters)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        estimators = self._get_named_estimators().values()
        member_tags = [get_tags(member).input_tags for member in estimators if member != "drop"]
        tags.input_tags.allow_nan = all(member.allow_nan for member in member_tags)
        tags.input_tags.sparse = all(member.sparse for member in member_tags)
        return tags


def _fit_clones(X: Any, y: np.ndarray, estimators: Sequence[Any]) -> list[Any]:
    with reraise_as_input_error():
        return [clone(estimator).fit(X, y) for estimator in estimators]
