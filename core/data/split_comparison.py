"""Measures how much shuffling flatters a score, with a small forest on a sample of the rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from core.data.dataset import Dataset, SplitColumn
from core.data.split import Split, split_dataset
from core.errors import InputError
from core.forest import RandomForestClassifier, RandomForestRegressor

TREE_COUNT = 30
TEST_SIZE, SEED = 0.25, 42  # the defaults of most lessons
MAX_ROWS, MAX_CELLS = 2000, 60_000
MIN_SAMPLED_GROUPS = 20
MIN_R2_GAP, MIN_STANDARD_ERRORS = 0.05, 2.5
CONCLUSIVE_ERROR_RATIO = 3  # for few test rows, whose standard error is large


@dataclass(frozen=True)
class SplitComparison:
    """Test accuracy, or R², of the same model on two splits."""

    shuffled_score: float
    separated_score: float  # on later dates or new groups
    row_count: int  # in the sample


def compare_splits(dataset: Dataset, column: SplitColumn) -> SplitComparison:
    sample = _sample_dataset(dataset, column)
    scores = []
    for each in (replace(sample, split_column=None), sample):
        split = split_dataset(each, TEST_SIZE, SEED)
        X = split.get_transformed_features(needs_scaling=False)
        scores.append(_fit_forest(split).score(X[split.test], split.y[split.test]))
    return SplitComparison(scores[0], scores[1], len(sample.target))


def is_flattered_by_shuffling(dataset: Dataset, column: SplitColumn) -> bool:
    """Whether the rows that `column` holds out are clearly easier given their neighbours.

    Out-of-bag predictions stand for a shuffled split, so both errors are of the same rows.
    """
    sample = _sample_dataset(dataset, column)
    split, all_rows = split_dataset(sample, TEST_SIZE, SEED), split_dataset(sample, 0, SEED)
    if split.n_test < 3:
        return False
    forest, oob_forest = _fit_forest(split), _fit_forest(all_rows, oob_score=True)
    X_test = split.get_transformed_features(needs_scaling=False)[split.test]
    if split.n_classes:
        predicted, oob_predicted = forest.predict_proba(X_test), oob_forest.oob_decision_function_
    else:
        predicted, oob_predicted = forest.predict(X_test), oob_forest.oob_prediction_
    rows = split.row_indices[split.test]
    errors = _compute_squared_errors(split, split.y[split.test], predicted)
    oob_errors = _compute_squared_errors(all_rows, all_rows.y, oob_predicted)[rows]
    gaps = errors - oob_errors
    variance = _convert_to_targets(split, split.y[split.test]).var(axis=0).sum()
    standard_error = gaps.std(ddof=1) / np.sqrt(len(gaps))
    is_clear = (
        gaps.mean() > MIN_STANDARD_ERRORS * standard_error
        or errors.mean() > CONCLUSIVE_ERROR_RATIO * oob_errors.mean()
    )
    return bool(is_clear and gaps.mean() > MIN_R2_GAP * variance)


def _convert_to_targets(split: Split, y: np.ndarray) -> np.ndarray:
    return np.eye(len(split.classes))[y] if split.n_classes else y[:, None]


def _compute_squared_errors(split: Split, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """For classes, of the probabilities. A class that was never learnt has probability 0."""
    residuals, predicted = _convert_to_targets(split, y).copy(), predicted.reshape(len(y), -1)
    residuals[:, : predicted.shape[1]] -= predicted
    return np.square(residuals).sum(axis=1)


def _fit_forest(split: Split, oob_score: bool = False) -> Any:
    forest_class = RandomForestClassifier if split.n_classes else RandomForestRegressor
    # A narrow table gets all columns at each split, or else noise would hide the dates.
    max_features = min(len(split.columns), max(5, int(len(split.columns) ** 0.5)))
    forest = forest_class(
        TREE_COUNT, max_features=max_features, oob_score=oob_score, random_state=SEED
    )
    X = split.get_transformed_features(needs_scaling=False)
    return forest.fit(X[split.train], split.y[split.train])


def _sample_dataset(dataset: Dataset, column: SplitColumn) -> Dataset:
    """Return a bounded sample that is split by `column`. Groups keep their repeats."""
    row_count = min(MAX_ROWS, MAX_CELLS // dataset.features.shape[1])
    if len(dataset.target) <= row_count:
        return replace(dataset, split_column=column)
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(dataset.target))
    if column.strategy == "group":
        groups = pd.Series(rng.permutation(len(column.labels) + 1)[column.codes[rows]], rows)
        groups = groups.groupby(groups).head(row_count // MIN_SAMPLED_GROUPS)
        rows = groups.sort_values(kind="stable").index.to_numpy()
    rows = np.sort(rows[:row_count])
    if np.ptp(column.codes[rows]) == 0:
        raise InputError(f"Nearly all rows have the same “{column.name}”.")
    return replace(
        dataset,
        features=dataset.features.iloc[rows],
        target=dataset.target[rows],
        file_row_numbers=dataset.row_numbers[rows],
        split_column=replace(column, codes=column.codes[rows]),
    )
