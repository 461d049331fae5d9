"""Parse an uploaded file and prepare it according to the user's settings.

    read_upload(upload, ReadingSettings)                -> ParsedUpload
    suggest_settings(parsed, target)                    -> Suggestion
    prepare_dataset(parsed, suggestion, TableSettings)  -> Dataset

Sheets and columns are identified by 1-based number, so that a URL contains no text from the file.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from core.data.cleaning import find_duplicate_rows, find_missing_codes, find_spelling_variants
from core.data.dataset import MAX_CATEGORIES, ColumnStrategy, Dataset, SplitColumn
from core.data.preprocessing import MIN_ROWS, describe_categories, prepare_table
from core.data.reading import SEPARATORS, ReadingOptionsError, Table, read_table
from core.data.reading.formatting import quote_text
from core.data.reading.missing import split_codes
from core.data.split_suggestions import SplitSuggestion, suggest_split
from core.data.suggestions import (
    ColumnIssue,
    can_be_target,
    find_column_issues,
    find_predictor_groups,
    is_classification_target,
    select_excluded_columns,
    suggest_target,
)
from core.errors import InputError

SEPARATORS_BY_NAME = {word: separator for separator, word in SEPARATORS.items()}
DECIMAL_MARKS_BY_NAME = {"point": ".", "comma": ","}
MIN_TARGET_RANGE = 1e-5


@dataclass(frozen=True)
class ReadingSettings:
    """Overrides for `read_table`. "auto" means that the value is detected."""

    sheet: str = "auto"
    encoding: str = "auto"
    separator: str = "auto"
    decimal: str = "auto"
    header_row: str = "auto"
    missing: str = ""  # missing-value codes; see `split_codes`
    missing_in: tuple[int, ...] = ()  # the columns that `missing` applies to; all if empty
    as_number: tuple[int, ...] = ()
    as_text: tuple[int, ...] = ()
    as_date: tuple[int, ...] = ()


@dataclass(frozen=True)
class TableSettings(ReadingSettings):
    target: int = 0  # 0, "auto" and None select the suggested value
    task: str = "auto"
    features: tuple[int, ...] | None = None
    keep_repeats: bool = False
    keep_codes: bool = False
    all_codes: bool = False  # `ParsedUpload.possible_codes` count as missing
    keep_spellings: bool = False
    split: str = "auto"  # "random", "time" or "group"
    split_column: int = 0
    max_categories: int | None = None  # MAX_CATEGORIES merges the rarest; None keeps all


@dataclass(frozen=True, eq=False)
class Upload:
    """Compared by identity, so that sessions never share cache entries for an upload."""

    name: str
    data: bytes = field(repr=False)

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.data).hexdigest()[:8]


@dataclass(frozen=True, eq=False)
class ParsedUpload:
    table: Table  # before cleaning
    missing_codes: Mapping[str, float]  # by column name
    possible_codes: Mapping[str, float]  # by column name; plausible as values too
    spelling_variants: Mapping[str, Mapping[str, str]]  # by column name: variant -> canonical
    exempt_columns: tuple[str, ...]  # the user's codes would leave these without two values

    def get_clean_frame(
        self, keep_codes: bool = False, keep_spellings: bool = False, all_codes: bool = False
    ) -> pd.DataFrame:
        """Return the cleaned table, indexed by the file's row numbers."""
        frame = self.table.frame.set_axis(self.table.row_numbers)
        codes = {} if keep_codes else dict(self.missing_codes)
        if all_codes:
            codes |= self.possible_codes
        for name in codes.keys() & set(frame):  # a second file may lack some columns
            frame[name] = frame[name].mask(frame[name] == codes[name])
        if not keep_spellings:
            for name in self.spelling_variants.keys() & set(frame):
                column, variants = frame[name], self.spelling_variants[name]
                frame[name] = column.mask(column.isin(list(variants)), column.map(variants))
        return frame

    @cached_property
    def is_duplicate(self) -> np.ndarray:
        return find_duplicate_rows(self.get_clean_frame())

    @cached_property
    def column_names(self) -> dict[int, str]:
        return dict(enumerate(self.table.frame.columns, start=1))

    @cached_property
    def nbytes(self) -> int:
        return int(self.table.frame.memory_usage(deep=True).sum()) + self.table.row_numbers.nbytes

    @cached_property
    def suggested_target(self) -> int:
        return list(self.column_names.values()).index(suggest_target(self.get_clean_frame())) + 1


@dataclass(frozen=True, eq=False)
class Suggestion:
    target: int
    task: str
    features: tuple[int, ...]
    issues: Mapping[int, ColumnIssue]  # by column number
    perfect_predictors: tuple[tuple[int, ...], ...]  # groups among `features`
    split: SplitSuggestion


def read_upload(upload: Upload, settings: ReadingSettings) -> ParsedUpload:
    """Raises `NoTableError`, or `ReadingOptionsError` with the sheets to choose from."""
    table, exempt_columns = _read_table(upload, settings), tuple[str, ...]()
    if settings.missing and not settings.missing_in:
        table, exempt_columns = _restore_erased_columns(upload, settings, table)
    spellings = {name: find_spelling_variants(column) for name, column in table.frame.items()}
    return ParsedUpload(
        table,
        *find_missing_codes(table.frame),
        spelling_variants={name: variants for name, variants in spellings.items() if variants},
        exempt_columns=exempt_columns,
    )


def _restore_erased_columns(
    upload: Upload, settings: ReadingSettings, table: Table
) -> tuple[Table, tuple[str, ...]]:
    """Reread without codes the columns that they erase, as the code 0 erases a 0/1 target."""
    is_varying = table.frame.nunique() > 1
    if is_varying.all():
        return table, ()
    numbers = tuple((np.flatnonzero(is_varying) + 1).tolist())
    table = _read_table(
        upload, replace(settings, missing=settings.missing if numbers else "", missing_in=numbers)
    )
    return table, tuple(table.frame.columns[~is_varying & (table.frame.nunique() > 1)])


def _read_table(upload: Upload, settings: ReadingSettings) -> Table:
    columns_by_type = {
        "number": settings.as_number,
        "text": settings.as_text,
        "date": settings.as_date,
    }
    return read_table(
        upload.data,
        upload.name,
        encoding=None if settings.encoding == "auto" else settings.encoding,
        separator=SEPARATORS_BY_NAME.get(settings.separator),
        decimal=DECIMAL_MARKS_BY_NAME.get(settings.decimal),
        header_row=_parse_optional_int(settings.header_row),
        sheet=_parse_optional_int(settings.sheet),
        missing_codes=split_codes(settings.missing),
        missing_columns=settings.missing_in,
        column_types={n: kind for kind, numbers in columns_by_type.items() for n in numbers},
    )


def suggest_settings(parsed: ParsedUpload, target: int = 0) -> Suggestion:
    """Computed with all safeguards enabled, so that disabling one does not affect the others."""
    target = target or parsed.suggested_target
    frame, name = parsed.get_clean_frame(), get_column_name(parsed, target)
    rows = np.flatnonzero(~parsed.is_duplicate)
    issues = find_column_issues(frame, name, rows)
    features = frame.columns.drop([name, *select_excluded_columns(issues, frame.shape[1])])
    # A leak that had to stay is reported already.
    has_leak = any(issues[column].kind == "leak" for column in features if column in issues)
    groups = [] if has_leak else find_predictor_groups(frame, name, rows, features)
    numbers = {column: number for number, column in parsed.column_names.items()}
    is_classification = is_classification_target(frame[name].iloc[rows])
    unique_rows = frame if len(rows) == len(frame) else frame.iloc[rows]
    return Suggestion(
        target=target,
        task="classification" if is_classification else "regression",
        features=tuple(numbers[column] for column in features),
        issues={n: issues[column] for column, n in numbers.items() if column in issues},
        perfect_predictors=tuple(tuple(numbers[column] for column in group) for group in groups),
        split=suggest_split(unique_rows, name, list(features), is_classification),
    )


def prepare_dataset(
    parsed: ParsedUpload, suggestion: Suggestion, settings: TableSettings
) -> Dataset:
    """Return the `Dataset` for `suggestion.target`; `settings.target` is ignored."""
    names = [get_column_name(parsed, number) for number in resolve_features(suggestion, settings)]
    target = parsed.column_names[suggestion.target]
    frame = parsed.get_clean_frame(settings.keep_codes, settings.keep_spellings, settings.all_codes)
    selected, suggested = (
        resolve_split(parsed, suggestion, each) for each in (settings, TableSettings())
    )
    split_names = [name for _, name in filter(None, (selected, suggested))]
    frame = frame[list(dict.fromkeys([*names, *split_names, target]))]
    notes = []
    if selected and selected[0] == "group" and selected[1] in names and len(names) > 1:
        names.remove(selected[1])
        notes.append(
            f"{quote_text(selected[1])} is not used as a feature: a new group has a new value."
        )
    if not settings.keep_repeats and parsed.is_duplicate.any():
        frame = frame[~parsed.is_duplicate | frame[target].isna()]  # each blank is predicted
    task = suggestion.task if settings.task == "auto" else settings.task
    dataset = prepare_table(frame, target, names, task == "classification")
    merges_categories = settings.max_categories == MAX_CATEGORIES
    columns = {
        choice: SplitColumn.from_series(choice[0], frame.loc[dataset.row_numbers, choice[1]])
        for choice in filter(None, {selected, suggested})
    }
    dataset = replace(
        dataset,
        split_column=selected and columns[selected],
        suggested_split_column=suggested and columns[suggested],
        merges_categories=merges_categories,
        notes=(*dataset.notes, *notes, *describe_categories(dataset, merges_categories)),
    )
    if dataset.split_column and len(dataset.split_column.labels) < 2:
        raise InputError("The split needs two different dates or groups. Choose another split.")
    return _rescale_tiny_target(dataset)


def resolve_split(
    parsed: ParsedUpload, suggestion: Suggestion, settings: TableSettings
) -> tuple[ColumnStrategy, str] | None:
    """Return the strategy and the name of its column; None for a random split."""
    strategy = suggestion.split.strategy if settings.split == "auto" else settings.split
    if strategy not in suggestion.split.columns:
        return None
    name = suggestion.split.columns[strategy][0]
    if settings.split_column:
        name = get_column_name(parsed, settings.split_column)
    return "time" if strategy == "time" else "group", name


def _rescale_tiny_target(dataset: Dataset) -> Dataset:
    """scikit-learn's trees do not split a node whose variance is under 2.2e-16."""
    if dataset.is_classification or not 0 < (spread := np.ptp(dataset.target)) < MIN_TARGET_RANGE:
        return dataset
    scale = float(f"1e{3 * int(np.log10(spread) // 3)}")
    unit = f"units of {scale:g}"
    note = f"The values of {quote_text(dataset.target_name)} are tiny, so results are in {unit}."
    return replace(
        dataset,
        target=dataset.target / scale,
        target_scale=scale,
        units=frozendict({unit: 1.0} | {n: factor * scale for n, factor in dataset.units.items()}),
        notes=(*dataset.notes, note),
    )


def check_usable(parsed: ParsedUpload) -> None:
    """Raise `ReadingOptionsError` if no target and features can work, as with lines of prose."""
    frame = parsed.table.frame
    if len(frame) < MIN_ROWS:
        raise ReadingOptionsError(
            f"Training and testing need at least {MIN_ROWS} rows, and it has {len(frame)}."
        )
    if frame.shape[1] < 2:
        raise ReadingOptionsError("It has one column, and a target and a feature need two.")
    if not any(can_be_target(column) for _, column in frame.items()):
        raise ReadingOptionsError("No column holds numbers or classes that could be predicted.")


def resolve_features(suggestion: Suggestion, settings: TableSettings) -> tuple[int, ...]:
    selected = suggestion.features if settings.features is None else settings.features
    return tuple(sorted({*selected} - {suggestion.target}))


def get_column_name(parsed: ParsedUpload, number: int) -> str:
    if number not in parsed.column_names:
        raise InputError(f"The table has no column {number}. Choose the target and features again.")
    return parsed.column_names[number]


def _parse_optional_int(setting: str) -> int | None:
    return int(setting) if setting.isdecimal() else None
