"""Strip number suffixes: units (50 hp) and statistical flags (100 p, 12*)."""

import pandas as pd

from core.data.reading.missing import MISSING_PATTERN
from core.data.reading.numbers import SYMBOL_PATTERN, is_number, parse_any_decimal

FLAG_PATTERN = r"([0-9])(?: [bcdefnprsuz]{1,3}| ?(?:[*†‡]+|\[\w{1,2}\]|\([a-zA-Z]\)))$"
# A unit starts with a letter or with a sign outside ASCII, such as °.
NUMBER_WITH_UNIT_PATTERN = (
    r"([-+−]?[0-9.,]*[0-9](?: [0-9.,]{3,})*)( ?[^ -@\[-`{-~０-９][^ 0-9,;|\t]{0,11}[23]?)"
)


def strip_flags(cells: pd.Series) -> pd.Series:
    return cells.str.replace(FLAG_PATTERN, r"\1", regex=True)


def strip_suffixes(cells: pd.Series) -> tuple[pd.Series, str, str]:
    """Return (cells, suffix kind, unit). The kind is "unit", "flags", "units" or "".

    Mixed units ("units") are not stripped, because 2 kg and 500 g would not be comparable.
    """
    if not cells.str.contains(r"[0-9][^-+.,0-9]*[^-+.,0-9][23]?$|\]$").any():
        return cells, "", ""
    has_unit = cells.str.fullmatch(NUMBER_WITH_UNIT_PATTERN) & ~cells.str.contains(
        f"{SYMBOL_PATTERN}$|^0[0-9]"
    )
    with_unit, without_unit = (
        cells[has_unit],
        cells[~has_unit & ~cells.str.fullmatch(MISSING_PATTERN)],
    )
    magnitudes, units = (
        with_unit.str.replace(f"^{NUMBER_WITH_UNIT_PATTERN}$", group, regex=True)
        for group in (r"\1", r"\2")
    )
    is_majority, is_spaced = len(with_unit) > len(without_unit), units.str.startswith(" ").all()
    is_one_unit = units.str.strip().str.replace(r"(...)s$", r"\1", regex=True).nunique() == 1
    if not (is_one_unit and is_majority):
        unflagged = strip_flags(cells)
        if is_number(without_unit).any() and (unflagged != cells).any():
            return unflagged, "flags", ""
    # A suffix without a space may be part of a label, such as 2XL among M or 5more among 4.
    is_unit = is_one_unit and (is_spaced or (is_majority and is_number(without_unit).all()))
    if is_unit and _have_similar_magnitude(magnitudes, without_unit):
        return cells.mask(has_unit, magnitudes), "unit", units.iloc[0].strip()
    return cells, "units" if is_majority and is_spaced else "", ""


def _have_similar_magnitude(with_unit: pd.Series, without_unit: pd.Series) -> bool:
    """Return True for 70 kg among 65 and 80, and False for 1.8 m among 165 and 180."""
    minority, majority = sorted(
        (parse_any_decimal(cells).abs().dropna() for cells in (with_unit, without_unit)), key=len
    )
    return bool(minority[minority > 0].between(majority.min() / 2, majority.max() * 2).all())
