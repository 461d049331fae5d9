"""Scores, baselines and confusion matrices for cards and charts."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from core import metrics
from core.data.split import Split
from core.uncertainty import PairedDifference, compute_accuracy_interval, compute_paired_difference
from dashboard.common.experiments.metrics import compute_auc, find_rare_class


@dataclass(frozen=True)
class RareClassScore:
    """What a page leads with where a class is rare."""

    classes: tuple[str, ...]
    class_index: int
    auc: float  # see `compute_auc`
    n_rare: int  # scored rows of the rare class
    n_found: int
    n_false_alarms: int


@dataclass(frozen=True)
class Accuracy:
    value: float
    n_rows: int
    rare: RareClassScore | None = None
    has_independent_rows: bool = True  # an interval assumes that

    @classmethod
    def from_test_rows(cls, split: Split, value: float) -> Accuracy:
        return cls(value, split.n_test, has_independent_rows=split.strategy == "random")

    @property
    def n_correct(self) -> int:
        return round(self.value * self.n_rows)

    @property
    def interval(self) -> tuple[float, float]:
        return compute_accuracy_interval(self.value, self.n_rows)


@dataclass(frozen=True)
class RegressionMetrics:
    mse: float
    rmse: float
    mae: float
    r2: float
    mean: float  # `mean` and `variance` describe the scored rows' target
    variance: float
    n_rows: int

    @property
    def value(self) -> float:
        """R², by which regressors are ranked."""
        return self.r2


Score = Accuracy | RegressionMetrics


def compute_regression_metrics(y: np.ndarray, predictions: np.ndarray) -> RegressionMetrics:
    return RegressionMetrics(
        mse=metrics.mean_squared_error(y, predictions),
        rmse=metrics.root_mean_squared_error(y, predictions),
        mae=metrics.mean_absolute_error(y, predictions),
        r2=metrics.r2_score(y, predictions),
        mean=float(y.mean()),
        variance=float((y - y[0]).var()),
        n_rows=len(y),
    )


def compute_score(y: np.ndarray, predictions: np.ndarray, n_classes: int) -> Score | None:
    """Return None if `y` is empty."""
    if len(y) == 0:
        return None
    if n_classes:
        return Accuracy(metrics.accuracy_score(y, predictions), len(y))
    return compute_regression_metrics(y, predictions)


def score_rows(
    split: Split, rows: slice | np.ndarray, predictions: np.ndarray, auc: float | None
) -> Score | None:
    """`compute_score` on `rows`, with `rare` set if a class is rare and `auc` is given."""
    y, predicted = split.y[rows], predictions[rows]
    score = compute_score(y, predicted, split.n_classes)
    if isinstance(score, Accuracy) and split.strategy != "random":
        score = replace(score, has_independent_rows=False)
    if auc is None or not isinstance(score, Accuracy) or (index := find_rare_class(split)) is None:
        return score
    is_rare, is_called_rare = y == index, predicted == index
    masks = is_rare, is_rare & is_called_rare, ~is_rare & is_called_rare
    counts = (int(mask.sum()) for mask in masks)
    return replace(score, rare=RareClassScore(split.classes, index, auc, *counts))


def score_votes(
    split: Split, rows: slice | np.ndarray, predictions: np.ndarray, votes: np.ndarray | None
) -> Score | None:
    """`score_rows`, with the AUC of `votes`. Both arrays cover every row of `split`."""
    if votes is None or find_rare_class(split) is None:
        return score_rows(split, rows, predictions, None)
    return score_rows(split, rows, predictions, compute_auc(split.y[rows], votes[rows]))


def get_rare_score(score: Score | None) -> RareClassScore | None:
    return score.rare if isinstance(score, Accuracy) else None


def get_leading_value(score: Score) -> float:
    """AUC where a class is rare, and otherwise accuracy or R²."""
    return rare.auc if (rare := get_rare_score(score)) else score.value


def compute_leading_gap(score: Score | None, baseline: Score | None) -> float:
    """0 if either is missing."""
    return get_leading_value(score) - get_leading_value(baseline) if score and baseline else 0


def compare_on_test(
    split: Split, predictions: np.ndarray, baseline_predictions: np.ndarray
) -> PairedDifference | None:
    """Both arrays cover every row of `split`. Return None if it has no test rows."""
    if not split.n_test:
        return None
    test = split.test
    return compute_paired_difference(
        split.y[test],
        predictions[test],
        baseline_predictions[test],
        split.n_classes,
        clusters=split.get_clusters(test),
    )


class MisclassifiedRows(NamedTuple):
    """Indices of the rows that a model, its baseline or both misclassify."""

    only_model: np.ndarray
    only_baseline: np.ndarray
    both: np.ndarray


def get_scored_rows(split: Split) -> np.ndarray:
    """Return the indices of the test rows, or of the training rows if there are none."""
    return np.arange(split.n_train if split.n_test else 0, len(split.y))


def partition_by_correctness(
    split: Split, predictions: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Split `rows` into (correctly, incorrectly) classified indices."""
    is_correct = predictions[rows] == split.y[rows]
    return rows[is_correct], rows[~is_correct]


def find_misclassified_rows(
    split: Split, predictions: np.ndarray, baseline_predictions: np.ndarray
) -> MisclassifiedRows:
    rows = get_scored_rows(split)
    model_errors = predictions[rows] != split.y[rows]
    baseline_errors = baseline_predictions[rows] != split.y[rows]
    return MisclassifiedRows(
        rows[model_errors & ~baseline_errors],
        rows[baseline_errors & ~model_errors],
        rows[model_errors & baseline_errors],
    )


def compute_majority_baseline(split: Split, rows: slice | np.ndarray) -> tuple[str, float]:
    """Return the most frequent training class, and its accuracy as a prediction on `rows`."""
    majority_class = np.bincount(split.y[split.train]).argmax()
    return split.classes[majority_class], float(np.mean(split.y[rows] == majority_class))


def is_at_most_baseline(split: Split, rows: slice | np.ndarray, value: float) -> bool:
    """Whether the score `value` on `rows` is no higher than that of a constant prediction."""
    return value < (compute_majority_baseline(split, rows)[1] if split.n_classes else 0) + 1e-9


@dataclass(frozen=True)
class ConfusionMatrix:
    counts: np.ndarray  # see `compute_confusion_counts`
    classes: tuple[str, ...]

    @classmethod
    def from_test_rows(cls, split: Split, predictions: np.ndarray) -> ConfusionMatrix:
        counts = compute_confusion_counts(
            split.y[split.test], predictions[split.test], len(split.classes)
        )
        return cls(counts, split.classes)

    @property
    def n_correct(self) -> int:
        return int(np.trace(self.counts))

    @property
    def n_incorrect(self) -> int:
        return int(self.counts.sum()) - self.n_correct

    @property
    def predicts_one_class(self) -> bool:
        return bool(self.counts.any(axis=0).sum() == 1)

    @property
    def most_frequent_error(self) -> tuple[str, str, int]:
        """(actual class, predicted class, count) of the largest off-diagonal entry."""
        errors = self.counts - np.diag(np.diag(self.counts))
        actual, predicted = np.unravel_index(errors.argmax(), errors.shape)
        return self.classes[actual], self.classes[predicted], int(errors.max())


def compute_confusion_counts(y: np.ndarray, predictions: np.ndarray, n_classes: int) -> np.ndarray:
    """Entry [i, j] counts the rows of class i that were predicted as class j."""
    return np.bincount(y * n_classes + predictions, minlength=n_classes**2).reshape(n_classes, -1)
