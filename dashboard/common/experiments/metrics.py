"""Which class is rare, and which metric a page leads with."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from core.data.split import Split
from core.metrics import accuracy_score, balanced_accuracy_score, r2_score, roc_auc_score

# A class is rare if the commonest class has more than this many times its training rows. Of two
# classes, that is one with under 20% of the rows.
RARE_CLASS_RATIO = 4
# A class with fewer training rows is ignored: it has too few test rows to score a model on.
MIN_RARE_CLASS_ROWS = 5


def find_rare_class(split: Split) -> int | None:
    """Return the index of the smallest rare class among the training rows, or None."""
    if not split.n_classes:
        return None
    counts = np.bincount(split.y[split.train])
    is_rare = (counts >= MIN_RARE_CLASS_ROWS) & (counts * RARE_CLASS_RATIO < counts.max())
    return int(np.where(is_rare, counts, np.inf).argmin()) if is_rare.any() else None


def compute_auc(y: np.ndarray, probabilities: np.ndarray) -> float:
    """The mean AUC of each class in `y` against the rest. NaN if `y` has one class.

    `y` holds column indices of `probabilities`. A class without a column is in "the rest" only.
    """
    classes = np.flatnonzero(np.bincount(y)[: probabilities.shape[1]])
    if probabilities.shape[1] == 2 and y.max(initial=0) < 2:  # both classes have the same AUC
        classes = classes[-1:]
    areas = [roc_auc_score(y == index, probabilities[:, index]) for index in classes]
    return float(np.mean(areas)) if areas else math.nan


@dataclass(frozen=True)
class Metric:
    """A score where higher is better."""

    key: str  # scikit-learn's `scoring` name for two classes
    label: str
    function: Callable[[np.ndarray, np.ndarray], float]
    needs_probabilities: bool = False

    def compute(
        self, y: np.ndarray, predictions: np.ndarray, probabilities: np.ndarray | None = None
    ) -> float:
        """Score rows whose target is `y`, as in `Split.y`. NaN if the score is undefined.

        `probabilities` has shape (rows, classes); vote shares serve too. It is required if
        `needs_probabilities`, and ignored otherwise.
        """
        output = probabilities if self.needs_probabilities else predictions
        if output is None:
            raise ValueError(f"The metric {self.key!r} requires probabilities.")
        return self.function(y, output) if len(y) else math.nan


ACCURACY = Metric("accuracy", "Accuracy", accuracy_score)
BALANCED_ACCURACY = Metric("balanced_accuracy", "Balanced accuracy", balanced_accuracy_score)
AUC = Metric("roc_auc", "AUC", compute_auc, needs_probabilities=True)
R2 = Metric("r2", "R²", r2_score)
METRICS = frozendict({metric.key: metric for metric in (ACCURACY, AUC, BALANCED_ACCURACY, R2)})


def get_leading_metric(split: Split) -> Metric:
    """R² for a number. AUC if a class is rare, since ignoring it costs little accuracy."""
    if not split.n_classes:
        return R2
    return ACCURACY if find_rare_class(split) is None else AUC


def list_metrics(split: Split) -> list[Metric]:
    """The metrics that apply to the target of `split`."""
    return [ACCURACY, AUC, BALANCED_ACCURACY] if split.n_classes else [R2]
