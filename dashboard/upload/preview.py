"""What the Your data page says about a table."""

from collections.abc import Collection, Iterable
from typing import Any

import pandas as pd

from core.data.dataset import Dataset
from core.data.reading.formatting import format_list, quote_text
from core.data.reading.missing import split_codes
from core.data.safeguards import Safeguard
from core.data.upload import ParsedUpload, Suggestion, TableSettings
from dashboard.common.formatting import format_plural, join_sentences

PREVIEW_ROW_COUNT, MAX_CELL_LENGTH = 6, 60
TYPE_LABELS = {"number": "number", "text": "text", "date": "date"}


def describe_dataset(dataset: Dataset) -> str:
    name, (row_count, feature_count) = dataset.target_name, dataset.features.shape
    return join_sentences(
        f"Ready to predict “{name}” (one of {dataset.n_classes} classes)."
        if dataset.n_classes
        else f"Ready to predict “{name}” (a number).",
        f"Features: {feature_count:,}. Rows: {row_count:,}.",
    )


def describe_size(file_name: str, parsed: ParsedUpload) -> str:
    row_count, column_count = parsed.table.frame.shape
    rows = format_plural("{n} row", "{n} rows", row_count)
    columns = format_plural("{n} column", "{n} columns", column_count)
    return f"{file_name}: {rows}, {columns}"


def describe_code_scope(parsed: ParsedUpload, settings: TableSettings) -> str:
    """Asks which columns have the user's codes for missing; empty once some are chosen."""
    if settings.missing_in or not (codes := split_codes(settings.missing)):
        return ""
    exempt_names = format_list(map(quote_text, parsed.exempt_columns))
    return join_sentences(
        f"Which columns have the codes {format_list(map(quote_text, codes))}?",
        f"Until you choose, they count as missing in all but {exempt_names}, "
        "where fewer than two different values would remain."
        if exempt_names
        else "Until you choose, they count as missing in all columns.",
    )


def list_excluded_columns(
    suggestion: Suggestion, features: Collection[int], safeguards: Iterable[Safeguard]
) -> list[str]:
    """Why columns are not features, unless a safeguard's message says so already."""
    reported = " ".join(safeguard.message for safeguard in safeguards)
    notes = [
        f"{issue.message} It is left out."
        for number, issue in suggestion.issues.items()
        if number not in features and issue.message not in reported
    ]
    return list(dict.fromkeys(notes))


def create_preview(parsed: ParsedUpload, settings: TableSettings) -> pd.DataFrame:
    """The first rows as text, below each column's role in the model and its type."""
    table, features = parsed.table, settings.features or ()
    roles = [
        "target" if number == settings.target else "feature" if number in features else "unused"
        for number in parsed.column_names
    ]
    if settings.split == "group":
        roles[settings.split_column - 1] = "group"
    types = [TYPE_LABELS[table.column_types[name]] for name in table.frame.columns]
    rows = table.frame.head(PREVIEW_ROW_COUNT).itertuples(index=False, name=None)
    return pd.DataFrame(
        [roles, types, *([format_cell(value) for value in row] for row in rows)],
        index=["Use", "Type", *map(str, table.row_numbers[:PREVIEW_ROW_COUNT])],
        columns=table.frame.columns,
    )


def format_cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    text = f"{value:.15g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")
    return text if len(text) <= MAX_CELL_LENGTH else text[: MAX_CELL_LENGTH - 1] + "…"
