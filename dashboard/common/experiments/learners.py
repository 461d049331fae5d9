"""The available base learners. An entry in LEARNERS appears on every page."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from core._internal.aggregation import is_tree
from core._internal.sampling import get_seed_parameters
from core.data.split import Split
from core.forest import RandomForestClassifier, RandomForestRegressor

TREE_PARAMETERS = ("max_depth", "min_samples_leaf")
SVM, KNN = ("SVM", "support vector machine"), ("k-NN", "k nearest neighbours")


@dataclass(frozen=True)
class Learner:
    title: str
    classifier: Any
    regressor: Any = None
    regressor_title: str = ""
    abbreviation: tuple[str, str] | None = None  # (abbreviation in the title, its expansion)
    needs_scaling: bool = True
    tunable: tuple[str, ...] = ()  # the parameters that pages may set
    cost: int = 1  # of one member in the work budget, relative to a tree
    max_rows: int | None = None
    max_cells: int | None = None  # rows × columns
    min_training_rows: int = 1
    min_rows_per_class: int = 1
    for_voting_only: bool = False

    def get_title(self, split: Split) -> str:
        return self.title if split.n_classes else self.regressor_title or self.title

    def get_template(self, split: Split) -> Any:
        return self.classifier if split.n_classes else self.regressor

    def has_probabilities(self, split: Split) -> bool:
        return hasattr(self.get_template(split), "predict_proba")

    def get_input_dtype(self, split: Split) -> type:
        """Trees use float32, and each would otherwise convert the input again."""
        return np.float32 if is_tree(self.get_template(split)) else float

    def prepare_rows(self, split: Split) -> np.ndarray:
        """Return all rows of `split`, scaled and cast for this learner."""
        return split.get_transformed_features(self.needs_scaling, self.get_input_dtype(split))

    def build(self, split: Split, random_state: int | None = None, **parameters: Any) -> Any:
        """Return an unfitted clone with the tunable `parameters` and all nested seeds set."""
        model = clone(self.get_template(split))
        seeds = (
            {} if random_state is None else dict.fromkeys(get_seed_parameters(model), random_state)
        )
        tuned = {name: value for name, value in parameters.items() if name in self.tunable}
        return model.set_params(**tuned, **seeds)

    @cached_property
    def parameter_names(self) -> tuple[str, ...]:
        """The tunable parameters, and `random_state` if the learner is randomized."""
        models = [model for model in (self.classifier, self.regressor) if model is not None]
        return (
            (*self.tunable, "random_state")
            if any(map(get_seed_parameters, models))
            else self.tunable
        )

    def get_unavailable_reason(self, split: Split) -> str:
        """Return why this learner cannot be used on `split`, or "" if it can."""
        name = self.get_title(split)
        if self.max_rows and len(split.y) > self.max_rows:
            return f"No {name}: it is too slow beyond {self.max_rows:,} rows."
        if self.max_cells and split.X.size > self.max_cells:
            return f"No {name}: it is too slow beyond {self.max_cells:,} cells."
        if split.n_train < self.min_training_rows:
            return f"No {name}: it needs {self.min_training_rows} training rows."
        if split.n_classes and np.bincount(split.y[split.train]).min() < self.min_rows_per_class:
            return f"No {name}: it needs {self.min_rows_per_class} training rows of each class."
        return ""


LEARNERS: dict[str, Learner] = {
    "tree": Learner(
        "Decision tree",
        DecisionTreeClassifier(),
        DecisionTreeRegressor(),
        needs_scaling=False,
        tunable=TREE_PARAMETERS,
    ),
    "linear": Learner(
        "Logistic regression",
        LogisticRegression(max_iter=1000),
        LinearRegression(),
        regressor_title="Linear regression",
    ),
    "svm": Learner(
        "SVM",
        SVC(),
        # SVR's C and epsilon are in the target's unit, so the target is scaled too.
        TransformedTargetRegressor(SVR(), transformer=StandardScaler()),
        abbreviation=SVM,
        cost=10,
        max_rows=5_000,
    ),
    "svm_calibrated": Learner(
        "Calibrated SVM",
        CalibratedClassifierCV(SVC(), ensemble=False),
        abbreviation=SVM,
        max_rows=5_000,
        min_rows_per_class=12,  # 5-fold calibration needs 5, in every repeated split too
        for_voting_only=True,
    ),
    "knn": Learner(
        "k-NN",
        KNeighborsClassifier(),
        KNeighborsRegressor(),
        abbreviation=KNN,
        cost=4,
        max_rows=25_000,
        min_training_rows=5,
    ),
    "bayes": Learner("Naive Bayes", GaussianNB(), needs_scaling=False),
    "forest": Learner(
        "Random forest",
        RandomForestClassifier(),
        RandomForestRegressor(max_features=1 / 3),  # the default, all features, is plain bagging
        needs_scaling=False,
        tunable=TREE_PARAMETERS,
        cost=10,
        max_rows=5_000,
        max_cells=250_000,
        for_voting_only=True,
    ),
}


def wrap_with_scaler(split: Split, key: str, model: Any) -> Any:
    """Put `model` in a pipeline after a scaler, if the learner `key` gets scaled rows."""
    is_scaled = split.should_scale(LEARNERS[key].needs_scaling)
    return make_pipeline(StandardScaler(), model) if is_scaled else model


def explain_abbreviations(keys: Iterable[str]) -> str:
    """Return the expansions of the abbreviations in the titles of the learners `keys`."""
    pairs = dict(pair for key in keys if (pair := LEARNERS[key].abbreviation))
    return " ".join(f"{abbreviation}: {expansion}." for abbreviation, expansion in pairs.items())


def list_available_learners(split: Split, for_voting: bool) -> tuple[dict[str, str], str]:
    """Return the labels of the available learners by key, and a note on the unavailable ones.

    Abbreviations are expanded in the labels, or in the note if `for_voting` (buttons are narrow).
    """
    labels, reasons, abbreviated_keys = {}, [], []
    for key, learner in LEARNERS.items():
        if learner.get_template(split) is None or (learner.for_voting_only and not for_voting):
            continue
        if reason := learner.get_unavailable_reason(split):
            reasons.append(reason)
            abbreviated_keys.append(key)
        elif learner.abbreviation and not for_voting:
            labels[key] = f"{learner.title} ({learner.abbreviation[1]})"
        else:
            labels[key] = learner.get_title(split)
            abbreviated_keys.append(key)
    return labels, " ".join([explain_abbreviations(abbreviated_keys), *reasons]).strip()


def get_default_voters(split: Split) -> tuple[str, ...]:
    """Return the keys of three different learners that all support soft voting."""
    labels, _ = list_available_learners(split, for_voting=True)
    candidates = ("svm_calibrated", "knn", "bayes") if split.n_classes else ("svm", "knn")
    return ("linear", *[key for key in candidates if key in labels][:1], "tree")
