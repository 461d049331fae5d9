"""A classifier's predictions on the test rows at any decision threshold, without a refit."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from core._internal.parallel import create_slices
from core.data.split import Split
from core.metrics import precision_score, recall_score, roc_auc_score
from dashboard.common.experiments.incremental_ensemble import IncrementalEnsemble, Stage
from dashboard.common.experiments.learners import LEARNERS
from dashboard.common.experiments.metrics import find_rare_class
from dashboard.common.experiments.scores import ConfusionMatrix, compute_confusion_counts
from dashboard.common.experiments.voting import Prediction
from dashboard.runtime.jobs import GeneratorJob
from dashboard.runtime.scheduler import wait_for_result

DEFAULT_THRESHOLD = 0.5
VOTES_PER_STEP = 400_000  # rows × members, for trees
MIN_ROWS_PER_STEP = 64


@dataclass(frozen=True)
class DecisionRule:
    positive: int  # the index of the class that counts as positive
    threshold: float = DEFAULT_THRESHOLD


@dataclass(frozen=True, eq=False)
class ModelOutput:
    title: str
    predictions: np.ndarray  # for every row of the split
    # For the test rows only. A model without probabilities gives its vote shares.
    probabilities: np.ndarray

    @classmethod
    def from_prediction(cls, title: str, split: Split, prediction: Prediction) -> ModelOutput:
        return cls(title, prediction.predictions, prediction.votes[split.test])

    @classmethod
    def from_stage(cls, title: str, ensemble: IncrementalEnsemble, stage: Stage) -> ModelOutput:
        """Waits for a job that predicts the probabilities, unless the target is a number."""
        split, probabilities = ensemble.split, np.empty(0)
        if split.n_classes:
            probabilities = wait_for_result(split, predict_test_probabilities, ensemble, stage.size)
        return cls(title, stage.predictions, probabilities)


@dataclass(frozen=True, eq=False)
class ThresholdResult:
    """Each array has one entry per test row."""

    title: str
    rule: DecisionRule
    is_positive: np.ndarray
    scores: np.ndarray
    predictions: np.ndarray
    matrix: ConfusionMatrix
    precision: float
    recall: float
    auc: float

    @property
    def class_name(self) -> str:
        return self.matrix.classes[self.rule.positive]

    @property
    def n_positives(self) -> int:
        return int(self.matrix.counts[self.rule.positive].sum())

    @property
    def n_negatives(self) -> int:
        return len(self.scores) - self.n_positives

    @property
    def n_true_positives(self) -> int:
        return int(self.matrix.counts[self.rule.positive, self.rule.positive])

    @property
    def n_false_positives(self) -> int:
        return int(self.matrix.counts[:, self.rule.positive].sum()) - self.n_true_positives

    @property
    def has_binary_scores(self) -> bool:
        return bool(np.isin(self.scores, (0, 1)).all())


def get_default_positive(split: Split) -> int:
    """The rare class, or else the smallest one that has test rows; the last among equals."""
    if (rare_class := find_rare_class(split)) is not None:
        return rare_class
    counts, tested = np.bincount(split.y), set(np.unique(split.y[split.test]).tolist())
    return min(range(split.n_classes), key=lambda i: (i not in tested, counts[i], -i))


def compute_positive_scores(probabilities: np.ndarray, positive: int) -> np.ndarray:
    """Each row's score for the class at index `positive`, which wins above 0.5.

    With more than two classes, its probability is weighed against the likeliest other class's.
    """
    own = probabilities[:, positive]
    if probabilities.shape[1] == 2:
        return own
    return own / (own + np.delete(probabilities, positive, axis=1).max(axis=1))


def apply_threshold(probabilities: np.ndarray, positive: int, threshold: float) -> np.ndarray:
    """Class indices: `positive` if its score reaches `threshold`, else the likeliest other."""
    others = np.where(np.arange(probabilities.shape[1]) == positive, -1, probabilities)
    # The tolerance keeps a share such as 0.1 + 0.7 from missing 0.8 by a rounding error.
    is_reached = compute_positive_scores(probabilities, positive) >= threshold - 1e-12
    return np.where(is_reached, positive, others.argmax(axis=1))


def evaluate_rule(split: Split, model: ModelOutput, rule: DecisionRule) -> ThresholdResult:
    """At DEFAULT_THRESHOLD the predictions are the model's own, so that it breaks the ties."""
    y, predictions = split.y[split.test], model.predictions[split.test]
    if rule.threshold != DEFAULT_THRESHOLD:
        predictions = apply_threshold(model.probabilities, rule.positive, rule.threshold)
    is_positive, is_predicted = y == rule.positive, predictions == rule.positive
    scores = compute_positive_scores(model.probabilities, rule.positive)
    counts = compute_confusion_counts(y, predictions, len(split.classes))
    return ThresholdResult(
        model.title,
        rule,
        is_positive,
        scores,
        predictions,
        ConfusionMatrix(counts, split.classes),
        precision=precision_score(is_positive, is_predicted),
        recall=recall_score(is_positive, is_predicted),
        auc=roc_auc_score(is_positive, scores),
    )


def predict_test_probabilities(
    ensemble: IncrementalEnsemble, size: int
) -> GeneratorJob[np.ndarray]:
    def iterate_steps() -> Iterator[np.ndarray | None]:
        split, row_cost = ensemble.split, size * LEARNERS[ensemble.config.estimator].cost
        probabilities = np.empty((split.n_test, split.n_classes))
        for rows in create_slices(split.n_test, max(MIN_ROWS_PER_STEP, VOTES_PER_STEP // row_cost)):
            probabilities[rows] = ensemble.predict_proba(size, split.X[split.test][rows])
            yield None
        yield probabilities

    return GeneratorJob(iterate_steps())
