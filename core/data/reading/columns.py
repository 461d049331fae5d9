"""Infer each column's type (number, date or text) and convert its cells."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from core.data.reading import numbers
from core.data.reading.dates import TIME_ZONE_PATTERN, is_date, parse_dates
from core.data.reading.formatting import format_list, quote_text
from core.data.reading.missing import MISSING_PATTERN, is_missing, is_na_a_category
from core.data.reading.suffixes import strip_suffixes

COLUMN_TYPES = ("number", "text", "date")
SAMPLE_CELLS = 1000
# Each kind produces one note that lists its columns, so the note count is bounded.
NOTE_TEMPLATES = {
    "invalid": "Cells that do not fit their column count as missing in {}.",
    "mixed": "Not every cell is a number or a date, so these columns are kept as text: {}. "
    "If you choose to read one as numbers or dates, its other cells count as missing.",
    "identifier": "Leading zeros or very long digits suggest codes, so these are kept as text: {}.",
    "empty": "There are no values at all in {}.",
    "signs": "Currency and percent signs are dropped (30% is 30) in {}.",
    "unit": "The unit after the numbers is dropped in {}.",
    "flags": "Flags after the numbers, such as p for provisional, are dropped in {}.",
    "units": "The numbers have different units, so they are kept as text in {}.",
    "both marks": "Both points and commas are read as decimal marks in {}.",
    "ambiguous number": "Ambiguous numbers are read like this: {}. If that is wrong, choose "
    "the other decimal mark.",
    "day first": "Dates are read day first in {}.",
    "month first": "Dates are read month first in {}.",
    "ambiguous date": "Ambiguous dates are read like this: {}. If that is wrong, write them as "
    "year-month-day.",
    "zone": "Times with a time zone are converted to UTC in {}.",
    "NA": "“NA” is kept as a category, like the codes beside it, in {}. If it means missing, "
    "give it as a missing-value code.",
}


@dataclass(frozen=True)
class TextColumn:
    name: str
    cells: pd.Series
    type_override: str | None
    missing_codes: Sequence[str]  # User-specified missing-value codes for this column.
    # A workbook's floats use a decimal point, whatever their display format.
    has_native_floats: bool

    def get_present_cells(self) -> pd.Series:
        missing_mask = is_missing(self.cells, self.missing_codes)
        return self.cells[~missing_mask] if missing_mask.any() else self.cells

    def is_missing_value(self, cells: pd.Series) -> pd.Series:
        return is_missing(cells, self.missing_codes) | cells.str.fullmatch(MISSING_PATTERN)


class ColumnReader:
    """Converts one table's columns. Ambiguous ones use the others' decimal mark and date order."""

    def __init__(self, decimal: str | None, separator: str | None) -> None:
        self.decimal_override = decimal
        self.separator = separator
        self.decimal = decimal or "."
        self.decimal_votes: Counter[str] = Counter()
        self.note_items: dict[str, dict[str, str]] = defaultdict(dict)  # By column, then by kind.
        self.missing_counts: Counter[str] = Counter()
        self.mostly_numeric_columns: list[str] = []  # kept as text because of their words

    def read(self, columns: list[TextColumn]) -> dict[str, pd.Series]:
        """Return the typed columns by name. Converts one column at a time to limit peak memory."""
        inferred_types, has_commas = {}, False
        for column in columns:
            cells = column.get_present_cells()
            sample = cells.iloc[:: len(cells) // SAMPLE_CELLS + 1]
            inferred_types[column.name] = column.type_override or _infer_type(sample, cells)
            if inferred_types[column.name] == "number" and not column.has_native_floats:
                normalized = numbers.normalize_numbers(strip_suffixes(sample)[0])
                marks = numbers.detect_decimal_marks(normalized)
                self.decimal_votes.update(sorted(marks, reverse=True))
                has_commas |= normalized.str.contains(",", regex=False).any()
        if not self.decimal_override and self.decimal_votes:
            self.decimal = self.decimal_votes.most_common(1)[0][0]
        elif not self.decimal_override and self.separator == ";" and has_commas:
            self.decimal = ","  # Semicolon separators are typical of locales with a decimal comma.
        dates = self._parse_date_columns(
            {c.name: c.get_present_cells() for c in columns if inferred_types[c.name] == "date"}
        )
        typed = {}
        for column in columns:
            name, cells = column.name, column.cells
            is_numeric = inferred_types[name] == "number"
            values = self._parse_numeric_column(column) if is_numeric else dates.get(name)
            if values is not None and self._accept_values(column, values):
                values = self._mask_missing_codes(values, column.missing_codes)
                typed[name] = values.reindex(cells.index)
            else:
                typed[name] = self._parse_text_column(column)
            if typed[name].hasnans:
                unparsed = cells[typed[name].isna() & (cells != "")]
                tokens = unparsed[column.is_missing_value(unparsed)]
                self.missing_counts.update(tokens.value_counts().to_dict())
        return typed

    def format_notes(self) -> list[str]:
        notes = ["The comma is read as the decimal mark."] if self.decimal == "," else []
        for kind, template in NOTE_TEMPLATES.items():
            if items := [by_kind[kind] for by_kind in self.note_items.values() if kind in by_kind]:
                notes.append(template.format(format_list(items)))
        if self.missing_counts:
            counts = (
                f"{quote_text(token)} ({n:,}×)" for token, n in self.missing_counts.most_common()
            )
            notes.append(f"These cells are read as missing: {format_list(counts, max_items=6)}.")
        return notes

    def _add_note(self, name: str, kind: str, example: str = "") -> None:
        self.note_items[name][kind] = (
            f"{quote_text(name)} ({example})" if example else quote_text(name)
        )

    def _parse_numeric_column(self, column: TextColumn) -> pd.Series:
        """Parse each unique cell once."""
        cells = column.get_present_cells()
        inverse, unique_cells = cells.factorize()
        values = self._parse_unique_numbers(pd.Series(unique_cells), column)
        return pd.Series(values.to_numpy()[inverse], cells.index)

    def _parse_unique_numbers(self, cells: pd.Series, column: TextColumn) -> pd.Series:
        name = column.name
        cells, suffix, unit = strip_suffixes(cells)
        if suffix:
            self._add_note(name, suffix, unit)
        normalized = numbers.normalize_numbers(cells)
        detected_marks = numbers.detect_decimal_marks(normalized)
        decimal = self.decimal_override or (
            min(detected_marks) if len(detected_marks) == 1 else self.decimal
        )
        is_plain = decimal == "." or column.has_native_floats
        values = numbers.parse_numbers(normalized, None if is_plain else ",")
        if values.hasnans:
            values = values.fillna(numbers.parse_numbers(normalized[values.isna()], decimal))
        if values.hasnans and not self.decimal_override:
            fallback_values = numbers.parse_numbers(
                normalized[values.isna()], numbers.OTHER_DECIMAL_MARK[decimal]
            )
            values = values.fillna(fallback_values)
            if fallback_values.notna().any():
                self._add_note(name, "both marks")
        if (
            normalized is not cells
            and cells[values.notna()].str.contains(numbers.SYMBOL_PATTERN).any()
        ):
            self._add_note(name, "signs")
        if not self.decimal_override and len(detected_marks) != 1:
            ambiguous = normalized[~normalized.str.isdigit()]
            if len(ambiguous):
                ambiguous = ambiguous[ambiguous.str.fullmatch(numbers.AMBIGUOUS_NUMBER_PATTERN)]
            is_unambiguous = decimal == "." and (
                len(self.decimal_votes) == 1 or self.separator == ","
            )
            if column.has_native_floats or is_unambiguous:
                ambiguous = ambiguous[ambiguous.str.contains(",", regex=False)]
            if len(ambiguous):
                example = f"{ambiguous.iloc[0]} → {values[ambiguous.index[0]]:g}"
                self._add_note(name, "ambiguous number", example)
        return values

    def _parse_date_columns(self, columns: dict[str, pd.Series]) -> dict[str, pd.Series]:
        candidates = {}
        for name, cells in columns.items():
            day_first_dates = parse_dates(cells, day_first=True)
            has_order = cells.str.contains(r"^\d\d?[-/.]\d\d?[-/.]").any()
            candidates[name] = (
                day_first_dates,
                parse_dates(cells, day_first=False) if has_order else day_first_dates,
            )
        day_first_margins = {
            name: day.count() - month.count() for name, (day, month) in candidates.items()
        }
        dates = {}
        for name, (day_first_dates, month_first_dates) in candidates.items():
            cells = columns[name]
            is_monthly = (month_first_dates.dropna().dt.day == 1).all()
            margin = day_first_margins[name] or sum(day_first_margins.values())
            day_first = margin > 0 if margin else not is_monthly
            dates[name] = day_first_dates if day_first else month_first_dates
            differs = day_first_dates.notna() & (day_first_dates != month_first_dates)
            # Test each cell, not the margin: 31/01 and 01/31 in one column cancel out.
            if (day_first_dates.isna() != month_first_dates.isna()).any():
                self._add_note(name, "day first" if day_first else "month first")
            elif differs.any():
                row = differs.idxmax()
                example = f"{cells[row]} → {dates[name][row]:%d %B %Y}"
                self._add_note(name, "ambiguous date", example)
            if cells.str.contains(rf":\d\d(?:\.\d+)? ?{TIME_ZONE_PATTERN}$").any():
                self._add_note(name, "zone")
        return dates

    def _accept_values(self, column: TextColumn, values: pd.Series) -> bool:
        """Return whether to use `values`, in which unparsed cells are missing, and add notes."""
        name, cells = column.name, column.get_present_cells()
        invalid_cells = cells[values.isna()]
        if len(invalid_cells):
            invalid_cells = invalid_cells[~column.is_missing_value(invalid_cells)]
        examples = format_list(
            (f"{quote_text(cell)} in row {row}" for row, cell in invalid_cells.items()), 1
        )
        is_identifier = _are_identifiers(cells)
        if not column.type_override and (
            is_identifier or not _are_invalid_cells_rare(len(invalid_cells), values)
        ):
            # The column stays text, so discard its notes on numbers and dates.
            has_units = "units" in self.note_items.pop(name, ())
            kind = "identifier" if is_identifier else "units" if has_units else "mixed"
            self._add_note(name, kind, examples)
            if kind == "mixed" and values.dtype == "float64":
                self.mostly_numeric_columns.append(name)
            return False
        self.note_items[name].pop("units", None)
        if len(invalid_cells) or not values.count():
            self._add_note(name, "invalid" if len(invalid_cells) else "empty", examples)
        return True

    def _mask_missing_codes(self, values: pd.Series, missing_codes: Sequence[str]) -> pd.Series:
        """Compare numerically, so that the code -200 also matches -200.0 and -200,0."""
        if not missing_codes or values.dtype != "float64":
            return values
        numeric_codes = numbers.parse_any_decimal(
            pd.Series(missing_codes, dtype="str"), self.decimal
        )
        for code, number in zip(missing_codes, numeric_codes, strict=True):
            if count := int((values == number).sum()):
                self.missing_counts[code] += count
                values = values.mask(values == number)
        return values

    def _parse_text_column(self, column: TextColumn) -> pd.Series:
        missing_mask = is_missing(column.cells, column.missing_codes)
        if is_na_a_category(column.cells, column.missing_codes):
            self._add_note(column.name, "NA")
            missing_mask &= column.cells != "NA"
        return column.cells.mask(missing_mask)


def _infer_type(sample: pd.Series, cells: pd.Series) -> str:
    if sample.str.fullmatch(numbers.PLAIN_NUMBER_PATTERN).all():
        return "number"
    sample = sample[~sample.str.fullmatch(MISSING_PATTERN)]
    if sample.empty:
        return "number" if cells.str.contains("[0-9]").any() else "text"
    if not sample.str.contains("[0-9０-９]").any():
        return "text"
    if is_date(sample).mean() >= 0.5 > numbers.is_number(sample).mean():
        return "date"
    normalized, suffix, _ = strip_suffixes(sample)
    return "number" if suffix or numbers.is_number(normalized).mean() >= 0.5 else "text"


def _are_invalid_cells_rare(n_invalid: int, values: pd.Series) -> bool:
    """Rare text among measurements is an error; "5+" among 1, 2, 3, 4 is a category."""
    count = values.count()
    is_rare = n_invalid <= max(1, count / 50) and n_invalid < count
    return bool(n_invalid == 0 or is_rare or (n_invalid <= count / 4 and values.nunique() >= 8))


def _are_identifiers(cells: pd.Series) -> bool:
    """Return True for zero-padded integers such as 007, or integers too long for a float."""
    is_integer = cells.str.isdigit()
    if not is_integer.mean() > 0.5:
        return False
    lengths = cells.str.len()
    padded_lengths = lengths[is_integer & cells.str.startswith("0") & (lengths > 1)]
    # Repeated two-digit values such as 01 to 12 are months or hours.
    is_padded = len(padded_lengths) and (padded_lengths.max() > 2 or cells.is_unique)
    return bool((is_padded or lengths.min() > 15) and not cells.str.contains("[.,]").any())
