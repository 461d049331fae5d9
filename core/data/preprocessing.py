"""Validate an uploaded table and convert it to a `Dataset`.

Imputation, encoding and scaling are fitted on training rows, so they are in `split`.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from core.data.dataset import MAX_CATEGORIES, Dataset, FeatureRows
from core.data.reading.formatting import format_list, quote_text
from core.errors import InputError

MIN_ROWS = 10
MAX_CLASSES = 30
MAX_ABS_VALUE = 1e30  # trees use float32, and losses square the values
BLANK_CATEGORY = "(blank)"


def prepare_table(
    table: pd.DataFrame, target: str, features: Sequence[str], is_classification: bool
) -> Dataset:
    """Return a `Dataset` with `table.index` as its row numbers and a note for each change."""
    if not features:
        raise InputError("Choose at least one feature to predict from.")
    selected = table[[*features, target]]
    selected = selected.dropna(subset=target) if selected[target].hasnans else selected
    notes, unlabeled_rows = [], None
    if len(selected) < len(table):
        unlabeled_rows = prepare_rows(table.loc[table[target].isna(), list(features)])
        notes.append(
            f"Rows without a target ({len(table) - len(selected):,} in all) are not learnt from. "
            "Voting, Bagging, Forest and Boosting predict them: see their Predict view."
        )
    if len(selected) < MIN_ROWS:
        raise InputError(
            f"Only {len(selected)} rows have a value in “{target}”. Training and testing need "
            f"at least {MIN_ROWS}: add rows, or choose another target."
        )
    for name, column in selected.items():
        if is_datetime64_any_dtype(column):
            notes.append(f"The dates in “{name}” count as years with a fraction.")
    selected = _convert_columns(selected)
    (_check_class_target if is_classification else _check_numeric_target)(selected[target], target)
    if is_classification and is_numeric_dtype(selected[target]) and (selected[target] % 1).any():
        # scikit-learn treats non-integer labels as a regression target.
        selected[target] = selected[target].map(str)
    n_missing = int(selected[list(features)].isna().to_numpy().sum())
    if n_missing:
        notes.append(
            f"Some feature cells are blank ({n_missing:,} in all). A number gets the median of the "
            "training rows; in text, blank is a category of its own."
        )
    return Dataset(
        features=build_feature_frame(selected[list(features)]),
        target=selected[target].to_numpy(
            dtype=float if is_numeric_dtype(selected[target]) else object
        ),
        target_name=target,
        is_classification=is_classification,
        origin="upload",
        notes=tuple(notes),
        file_row_numbers=selected.index.to_numpy(),
        unlabeled_rows=unlabeled_rows,
    )


def prepare_rows(features: pd.DataFrame) -> FeatureRows:
    """Convert rows without a target as `prepare_table` does. The index holds the row numbers."""
    return FeatureRows(build_feature_frame(_convert_columns(features)), features.index.to_numpy())


def describe_categories(dataset: Dataset, merges_categories: bool) -> list[str]:
    """Return a note on the text features that have too many categories for a column each."""
    features = [dataset.features.iloc[:, index] for index in dataset.high_cardinality_features]
    if not features:
        return []
    names = format_list(f"{quote_text(str(each.name))} ({each.nunique():,})" for each in features)
    if merges_categories:
        return [f"As you chose, all but {MAX_CATEGORIES - 1} categories count as one in {names}."]
    return [
        f"All categories are kept in {names}. Each becomes a number: its mean target, or its class "
        "shares, among other training rows (target encoding). A new one gets the overall mean."
    ]


def build_feature_frame(table: pd.DataFrame) -> pd.DataFrame:
    """Return numeric columns first, then text columns with `BLANK_CATEGORY` for missing."""
    # Converted per column, so that unchanged columns are not copied.
    numeric_columns = {
        name: column.astype(float) for name, column in table.items() if is_numeric_dtype(column)
    }
    text_columns = {
        name: column.fillna(BLANK_CATEGORY)
        for name, column in table.items()
        if name not in numeric_columns
    }
    return pd.DataFrame(numeric_columns | text_columns, copy=False).reset_index(drop=True)


def _convert_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Convert dates to years, and raise InputError for a number beyond MAX_ABS_VALUE."""
    converted = table.copy(deep=False)
    for name, column in table.items():
        if is_datetime64_any_dtype(column):
            converted[name] = _convert_to_years(column)
        elif is_numeric_dtype(column) and column.abs().max() > MAX_ABS_VALUE:
            raise InputError(f"“{name}” has numbers beyond {MAX_ABS_VALUE:g}. Use a larger unit.")
    return converted


def _convert_to_years(dates: pd.Series) -> pd.Series:
    days = (dates - pd.Timestamp("2000-01-01", tz=dates.dt.tz)) / np.timedelta64(1, "D")
    return 2000 + days / 365.25


def _check_class_target(labels: pd.Series, name: str) -> None:
    counts = labels.value_counts()
    hint = "Choose another target."
    if is_numeric_dtype(labels):
        hint = "Predict it as a number, or choose another target."
    if len(counts) == 1:
        raise InputError(
            f"Every row of “{name}” has the same class, so there is nothing to tell apart. "
            "Choose another target."
        )
    if len(counts) > MAX_CLASSES:
        raise InputError(
            f"“{name}” has {len(counts):,} different values, and the limit is {MAX_CLASSES} "
            f"classes. {hint}"
        )
    if counts.iloc[-1] == 1:
        raise InputError(
            f"The class “{counts.index[-1]}” of “{name}” has only one row, so it cannot be both "
            "learnt and tested. You can add rows, correct its spelling, or name it as a "
            f"missing-value code. {hint}"
        )


def _check_numeric_target(values: pd.Series, name: str) -> None:
    if not is_numeric_dtype(values):
        raise InputError(
            f"“{name}” holds text, such as “{values.iloc[0]}”, and regression needs numbers. "
            "Predict it as a class, or choose another target."
        )
