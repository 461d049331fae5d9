"""Split text into a grid of string cells."""

import csv
import io
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from core.data.reading.errors import NoTableError
from core.data.reading.limits import MAX_CELLS, SIZE_MARGIN, check_size
from core.errors import InputError

MAX_SHEET_ROWS = 2**20  # Some spreadsheet programs export every empty row up to this limit.
MAX_LINE_LENGTH = 2_000_000
BATCH_CELLS = 400_000


@dataclass(frozen=True)
class Grid:
    """The non-empty rows and columns, labelled with their 1-based numbers in the file."""

    cells: pd.DataFrame  # Stripped text; "" where empty.
    lengths: pd.Series  # Cell count of each row in the file, including empty cells.
    last_row: int  # Includes rows that contain only separators.
    has_line_breaks: bool


def iter_lines(text: str) -> Iterator[str]:
    # StringIO would take four bytes for each character.
    for line in io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), "utf-8"):
        if len(line) > MAX_LINE_LENGTH:
            raise NoTableError("A line has over 2,000,000 characters: too many for one row.")
        yield line


def split_rows(text: str, separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    lines = iter_lines(text)
    if separator == " ":
        lines = (line.replace("\t", " ").strip(" \n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def make_grid(text: str, separator: str | None) -> Grid:
    """If `separator` is None, each line is one cell."""
    # Remove NUL padding and Ctrl-Z, and compose the decomposed accents that macOS writes.
    text = unicodedata.normalize("NFC", text.replace("\0", "").replace("\x1a", ""))
    text, separator = text.replace("\xa0", " "), separator or "\0"
    all_lengths: list[int] = []
    rows: list[int] = []
    chunks: dict[int, list[pa.Array]] = defaultdict(list)
    has_line_breaks = False
    for flat_cells, lengths in _iter_batches(text, separator):
        row_offsets = np.cumsum(lengths) - lengths
        filled_indices = np.flatnonzero(flat_cells != "")
        filled_rows = np.repeat(np.arange(len(lengths)), lengths)[filled_indices]
        used_rows = np.flatnonzero(np.bincount(filled_rows))
        used_columns = {
            *chunks,
            *np.flatnonzero(np.bincount(filled_indices - row_offsets[filled_rows])),
        }
        check_size(len(rows) + len(used_rows), len(used_columns), margin=SIZE_MARGIN)
        arrow_cells = pa.array(flat_cells)
        for column in used_columns:
            if column not in chunks:
                chunks[column].append(pa.repeat(arrow_cells[-1], len(rows)))
            indices = np.where(
                column < lengths[used_rows], row_offsets[used_rows] + column, len(flat_cells) - 1
            )
            chunks[column].append(arrow_cells.take(indices))
        rows += (used_rows + len(all_lengths) + 1).tolist()
        all_lengths += lengths.tolist()
        has_line_breaks |= '"' in text and bool(flat_cells.str.contains("\n", regex=False).any())
    if has_line_breaks:
        _check_quotes(text, separator)
    if not rows:
        raise NoTableError("There is no table here: every cell is empty.")
    index, lengths = pd.Index(rows), np.array(all_lengths)
    cells = {
        column + 1: pd.array(pa.chunked_array(chunks[column]), dtype="str")
        for column in sorted(chunks)
    }
    last_row = max(rows[-1], int(np.flatnonzero(lengths > 1).max(initial=0)) + 1)
    return Grid(
        pd.DataFrame(cells, index), pd.Series(lengths[index - 1], index), last_row, has_line_breaks
    )


def _iter_batches(text: str, separator: str) -> Iterator[tuple[pd.Series, np.ndarray]]:
    """Yield (cells in row-major order plus one empty cell, row lengths) for each batch of rows.

    Arrow strings use far less memory than Python strings, so only one batch is held as the latter.
    """
    rows = split_rows(text, separator)
    n_rows = n_cells = 0
    while n_rows <= MAX_SHEET_ROWS and n_cells <= MAX_CELLS + BATCH_CELLS:
        cells: list[str] = []
        lengths = []
        try:
            for row in rows:
                cells += row
                lengths.append(len(row))
                if len(cells) + len(lengths) > BATCH_CELLS:
                    break
        except csv.Error as error:
            _check_quotes(text, separator)
            raise InputError("A cell is too long to be part of a table.") from error
        if not lengths:
            return
        yield pd.Series([*cells, ""], dtype="str").str.strip(), np.array(lengths)
        n_rows, n_cells = n_rows + len(lengths), n_cells + len(cells)
    raise NoTableError("The file has too many empty rows or cells. Delete them.")


def _check_quotes(text: str, separator: str) -> None:
    """Raise `InputError` for an unclosed quote, which would merge the following rows."""
    n_valid_rows = 0
    try:
        for _ in split_rows(text, separator, strict=True):
            n_valid_rows += 1
    except csv.Error as error:
        raise InputError(
            f'Row {n_valid_rows + 1} has a quote mark (") that is not closed where its cell ends, '
            "or a cell that is far too long. Correct that row."
        ) from error
