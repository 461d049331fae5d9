"""Defaults for an uploaded table: the target, the task and the columns to exclude."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype, is_string_dtype

from core.data.identifiers import are_years, classify_identifier, normalize_name
from core.data.leakage import find_formulas, has_regular_steps, is_deterministic_relation
from core.data.predictors import find_perfect_predictors
from core.data.preprocessing import MAX_ABS_VALUE, MAX_CLASSES
from core.data.reading.formatting import format_list, quote_text

# Matched against the output of `normalize_name`, in descending order of confidence.
TARGET_NAME_PATTERNS = (
    r"\b(target|label|outcome|response)\b",
    r"\b(survived|quality|species|diagnosis|churn)\b",
    r"\b(price|value|sales|mpg|medv)\b",
)
OUTER_COLUMN_TARGET_NAMES = ("class", "y")
MAX_INTEGER_CLASSES = 10
SAMPLE_ROWS = 5000  # An exact relation holds in any sample, so a sample is sufficient.


@dataclass(frozen=True)
class ColumnIssue:
    kind: Literal["useless", "id", "possible_id", "leak"]
    message: str


def suggest_target(table: pd.DataFrame) -> str:
    """Return the valid target column with the most target-like name, or else the last one."""
    reversed_names = list(table.columns[::-1])
    name_matches = [
        [n for n in reversed_names if re.search(pattern, normalize_name(n))]
        for pattern in TARGET_NAME_PATTERNS
    ]
    outer_matches = [
        n for n in (reversed_names[0], reversed_names[-1]) if n.lower() in OUTER_COLUMN_TARGET_NAMES
    ]
    candidates = (
        *name_matches[0],
        *name_matches[1],
        *outer_matches,
        *name_matches[2],
        *reversed_names,
    )
    return next((name for name in candidates if _is_valid_target(table[name])), reversed_names[0])


def is_classification_target(target: pd.Series) -> bool:
    """Return True for text, or for a few distinct integers that each occur more than once."""
    if not is_numeric_dtype(target):
        return is_string_dtype(target)
    counts = target.value_counts()
    return bool(
        1 < len(counts) <= MAX_INTEGER_CLASSES
        and counts.min() > 1
        and (counts.index % 1 == 0).all()
    )


def find_column_issues(
    table: pd.DataFrame, target: str, rows: np.ndarray
) -> dict[str, ColumnIssue]:
    """Return, by name, the constant, identifier and leaking columns in the row indices `rows`."""
    labeled_rows = rows[table[target].notna().to_numpy()[rows]]
    issues = {}
    for name in table.columns.drop(target):
        if issue := _check_constant(table[name].iloc[labeled_rows]) or _check_identifier(
            table[name].iloc[rows], table[target].iloc[rows]
        ):
            issues[name] = issue
    sample = _sample_labeled_rows(table, target, rows)
    if not _can_leak(sample[target]):
        return issues
    candidates = [
        name
        for name in table.columns.drop([target, *_select_certain_issues(issues)])
        if _can_leak(sample[name]) and not _is_trend(sample[name], sample[target])
    ]
    for name in candidates:
        if is_deterministic_relation(sample[name], sample[target]):
            issues[name] = _create_leak_issue([name], target)
    excluded = _select_certain_issues(issues)
    numeric_names = [n for n in candidates if n not in excluded and is_numeric_dtype(table[n])]
    if is_numeric_dtype(table[target]):
        for terms, is_sum in find_formulas(sample[numeric_names], sample[target]):
            issues |= dict.fromkeys(terms, _create_leak_issue(terms, target, is_sum))
    return issues


def find_predictor_groups(
    table: pd.DataFrame, target: str, rows: np.ndarray, features: Iterable[str]
) -> list[list[str]]:
    """Return the small groups of `features` that predict `target` almost perfectly."""
    sample = _sample_labeled_rows(table, target, rows)
    if not _can_leak(sample[target]):
        return []
    names = [name for name in features if _can_leak(sample[name])]
    return find_perfect_predictors(
        sample[names], sample[target], is_classification_target(table[target].iloc[rows])
    )


def _sample_labeled_rows(table: pd.DataFrame, target: str, rows: np.ndarray) -> pd.DataFrame:
    labeled_rows = rows[table[target].notna().to_numpy()[rows]]
    return table.iloc[np.sort(np.random.default_rng(0).permutation(labeled_rows)[:SAMPLE_ROWS])]


def _create_leak_issue(names: list[str], target: str, is_sum: bool = False) -> ColumnIssue:
    if len(names) == 1:
        message = "{} gives {} away: one follows from the other by a fixed rule."
    elif is_sum:
        message = "The columns {} give {} away: it is their sum, perhaps with weights."
    else:
        message = "The columns {} give {} away: it is their product or ratio."
    return ColumnIssue(
        "leak", message.format(format_list(map(quote_text, names)), quote_text(target))
    )


def select_excluded_columns(
    issues: dict[str, ColumnIssue], n_columns: int
) -> dict[str, ColumnIssue]:
    """Return the certain `issues`, unless no feature would remain, as with x and y = 2x."""
    issues = _select_certain_issues(issues)
    if len(issues) < n_columns - 1:
        return issues
    retained_kind = "leak" if any(issue.kind == "leak" for issue in issues.values()) else "id"
    return {name: issue for name, issue in issues.items() if issue.kind != retained_kind}


def _select_certain_issues(issues: dict[str, ColumnIssue]) -> dict[str, ColumnIssue]:
    return {name: issue for name, issue in issues.items() if issue.kind != "possible_id"}


def _check_constant(column: pd.Series) -> ColumnIssue | None:
    name, values = quote_text(str(column.name)), column.dropna()
    if values.empty:
        return ColumnIssue("useless", f"{name} is empty.")
    if (values == values.iloc[0]).all() and (is_numeric_dtype(column) or not column.hasnans):
        return ColumnIssue("useless", f"{name} is the same in every row.")
    return None


def _check_identifier(column: pd.Series, target: pd.Series) -> ColumnIssue | None:
    name, evidence = quote_text(str(column.name)), classify_identifier(column)
    if evidence == "text":
        return ColumnIssue("id", f"{name} is an id or free text: most rows differ.")
    if evidence == "possible" or (evidence == "counter" and _is_response_to(target, column)):
        return ColumnIssue("possible_id", f"{name} may be an id: its whole numbers hardly repeat.")
    if evidence:
        return ColumnIssue("id", f"{name} is an id: it only tells the rows apart.")
    return None


def _is_response_to(target: pd.Series, counter: pd.Series) -> bool:
    """Return whether a numeric `target` varies smoothly with `counter`, which is not its rank."""
    if not is_numeric_dtype(target) or not _can_leak(target) or is_classification_target(target):
        return False
    values = target.iloc[np.argsort(counter.to_numpy())].dropna()
    if values.is_monotonic_increasing or values.is_monotonic_decreasing:
        return has_regular_steps(values)
    # Von Neumann's ratio. It is near 2 for independent values, with a standard error of 2/√n.
    ratio = (values.diff() ** 2).mean() / values.var()
    return bool(ratio < 2 - max(6 / np.sqrt(len(values)), 0.5))


def _is_valid_target(column: pd.Series) -> bool:
    return can_be_target(column) and not (is_numeric_dtype(column) and classify_identifier(column))


def can_be_target(column: pd.Series) -> bool:
    if is_numeric_dtype(column):
        return bool(column.min() < column.max())
    counts = column.value_counts()
    return is_string_dtype(column) and 1 < len(counts) <= MAX_CLASSES and counts.median() > 1


def _can_leak(column: pd.Series) -> bool:
    """Exclude dates, which precede the target, and values that `prepare_table` rejects."""
    return (
        column.abs().max() <= MAX_ABS_VALUE if is_numeric_dtype(column) else is_string_dtype(column)
    )


def _is_trend(column: pd.Series, target: pd.Series) -> bool:
    """Return True for a year column, unless it is a birth year and `target` is the age."""
    return are_years(column) and not (is_numeric_dtype(target) and (column + target).nunique() < 3)
