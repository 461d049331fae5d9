"""One line's R² on many splits of the same rows: the variance due to the split."""

from dataclasses import dataclass

import numpy as np

from core.data.dataset import SplitStrategy
from core.data.encoding import encode_by_target
from core.data.split import Split, split_rows
from core.data.splitters import IndexPair
from core.errors import InputError
from core.linear import SimpleLinearRegression
from core.metrics import r2_score
from core.uncertainty import SCORE_TOLERANCE
from dashboard.runtime.jobs import Job

MIN_SPLITS, MAX_SPLITS = 3, 1000
MIN_USEFUL_SPLITS = 30
ROW_BUDGET, ROWS_PER_STEP = 10_000_000, 125_000  # rows × splits
MAX_SPLITS_PER_STEP, MAX_ENCODED_SPLITS_PER_STEP = 250, 20


@dataclass(frozen=True)
class SplitScores:
    """R² on the splits with seeds 0, 1, 2..., but for those on which it is undefined.

    A time split has repeats in place of seeds.
    """

    seeds: np.ndarray
    train: np.ndarray
    test: np.ndarray
    split_count: int
    strategy: SplitStrategy
    current_train: float  # of the split on show
    current_test: float

    @property
    def median_train(self) -> float:
        return float(np.median(self.train))

    @property
    def median_test(self) -> float:
        return float(np.median(self.test))

    @property
    def central_interval(self) -> list[float]:
        """The range of the middle 90% of the test scores."""
        return list(np.quantile(self.test, [0.05, 0.95]))

    @property
    def undefined_count(self) -> int:
        return self.split_count - len(self.test)

    def count_below(self, score: float) -> int:
        return int((self.test < score - SCORE_TOLERANCE).sum())

    @property
    def share_lower(self) -> float:
        return self.count_below(self.current_test) / len(self.test)

    @property
    def share_higher(self) -> float:
        return float(np.mean(self.test > self.current_test + SCORE_TOLERANCE))


def get_max_splits(split: Split) -> int:
    within_budget = int(float(f"{ROW_BUDGET / len(split.y):.1g}"))
    return min(MAX_SPLITS, max(MIN_USEFUL_SPLITS, within_budget))


class RepeatedSplitJob(Job):
    """Splits and fits one column only: `split_dataset` would encode the whole table each time."""

    def __init__(self, split: Split, feature: str) -> None:
        super().__init__()
        if not split.n_test:
            raise InputError("This view needs test rows. Press “New split” to hold some out.")
        index, dataset = split.get_column_index(feature), split.dataset
        self._x = split.X[np.argsort(split.row_indices), index]
        if index < dataset.n_numeric_features:  # with its blanks, which each split fills anew
            self._x = dataset.features.iloc[:, index].to_numpy(float)
        feature_index = split.columns[index].feature_index
        self._is_target_encoded = feature_index in dataset.target_encoded_features
        if self._is_target_encoded:  # one split's encoding holds the others' test targets
            self._x = dataset.features.iloc[:, feature_index].factorize(sort=True)[0]
        self._dataset, self._test_size = dataset, split.test_size
        self._y, self._n_test = dataset.target.astype(float), split.n_test
        self._random_state = np.random.RandomState()
        self._scores = np.empty((MAX_SPLITS, 2))
        self._current_scores = self._score_split(split.seed)
        self.nbytes = self._x.nbytes + self._y.nbytes + self._scores.nbytes

    def get_scores(self, n_splits: int) -> SplitScores:
        seeds = np.flatnonzero(~np.isnan(self._scores[:n_splits]).any(axis=1))
        if np.isnan(self._current_scores).any() or not len(seeds):
            raise InputError(
                "R² is undefined: the test rows, or the training rows, all have the same target. "
                "Try another test share or a new split."
            )
        train, test = self._scores[seeds].T
        return SplitScores(
            seeds, train, test, n_splits, self._dataset.split_strategy, *self._current_scores
        )

    def _step(self, goal: int) -> None:
        limit = MAX_ENCODED_SPLITS_PER_STEP if self._is_target_encoded else MAX_SPLITS_PER_STEP
        stop = min(goal, self.done + max(1, min(limit, ROWS_PER_STEP // len(self._y))))
        self._scores[self.done : stop] = [
            self._score_split(seed) for seed in range(self.done, stop)
        ]
        self.done = stop

    def _split_rows(self, seed: int) -> IndexPair:
        if self._dataset.split_column:
            return split_rows(self._dataset, self._test_size, 0, repeat=seed)
        # The same rows as `train_test_split` draws, without its overhead.
        self._random_state.seed(seed)
        order = self._random_state.permutation(len(self._y))
        return order[self._n_test :], order[: self._n_test]

    def _score_split(self, seed: int) -> tuple[float, float]:
        """Return the train R² and the test R²."""
        train_rows, test_rows = self._split_rows(seed)
        order, n_train = np.r_[train_rows, test_rows], len(train_rows)
        x, y = self._x[order], self._y[order]
        if self._is_target_encoded:
            x = encode_by_target(self._dataset, self._x, n_train, order)[:, 0]
        train, test = slice(n_train), slice(n_train, None)
        if (blank := np.isnan(x)).any():
            x[blank] = 0 if blank[train].all() else np.nanmedian(x[train])
        predicted = np.full(len(y), y[train].mean())  # if x does not vary, the line is flat
        if np.ptp(x[train]):
            line = SimpleLinearRegression().fit(x[train], y[train])
            predicted = line.coef_[0] * x + line.intercept_
        return r2_score(y[train], predicted[train]), r2_score(y[test], predicted[test])
