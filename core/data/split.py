"""A data set's training and test rows, encoded. Scaling is fitted on the training rows only."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from sklearn.preprocessing import StandardScaler

from core._internal.parallel import create_slices
from core.data.dataset import AxisRange, Dataset, SplitStrategy
from core.data.encoding import Column, encode_features
from core.data.leakage import standardize
from core.data.splitters import IndexPair, split_at_random, split_by_group, split_by_time
from core.errors import InputError

BLOCK_CELLS = 2**21  # batch size, so that a large table is not copied twice
TIME_CLUSTER_COUNT = 5


@dataclass(frozen=True, eq=False)
class Split:
    """X and y hold the training rows first, then the test rows."""

    dataset: Dataset
    row_indices: np.ndarray  # index of each row in `dataset`
    n_train: int
    X: np.ndarray
    y: np.ndarray  # class indices or numeric values
    columns: tuple[Column, ...]
    classes: tuple[str, ...]  # classes absent from the training rows come last
    n_classes: int  # among training rows; 0 for regression
    test_size: float
    seed: int  # 0 for a time split, which has no randomness
    _transformed_cache: WeakValueDictionary[tuple[bool, type], np.ndarray] = field(
        default_factory=WeakValueDictionary, init=False
    )

    @property
    def strategy(self) -> SplitStrategy:
        return self.dataset.split_strategy

    @property
    def n_test(self) -> int:
        return len(self.y) - self.n_train

    @property
    def train(self) -> slice:
        return slice(0, self.n_train)

    @property
    def test(self) -> slice:
        return slice(self.n_train, len(self.y))

    def get_row_numbers(self, indices: Any = slice(None)) -> np.ndarray:
        """Return the row numbers, in the uploaded file, of the rows at `indices` of X."""
        return self.dataset.row_numbers[self.row_indices[indices]]

    def get_clusters(self, indices: Any) -> np.ndarray | None:
        """Label the dependent rows among `indices`, by group or period. None if split at random."""
        if not (column := self.dataset.split_column):
            return None
        values, ranks = np.unique(column.codes[self.row_indices[indices]], return_inverse=True)
        return ranks if column.strategy == "group" else ranks * TIME_CLUSTER_COUNT // len(values)

    @property
    def nbytes(self) -> int:
        # A snapshot, so another thread may insert concurrently.
        cached_arrays = (ref() for ref in self._transformed_cache.valuerefs())
        return sum(
            getattr(array, "nbytes", 0)
            for array in (self.X, self.y, self.row_indices, *cached_arrays)
        )

    @cached_property
    def scaler(self) -> StandardScaler:
        return StandardScaler().fit(self.X[self.train])

    def should_scale(self, needs_scaling: bool) -> bool:
        """Uploads are scaled for trees too: in float32, 1700000000 and 1700000001 are equal."""
        origin = self.dataset.origin
        return origin == "upload" or (needs_scaling and origin != "generated")

    def transform_features(self, X: np.ndarray, needs_scaling: bool) -> np.ndarray:
        return self.scaler.transform(X) if self.should_scale(needs_scaling) else X

    def get_transformed_features(self, needs_scaling: bool, dtype: type = float) -> np.ndarray:
        """Return `transform_features(self.X)` as `dtype`, cached while a caller references it."""
        key = (self.should_scale(needs_scaling), dtype)
        if key == (False, float):
            return self.X
        if (X := self._transformed_cache.get(key)) is None:
            X = np.empty(self.X.shape, dtype)
            for rows in create_slices(len(X), BLOCK_CELLS // len(self.columns)):
                X[rows] = self.transform_features(self.X[rows], needs_scaling)
            self._transformed_cache[key] = X
        return X

    def get_column_index(self, key: str) -> int:
        return [column.key for column in self.columns].index(key)

    def get_axis_range(self, column: int) -> AxisRange:
        return self.dataset.get_axis_range(self.columns[column].name, self.X[:, column])

    @property
    def target_axis_range(self) -> AxisRange:
        return self.dataset.get_axis_range(self.dataset.target_name, self.y)

    @cached_property
    def ranked_column_keys(self) -> list[str]:
        """Column keys in plotting order: defaults, then by unique values and target correlation."""
        step = max(1, self.n_train // 5000)
        X, y = self.X[self.train][::step], self.y[self.train][::step]
        targets = np.eye(self.n_classes)[y] if self.n_classes else y[:, None]
        correlations = np.abs(standardize(X).T @ standardize(targets)).max(axis=1)
        # Columns with under 10 unique values rank lower, because their points overlap.
        unique_counts = np.array([min(len(np.unique(column)), 10) for column in X.T])
        ranked_keys = [self.columns[i].key for i in np.lexsort((-correlations, -unique_counts))]
        return list(dict.fromkeys([*self.dataset.default_features, *ranked_keys]))


def split_dataset(dataset: Dataset, test_size: float, seed: int, repeat: int = 0) -> Split:
    """A `test_size` of 0 trains on all rows. For `repeat`, see `resampling.create_resplit`."""
    train, test = split_rows(dataset, test_size, seed, repeat)
    rows, n_train = np.r_[train, test], len(train)
    seed = 0 if dataset.split_strategy == "time" else seed + repeat
    y = dataset.target[rows]
    if dataset.is_classification and len(train_labels := sorted(set(y[:n_train].tolist()))) < 2:
        raise InputError(
            "The earlier rows have only one class. Choose another test share, or another split."
            if dataset.split_strategy == "time"
            else "The training rows have only one class. Change the split seed."
        )
    X, columns = encode_features(dataset, n_train, rows)
    if not dataset.is_classification:
        return Split(dataset, rows, n_train, X, y.astype(float), columns, (), 0, test_size, seed)
    labels = train_labels + sorted(set(dataset.target.tolist()) - set(train_labels))
    index_by_label = {label: index for index, label in enumerate(labels)}
    class_indices = np.array([index_by_label[label] for label in y.tolist()])
    names = tuple(dataset.get_class_name(label) for label in labels)
    n_classes = len(train_labels)
    return Split(
        dataset, rows, n_train, X, class_indices, columns, names, n_classes, test_size, seed
    )


def split_rows(dataset: Dataset, test_size: float, seed: int, repeat: int = 0) -> IndexPair:
    """Return the training and test row indices. Each is shuffled, so a prefix is a sample."""
    rows, column = np.arange(len(dataset.target)), dataset.split_column
    if not test_size:
        return rows, rows[:0]
    if not column:
        return split_at_random(rows, test_size, seed + repeat)
    if column.strategy == "group":
        return split_by_group(column.codes, test_size, seed + repeat)
    return split_by_time(column.codes, test_size, repeat)
