"""The `Dataset` type: features, target and metadata, as every experiment takes them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

type AxisRange = tuple[float, float]
type ColumnStrategy = Literal["time", "group"]
type SplitStrategy = Literal["random"] | ColumnStrategy

MAX_CATEGORIES = 20  # a text feature with more does not get a column for each


@dataclass(frozen=True)
class DataFactory:
    """A function that returns (X, y), and the keyword arguments that produced a data set."""

    function: Callable[..., tuple[np.ndarray, np.ndarray]]
    kwargs: Mapping[str, Any]

    def __call__(self, **overrides: Any) -> tuple[np.ndarray, np.ndarray]:
        return self.function(**{**self.kwargs, **overrides})


@dataclass(frozen=True, eq=False)
class SplitColumn:
    """The dates or groups that decide which rows are tested. It need not be a feature."""

    strategy: ColumnStrategy
    name: str
    codes: np.ndarray  # per row, an index into `labels`; blanks are -1, so they count as earliest
    labels: pd.Index  # the sorted distinct values

    @classmethod
    def from_series(cls, strategy: ColumnStrategy, column: pd.Series) -> Self:
        return cls(strategy, str(column.name), *column.factorize(sort=True))


@dataclass(frozen=True, eq=False)
class FeatureRows:
    """Rows to predict, with the columns of `Dataset.features`."""

    features: pd.DataFrame
    row_numbers: np.ndarray
    notes: tuple[str, ...] = ()  # on how their file was read
    caveats: tuple[str, ...] = ()  # on cells that the model knows nothing about

    @cached_property
    def nbytes(self) -> int:
        return int(self.features.memory_usage(deep=True).sum()) + self.row_numbers.nbytes


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    features: pd.DataFrame  # numeric columns (NaN if missing) first, then text columns
    target: np.ndarray  # class labels or numeric values, shape (n_rows,)
    target_name: str
    is_classification: bool
    # Only "generated" data have independent fresh rows; "simulated" rows depend on each other.
    origin: Literal["generated", "simulated", "real", "upload"] = "real"
    split_column: SplitColumn | None = None  # None for a random split
    suggested_split_column: SplitColumn | None = None  # set if shuffling flatters the scores
    merges_categories: bool = False  # beyond MAX_CATEGORIES, in place of target encoding
    credit: str = ""  # attribution for a table that exported code embeds
    notes: tuple[str, ...] = ()  # messages on what preprocessing changed in an upload
    file_row_numbers: np.ndarray | None = None  # uploads only; use `row_numbers`
    unlabeled_rows: FeatureRows | None = None  # an upload's rows with a blank target
    target_scale: float = 1.0  # `target` times this is the value in the user's file
    class_names: Mapping[Any, str] = frozendict()  # display names of integer labels
    descriptions: Mapping[str, str] = frozendict()  # by feature name; includes units
    # Conversion factor by unit name. The first entry is the unit of `target`.
    units: Mapping[str, float] = frozendict(units=1.0, thousandths=1e3, thousands=1e-3)
    default_features: tuple[str, ...] = ()  # plotted by default; ranked from the data if empty
    # By column name. Fixed, so that the axes do not depend on the noise level.
    axis_ranges: Mapping[str, AxisRange] = frozendict()
    factory: DataFactory | None = None  # regenerates (X, y), for resampling and exported code
    true_function: Callable[[np.ndarray], np.ndarray] | None = None  # the noise-free target

    @property
    def split_strategy(self) -> SplitStrategy:
        return self.split_column.strategy if self.split_column else "random"

    @property
    def unit(self) -> str:
        return next(iter(self.units))

    @property
    def target_title(self) -> str:
        return self.target_name if self.unit == "units" else f"{self.target_name} ({self.unit})"

    @property
    def row_numbers(self) -> np.ndarray:
        """Each row's number as a spreadsheet shows the user's file; 1 to n for built-in data."""
        return (
            np.arange(1, len(self.target) + 1)
            if self.file_row_numbers is None
            else self.file_row_numbers
        )

    @cached_property
    def n_classes(self) -> int:
        return len(pd.unique(self.target)) if self.is_classification else 0

    @cached_property
    def n_numeric_features(self) -> int:
        return sum(pd.api.types.is_numeric_dtype(dtype) for dtype in self.features.dtypes)

    @cached_property
    def high_cardinality_features(self) -> tuple[int, ...]:
        """The indices of the text features with more than `MAX_CATEGORIES` categories."""
        indices = range(self.n_numeric_features, self.features.shape[1])
        return tuple(i for i in indices if self.features.iloc[:, i].nunique() > MAX_CATEGORIES)

    @property
    def target_encoded_features(self) -> tuple[int, ...]:
        return () if self.merges_categories else self.high_cardinality_features

    @cached_property
    def nbytes(self) -> int:
        columns = filter(None, {self.split_column, self.suggested_split_column})
        split_bytes = sum(column.codes.nbytes + column.labels.nbytes for column in columns)
        other_bytes = self.target.nbytes + split_bytes + getattr(self.unlabeled_rows, "nbytes", 0)
        return int(self.features.memory_usage(deep=True).sum()) + other_bytes

    def get_class_name(self, label: Any) -> str:
        return self.class_names.get(label, f"{label:.15g}" if isinstance(label, float) else label)

    def get_axis_range(self, name: str, values: np.ndarray) -> AxisRange:
        """Return the default range of column `name`, extended to contain `values` plus a margin."""
        low, high = float(values.min()), float(values.max())
        if name in self.axis_ranges:
            default_low, default_high = self.axis_ranges[name]
            return min(default_low, low - 0.1), max(default_high, high + 0.1)
        margin = 0.06 * (high - low) or max(1.0, abs(low) / 10)
        return low - margin, high + margin
