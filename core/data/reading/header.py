"""Detect the header row."""

import re

import numpy as np
import pandas as pd

from core.data.reading.cell_types import RowSample
from core.data.reading.missing import MISSING_PATTERN

UNIT_PATTERN = re.compile(
    r"[(\[].*[)\]]|[-%$€£]|°.?|units?|years|yrs|days|hours|min|sec|usd|eur"
    r"|(?:[kcmµ]?[mgl]|[hs]|ms|lbs?|in|ft|mph|ppm|[hk]?pa|k?wh?|mol)[23²³]?(?:/\w+)?",
    re.IGNORECASE,
)
MAX_TITLE_ROWS = 30
MAX_EXTRA_HEADER_ROWS = 3  # On each side of the header row.
MIN_COMPARISON_ROWS = 5


def find_header(sample: RowSample) -> tuple[int | None, int]:
    """Return indices into `sample`: (header row or None, first row of the table).

    The header is the highest-scoring candidate at or above the first data row.
    """
    if len(sample.rows) == 1:
        return 0, 0
    filled_counts = sample.filled.sum(axis=1)
    is_data_row = (
        (filled_counts >= sample.typical_filled_count)
        & ~sample.mismatches.any(axis=1)
        & (sample.matches.any(axis=1) | ~sample.is_value_column.any())
    )
    start = _skip_metadata_rows(sample, is_data_row)
    first_data_index = start + int(is_data_row[start:].argmax())
    is_wide = (2 * filled_counts > sample.typical_filled_count) | (
        (filled_counts == sample.typical_filled_count - 1)
        & (sample.lengths == sample.typical_length)
    )
    candidates = [
        index
        for index in range(start, first_data_index + 1)
        if is_wide[index] and _is_header_candidate(sample, index)
    ]
    if not sample.is_value_column.any():
        # In an all-text table only position identifies the header. One name may be empty.
        min_filled = min(max(sample.typical_filled_count - 1, 2), sample.typical_filled_count)
        is_complete = (filled_counts >= min_filled) & (sample.lengths >= sample.typical_length)
        candidates = [index for index in candidates if is_complete[index]][:1]
        if (
            candidates
            and _is_followed_by_empty_row(sample, candidates[0])
            and _is_only_unique_row(sample, candidates[0] + 1)
        ):
            candidates = [candidates[0] + 1]
    if candidates:
        header = max(candidates, key=lambda index: _score_header(sample, index, first_data_index))
        return header, header
    # Without a header, a single-cell row is a title only if it is short or precedes an empty row.
    is_attached = (filled_counts > 1) | (np.diff(sample.rows, append=0) == 1) & is_wide
    may_be_data = sample.matches.any(axis=1) | (
        is_attached & (sample.lengths == sample.typical_length)
    )
    while first_data_index > start and may_be_data[first_data_index - 1]:
        first_data_index -= 1
    return None, first_data_index


def is_units_row(sample: RowSample, index: int) -> bool:
    """Return True for a row of units ("cm", "(years)"), dashes, or survey metadata in braces."""
    cells = sample.text[index, sample.filled[index]]
    if all(re.fullmatch(r"[-=]+|:?-+:?|\{.*\}", cell) for cell in cells):
        return True
    mismatched_cells = sample.text[index, sample.mismatches[index]]
    n_units = sum(bool(UNIT_PATTERN.fullmatch(cell)) for cell in mismatched_cells)
    return not sample.matches[index].any() and 2 * n_units > len(mismatched_cells)


def count_extra_header_rows(sample: RowSample) -> int:
    """Return how many leading rows of `sample` continue the header."""
    columns = pd.DataFrame(sample.text).items()
    is_repeated = np.array([cells.duplicated(keep=False) for _, cells in columns]).T & sample.filled
    is_categorical = ~sample.is_value_column & (is_repeated.sum(0) >= 0.8 * sample.filled.sum(0))
    is_atypical = sample.mismatches | (is_categorical & sample.filled & ~is_repeated)
    for index in range(min(MAX_EXTRA_HEADER_ROWS, len(sample.rows) - 1)):
        is_text_in_value_columns = sample.mismatches[index].sum() == sample.filled[index].sum() > 1
        text_cells = [
            cell
            for cell in sample.text[index, is_atypical[index]]
            if not re.fullmatch(MISSING_PATTERN, cell)
        ]
        # "Ann, absent, absent" is data; ", Response, Response" (first cell empty) is a header row.
        n_text_cells = len(set(text_cells) if sample.filled[index, 0] else text_cells)
        min_text_cells = 2 if sample.is_value_column.any() else 3
        if index and (is_atypical[index, 0] or not sample.filled[index, 0]):
            min_text_cells = 1  # A header of several rows may end with a sparse one: "Date,,".
        differs_from_data = (
            len(sample.rows) > MIN_COMPARISON_ROWS
            and not (sample.matches[index] | is_repeated[index]).any()
            and n_text_cells >= min_text_cells
        )
        if not (is_text_in_value_columns or differs_from_data or is_units_row(sample, index)):
            return index
    return min(MAX_EXTRA_HEADER_ROWS, len(sample.rows) - 1)


def may_be_title(sample: RowSample, index: int) -> bool:
    """Return whether, in an all-text table, the row after `index` could also be the header."""
    has_rows_below = len(sample.rows) > index + 2 and not sample.is_value_column.any()
    return has_rows_below and (
        _is_followed_by_empty_row(sample, index) or _is_only_unique_row(sample, index + 1)
    )


def _is_followed_by_empty_row(sample: RowSample, index: int) -> bool:
    """Return whether an empty row follows `index` and none follows the next row."""
    has_empty_row = np.diff(sample.rows[index : index + 3]) > 1
    return has_empty_row.tolist() == [True, False]


def _is_only_unique_row(sample: RowSample, index: int) -> bool:
    """Return whether this row has no repeated cell while over 90% of the later rows have one."""
    columns = pd.DataFrame(sample.text[index:]).items()
    is_repeated = np.any([cells.duplicated(keep=False) for _, cells in columns], axis=0)
    return bool(sample.filled[index].all() and not is_repeated[0] and is_repeated[1:].mean() > 0.9)


def _skip_metadata_rows(sample: RowSample, is_data_row: np.ndarray) -> int:
    """Return the index after metadata such as "Year, 2024", which resembles two-column data."""
    for index in (np.flatnonzero(np.diff(sample.rows[:MAX_TITLE_ROWS]) > 1)[::-1] + 1).tolist():
        names_all_columns = sample.mismatches[index].sum() == sample.is_value_column.sum() > 0
        is_repeat = (sample.text[:index] == sample.text[index]).all(axis=1).any()
        could_be_data = sample.is_value_column.sum() == 1 and index == 2 and is_data_row[1]
        has_few_data_rows_above = is_data_row[:index].sum() <= 1 and is_data_row[index:].any()
        if (
            names_all_columns
            and has_few_data_rows_above
            and not (is_repeat or could_be_data or is_units_row(sample, index))
        ):
            return index
    return 0


def _is_header_candidate(sample: RowSample, index: int) -> bool:
    matches, mismatches = sample.matches[index].sum(), sample.mismatches[index].sum()
    if mismatches and 2 * mismatches >= matches:
        return True
    if matches:
        return _are_numeric_names(sample, index)
    # A column name rarely recurs in its own column, unlike a category.
    below = sample.text[index + 1 :]
    below = below[(below != sample.text[index]).any(axis=1)]
    n_repeated = ((below == sample.text[index]).any(axis=0) & sample.filled[index]).sum()
    if (sample.filled[index] & sample.is_value_column).any():
        return False  # Such a cell is a missing-value token, so the row is data.
    if sample.is_value_column.any():
        return 2 * n_repeated < sample.filled[index].sum()
    return 2 * n_repeated <= sample.filled[index].sum()


def _are_numeric_names(sample: RowSample, index: int) -> bool:
    """Return whether the row's numbers are column names: years, 0 1 2, or evenly spaced values."""
    columns = sample.matches[index]
    labels, below = sample.numbers[index, columns], sample.numbers[index + 1 :, columns]
    present_values = below[~np.isnan(below)]
    if np.isnan(labels).any() or not len(present_values) or np.abs(labels).max() > 1e9:
        return False
    steps = np.diff(labels)
    is_ordered = bool((steps > 0).all() or (steps < 0).all())
    is_integer = bool((labels % 1 == 0).all())
    if is_integer and is_ordered and ((labels >= 1800) & (labels <= 2100)).all():
        return bool(
            sample.mismatches[index].any()
            or ((present_values >= 1700) & (present_values <= 2300)).mean() < 0.2
        )
    if len(labels) < 2 or not is_ordered or not np.allclose(steps, steps[0]):
        return False
    if sample.mismatches[index].any():
        return is_integer
    counts_from_zero = labels[0] == 0 and steps[0] == 1
    is_outside = ~((below <= labels).any(axis=0) & (below >= labels).any(axis=0))
    is_next_row_evenly_spaced = len(labels) > 2 and np.allclose(
        np.diff(below[0].clip(-1e9, 1e9), n=2), 0
    )
    differs_from_data = (is_integer and (present_values % 1 != 0).mean() > 0.5) or (
        len(below) > 3 and is_outside.mean() > 0.5 and len(labels) > 2
    )
    return bool(
        (counts_from_zero or len(labels) > 3)
        and differs_from_data
        and not is_next_row_evenly_spaced
    )


def _score_header(sample: RowSample, index: int, first_data_index: int) -> tuple[int, ...]:
    names = sample.text[index, sample.filled[index]]
    # Metadata such as "Source, survey" has the width of a two-column table.
    has_tags = any(cell.startswith("{") for cell in sample.text[:first_data_index, 0])
    prefer_later_row = sample.mismatches[index].sum() == len(names) == 2 and not has_tags
    return (
        not (index and is_units_row(sample, index)),
        abs(sample.lengths[index] - sample.typical_length) <= 1,
        min(len(names), sample.typical_length),
        not (names[0].endswith(":") or names[0].startswith("# ")),
        len(set(names)),
        sample.mismatches[index].sum(),
        sample.rows[first_data_index] - sample.rows[index] == first_data_index - index,
        index if prefer_later_row else -index,
    )
