"""One row with some values changed, and an ensemble's answers for it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from core._internal.aggregation import select_predictions
from core.data.dataset import Dataset, FeatureRows
from core.data.new_rows import RowEncoder
from core.data.split import Split
from dashboard.common.experiments.predictors import MemberVotes, Predictor
from dashboard.runtime.jobs import GeneratorJob, create_single_step_job
from dashboard.runtime.scheduler import wait_for_result

MAX_OFFERED_CATEGORIES, MAX_PLOTTED_CATEGORIES = 200, 12
CURVE_POINTS, LISTED_ROWS = 100, 7
RANGE_MARGIN = 0.1  # of a feature's range, so that a value can leave the table's

# Pairs of a feature's index and its new value. A category is its index in `FeatureRange`.
type Edits = tuple[tuple[int, float], ...]


@dataclass(frozen=True)
class FeatureRange:
    """The values that an edit can give a feature."""

    minimum: float
    maximum: float
    step: float = 1
    categories: tuple[str, ...] = ()  # the most frequent first

    def clamp(self, value: float) -> float:
        value = min(self.maximum, max(self.minimum, value))
        return round(value) if self.categories else float(value)

    def decode(self, value: float) -> Any:
        return self.categories[int(value)] if self.categories else value


@dataclass(frozen=True)
class RowSelection:
    source: str  # "known", "blank" or "file"
    rows: FeatureRows
    position: int  # among `rows`
    feature_index: int  # of the feature that is being edited
    edits: Edits
    actual: float | None = None  # a class index or a value, if the row has a target

    @property
    def row_number(self) -> int:
        return int(self.rows.row_numbers[self.position])

    @property
    def listed_positions(self) -> range:
        start = self.position - self.position % LISTED_ROWS
        return range(start, min(start + LISTED_ROWS, len(self.rows.features)))


@dataclass(frozen=True)
class RowPrediction:
    """Each `*votes` has one entry for each class, or one value, on its last axis."""

    features: pd.DataFrame  # the edited row
    votes: np.ndarray
    original_votes: np.ndarray
    listed_votes: np.ndarray  # of the unedited rows at `listed_positions`
    members: MemberVotes
    curve_values: list[Any]  # of the selected feature
    curve_votes: np.ndarray


def compute_feature_range(dataset: Dataset, feature_index: int) -> FeatureRange:
    column = dataset.features.iloc[:, feature_index].dropna()
    if feature_index >= dataset.n_numeric_features:
        categories = tuple(column.value_counts().index[:MAX_OFFERED_CATEGORIES])
        return FeatureRange(0, len(categories) - 1, categories=categories)
    low, high = (float(column.min()), float(column.max())) if len(column) else (0.0, 0.0)
    width = high - low or max(1.0, abs(low))
    decimals = 2 - math.floor(math.log10(width))
    if is_whole := not (column % 1).any():
        decimals = min(0, decimals)
    margin = 0 if is_whole and high > low else RANGE_MARGIN * width
    step = 10.0**-decimals
    minimum = math.floor((max(0, low - margin) if low >= 0 else low - margin) / step) * step
    maximum = math.ceil((high + margin) / step) * step
    return FeatureRange(round(minimum, decimals), round(maximum, decimals), step)


def select_known_rows(dataset: Dataset, split: Split) -> FeatureRows:
    """The test rows, or the training rows if there are none."""
    rows = split.test if split.n_test else split.train
    return FeatureRows(dataset.features.iloc[split.row_indices[rows]], split.get_row_numbers(rows))


def get_encoder(split: Split) -> RowEncoder:
    return wait_for_result(split, _fit_encoder, split)


def select_answer(votes: np.ndarray, split: Split) -> Any:
    return select_predictions(votes, split.n_classes).tolist()


def predict_row(predictor: Predictor, selection: RowSelection) -> RowPrediction:
    split = predictor.split
    arguments = selection.rows, selection.listed_positions, selection.position
    edit_arguments = selection.feature_index, selection.edits
    return wait_for_result(
        split, _create_prediction_job, predictor, get_encoder(split), *arguments, *edit_arguments
    )


def _fit_encoder(split: Split) -> GeneratorJob[RowEncoder]:
    return create_single_step_job(lambda: RowEncoder(split))


def _create_prediction_job(
    predictor: Predictor,
    encoder: RowEncoder,
    rows: FeatureRows,
    listed_positions: range,
    position: int,
    feature_index: int,
    edits: Edits,
) -> GeneratorJob[RowPrediction]:
    dataset = predictor.split.dataset
    names = dataset.features.columns

    def iterate_steps() -> Iterator[RowPrediction | None]:
        row = rows.features.iloc[[position]]
        for index, value in edits:
            row[names[index]] = compute_feature_range(dataset, index).decode(value)
        members = predictor.predict_members(encoder.transform(row))
        yield None
        values = _list_curve_values(dataset, feature_index, row.iat[0, feature_index])
        curve = row.iloc[[0] * len(values)]
        curve[names[feature_index]] = values
        # One call for all rows, since most of a member's time is overhead.
        features = pd.concat([row, curve, rows.features.iloc[listed_positions]])
        votes = predictor.predict_votes(encoder.transform(features))
        (edited,), curve_votes, listed = np.split(votes, [1, 1 + len(values)])
        original = listed[listed_positions.index(position)]
        yield RowPrediction(row, edited, original, listed, members, values, curve_votes)

    return GeneratorJob(iterate_steps())


def _list_curve_values(dataset: Dataset, feature_index: int, current: Any) -> list[Any]:
    """They include the row's `current` value, so that the curve passes through its answer."""
    limits = compute_feature_range(dataset, feature_index)
    if limits.categories:
        return sorted({*limits.categories[:MAX_PLOTTED_CATEGORIES], current})
    values = np.linspace(limits.minimum, limits.maximum, CURVE_POINTS)
    return np.unique(values if math.isnan(current) else np.append(values, current)).tolist()
