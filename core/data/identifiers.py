"""Detect identifier columns. A name alone, or distinct values alone, is weak evidence."""

import re
from typing import Literal

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype, is_string_dtype

# "counter": 0 or 1 upwards, which is a row number or a measured step such as a day or a dose.
# "possible": as plausibly a measurement, such as an age or a Reynolds number.
type IdentifierEvidence = Literal["text", "certain", "counter", "possible"]

# Matched against the output of `normalize_name`.
ID_NAME_PATTERN = r"\bid\b|^(unnamed|(row )?index)$"
AMBIGUOUS_NAME_PATTERN = r"\b(key|code|no|nr|number)$"
MAX_TEXT_CATEGORIES = 10
MIN_SERIAL_NUMBER = 1000  # Measurements this large do not take each consecutive value once.
PRECHECK_ROWS = 1000


def classify_identifier(column: pd.Series) -> IdentifierEvidence | None:
    """Return the evidence that `column` only labels the rows; None if most values repeat."""
    values, name = column.dropna(), normalize_name(str(column.name))
    unique_count = values.nunique()
    if 2 * unique_count <= len(values) or unique_count < 2:
        return None
    if is_string_dtype(column) and unique_count > min(MAX_TEXT_CATEGORIES, len(values) - 1):
        return "text"
    if not is_numeric_dtype(column) or (values % 1).any():
        return None
    if not _is_nearly_unique(values):
        return "certain" if name.split()[-1:] == ["id"] else None
    if has_id_name(str(column.name)):
        return "certain"
    has_ambiguous_name = bool(re.search(AMBIGUOUS_NAME_PATTERN, name))
    if (np.diff(np.unique(values)) == 1).mean() <= 0.75 or are_years(values):
        return "possible" if has_ambiguous_name else None
    if values.min() in (0, 1):
        return "counter"
    is_certain = has_ambiguous_name or name.endswith("id") or values.min() >= MIN_SERIAL_NUMBER
    return "certain" if is_certain else "possible"


def list_row_identifiers(table: pd.DataFrame) -> list[str]:
    """Return the names of the identifier columns in which nearly every row differs."""
    return [
        name
        for name, column in table.items()
        if _is_nearly_unique(column.head(PRECHECK_ROWS))
        and classify_identifier(column) not in (None, "possible")
    ]


def has_id_name(name: str) -> bool:
    """True for `patient_id` and `PatientID`, whether or not the column's values repeat."""
    return bool(re.search(ID_NAME_PATTERN, normalize_name(name)))


def are_years(column: pd.Series) -> bool:
    values = column.dropna()
    return is_numeric_dtype(values) and bool((values.between(1700, 2100) & (values % 1 == 0)).all())


def normalize_name(name: str) -> str:
    """Return the words of `name` in lower case: "SalePrice" gives "sale price"."""
    return " ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _is_nearly_unique(values: pd.Series) -> bool:
    return len(values) - values.nunique() <= max(1, len(values) / 20)
