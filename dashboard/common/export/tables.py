"""Predictions and chart data as CSV files, in which text stays text.

In every table, `row` is the row's number in the user's file, or 1 to n for built-in data.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from core._internal.aggregation import select_predictions
from core._internal.parallel import create_slices
from core.data.dataset import FeatureRows
from core.data.new_rows import RowEncoder
from core.data.split import BLOCK_CELLS, Split
from dashboard.common.experiments.budget import get_max_new_rows
from dashboard.common.experiments.predictors import Predictor
from dashboard.common.figures.chart import Chart

# A spreadsheet evaluates a cell that starts like this, unless it is only a number.
FORMULA_PATTERN = re.compile(r"\s*(?:[=@]|[+-](?!\d+\.?\d*$))|[\t\r]")
MAX_PROBABILITY_CELLS = 2_000_000  # rows × classes; about 40 MB of text

# Maps a slice of the split's rows to their probabilities, shape (rows, classes).
type PredictProbabilities = Callable[[slice], np.ndarray]


def encode_csv(frame: pd.DataFrame) -> bytes:
    escaped = frame.copy(deep=False)
    for name in escaped.select_dtypes(exclude="number"):
        escaped[name] = escaped[name].map(_escape_formula)
    text = escaped.rename(columns=_escape_formula).to_csv(index=False)
    return text.encode("utf-8-sig")  # Excel needs the byte order mark to read UTF-8


def create_predictions_table(
    split: Split,
    predictions: Mapping[str, np.ndarray],
    probabilities: Mapping[str, PredictProbabilities] = frozendict(),
) -> pd.DataFrame:
    """One column for each entry of `predictions`: class indices or values, in the split's order.

    A cell is blank where an array holds NaN, or ends after the training rows. Each
    key of `probabilities` is a column name with a slot for the class, if there are classes.
    """
    columns = {"actual": split.y, **predictions}
    table = pd.DataFrame({name: pd.Series(values) for name, values in columns.items()})
    table = table.apply(lambda column: _decode_predictions(split, column))
    if split.n_classes:
        for name, predict in probabilities.items():
            table = table.join(_create_probability_columns(split, name, predict))
    is_test = np.arange(len(table)) >= split.n_train
    return add_row_columns(table, split.get_row_numbers(), is_test)


def append_unlabeled_rows(table: pd.DataFrame, predictor: Predictor) -> pd.DataFrame:
    """Add the rows with a blank target to a Predictions CSV, if the work budget allows."""
    split = predictor.split
    rows = split.dataset.unlabeled_rows
    if not rows or len(rows.features) > get_max_new_rows(split, predictor.cost):
        return table
    return pd.concat([table, predict_new_rows(predictor, rows, "new")]).sort_values("row")


def predict_new_rows(predictor: Predictor, rows: FeatureRows, set_name: str) -> pd.DataFrame:
    """A Predictions CSV for `rows`, which need not be in the split."""
    split, row_count = predictor.split, len(rows.features)
    encoder, tables = RowEncoder(split), []
    has_all_classes = not _exceeds_probability_cells(split, max(row_count, len(split.y)))
    for block in create_slices(row_count, BLOCK_CELLS // max(len(split.columns), split.n_classes)):
        votes = predictor.predict_votes(encoder.transform(rows.features.iloc[block]))
        predictions = pd.Series(select_predictions(votes, split.n_classes), name=predictor.name)
        table = _decode_predictions(split, predictions).to_frame()
        if split.n_classes:
            name = predictor.probability_column
            table = table.join(_name_probabilities(split, name, votes, has_all_classes))
        tables.append(table)
    leading = {"row": rows.row_numbers, "set": set_name, "number in set": range(1, row_count + 1)}
    return pd.DataFrame(leading).join(pd.concat(tables, ignore_index=True))


def add_row_columns(
    table: pd.DataFrame, row_numbers: np.ndarray, is_test: np.ndarray
) -> pd.DataFrame:
    """`table` with the leading columns of a Predictions CSV, sorted by `row_numbers`."""
    leading = pd.DataFrame({"row": row_numbers, "set": np.where(is_test, "test", "train")})
    leading["number in set"] = leading.groupby("set").cumcount() + 1  # programs may read it
    return pd.concat([leading, table], axis=1).sort_values("row")


def create_curves_table(charts: Sequence[Chart]) -> pd.DataFrame:
    """The tables of `charts`, concatenated. At least one chart must have a table."""
    tables = [
        (chart.title, pd.DataFrame(chart.create_table())) for chart in charts if chart.create_table
    ]
    stacked = pd.concat(table.convert_dtypes().assign(chart=title) for title, table in tables)
    return stacked[["chart", *stacked.columns.drop("chart")]]


def _create_probability_columns(
    split: Split, name: str, predict: PredictProbabilities
) -> pd.DataFrame:
    has_all_classes = not _exceeds_probability_cells(split, len(split.y))
    blocks = (
        _name_probabilities(split, name, predict(rows), has_all_classes)
        for rows in create_slices(len(split.y), BLOCK_CELLS // split.n_classes)
    )
    return pd.concat(blocks, ignore_index=True)


def _exceeds_probability_cells(split: Split, row_count: int) -> bool:
    return split.n_classes > 2 and row_count * split.n_classes > MAX_PROBABILITY_CELLS


def _name_probabilities(
    split: Split, name: str, probabilities: np.ndarray, has_all_classes: bool
) -> pd.DataFrame:
    """One column per class, or else only the highest probability."""
    if not has_all_classes:
        return pd.DataFrame({name.format("predicted class"): probabilities.max(axis=1)})
    names = [name.format(each) for each in split.classes[: split.n_classes]]
    return pd.DataFrame(probabilities, columns=names)


def _decode_predictions(split: Split, predictions: pd.Series) -> pd.Series:
    """Class names, or values in the unit of the user's file."""
    if split.n_classes:
        return predictions.map(dict(enumerate(split.classes)))
    return predictions * split.dataset.target_scale


def _escape_formula(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and FORMULA_PATTERN.match(cell) else cell
