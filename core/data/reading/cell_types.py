"""Classify the cells of a sample of rows, for separator, header and footer detection."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from core.data.reading.dates import is_date
from core.data.reading.missing import MISSING_SYMBOL_PATTERN, MISSING_TOKENS
from core.data.reading.numbers import parse_any_decimal
from core.data.reading.suffixes import strip_flags

EMPTY, MISSING_VALUE, TEXT, NUMBER, DATE = range(5)


@dataclass(frozen=True)
class RowSample:
    """Arrays have shape (n_rows, n_columns) unless noted. A "value" is a number or a date."""

    rows: np.ndarray  # (n_rows,) row numbers in the file
    lengths: np.ndarray  # (n_rows,)
    text: np.ndarray
    numbers: np.ndarray
    filled: np.ndarray
    is_value_column: np.ndarray  # (n_columns,)
    matches: np.ndarray  # The cell has the type of its value column.
    mismatches: np.ndarray  # The cell is in a value column, is not missing, and has another type.
    typical_length: int
    typical_filled_count: int


def classify_cells(cells: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return the type of each cell, and its numeric value or NaN."""
    numbers = parse_any_decimal(strip_flags(cells))
    is_date_cell = is_date(cells.where(numbers.isna(), ""))
    is_missing = cells.isin(MISSING_TOKENS) | cells.str.fullmatch(MISSING_SYMBOL_PATTERN)
    conditions = [cells == "", is_missing, numbers.notna(), is_date_cell]
    return np.select(conditions, [EMPTY, MISSING_VALUE, NUMBER, DATE], TEXT), numbers.to_numpy()


def analyze_rows(cells: pd.DataFrame, lengths: pd.Series) -> RowSample:
    text = cells.to_numpy(dtype=object)
    flat_types, numbers = classify_cells(pd.Series(text.ravel(), dtype="str"))
    cell_types = flat_types.reshape(text.shape)
    filled = cell_types != EMPTY
    row_lengths = lengths.loc[cells.index].to_numpy()
    filled_counts = filled.sum(axis=1)

    # Ignore single-cell rows: titles and footnotes can outnumber the rows of a small table.
    is_typical = filled_counts > 1 if (filled_counts > 1).sum() > 1 else filled_counts > 0
    length_weights = np.bincount(
        row_lengths[is_typical], weights=1 + (cell_types[is_typical] >= NUMBER).any(axis=1)
    )
    typical_length = int(len(length_weights) - 1 - length_weights[::-1].argmax())
    is_typical &= row_lengths == typical_length
    typical_filled_count = int(np.sort(filled_counts[is_typical])[is_typical.sum() // 2])
    is_typical &= 2 * filled_counts > typical_filled_count
    type_counts = np.array(
        [(cell_types[is_typical] == cell_type).sum(axis=0) for cell_type in (TEXT, NUMBER, DATE)]
    )
    # Allow two text cells per column: the name, and a unit or title.
    text_counts = type_counts[0] - np.minimum(type_counts[1:].max(axis=0), 2)
    is_value_column = type_counts[1:].max(axis=0) > np.maximum(text_counts, 0)
    matches = is_value_column & (
        cell_types == np.where(type_counts[1] >= type_counts[2], NUMBER, DATE)
    )
    return RowSample(
        rows=cells.index.to_numpy(),
        lengths=row_lengths,
        text=text,
        numbers=numbers.reshape(text.shape),
        filled=filled,
        is_value_column=is_value_column,
        matches=matches,
        mismatches=is_value_column & ~matches & (cell_types > MISSING_VALUE),
        typical_length=typical_length,
        typical_filled_count=typical_filled_count,
    )
