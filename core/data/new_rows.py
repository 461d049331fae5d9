"""Read and encode rows that are to be predicted, exactly as the training rows were."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from core.data.dataset import Dataset, FeatureRows
from core.data.encoding import list_text_encoders
from core.data.preprocessing import prepare_rows
from core.data.reading import ReadingOptionsError, Table, read_table
from core.data.reading.formatting import format_list, quote_text
from core.data.reading.missing import split_codes
from core.data.split import Split
from core.data.upload import ParsedUpload, TableSettings, Upload
from core.errors import InputError


class RowEncoder:
    """Maps rows with the columns of `Dataset.features` to the columns of `Split.X`."""

    def __init__(self, split: Split) -> None:
        dataset, train = split.dataset, split.row_indices[split.train]
        # The blanks in X hold the median already, which leaves the median unchanged.
        numeric_columns = split.X[split.train, : dataset.n_numeric_features].T
        self.medians = np.array([np.median(column) for column in numeric_columns])
        self._text_encoders = [
            (encoder.fit(dataset.features.iloc[train, indices], dataset.target[train]), indices)
            for _, encoder, indices in list_text_encoders(dataset)
        ]

    def transform(self, features: pd.DataFrame) -> np.ndarray:
        numbers = features.iloc[:, : len(self.medians)].to_numpy(float)
        blocks = [each.transform(features.iloc[:, i]) for each, i in self._text_encoders]
        return np.hstack([np.where(np.isnan(numbers), self.medians, numbers), *blocks])


def read_new_rows(
    upload: Upload,
    dataset: Dataset,
    parsed: ParsedUpload | None = None,
    settings: TableSettings = TableSettings(),  # noqa: B008 (it is frozen)
) -> FeatureRows:
    """Read the features of `dataset` from `upload`, by name. Other columns are ignored.

    `parsed` and `settings` are those of the table that `dataset` came from, if it is an upload.
    """
    names = list(dataset.features.columns)
    if parsed:
        types = {name: parsed.table.column_types[name] for name in names}
        table = _read_like_table(upload, types, parsed, settings)
        flags = settings.keep_codes, settings.keep_spellings, settings.all_codes
        frame = replace(parsed, table=table).get_clean_frame(*flags)
    else:
        types = dict.fromkeys(names, "text")
        types |= dict.fromkeys(names[: dataset.n_numeric_features], "number")
        table = _read_columns(upload, types, [{}, {"header_row": 1}])
        frame = table.frame.set_axis(table.row_numbers)
    rows = prepare_rows(frame[names])
    return replace(rows, notes=table.notes, caveats=_describe_unknown_cells(dataset, rows.features))


def _read_like_table(
    upload: Upload, types: dict[str, str], parsed: ParsedUpload, settings: TableSettings
) -> Table:
    """Try the table's own format first. The file may have been saved in another, though."""
    table = parsed.table
    selected = [parsed.column_names[number] for number in settings.missing_in] or list(types)
    coded_names = [name for name in selected if name in types and name not in parsed.exempt_columns]
    codes = split_codes(settings.missing) if coded_names else ()
    own_format = {
        "encoding": None if settings.encoding == "auto" else settings.encoding,
        "separator": table.separator,
        "decimal": "," if table.decimal == "," else None if settings.decimal == "auto" else ".",
    }
    layout = {"header_row": table.header_row, "sheet": table.sheet}
    formats: list[dict[str, Any]] = [own_format | layout, own_format, {}, {"header_row": 1}]
    return _read_columns(upload, types, formats, missing_codes=codes, missing_columns=coded_names)


def _read_columns(
    upload: Upload, types: dict[str, str], formats: list[dict[str, Any]], **options: Any
) -> Table:
    """Read with the first of `formats` that finds every column of `types`."""
    for each in formats:
        with suppress(ReadingOptionsError):
            return read_table(upload.data, upload.name, column_types=types, **each, **options)
    found = read_table(upload.data, upload.name).frame.columns
    missing = format_list(quote_text(name) for name in types if name not in found)
    raise InputError(
        f"The model needs these columns, which the file lacks: {missing}. "
        f"Its columns are {format_list(map(quote_text, found))}."
    )


def _describe_unknown_cells(dataset: Dataset, features: pd.DataFrame) -> tuple[str, ...]:
    notes = []
    if blank_count := int(features.isna().to_numpy().sum()):
        notes.append(f"Blank numbers get the median of the training rows ({blank_count:,} in all).")
    text_names = features.columns[dataset.n_numeric_features :]
    if names := [n for n in text_names if not features[n].isin(dataset.features[n].unique()).all()]:
        notes.append(
            "Some categories are new to the model, and count as none of the known ones, in "
            f"{format_list(map(quote_text, names))}."
        )
    return tuple(notes)
