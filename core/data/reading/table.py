"""`read_table`: from the bytes of a file to a typed table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa

from core.data.reading.arff import ARFF_START, convert_arff_to_csv
from core.data.reading.columns import COLUMN_TYPES, ColumnReader, TextColumn
from core.data.reading.decoding import decode
from core.data.reading.errors import NoTableError, ReadingOptionsError
from core.data.reading.formats import reject_unsupported_formats, unpack_file
from core.data.reading.formatting import format_list, quote_text
from core.data.reading.grid import make_grid
from core.data.reading.layout import extract_table
from core.data.reading.limits import check_bytes
from core.data.reading.separators import EXCEL_HINT, SEPARATORS, find_separator
from core.data.reading.workbook import read_sheet
from core.errors import InputError

TYPE_BY_DTYPE_KIND = {"f": "number", "M": "date", "O": "text"}


@dataclass(frozen=True)
class Table:
    """A table, the settings that it was read with, and notes on them for the user."""

    frame: pd.DataFrame
    notes: tuple[str, ...]
    row_numbers: pd.Index  # 1-based, as a spreadsheet numbers the file's rows.
    encoding: str | None  # None for a workbook.
    is_unicode: bool  # If False, the encoding is uncertain and the user should check the text.
    separator: str | None  # None for a workbook or a single column.
    decimal: str
    header_row: int
    sheet: str | None
    sheets: tuple[str, ...]
    column_types: dict[str, str]
    mostly_numeric_columns: tuple[str, ...]  # Text, because too many of their cells are words.


def read_table(
    data: bytes,
    name: str,
    *,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
    sheet: str | int | None = None,
    missing_codes: Sequence[str] = (),
    missing_columns: Collection[str | int] = (),
    column_types: Mapping[Any, str] | None = None,
) -> Table:
    """Read text or a workbook. Each option left as None is detected from `data`.

    `separator=" "` means runs of whitespace. `header_row` counts from 1, and 0 means no header.
    Sheets and columns are given by name or 1-based number. `missing_codes` apply to
    `missing_columns`, or to all columns if that is empty. `name` is used in messages only.
    Raises `NoTableError` or `ReadingOptionsError`.
    """
    _check_choice("separator", separator, SEPARATORS)
    _check_choice("decimal", decimal, (".", ","))
    for column_type in (column_types or {}).values():
        _check_choice("column_types", column_type, COLUMN_TYPES)
    if header_row is not None and header_row < 0:
        raise ReadingOptionsError("The header row counts from 1. Use 0 for no header.")
    check_bytes(data, name)
    data, is_workbook = unpack_file(data, name)
    worksheet = read_sheet(data, sheet) if is_workbook else None
    sheets = worksheet.sheet_names if worksheet else ()
    categorical_columns: list[int] = []
    try:
        if worksheet:
            text, encoding, separator = worksheet.text, None, None
            notes = [f"The sheet {quote_text(worksheet.name)} is read."]
            if other_sheets := format_list(
                quote_text(other) for other in sheets if other != worksheet.name
            ):
                notes.append(f"The workbook also holds {other_sheets}.")
        else:
            text, encoding = decode(data, encoding)
            reject_unsupported_formats(text[:1000].encode(errors="replace"), name)
            if ARFF_START.match(text):
                (text, header_row, categorical_columns), separator = convert_arff_to_csv(text), ","
            elif hint := EXCEL_HINT.match(text):
                text, separator = text[hint.end() :], separator or hint[1]
            separator = separator or find_separator(text)
            notes = [
                f"The file is read as {encoding}, with the separator “{SEPARATORS[separator]}”."
                if separator
                else f"The file is read as {encoding}, in one column."
            ]
        is_unicode = not encoding or encoding.lower().startswith("utf") or text.isascii()
        grid = make_grid(text, "," if worksheet else separator)
        if grid.has_line_breaks and not worksheet:
            notes.append("Some quoted cells run over several lines. Each counts as one cell.")
        body = extract_table(grid, header_row, separator, notes)
        type_overrides = {
            _resolve_column_name(key, body.names): column_type
            for key, column_type in (column_types or {}).items()
        }
        columns_with_codes = [
            _resolve_column_name(key, body.names) for key in missing_columns
        ] or body.names
    except InputError as error:
        if isinstance(error, NoTableError) and len(sheets) < 2:
            raise
        raise ReadingOptionsError(str(error), sheets) from error

    if type_overrides:
        names = format_list(map(quote_text, type_overrides))
        notes.append(f"These columns have the type that you chose: {names}.")
    codes = [missing_codes] if isinstance(missing_codes, str) else missing_codes
    columns = [
        TextColumn(
            column,
            cells,
            type_overrides.get(column, "text" if column_number in categorical_columns else None),
            [code.strip() for code in codes if column in columns_with_codes],
            bool(worksheet and column_number in worksheet.float_columns),
        )
        for column, (column_number, cells) in zip(body.names, body.cells.items(), strict=True)
    ]
    reader = ColumnReader(decimal, separator)
    frame = pd.DataFrame(reader.read(columns), copy=False).reset_index(drop=True)
    row_numbers, header_row = body.cells.index, body.header_row
    del grid, body, columns
    pa.default_memory_pool().release_unused()  # Arrow otherwise retains the text buffers.
    return Table(
        frame=frame,
        notes=(*notes, *reader.format_notes()),
        row_numbers=row_numbers,
        encoding=encoding,
        is_unicode=is_unicode,
        separator=separator,
        decimal=reader.decimal,
        header_row=header_row,
        sheet=worksheet.name if worksheet else None,
        sheets=sheets,
        column_types={
            column: TYPE_BY_DTYPE_KIND[dtype.kind] for column, dtype in frame.dtypes.items()
        },
        mostly_numeric_columns=tuple(reader.mostly_numeric_columns),
    )


def _resolve_column_name(column: str | int, names: list[str]) -> str:
    if column in names:
        return str(column)
    if isinstance(column, int) and 0 < column <= len(names):
        return names[column - 1]
    raise InputError(
        f"The table has no column {quote_text(str(column))}. Change the reading options."
    )


def _check_choice(option: str, choice: str | None, allowed: Collection[str]) -> None:
    if choice is not None and choice not in allowed:
        choices = ", ".join(map(repr, allowed))
        raise ReadingOptionsError(f"The option {option} must be one of {choices}.")
