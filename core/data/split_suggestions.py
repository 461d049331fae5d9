"""Finds an uploaded table's dates and groups, and suggests which rows to test on."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from core.data.dataset import ColumnStrategy, Dataset, SplitColumn, SplitStrategy
from core.data.identifiers import are_years, has_id_name, normalize_name
from core.data.preprocessing import prepare_table
from core.data.split_comparison import is_flattered_by_shuffling
from core.errors import InputError

# Matched against the output of `normalize_name`.
TIME_NAME_PATTERN = r"\b(date|time|timestamp|day|week|month|quarter|year|yr|period)\b"
SUBJECT_NAME_PATTERN = (
    r"(subject|patient|participant|person|user|customer|student|speaker)( (no|nr|number|code))?"
)
MIN_DATES, MIN_GROUPS = 4, 10
MIN_REPEAT_SHARE, MIN_CONSTANT_REPEAT_SHARE = 0.1, 0.5  # of the rows, those that repeat a value
MAX_CHECKED_COLUMNS = 2  # per strategy; each check fits two forests


@dataclass(frozen=True)
class SplitSuggestion:
    strategy: SplitStrategy
    # The columns that each of "time" and "group" can use, the default first. Never empty.
    columns: Mapping[str, tuple[str, ...]]


def suggest_split(
    table: pd.DataFrame, target: str, features: Sequence[str], is_classification: bool
) -> SplitSuggestion:
    """Groups take precedence: later rows of a known subject would still give it away."""
    table = table.dropna(subset=target) if table[target].hasnans else table
    dates, periods = _list_time_columns(table.drop(columns=target))
    ids, constant, others = _list_group_columns(table, target)

    @cache
    def get_dataset() -> Dataset:
        return prepare_table(table, target, features, is_classification)

    # Equal numbers may just mean equal conditions, as when the target is a function of them.
    group = next(iter(ids or [n for n in constant if not is_numeric_dtype(table[n])]), None)
    group = group or _find_flattering_column(get_dataset, table[constant], "group")
    date = None if group else _find_flattering_column(get_dataset, table[dates], "time")
    columns = {
        "time": sorted([*dates, *periods], key=lambda name: name != date),
        "group": sorted([*ids, *constant, *others], key=lambda name: name != group),
    }
    return SplitSuggestion(
        "group" if group else "time" if date else "random",
        {strategy: tuple(names) for strategy, names in columns.items() if names},
    )


def _list_time_columns(table: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Return the dates and years; and the numbers of which only the name suggests a time."""
    dates, years, periods = [], [], []
    for name in table.columns:
        column = table[name]
        if is_datetime64_any_dtype(column):
            dates.append(name)
        elif is_numeric_dtype(column) and are_years(column):
            years.append(name)
        elif is_numeric_dtype(column) and re.search(TIME_NAME_PATTERN, normalize_name(name)):
            periods.append(name)
    return (
        [name for name in (*dates, *years) if table[name].nunique() >= MIN_DATES],
        [name for name in periods if table[name].nunique() >= MIN_DATES],
    )


def _list_group_columns(table: pd.DataFrame, target: str) -> tuple[list[str], ...]:
    """Return the repeated ids, the columns that fix `target`, and other possible groups."""
    ids, constant, others = list[str](), list[str](), list[str]()
    targets = table[target].factorize()[0]
    for name in table.columns.drop(target):
        column = table[name]
        codes, values = column.factorize()
        codes, filled_targets = codes[codes >= 0], targets[codes >= 0]
        if len(values) < MIN_GROUPS or 2 * len(codes) < len(table):
            continue
        repeat_share = 1 - len(values) / len(codes)
        is_label = not is_numeric_dtype(column) or not (values % 1).any()
        if repeat_share < MIN_REPEAT_SHARE or is_datetime64_any_dtype(column):
            continue
        group_targets = np.empty(len(values), int)
        group_targets[codes] = filled_targets
        is_constant = np.array_equal(group_targets[codes], filled_targets)
        if is_label and _has_subject_name(name):
            ids.append(name)
        elif is_constant and repeat_share >= MIN_CONSTANT_REPEAT_SHARE:
            constant.append(name)
        elif is_label:
            others.append(name)
    return ids, constant, sorted(others, key=lambda name: is_numeric_dtype(table[name]))


def _has_subject_name(name: str) -> bool:
    return has_id_name(name) or bool(re.fullmatch(SUBJECT_NAME_PATTERN, normalize_name(name)))


def _find_flattering_column(
    get_dataset: Callable[[], Dataset], candidates: pd.DataFrame, strategy: ColumnStrategy
) -> str | None:
    for name in candidates.columns[:MAX_CHECKED_COLUMNS]:
        with suppress(InputError):  # such a table, or such a split, cannot be fitted
            column = SplitColumn.from_series(strategy, candidates[name])
            if is_flattered_by_shuffling(get_dataset(), column):
                return name
    return None
