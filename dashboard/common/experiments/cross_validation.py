"""Cross-validation of candidate estimators on a split's training rows. No test row is read.

    def validate_depths(split: Split) -> CrossValidationJob:  # its arguments are the cache key
        trees = [LEARNERS["tree"].build(split, 0, max_depth=depth) for depth in DEPTHS]
        return CrossValidationJob(split, trees)

    scores = run_cross_validation(compute_cached(validate_depths, split))
    if scores.best_index is not None:
        depth, mean = DEPTHS[scores.best_index], scores.means[scores.best_index]

For boosting, `CrossValidationJob(split, Stages(booster))` fits once per fold, and candidate i is
the first i + 1 stages. `FoldScores(scores.values[:n])` chooses among the first n candidates.
The matching script step is `dashboard.common.export.cross_validation.add_cross_validation_step`.
"""

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.preprocessing import StandardScaler

from core._internal.aggregation import is_tree, predict_votes
from core.data.encoding import create_encoder
from core.data.resampling import create_folds
from core.data.split import Split
from core.data.splitters import IndexPair
from core.uncertainty import SCORE_TOLERANCE
from dashboard.common.experiments.budget import check_resplit_memory
from dashboard.common.experiments.compared_models import Output
from dashboard.common.experiments.metrics import Metric, find_rare_class, get_leading_metric
from dashboard.runtime.jobs import GeneratorJob
from dashboard.runtime.scheduler import run_jobs

DEFAULT_FOLDS = 5


def compute_means(scores: np.ndarray) -> np.ndarray:
    """The mean of each row. A fold whose score is undefined (NaN) is left out."""
    return pd.DataFrame(scores).mean(axis=1).to_numpy()


def compute_standard_errors(scores: np.ndarray) -> np.ndarray:
    """Each row's standard deviation / √folds. Only approximate, since folds share training rows."""
    return pd.DataFrame(scores).sem(axis=1).to_numpy()


def find_best_index(means: np.ndarray) -> int | None:
    """The first index with the highest value, apart from rounding. None if all are NaN."""
    if np.isnan(means).all():
        return None
    return int(np.argmax(means >= np.nanmax(means) - SCORE_TOLERANCE))


@dataclass(frozen=True, eq=False)
class FoldScores:
    """List the simplest candidate first: it wins a tie."""

    values: np.ndarray  # shape (candidates, folds); NaN if undefined, or if the fit failed

    @property
    def means(self) -> np.ndarray:
        return compute_means(self.values)

    @property
    def standard_errors(self) -> np.ndarray:
        return compute_standard_errors(self.values)

    @property
    def best_index(self) -> int | None:
        return find_best_index(self.means)


class Stages(NamedTuple):
    """As candidates: the first 1, 2, ... `n_estimators` members of an unfitted `core` ensemble."""

    ensemble: Any


type Candidates = Sequence[Any] | Stages


class FoldResult(NamedTuple):
    """One entry for each candidate. The last three are empty unless the job keeps details."""

    scores: np.ndarray
    train_scores: np.ndarray
    predictions: np.ndarray  # shape (candidates, validation rows)
    rare_probabilities: np.ndarray  # likewise, of the rare class; empty unless the metric uses them

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self)


def create_preprocessors(split: Split, needs_scaling: bool) -> list[Any]:
    """The unfitted encoder and scaler that `split` applies, for fitting inside each fold."""
    scaler = StandardScaler() if split.should_scale(needs_scaling) else None
    return [step for step in (create_encoder(split.dataset), scaler) if step]


def predict_output(split: Split, metric: Metric, model: Any, X: np.ndarray) -> Output:
    """The predictions of a fitted `model`, with probabilities only if `metric` needs them."""
    if not metric.needs_probabilities:
        return Output(model.predict(X), None)
    return Output.from_votes(predict_votes(model, X, split.n_classes), split.n_classes)


class CrossValidationJob(GeneratorJob[FoldResult]):
    """Counts folds. A step is one fit, or one stage. The scores equal `cross_val_score`'s.

    `candidates` are unfitted and seeded. `folds` is a count for `create_folds`, or index pairs.
    `metric` defaults to the leading one. `keep_details` adds training scores and predictions.
    """

    def __init__(
        self,
        split: Split,
        candidates: Candidates,
        folds: int | Sequence[IndexPair] = DEFAULT_FOLDS,
        *,
        metric: Metric | None = None,
        needs_scaling: bool = False,
        keep_details: bool = False,
    ) -> None:
        check_resplit_memory(split)
        self.split, self.candidates = split, candidates
        self.folds = create_folds(split, folds) if isinstance(folds, int) else folds
        self.metric = metric or get_leading_metric(split)
        self.needs_scaling = needs_scaling
        scorer = FoldScorer(split, candidates, self.metric, needs_scaling, keep_details)
        super().__init__(scorer.iterate_steps(self.folds))
        self.nbytes = sum(rows.nbytes for fold in self.folds for rows in fold)
        self._working_bytes = 0

    def get_scores(self) -> FoldScores:
        """On the validation rows of the folds that are done. At least one must be."""
        return FoldScores(np.column_stack([result.scores for result in self.results]))

    def get_train_scores(self) -> FoldScores:
        return FoldScores(np.column_stack([result.train_scores for result in self.results]))

    def get_predictions(self, candidate_index: int) -> np.ndarray:
        """For each training row, from the fold that validates on it. NaN if none does."""
        return self._merge_folds([result.predictions[candidate_index] for result in self.results])

    def get_rare_probabilities(self, candidate_index: int) -> np.ndarray:
        """Like `get_predictions`. Requires a rare class, and a metric that needs probabilities."""
        return self._merge_folds(
            [each.rare_probabilities[candidate_index] for each in self.results]
        )

    def _merge_folds(self, fold_values: Sequence[np.ndarray]) -> np.ndarray:
        merged = np.full(self.split.n_train, math.nan)
        for (_, rows), values in zip(self.folds, fold_values, strict=False):
            merged[rows] = values
        return merged

    def _step(self, goal: int) -> None:
        previous_done = self.done
        super()._step(goal)
        # Within a fold, the suspended generator retains a copy of the training rows.
        self.nbytes -= self._working_bytes
        self._working_bytes = self.split.X.nbytes if self.done == previous_done else 0
        self.nbytes += self._working_bytes


def run_cross_validation(job: CrossValidationJob) -> FoldScores:
    """In a page, a slow job gives only its first folds, and the page says "Still fitting"."""
    run_jobs(job.split, [job], len(job.folds))
    return job.get_scores()


@dataclass(frozen=True)
class FoldScorer:
    """The work of a `CrossValidationJob`, as generators that yield None after each fit."""

    split: Split
    candidates: Candidates
    metric: Metric
    needs_scaling: bool = False
    keep_details: bool = False

    def iterate_steps(self, folds: Sequence[IndexPair]) -> Iterator[FoldResult | None]:
        for train, validation in folds:
            yield (yield from self.score_fold(train, validation))

    def score_fold(
        self, train: np.ndarray, validation: np.ndarray
    ) -> Generator[None, None, FoldResult]:
        y_train, y_validation = self.split.y[train], self.split.y[validation]
        scores, train_scores, predictions, rare_probabilities = [], [], [], []
        rare_class = find_rare_class(self.split) if self.metric.needs_probabilities else None
        for outputs in self._iterate_outputs(train, validation):
            scores.append(self.metric.compute(y_validation, *outputs[0]) if outputs else math.nan)
            if self.keep_details and outputs:
                train_scores.append(self.metric.compute(y_train, *outputs[1]))
                predictions.append(outputs[0].predictions)
            elif self.keep_details:
                train_scores.append(math.nan)
                predictions.append(np.full(len(validation), math.nan))
            if self.keep_details and rare_class is not None:
                votes = outputs[0].probabilities if outputs else None
                # Without votes, the predictions are NaN too.
                rare_probabilities.append(
                    predictions[-1] if votes is None else votes[:, rare_class].copy()
                )
            yield
        return FoldResult(*map(np.array, (scores, train_scores, predictions, rare_probabilities)))

    def _preprocess_fold(self, train: np.ndarray, validation: np.ndarray) -> list[np.ndarray]:
        """Return X to fit on, X of `validation`, and with `keep_details`, X of `train` to score.

        Starts from the table, since `split.X` holds medians and categories of all training rows.
        A target encoder gives other values in `fit_transform` than in `transform`.
        """
        split = self.split
        parts = [train, validation, train] if self.keep_details else [train, validation]
        if create_encoder(split.dataset):
            inputs = [split.dataset.features.iloc[split.row_indices[rows]] for rows in parts]
        else:
            inputs = [split.X[rows] for rows in parts]
        for step in create_preprocessors(split, self.needs_scaling):
            X_fit = step.fit_transform(inputs[0], split.y[train])
            inputs = [X_fit, *map(step.transform, inputs[1:])]
        return inputs

    def _iterate_outputs(self, train: np.ndarray, validation: np.ndarray) -> Iterator[list[Output]]:
        """Each candidate's output for each scored X; an empty list if it cannot be fitted."""
        y = self.split.y[train]
        try:
            X, *inputs = self._preprocess_fold(train, validation)
        except ValueError as error:  # a target encoder needs a row for each of its own folds
            _raise_if_invalid_parameter(error)
            yield from ([] for _ in range(_count_candidates(self.candidates)))
            return
        if isinstance(self.candidates, Stages):
            yield from self._iterate_stages(clone(self.candidates.ensemble), X, y, inputs)
            return
        for candidate in self.candidates:
            try:
                model = clone(candidate).fit(X, y)
            except ValueError as error:
                _raise_if_invalid_parameter(error)
                yield []
            else:
                yield [predict_output(self.split, self.metric, model, each) for each in inputs]

    def _iterate_stages(
        self, ensemble: Any, X: np.ndarray, y: np.ndarray, inputs: list[np.ndarray]
    ) -> Iterator[list[Output]]:
        try:
            fit_members = ensemble.prepare_fit(X, y)
            first_members = fit_members(range(1))
        except ValueError as error:
            _raise_if_invalid_parameter(error)
            yield from ([] for _ in range(ensemble.n_estimators))
            return
        if is_tree(ensemble.estimator_):
            inputs = [each.astype(np.float32) for each in inputs]
        n_classes = len(ensemble.classes_) if self.split.n_classes else 0
        totals: list[Any] = [0.0] * len(inputs)
        total_weight = 0.0
        for stage in range(ensemble.n_estimators):
            # After an early stop there is no new member, so the last output repeats.
            for member in fit_members(range(stage, stage + 1)) if stage else first_members:
                total_weight += member.weight
                for index, each in enumerate(inputs):
                    totals[index] += member.weight * member.predict_votes(each, n_classes)
            yield [
                self._convert_votes(ensemble, ensemble.combine_votes(total, total_weight))
                for total in totals
            ]

    def _convert_votes(self, ensemble: Any, votes: np.ndarray) -> Output:
        if not self.split.n_classes:
            return Output(votes[:, 0], None)
        predictions = ensemble.classes_[votes.argmax(axis=1)]
        if not self.metric.needs_probabilities:
            return Output(predictions, None)
        probabilities = np.zeros((len(votes), self.split.n_classes))  # a fold may lack a class
        probabilities[:, ensemble.classes_] = ensemble.convert_to_probabilities(votes)
        return Output(predictions, probabilities)


def _count_candidates(candidates: Candidates) -> int:
    return candidates.ensemble.n_estimators if isinstance(candidates, Stages) else len(candidates)


def _raise_if_invalid_parameter(error: ValueError) -> None:
    """Any other ValueError is due to the fold's rows, such as a single class, and scores NaN."""
    if isinstance(error, TypeError):  # scikit-learn's InvalidParameterError is both
        raise error
