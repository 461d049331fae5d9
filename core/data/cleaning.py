"""Target-independent checks: missing-value codes, spelling variants and duplicate rows."""

import re
from collections import Counter
from collections.abc import Hashable

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype, is_string_dtype

from core.data.identifiers import list_row_identifiers
from core.data.reading.column_names import ROW_INDEX

MIN_DUPLICATED_ROWS = 5
MIN_UNIQUE_ROWS = 10
MIN_RATIO_TO_CHANCE = 4
MAX_DEPENDENCY_ROWS = 5_000
MAX_GROUPING_CANDIDATES = 3
MIN_COLUMNS_SHARING_CODE = 3
MIN_MEASURED_VALUES = 10  # With fewer distinct values, a column may be a price list.
TOTAL_LOSS_PERCENT = -100  # a real value in any number of columns


def find_missing_codes(table: pd.DataFrame) -> tuple[dict[str, float], dict[str, float]]:
    """Return (certain, possible) codes for missing, such as -200 or 999, each by column name.

    Both are recurring outliers. A possible code, such as a fee of 99, is also a plausible value.
    """
    outliers = {}
    for name, column in table.items():
        if is_numeric_dtype(column) and (code := _find_outlying_code(column)):
            outliers[name] = code
    recurring = {code for name, code in outliers.items() if (table[name] == code).sum() > 2}
    codes = {name: code for name, code in outliers.items() if code in {*recurring, -999, -9999}}
    column_counts = Counter(codes.values())
    certain = {
        code
        for name, code in codes.items()
        if code != TOTAL_LOSS_PERCENT
        and (column_counts[code] >= MIN_COLUMNS_SHARING_CODE or _is_implausible(code, table[name]))
    }
    return (
        {name: code for name, code in codes.items() if code in certain},
        {name: code for name, code in codes.items() if code not in certain},
    )


def _is_implausible(code: float, column: pd.Series) -> bool:
    """True for negative nines, the only negative value, and 999 or more beside measurements."""
    other_values = column[column != code]
    if code < 0:
        return code % 10 != 0 or other_values.min() >= 0
    return code >= 999 and other_values.nunique() >= MIN_MEASURED_VALUES


def _find_outlying_code(column: pd.Series) -> float | None:
    for code, pattern in ((column.min(), r"-(9{2,}|\d00+)"), (column.max(), "9{2,}")):
        if re.fullmatch(pattern, f"{code:.15g}"):
            other_values = np.unique(column[column != code].dropna())
            if len(other_values) > 1:
                distance = np.abs(other_values - code).min()
                # The second test excludes evenly spaced scales such as -100, 0, 100.
                if (
                    distance > abs(code) * (0.5 if code < 0 else 0.75)
                    and distance > 3 * np.diff(other_values).min()
                ):
                    return float(code)
    return None


def find_spelling_variants(column: pd.Series) -> dict[str, str]:
    """Map each label to the most frequent label that differs only in whitespace or case.

    Case is preserved in short, frequent codes such as AA, Aa and aa.
    """
    if not is_string_dtype(column):
        return {}
    counts = column.value_counts()
    labels = counts.index.to_series()
    # Spaces between digits are significant: "1 1/2" differs from "11/2".
    unspaced = labels.str.replace(r"(\d)\s+(\d)", r"\1_\2", regex=True).replace(
        r"\s", "", regex=True
    )
    keys = unspaced.str.lower()
    has_collision = keys.duplicated(keep=False)
    counts, labels, unspaced, keys = (
        part[has_collision] for part in (counts, labels, unspaced, keys)
    )
    canonical = labels.groupby(keys).transform("first")
    differs_in_case = unspaced != unspaced.groupby(keys).transform("first")
    is_frequent = (counts > 2) & (counts > counts.groupby(keys).transform("max") / 20)
    if (differs_in_case & is_frequent).any() and not any(map(_is_word, keys[differs_in_case])):
        canonical = labels.groupby(unspaced).transform("first")
    return canonical[canonical != labels].to_dict()


def _is_word(label: str) -> bool:
    """Return False for case-sensitive symbols such as mw, aa and aabbcc."""
    return label == "no" or (sum(map(str.isalpha, label)) > 2 and label[::2] != label[1::2])


def find_duplicate_rows(table: pd.DataFrame) -> np.ndarray:
    """Return a mask of the rows that copy an earlier row; all False unless evidence is strong.

    Rows with different ids may be different subjects, so they need a second sign of copying.
    """
    table = table.drop(columns=ROW_INDEX, errors="ignore")
    identifiers = list_row_identifiers(table)
    if identifiers and table.shape[1] - len(identifiers) > 1:
        is_duplicate, signs = _check_duplicates(table.drop(columns=identifiers))
        if len(signs) > 1:
            return is_duplicate
    is_duplicate, signs = _check_duplicates(table)
    return is_duplicate & bool(signs - {"widespread"})


def _check_duplicates(table: pd.DataFrame) -> tuple[np.ndarray, set[str]]:
    """Return the mask of duplicate rows, and the names of the signs that they are copies.

    The count by chance is estimated by permuting the rows of one half of the columns.
    """
    row_hashes = _hash_rows(table)
    is_duplicate = row_hashes.duplicated().to_numpy()
    copied_count, unique_count = row_hashes[is_duplicate].nunique(), (~is_duplicate).sum()
    if copied_count < MIN_DUPLICATED_ROWS or unique_count < MIN_UNIQUE_ROWS:
        return is_duplicate, set()
    by_cardinality = table.nunique().sort_values(ascending=False, kind="stable").index
    is_widespread = copied_count > 0.75 * unique_count
    dependent = [] if is_widespread else _list_dependent_columns(table[~is_duplicate])
    independent = by_cardinality.drop(dependent)
    left, right = (_hash_rows(table[independent[half::2]]).to_numpy() for half in (0, 1))
    shuffled = pd.DataFrame({"left": left, "right": np.random.default_rng(0).permutation(right)})
    signs = {
        "exceeds chance": is_duplicate.sum() > MIN_RATIO_TO_CHANCE * shuffled.duplicated().sum(),
        # The permutation test has no power if one column has nearly all the variation.
        "continuous": copied_count > len(table) / 50
        and _is_continuous(table[by_cardinality[0]][~is_duplicate], is_duplicate.sum()),
        "widespread": is_widespread,
    }
    return is_duplicate, {name for name, is_present in signs.items() if is_present}


def _list_dependent_columns(unique_rows: pd.DataFrame) -> list[Hashable]:
    """Return the columns that a grouping column determines, as a patient's id does the height.

    Permuting them apart from that column would understate the duplicates by chance.
    """
    sample = unique_rows.sample(min(len(unique_rows), MAX_DEPENDENCY_ROWS), random_state=0)
    counts = sample.nunique()
    for key in counts[counts <= len(sample) / 2].nlargest(MAX_GROUPING_CANDIDATES).index:
        is_constant = sample.groupby(key, dropna=False).nunique(dropna=False).max() == 1
        if (is_constant & (counts.drop(key) > 1)).any():
            return list(is_constant.index[is_constant])
    return []


def _hash_rows(table: pd.DataFrame) -> pd.Series:
    if table.columns.empty:
        return pd.Series(0, table.index)
    return pd.util.hash_pandas_object(table, index=False)


def _is_continuous(column: pd.Series, duplicate_count: int) -> bool:
    """Return whether `column` is measured too finely for `duplicate_count` ties by chance.

    Chance gives about twice as many pairs that are one step apart as pairs that are equal.
    """
    values = np.unique(column.dropna()) if is_numeric_dtype(column) else np.array([])
    if len(values) < max(0.9 * len(column), 2 * MIN_UNIQUE_ROWS):
        return False
    gaps = np.diff(values)
    neighbor_count = (gaps < 1.5 * gaps.min()).sum()
    return bool(gaps.mean() > 5 * gaps.min() and duplicate_count > 2 * neighbor_count)
