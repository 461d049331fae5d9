"""Parse formatted numbers such as 1,234.5, 1.234,5, ($12) and 30%."""

import numpy as np
import pandas as pd

PLAIN_NUMBER_PATTERN = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
CURRENCY_CODE_PATTERN = "(?:USD|EUR|GBP|CHF|CNY|JPY|INR)"
SYMBOL_PATTERN = (
    r"(?:(?:US|HK|NT|R|A|C)?\$|[€£¥₹₩₽₺元円%]|zł| kr\.?"
    rf"|{CURRENCY_CODE_PATTERN} | {CURRENCY_CODE_PATTERN})"
)
# In 1,234 or 1.234 the mark may be a thousands separator or a decimal mark.
AMBIGUOUS_NUMBER_PATTERN = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"
# Accounting notation, (5) or 5-, may be inside or outside a currency symbol.
ACCOUNTING_MINUS_RULE = (r"^\((.+)\)$|^(.+)-$", r"-\1\2")
OTHER_DECIMAL_MARK = {".": ",", ",": "."}


def _build_number_pattern(decimal: str) -> str:
    group = f"[{OTHER_DECIMAL_MARK[decimal]} '’]"
    thousands = rf"[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+"
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if decimal == "." else ""
    fraction = f"[{decimal}][0-9]*"
    ungrouped = rf"(?:[0-9]+(?:{fraction})?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?"
    return rf"[-+]?(?:{ungrouped}|(?:{thousands}{lakhs})(?:{fraction})?)"


PATTERN_BY_DECIMAL_MARK = {mark: _build_number_pattern(mark) for mark in OTHER_DECIMAL_MARK}
NUMBER_PATTERN = "(?:" + "|".join(PATTERN_BY_DECIMAL_MARK.values()) + ")"


def normalize_numbers(cells: pd.Series) -> pd.Series:
    """Strip currency and percent symbols, and convert digits, spaces and minus signs to ASCII."""
    if not cells.str.contains(r"[^-+.,0-9A-Za-z]|[0-9]-$").any():
        return cells
    if not cells.str.isascii().all():
        cells = cells.str.normalize("NFKC").str.replace("^[−–]", "-", regex=True)
    for pattern, replacement in (
        ACCOUNTING_MINUS_RULE,
        (rf"^([-+]?){SYMBOL_PATTERN} *| *{SYMBOL_PATTERN}$", r"\1"),
        ACCOUNTING_MINUS_RULE,
    ):
        cells = cells.str.replace(pattern, replacement, regex=True)
    return cells


def is_number(cells: pd.Series) -> pd.Series:
    return normalize_numbers(cells).str.fullmatch(NUMBER_PATTERN)


def detect_decimal_marks(normalized: pd.Series) -> set[str]:
    """Return the decimal marks that the cells imply: 1,5 and 1.234.567 both imply a comma."""
    non_integers = normalized[~normalized.str.isdigit()]
    for cells in (
        non_integers.head(100),
        non_integers,
    ):  # Fast path: 100 cells nearly always suffice.
        if len(cells):
            point, comma = (cells.str.fullmatch(PATTERN_BY_DECIMAL_MARK[mark]) for mark in ".,")
            if (point != comma).any():
                return set(np.where(point[point != comma], ".", ",").tolist())
    return set()


def parse_numbers(normalized: pd.Series, decimal: str | None) -> pd.Series:
    """Return floats, NaN where invalid. If `decimal` is None, accept only plain numbers."""
    matches = normalized.str.fullmatch(
        PATTERN_BY_DECIMAL_MARK[decimal] if decimal else PLAIN_NUMBER_PATTERN
    )
    plain = normalized.where(matches)
    if decimal:
        plain = plain.str.replace(f"[{OTHER_DECIMAL_MARK[decimal]} '’]", "", regex=True)
        plain = plain.str.replace(decimal, ".")
    # Arrow's conversion is exact; pd.to_numeric can be off in the last digit.
    values = plain.astype("float64[pyarrow]").astype("float64")
    return values.where(np.isfinite(values))


def parse_any_decimal(cells: pd.Series, decimal: str = ".") -> pd.Series:
    """Return floats, accepting both decimal marks; `decimal` applies to ambiguous cells."""
    normalized = normalize_numbers(cells)
    values = parse_numbers(normalized, None if decimal == "." else decimal)
    for mark in (decimal, OTHER_DECIMAL_MARK[decimal]):
        unparsed = normalized[
            values.isna() & normalized.str.fullmatch(r"[-+.,'’ 0-9eE]*[0-9][.,]?")
        ]
        if unparsed.empty:
            break
        values = values.fillna(parse_numbers(unparsed, mark))
    return values
