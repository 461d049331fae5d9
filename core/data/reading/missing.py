"""Tokens and patterns that denote a missing value."""

import re
from collections.abc import Sequence

import pandas as pd

MISSING_TOKENS = (
    *("?", "NA", "N/A", "n/a", "N/a", "na", "NaN", "nan", "NULL", "null", "<NA>", "NaT"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"),
)
# Numeric and date columns only: in text these may be valid values ("None", "Na" for sodium).
MISSING_SYMBOL_PATTERN = r"[-–—.?…]+|:(?: [a-z]{1,3})?"
MISSING_PATTERN = (
    r"(?i)n[./]?a\.?|nan|null|none|nil|missing|unknown|\\N"
    rf"|{MISSING_SYMBOL_PATTERN}|[-+]?(?:inf|infinity|∞)"
)
CODE_NUMBER_PATTERN = r"[-+]?\d+(?:[.,]\d+)?"


def is_missing(cells: pd.Series, codes: Sequence[str]) -> pd.Series:
    return cells.isin(["", *MISSING_TOKENS, *codes])


def split_codes(text: str) -> list[str]:
    """Split at semicolons, and lists with numbers also at commas or spaces: "0, -1".

    "-200,0" is one number with a decimal comma, and "no, thanks" is one label.
    """
    codes = []
    for part in map(str.strip, text.split(";")):
        delimiter = next((d for d in (", ", ",") if d in part), None)
        items = [item.strip(" ,") for item in part.split(delimiter)]
        is_number = [bool(re.fullmatch(CODE_NUMBER_PATTERN, item)) for item in items]
        is_list = any(is_number) if delimiter else all(is_number)
        codes += items if is_list and not re.fullmatch(CODE_NUMBER_PATTERN, part) else [part]
    return [code for code in codes if code]


def is_na_a_category(cells: pd.Series, codes: Sequence[str]) -> bool:
    """Return whether "NA" occurs among codes such as "EU" or "ZA", and so names a region."""
    if "NA" in codes or not (cells == "NA").any():
        return False
    present = cells[~is_missing(cells, codes)]
    is_code = present.str.fullmatch("[A-Z]{2}|EMEA|APAC|LATAM") & ~present.isin(["OK", "NO"])
    return bool(is_code.mean() > 0.5)
